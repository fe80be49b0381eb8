"""Chapter 24."""

from typing import Any

import numpy as np

from ml_lab.core import Gaussian
from ml_lab.exams import Draw, Values, family
from ml_lab.latent import StateSpaceModel, forward_backward, kalman_filter, viterbi


@family("work", minutes=4)
def filter_step(draw: Draw) -> Values:
    r"""A hidden Markov model has two states and the transition matrix $<<A>>$, whose row $j$ gives the moves from state
    $j$. The filtered probabilities at time $t - 1$ are $<<before>>$. The observation at time $t$ has the densities
    $<<e>>$ in the two states. Find the filtered probability of state 1 at time $t$.

    Solution:
    - By (24.2), the predicted probabilities are $<<predicted>>$.
    - Times the densities, they are $<<predicted * e>>$.
    - By (24.3), the probability is $<<predicted[0] * e[0]>>/<<predicted @ e>> = <<answer>>$.
    """
    stay, first, e = draw(0.6, 0.9, 0.1, size=2), draw(0.1, 0.9, 0.1), draw(0.1, 0.8, 0.1, size=2)
    draw.require(stay[0] != stay[1] and e[0] != e[1])
    A, before = np.array([[stay[0], 1 - stay[0]], [1 - stay[1], stay[1]]]), np.array([first, 1 - first])
    predicted = before @ A
    answer = forward_backward(np.log([[1, 1], e]), initial=before, transition=A).filtered[1, 0]
    draw.require(abs(before[0] - e[0] / e.sum()) > 0.05)
    return locals()


@family("choose", minutes=3)
def best_path(draw: Draw) -> Values:
    r"""A hidden Markov model has two states, equally likely at the first observation, and the transition matrix
    $<<A>>$, whose row $j$ gives the moves from state $j$. In the two states, the first observation has the
    probabilities $<<first>>$, and the second $<<second>>$. What is the joint probability of the observations and the
    most probable path?

    Solution:
    - By (24.1), the paths 11, 12, 21 and 22 give $<<paths.ravel()>>$. The recursion (24.7) finds the largest,
      $<<answer>>$.
    """
    stay, first, second = draw(0.6, 0.9, 0.1, size=2), draw(0.2, 0.9, 0.1, size=2), draw(0.2, 0.9, 0.1, size=2)
    A = np.array([[stay[0], 1 - stay[0]], [1 - stay[1], stay[1]]])
    paths = 0.5 * first[:, None] * A * second
    draw.require(first[0] != first[1] and second[0] != second[1])
    answer = paths[tuple(viterbi(np.log([first, second]), initial=[0.5, 0.5], transition=A))]
    mistakes = {
        "This sums over the paths, which gives the likelihood.": paths.sum(),
        "This takes the state that best fits each observation alone.": paths[first.argmax(), second.argmax()],
        "This has the right path, but leaves out its transition.": (paths / A).flat[paths.argmax()],
    }
    return locals()


@family("slip", minutes=3, reveals="steady_variance")
def kalman_step(draw: Draw) -> Values:
    r"""A state moves by $z_t = <<F>>z_{t-1}$ plus noise of variance $<<drift>>$, and is observed with noise of variance
    $<<noise_var>>$. At time $t - 1$ the filter has the mean $<<m>>$ and the variance $<<v>>$. A student takes one step
    of the Kalman filter, with the observation $y_t = <<y>>$.

    1. The predicted mean is $[[<<F>> \times ~]]<<m>> = <<ahead>>$.
       !! In (24.10), the mean moves as the state does.
    2. The predicted variance is $<<F>>[[^2~]] \times <<v>> + <<drift>> = <<spread>>$.
       !! In (24.10), the factor multiplies the variance twice.
    3. The gain is $[[<<spread>>~<<noise_var>>]]/(<<spread>> + <<noise_var>>) = <<gain>>$.
       !! In (24.11), the gain is the state's share of the observation's variance.
    4. The new mean is $<<ahead>> + <<gain>> \times [[(<<y>> - <<ahead>>)~<<y>>]] = <<mean>>$.
       !! In (24.11), the gain multiplies the error of the prediction.
    """
    F, drift, noise_var, m, v, y = draw.pick(0.5, 0.8, 2), draw(1, 3), draw(2, 6), draw(2, 6), draw(2, 5), draw(1, 9)
    before = Gaussian([m], [[v]])
    model = StateSpaceModel(initial=before, transition=F, drift_cov=drift, features=1, noise_var=noise_var)
    unobserved = kalman_filter([np.nan, np.nan], model=model)
    ahead = draw.line(1, unobserved.means[1, 0], m)
    spread = draw.line(2, unobserved.covariances[1, 0, 0], F * v + drift)
    gain = draw.line(3, spread, noise_var) / (spread + noise_var)
    mean = ahead + gain * (y - draw.line(4, ahead, 0))
    draw.require(m != v)
    return locals()


