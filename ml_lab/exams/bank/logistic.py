"""Chapter 7."""

from typing import Any

import numpy as np

from ml_lab.autodiff import value_and_grad
from ml_lab.classification import LogisticModel, fit_logistic
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import logistic_loss, sigmoid, softmax, softmax_loss


@family("work", minutes=4)
def stochastic_step(draw: Draw) -> Values:
    r"""Logistic regression has the bias $<<b>>$ and the weights $<<theta>>$. It takes one step of stochastic gradient
    descent on the cross-entropy of the single example $\mathbf x = <<x>>$, $y = <<y>>$, with the learning rate
    $<<rate>>$. Find the new first weight.

    Solution:
    - The logit is $<<z>>$, so $p = \operatorname{sigmoid}(<<z>>) = <<p>>$.
    - By (7.5), the derivative in the first weight is $(p - y)x_1 = (<<p>> - <<y>>) \times <<x[0]>> =
      <<(p - y) * x[0]>>$.
    - By (7.8), the new weight is $<<theta[0]>> - <<rate>> \times <<(p - y) * x[0]>> = <<answer>>$.
    """
    b, theta, x, y = draw.signed(0.5, 1, 0.5), draw.signed(0.5, 1.5, 0.5, size=2), draw.signed(2, 3, size=2), draw(0, 1)
    z, rate = theta @ x + b, draw(0.1, 0.5, 0.1)
    p = sigmoid(z)
    answer = theta[0] - rate * value_and_grad(lambda theta: logistic_loss(x[None] @ theta + b, [y]))(theta)[1][0]
    draw.require(0 < abs(z) <= 2 and abs(answer) > 0.1)
    draw.require(theta @ x)
    return locals()


@family("choose", minutes=2)
def odds(draw: Draw) -> Values:
    r"""A logistic model gives an example the probability $<<p>>$ of class 1. One feature has the weight $<<weight>>$.
    What is the probability if that feature rises by <<rise>>, and the others stay the same?

    Solution:
    - By (7.1), the odds become $(<<p>>/<<1 - p>>) \times e^{<<weight * rise>>} = <<new_odds>>$. So the probability is
      $<<new_odds>>/(1 + <<new_odds>>) = <<answer>>$.
    """
    p, weight, rise = draw.pick(0.1, 0.2, 0.3, 0.4, 0.6), draw.signed(0.2, 0.6, 0.1), draw(2, 3)
    new_odds = p / (1 - p) * np.exp(weight * rise)
    answer = sigmoid(np.log(p / (1 - p)) + weight * rise)
    mistakes = {
        "This multiplies the probability, and not the odds.": p * np.exp(weight * rise),
        "These are the new odds.": new_odds,
        "This forgets the logit that the example had before.": sigmoid(weight * rise),
    }
    draw.require(max(mistakes.values()) < 1)
    return locals()


@family("work", minutes=3)
def softmax_gradient(draw: Draw) -> Values:
    r"""A classifier gives three classes the logits $<<z>>$. The true class is number <<label>>, counting from 1. Find
    the derivative of the cross-entropy with respect to logit number <<k>>.

    Solution:
    - By (7.12), class <<k>> has the probability $e^{<<z[k - 1]>>}/<<np.exp(z).sum()>> = <<p>>$.
    - By (7.13), the derivative is $p_k - y_k = <<p>> - <<int(k == label)>> = <<answer>>$.
    """
    z, label, k = draw(-1, 2, 0.5, size=3), draw(1, 3), draw(1, 3)
    draw.require(len(set(z)) == 3)
    p = softmax(z)[k - 1]
    answer = value_and_grad(lambda z: softmax_loss(z[None], [label - 1]))(z)[1][k - 1]
    return locals()


@family("bug", minutes=3, reveals="stochastic_step")
def newton_code(draw: Draw) -> Values:
    r"""This code should take one step of Newton's method on the summed cross-entropy of logistic regression. `X` has
    shape `(n, d)` and includes a column of ones, and `y` holds 0s and 1s.

    1. p = 1 / (1 + np.exp([[-~]](X @ w)))
       !! The sigmoid (7.2) rises with the logit, so its exponent has a minus sign.
    2. gradient = X.T @ [[(p - y)~(y - p)]]
       !! By (7.5), the loss's gradient has prediction minus label.
    3. curvatures = [[p * (1 - p)~p * (1 - y)]]
       !! In (7.6), the sigmoid's derivative is $p(1 - p)$, whatever the label.
    4. hessian = X.T @ (curvatures[:, None] * X)[[~ / len(y)]]
       !! The Hessian (7.6) must be that of the sum, as the gradient is.
    5. w = w - [[np.linalg.solve(hessian, gradient)~hessian @ gradient]]
       !! Newton's step (7.9) uses the inverse of the Hessian.
    """
    return locals()


@family("figure", minutes=3)
def read_the_boundary(draw: Draw) -> Values:
    r"""The figure shows where a logistic model with two features gives class 1 the probability $0.5$. The line crosses
    $x_1 = 0$ and $x_2 = 0$ at grid points. The model's bias is $<<b>>$. Find its probability of class 1 at
    $\mathbf x = <<x>>$.

    Solution:
    - The logit is 0 at $(<<cuts[0]>>, 0)$ and at $(0, <<cuts[1]>>)$, so the weights are $<<theta>>$.
    - The logit at $\mathbf x$ is $<<theta @ x + b>>$, and by (7.2) the probability is
      $\operatorname{sigmoid}(<<theta @ x + b>>) = <<answer>>$.
    """
    cuts, b, x = draw.signed(1, 4, size=2), draw.signed(1, 3), draw.signed(1, 3, size=2)
    theta = -b / cuts
    draw.require(0.2 < abs(theta @ x + b) < 3)
    answer = LogisticModel(theta, b).predict_proba([x])[0, 1]

    def figure(ax: Any) -> None:
        """A straight line in the plane of the two features."""
        ticks = np.arange(-5, 6)
        ax.plot(ticks, -(b + theta[0] * ticks) / theta[1])
        ax.set(xlabel="$x_1$", ylabel="$x_2$", xticks=ticks, yticks=ticks, xlim=(-5, 5), ylim=(-5, 5))

    return locals()


@family("derive", minutes=5)
def bias_alone(draw: Draw) -> Values:
    r"""A logistic model has a bias $b$ and no features. Of $n$ labels, $h$ are 1. Derive the maximum likelihood
    estimate of $b$, and its standard error from the second derivative of the summed cross-entropy. Then evaluate the
    standard error for $n = <<n>>$ and $h = <<h>>$.

    Solution:
    - By (7.4), $L = n\log(1 + e^b) - hb$, so $L' = np - h$, where $p = \operatorname{sigmoid}(b)$.
    - That vanishes at $p = h/n$, so $\hat b = \log(h/(n - h))$.
    - There $L'' = np(1 - p) = h(n - h)/n$, and by (7.10) the standard error is $1/\sqrt{L''}$.
    - Here that is $\sqrt{<<n>>/(<<h>> \times <<n - h>>)} = <<answer>>$.
    """
    n, h = draw(20, 60, 5), draw(3, 17)
    answer = fit_logistic(np.zeros((n, 1)), np.arange(n) < h, penalty=1).bias_se  # a feature of zeros has no effect
    return locals()
