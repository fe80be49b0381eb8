"""Chapter 21."""

from typing import Any

import numpy as np

from ml_lab.classification import ConfusionMatrix, bayes_actions, shift_class_priors
from ml_lab.exams import Draw, Values, family


@family("work", minutes=3)
def best_action(draw: Draw) -> Values:
    r"""A patient has condition A, B or C with the probabilities $<<p>>$. Under those conditions, waiting has the losses
    $<<wait>>$, a drug has $<<drug>>$, and surgery has $<<surgery>>$. Find the expected loss of the best action.

    Solution:
    - By (21.1), the expected losses of waiting, the drug and surgery are $<<expected>>$.
    - By (21.2) we take the least, which is $<<answer>>$.
    """
    first, second = draw(0.3, 0.7, 0.1), draw(0.1, 0.4, 0.1)
    p = np.array([first, second, 1 - first - second])
    wait, drug, surgery = np.array([[0, draw(4, 9), draw(10, 20)], [draw(1, 3), 1, draw(8, 15)], draw(3, 7, size=3)])
    expected = np.array([wait, drug, surgery]) @ p
    draw.require(p[2] > 0.05 and np.diff(np.sort(expected)).min() > 0.05)
    answer = expected[bayes_actions([p], losses=np.transpose([wait, drug, surgery]))[0]]
    return locals()


@family("work", minutes=3)
def new_population(draw: Draw) -> Values:
    r"""A calibrated classifier was trained on a population in which a share $<<old>>$ of the cases are positive. It
    gives a case the probability $<<p>>$ of being positive. Find that probability in a population where the share is
    $<<new>>$, and each class's features are distributed as before.

    Solution:
    - By (21.8), the positive class gets the weight $<<p>> \times <<new>>/<<old>> = <<weights[1]>>$.
    - The negative class gets $<<1 - p>> \times <<1 - new>>/<<1 - old>> = <<weights[0]>>$.
    - The probability is $<<weights[1]>>/(<<weights[1]>> + <<weights[0]>>) = <<answer>>$.
    """
    old, new, p = draw.pick(0.25, 0.4, 0.6), draw.pick(0.02, 0.05, 0.1), draw(0.6, 0.95, 0.05)
    weights = np.array([(1 - p) * (1 - new) / (1 - old), p * new / old])
    answer = shift_class_priors([[1 - p, p]], old=[1 - old, old], new=[1 - new, new])[0, 1]
    return locals()


@family("choose", minutes=2)
def precision(draw: Draw) -> Values:
    r"""A test flags a share $<<recall>>$ of the positive cases, and a share $<<false_rate>>$ of the negative ones. A
    share $<<prior>>$ of all cases are positive. What is the test's precision?

    Solution:
    - By (21.10), it is $<<prior>> \times <<recall>>/(<<prior>> \times <<recall>> + <<1 - prior>> \times <<false_rate>>)
      = <<answer>>$.
    """
    recall, false_rate, prior = draw(0.7, 0.95, 0.05), draw(0.05, 0.2, 0.05), draw.pick(0.02, 0.05, 0.1, 0.2)
    shares = [(1 - prior) * (1 - false_rate), (1 - prior) * false_rate, prior * (1 - recall), prior * recall]
    counts = ConfusionMatrix(*(round(10_000 * share) for share in shares))
    answer = counts.precision
    mistakes = {
        "This takes the two classes to be equally common.": recall / (recall + false_rate),
        "This is the accuracy.": counts.accuracy,
        "This is the share of all cases that are true positives.": prior * recall,
    }
    return locals()


