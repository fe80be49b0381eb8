"""Chapter 20."""

from typing import Any

import numpy as np

from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import BayesianMLP, MixturePredictive, relu, sigmoid, tanh


@family("work", minutes=4)
def log_predictive_density(draw: Draw) -> Values:
    r"""Three networks drawn from a posterior give the outputs $<<outputs>>$ at a new input. The noise is Gaussian with
    variance $<<noise_var>>$. Find the log predictive density of the target $y_* = <<y>>$.

    Solution:
    - The three Gaussian densities at the target are $<<densities>>$.
    - By (20.4) we average the densities, and not their logarithms, which gives $<<densities.mean()>>$.
    - As in (20.9), the result is $\log <<densities.mean()>> = <<answer>>$.
    """
    y, noise_var = draw(2, 6), draw.pick(0.5, 2, 4)
    outputs = y + draw(-2, 2, 0.5, size=3)
    draw.require(len(set(outputs)) == 3)
    densities = np.exp(Gaussian([y], [[noise_var]]).log_density(outputs[:, None]))
    answer = MixturePredictive(outputs[:, None], aleatoric_var=noise_var).log_density([y])[0]
    return locals()


@family("choose", minutes=2)
def ensemble_variance(draw: Draw) -> Values:
    r"""Four networks drawn from a posterior give the outputs $<<outputs>>$ at a new input. The noise has the standard
    deviation $<<sigma>>$. What is the variance of the equal mixture of their four Gaussian predictions?

    Solution:
    - By (20.5), it is the outputs' mean squared distance from their mean, plus the noise variance:
      $<<outputs.var()>> + <<sigma>>^2 = <<answer>>$.
    """
    outputs, sigma = draw(0, 8, size=4), draw.pick(0.5, 1.5, 2, 3)
    draw.require(outputs.sum() % 4 == 0)
    answer = MixturePredictive(outputs[:, None], aleatoric_var=sigma**2).var[0]
    mistakes = {
        "This is only the epistemic variance.": outputs.var(),
        "This adds the standard deviations, but it is variances that add.": (outputs.std() + sigma) ** 2,
        "This uses the variance of the outputs' mean, but a prediction picks one network.": outputs.var() / 4
        + sigma**2,
    }
    return locals()


@family("slip", minutes=4)
def linearised_laplace(draw: Draw) -> Values:
    r"""A network $f(x; \theta) = \tanh(\theta x)$ has one parameter, with the prior $\mathcal N(0, 1)$. It was fitted
    to one example at $x = <<x>>$, with noise of variance $<<noise_var>>$, and the MAP estimate is $<<theta>>$. A
    student finds the variance of the linearised Laplace prediction of a target at $x_* = <<new>>$.

    1. The Jacobian at the example is $[[<<x>>~<<theta>>]] \times (1 - \tanh(<<theta * x>>)^2) = <<J>>$.
       !! In (20.6), the derivative is with respect to the parameter, not the input.
    2. The posterior precision is $[[1 + ~]]<<J>>^2/<<noise_var>> = <<precision>>$.
       !! In (20.7), the prior adds its precision.
    3. The Jacobian at the new input is $[[<<new>> \times (1 - \tanh(<<theta * new>>)^2)~\tanh(<<theta * new>>)]] =
       <<feature>>$.
       !! In (20.6), this is the output's gradient, not the output.
    4. The variance is $<<feature>>^2 [[/~\times ]]<<precision>> + <<noise_var>> = <<variance>>$.
       !! In (20.8), the Jacobian meets the covariance, which is one over the precision.
    """
    x, new, theta, noise_var = draw(2, 3), draw(4, 5), draw(0.1, 0.3, 0.05), draw.pick(0.25, 0.5, 2)
    J = draw.line(1, x, theta) * (1 - tanh(theta * x) ** 2)
    precision = draw.line(2, 1, 0) + J**2 / noise_var
    feature = draw.line(3, new * (1 - tanh(theta * new) ** 2), tanh(theta * new))
    variance = feature**2 * draw.line(4, 1 / precision, precision) + noise_var
    return locals()