@family("bug", minutes=3, reveals="filter_step")
def filter_code(draw: Draw) -> Values:
    r"""This loop body should take one step of filtering in a hidden Markov model, and add to the log-likelihood. `f`
    holds the last filtered probabilities, `A[j, k]` is the probability of moving from `j` to `k`, and `e` holds the new
    observation's density in each state.

    1. predicted = [[f @ A~A @ f]]
       !! In (24.2), the sum is over the state that is left, which is the row.
    2. joint = [[predicted~f]] * e
       !! In (24.3), the prior is the prediction, not the last belief.
    3. c = joint.[[sum~max]]()
       !! In (24.3), the observation's density is a sum over the states.
    4. f = [[joint~e]] / c
       !! In (24.3), the numerator has the prediction too.
    5. log_likelihood += [[np.log(c)~c]]
       !! In (24.4), it is the logarithms that add.
    """
    return locals()


@family("figure", minutes=3)
def count_the_moves(draw: Draw) -> Values:
    r"""The figure shows a path of a Markov chain with three states. Find the maximum likelihood estimate of the
    probability of moving from state <<j>> to state <<k>>.

    Solution:
    - The path takes <<total>> steps from state <<j>>, counting those that stay. The last point starts no step.
    - Of these, the number that go to state <<k>> is <<count>>. By (24.1) the likelihood is that of a die for each
      state, so the estimate is $<<count>>/<<total>> = <<answer>>$.
    """
    path, j, k = draw(1, 3, size=20), draw(1, 3), draw(1, 3)
    seen = np.where(path[:, None] == [1, 2, 3], 0, -np.inf)  # the log emissions of states that are not hidden
    moves = forward_backward(seen, initial=np.ones(3) / 3, transition=np.ones((3, 3)) / 3).transition_counts
    total, count = round(moves[j - 1].sum()), round(moves[j - 1, k - 1])
    draw.require(j != k and total > 4 and 0 < count < total)
    answer = count / total

    def figure(ax: Any) -> None:
        """Twenty points, each in state 1, 2 or 3, joined in order of time."""
        ax.plot(range(1, 21), path, marker="o", linewidth=0.8)
        ax.set(xlabel="time", ylabel="state", xticks=range(2, 21, 2), yticks=[1, 2, 3])

    return locals()


@family("derive", minutes=5)
def steady_variance(draw: Draw) -> Values:
    r"""A state moves by $z_t = z_{t-1}$ plus Gaussian noise of variance $q$, and is observed at every step with
    Gaussian noise of variance $r$. Derive the value $v$ at which the Kalman filter's variance, after each update,
    settles. Then evaluate it for $q = <<q>>$ and $r = <<r>>$.

    Solution:
    - By (24.10), predicting turns the variance $v$ into $v + q$.
    - By (24.11), the update turns that into $(v + q)r/(v + q + r)$.
    - This equals $v$ when $v^2 + qv - qr = 0$, whose positive root is $v = (\sqrt{q^2 + 4qr} - q)/2$.
    - Here that is $(\sqrt{<<q>>^2 + 4 \times <<q>> \times <<r>>} - <<q>>)/2 = <<answer>>$.
    """
    q, r = draw(1, 6), draw(2, 12)
    model = StateSpaceModel(initial=Gaussian([0], [[1]]), transition=1, drift_cov=q, features=1, noise_var=r)
    answer = kalman_filter(np.zeros(100), model=model).covariances[-1, 0, 0]
    return locals()