@family("bug", minutes=3, reveals="read_the_roc")
def threshold_code(draw: Draw) -> Values:
    r"""This code should flag cases by the Bayes decision rule, and score the result. `p` holds the probabilities of
    being positive, and `y` is `True` for the positive cases. A false positive costs `c_fp`, a false negative `c_fn`,
    and a right answer nothing.

    1. flagged = p > [[c_fp~c_fn]] / (c_fp + c_fn)
       !! By (21.6), dear misses lower the threshold.
    2. recall = np.sum(flagged & y) / np.sum([[y~flagged]])
       !! In (21.9), the recall is a share of the positives. This is the precision.
    3. false_positive_rate = np.sum(flagged & (y == 0)) / [[np.sum(y == 0)~len(y)]]
       !! In (21.9), this rate is a share of the negatives.
    4. from_misses = c_fn * y.mean() * [[(1 - recall)~recall]]
       !! In (21.11), the misses are the positives that were not flagged.
    5. mean_cost = from_misses + c_fp * [[(1 - y.mean()) * ~]]false_positive_rate
       !! In (21.11), the rate is weighted by the share of negatives.
    """
    return locals()


@family("figure", minutes=3)
def read_the_roc(draw: Draw) -> Values:
    r"""The figure shows a classifier's ROC curve, whose corners lie on grid points. A share $<<prior>>$ of cases are
    positive. A false negative costs <<cost>>, and a false positive costs 1. Find the least expected cost per case that
    any threshold gives.

    Solution:
    - By (21.11), the risk is $<<prior * cost>> \times (1 - \text{TPR}) + <<1 - prior>> \times \text{FPR}$. It is
      linear, so it is least at a corner.
    - From left to right, the corners give $<<risks>>$. The least is $<<answer>>$.
    """
    prior, cost = draw(0.1, 0.4, 0.1), draw(2, 8)
    false_rate = np.array([0, draw(0.1, 0.2, 0.1), draw(0.3, 0.6, 0.1), 1])
    recall = np.array([0, draw(0.4, 0.7, 0.1), draw(0.8, 0.9, 0.1), 1])
    risks = prior * cost * (1 - recall) + (1 - prior) * false_rate
    draw.require(risks.argmin() in (1, 2) and np.all(np.diff(np.diff(recall) / np.diff(false_rate)) < -0.1))
    answer = risks[bayes_actions([[1 - prior, prior]], losses=[false_rate, cost * (1 - recall)])[0]]

    def figure(ax: Any) -> None:
        """A curve of three straight pieces, from (0, 0) to (1, 1), above the diagonal."""
        ticks = np.arange(11) / 10
        ax.plot(false_rate, recall, marker="o")
        ax.set(xlabel="false positive rate", ylabel="true positive rate", xticks=ticks, yticks=ticks)

    return locals()


@family("derive", minutes=5)
def how_much_to_stock(draw: Draw) -> Values:
    r"""A shop stocks an amount $a$ before it knows the demand $y$, which is continuous. It loses $u(y - a)$ if $y > a$,
    and $w(a - y)$ otherwise. Derive the condition on $p(y < a)$ that the best $a$ satisfies. Then find that $a$ for
    $u = <<u>>$ and $w = <<w>>$, if $y$ is uniform between <<low>> and <<high>>.

    Solution:
    - As for (21.5), raising $a$ adds to the loss at the rate $w$ if $y < a$, and takes away at the rate $u$ if $y > a$.
    - So the expected loss has the derivative $w\,p(y < a) - u\,(1 - p(y < a))$, which rises with $a$.
    - It vanishes where $p(y < a) = u/(u + w)$.
    - Here $a = <<low>> + <<high - low>> \times <<u>>/(<<u>> + <<w>>) = <<answer>>$.
    """
    u, w, low, high = draw(1, 9), draw(1, 9), draw(5, 20, 5), draw(40, 80, 10)
    draw.require(u != w)
    stocks = np.linspace(low, high, u + w + 1)  # this grid holds the best one exactly
    shortfalls = (stocks[1:, None] + stocks[:-1, None]) / 2 - stocks  # a row for each demand, halfway between two
    losses = np.maximum(u * shortfalls, -w * shortfalls)
    answer = stocks[bayes_actions(np.full((1, u + w), 1 / (u + w)), losses=losses)[0]]
    return locals()