@family("bug", minutes=3, reveals="log_predictive_density ensemble_variance read_the_draws")
def score_code(draw: Draw) -> Values:
    r"""`f[s, i]` is the output of posterior draw `s` at test input `i`. This code should find the predictive variance
    at each input, and the mean log predictive density of the targets `y`.

    1. epistemic_var = f.var([[axis=0~]])
       !! In (20.5), the variance is over the draws, for each input separately.
    2. predictive_var = epistemic_var + [[noise_var~noise_var / len(f)]]
       !! In (20.5), more draws do not reduce the noise.
    3. exponents = -((y - [[f~f.mean(axis=0)[None]]]) ** 2) / (2 * noise_var)
       !! In (20.4), each draw has a Gaussian around its own output.
    4. densities = np.exp(exponents) / np.sqrt(2 * np.pi * [[noise_var~predictive_var]])
       !! In (20.4), each draw's Gaussian has only the noise variance.
    5. score = [[np.log(densities.mean(axis=0))~np.log(densities).mean(axis=0)]].mean()
       !! In (20.9), the densities are averaged before the logarithm is taken.
    """
    return locals()


@family("figure", minutes=3)
def read_the_draws(draw: Draw) -> Values:
    r"""The figure shows three networks drawn from a posterior. At $x = <<new>>$ they lie on grid lines. The noise has
    the variance $<<noise_var>>$. Find the standard deviation there of the equal mixture of their three Gaussian
    predictions.

    Solution:
    - The outputs are $<<outputs>>$, with the mean $<<outputs.mean()>>$.
    - Their mean squared distance from it is $<<outputs.var()>>$.
    - By (20.5), the standard deviation is $\sqrt{<<outputs.var()>> + <<noise_var>>} = <<answer>>$.
    """
    new, outputs, noise_var = draw(2, 4), draw(-4, 4, size=3), draw(0.25, 1.5, 0.25)
    draw.require(len(set(outputs)) == 3 and outputs.sum() % 3 == 0)
    answer = np.sqrt(MixturePredictive(outputs[:, None], aleatoric_var=noise_var).var[0])

    def figure(ax: Any) -> None:
        """Three curves that agree on the left, and part on the right."""
        x = np.linspace(-2, 4, 61)
        for output in outputs:
            ax.plot(
                x,
                tanh(x)
                - tanh(new) * sigmoid(3 * x) / sigmoid(3 * new)
                + output * sigmoid(2 * x - 3) / sigmoid(2 * new - 3),
            )
        ax.set(xlabel="$x$", ylabel="$f(x)$", yticks=range(-5, 6), ylim=(-5.5, 5.5))

    return locals()


@family("derive", minutes=5)
def prior_variance(draw: Draw) -> Values:
    r"""Let $f(x) = \tau\sum_{j=1}^m v_j\operatorname{ReLU}(w_j x + b_j)/\sqrt m$, where all the $v_j$, $w_j$ and $b_j$
    are independent standard Gaussians. Derive the prior variance of $f(x)$. Then evaluate it for $\tau = <<tau>>$,
    $m = <<m>>$ and $x = <<x>>$.

    Solution:
    - The $v_j$ are independent with mean 0 and variance 1. So as for (20.3), $f$ has mean 0 and the variance
      $\tau^2\,\mathbb E[\operatorname{ReLU}(a)^2]$, whatever $m$ is.
    - The pre-activation $a = wx + b$ is Gaussian, with mean 0 and the variance $1 + x^2$.
    - By symmetry the ReLU keeps half of its mean square, so the variance is $\tau^2(1 + x^2)/2$.
    - Here that is $<<tau>>^2 \times (1 + <<x>>^2)/2 = <<answer>>$.
    """
    tau, m, x = draw.pick(0.5, 1.5, 2, 3), draw(10, 50, 10), draw.signed(2, 6)
    model = BayesianMLP([1, m, 1], prior_vars=[1, tau**2], noise_var=1, activation=relu)
    answer = model.wide_kernel([[x]], [[x]])[0, 0] - tau**2  # less the variance of the output's bias
    return locals()
