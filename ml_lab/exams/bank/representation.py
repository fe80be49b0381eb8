"""Chapter 13."""

import math
from typing import Any

import numpy as np

from ml_lab.core import with_constant
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import relu
from ml_lab.regression import least_squares


@family("work", minutes=3, reveals="parabola_error")
def width_for_accuracy(draw: Draw) -> Values:
    r"""A network with one hidden layer of $m$ ReLUs joins the dots of $f(x) = <<a>>\sin(<<k>>x)$ at $m + 1$ equally
    spaced points of $[0, 1]$. Its error is at most $B/(8m^2)$, where $B$ is the largest $|f''|$ there. Find the
    smallest $m$ for which this guarantees an error of at most $<<error>>$.

    Solution:
    - The second derivative is $-<<a * k**2>>\sin(<<k>>x)$, and the sine reaches 1 in the interval, so
      $B = <<a * k**2>>$.
    - By (13.5), we need $m \ge \sqrt{<<a * k**2>>/(8 \times <<error>>)} = <<least>>$, so $m$ is <<answer>>.
    """
    a, k, error = draw(2, 5), draw(2, 7), draw.pick(0.01, 0.02, 0.05)
    least = math.sqrt(a * k**2 / (8 * error))
    draw.require(0.05 < least % 1 < 0.95)
    answer = math.ceil(least)
    return locals()


@family("work", minutes=2)
def folded_tent(draw: Draw) -> Values:
    r"""Let $T(x) = 2\operatorname{ReLU}(x) - 4\operatorname{ReLU}(x - 0.5)$. A deep network applies $T$ four times in
    succession. Find its output at $x = <<x>>$.

    Solution:
    - The tent (13.6) is $2x$ up to $0.5$, and $2 - 2x$ beyond.
    - The four layers give $<<path[1:]>>$ in turn.
    """
    x = draw(0.07, 0.99, 0.02)
    path = [x]
    for _ in range(4):
        path.append(2 * relu(path[-1]) - 4 * relu(path[-1] - 0.5))
    answer = path[-1]
    return locals()


@family("choose", minutes=2)
def count_pieces(draw: Draw) -> Values:
    r"""A ReLU network has one input, <<depth>> hidden layers of <<m>> units each, and a linear output. Each unit can
    bend once on each interval where its layer's inputs are straight lines. What upper bound does this give on the
    number of straight pieces in the output?

    Solution:
    - Each layer cuts each piece into at most <<m + 1>>. By (13.7), the bound is $<<m + 1>>^<<depth>> = <<answer>>$.
    """
    m, depth = draw(3, 9), draw(2, 4)
    answer = (m + 1) ** depth
    mistakes = {
        "This forgets that $m$ cuts make $m + 1$ parts.": m**depth,
        "This is the bound for the same units in one layer. Depth multiplies the pieces.": m * depth + 1,
        "This multiplies by the depth, which belongs in the exponent.": (m + 1) * depth,
    }
    return locals()


@family("bug", minutes=3, reveals="read_the_bends")
def interpolant_code(draw: Draw) -> Values:
    r"""This code should evaluate, at a number `x` in $[0, 1]$, the network of `m` ReLUs that joins the dots of `f` at
    `m + 1` equally spaced points from 0 to 1.

    1. knots = np.linspace(0, 1, [[m + 1~m]])
       !! It takes $m + 1$ points to make $m$ cells.
    2. slopes = np.diff(f(knots)) [[*~/]] m
       !! A chord's slope is its rise divided by the cell's width, $1/m$.
    3. weights = [[np.diff(slopes, prepend=0)~slopes]]
       !! In (13.4), each unit adds only the change in slope.
    4. units = np.maximum([[x - knots[:-1]~knots[:-1] - x]], 0)
       !! In (13.4), a unit is active to the right of its knot.
    5. output = [[f(0) + ~]]weights @ units
       !! In (13.4), the output's bias is $f(0)$.
    """
    return locals()


@family("figure", minutes=3)
def read_the_bends(draw: Draw) -> Values:
    r"""The figure shows $G(x) = b + \sum_{j=0}^3 c_j\operatorname{ReLU}(x - j)$, whose corners lie on grid points. Find
    $c_<<j>>$.

    Solution:
    - The slope is $<<slopes[j - 1]>>$ just before $x = <<j>>$, and $<<slopes[j]>>$ just after.
    - By (13.4), the unit supplies the change: $<<slopes[j]>> - <<slopes[j - 1]>> = <<answer>>$.
    """
    heights, j = draw(0, 7, size=5), draw(1, 3)
    slopes = np.diff(heights)
    draw.require(np.diff(slopes).all() and slopes[j - 1])
    answer = round(least_squares(with_constant(relu(np.arange(5)[:, None] - np.arange(4))), heights)[j + 1])
    draw.require(answer not in [*slopes, *np.delete(np.diff(slopes), j - 1)])

    def figure(ax: Any) -> None:
        """A line of four straight pieces, from x = 0 to x = 4."""
        ax.plot(range(5), heights, marker="o")
        ax.set(xlabel="$x$", ylabel="$G(x)$", xticks=range(5), yticks=range(8))

    return locals()


@family("derive", minutes=5)
def parabola_error(draw: Draw) -> Values:
    r"""A network of $m$ ReLUs joins the dots of $f(x) = ax^2$, with $a > 0$, at $m + 1$ equally spaced points of
    $[0, R]$. Derive its largest error on that interval exactly. Then evaluate it for $a = <<a>>$, $R = <<length>>$ and
    $m = <<m>>$.

    Solution:
    - On a cell from $s$ to $t$, the chord is $a(s + t)x - ast$.
    - It exceeds $f$ by $a(x - s)(t - x)$.
    - That is largest in the middle of the cell, where it is $a(t - s)^2/4 = aR^2/(4m^2)$.
    - Here that is $<<a>> \times <<length>>^2/(4 \times <<m>>^2) = <<answer>>$.
    """
    a, length, m = draw(2, 9), draw(2, 6), draw(3, 8)
    knots = np.linspace(0, length, m + 1)
    weights = least_squares(relu(knots[:, None] - knots[:-1]), a * knots**2)
    middles = (knots[1:] + knots[:-1]) / 2
    answer = np.max(relu(middles[:, None] - knots[:-1]) @ weights - a * middles**2)
    return locals()
