"""Chapter 12."""

from typing import Any

import numpy as np

from ml_lab.autodiff import value_and_grad
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import Momentum, relu, tanh
from ml_lab.nn._activations import mean_square_output


@family("work", minutes=4)
def one_step_back(draw: Draw) -> Values:
    r"""A network computes $a = wx + b$, $h = \tanh(a)$ and $z = vh$, with the loss $L = (z - y)^2$. Find
    $\partial L/\partial w$ at $w = <<w>>$, $b = <<b>>$ and $v = <<v>>$, for $x = <<x>>$ and $y = <<y>>$.

    Solution:
    - Forward: $a = <<a>>$, $h = <<h>>$ and $z = <<v * h>>$.
    - Backward: $\bar z = 2(z - y) = <<z_bar>>$, and $\bar h = v\bar z = <<v * z_bar>>$.
    - By (12.4), $\bar w = \bar h(1 - h^2)x = <<v * z_bar>> \times <<1 - h**2>> \times <<x>> = <<answer>>$.
    """
    w, b, v, x, y = (
        draw.signed(0.2, 0.6, 0.1),
        draw.signed(0.1, 0.5, 0.1),
        draw.signed(2, 3),
        draw(2, 3),
        draw.signed(1, 4),
    )
    a = w * x + b
    h = tanh(a)
    z_bar = 2 * (v * h - y)
    draw.require(0.15 < abs(a) < 1.1 and abs(z_bar) > 1)
    answer = value_and_grad(lambda w: (v * tanh(w * x + b) - y) ** 2)(np.array(w))[1]
    return locals()


@family("choose", minutes=2)
def momentum_steps(draw: Draw) -> Values:
    r"""Momentum keeps a velocity $v \leftarrow \beta v + g$, which starts at 0, and then steps by
    $\theta \leftarrow \theta - \eta v$. Here $\beta = <<decay>>$, $\eta = <<rate>>$, and $\theta$ starts at
    $<<start>>$. The first two gradients are $<<g>>$. What is $\theta$ after two steps?

    Solution:
    - By (12.10), the velocities are $<<g[0]>>$ and $<<second>>$, so $\theta = <<start>> - <<rate>> \times (<<g[0]>> +
      <<second>>) = <<answer>>$.
    """
    decay, rate, start, g = draw(0.5, 0.9, 0.1), draw(0.1, 0.5, 0.1), draw(1, 4), draw.signed(1, 6, size=2)
    optimiser, second = Momentum(step_size=rate, decay=decay), decay * g[0] + g[1]
    state = optimiser.start(np.array([start], dtype=float))
    for gradient in g:
        state = optimiser.step(state, np.array([gradient], dtype=float))
    answer = state.parameters[0]
    mistakes = {
        "This is plain gradient descent, with no memory.": start - rate * g.sum(),
        "This takes only the second step.": start - rate * second,
        "This applies the decay to the new gradient, and not to the old velocity.": start
        - rate * decay * (2 * g[0] + g[1]),
    }
    draw.require(second != g[0])
    return locals()


@family("slip", minutes=3)
def shared_node(draw: Draw) -> Values:
    r"""Let $u = xy$, $s = u + x$ and $L = us$. A student finds $\partial L/\partial x$ at $x = <<x>>$ and $y = <<y>>$
    by backpropagation, where $u = <<u>>$ and $s = <<s>>$. A bar marks the derivative of $L$ with respect to a node.

    1. $\bar s = [[u~s]] = <<s_bar>>$.
       !! The derivative of a product in one factor is the other factor.
    2. $\bar u = s[[ + \bar s~]] = <<u_bar>>$.
       !! Both $L$ and $s$ use $u$, and by (12.5) their shares add.
    3. The share of $\bar x$ that comes through $u$ is $\bar u\,[[y~x]] = <<share>>$.
       !! The derivative of $u = xy$ in $x$ is $y$.
    4. $\bar x = <<share>> [[+~\times]] \bar s = <<x_bar>>$.
       !! By (12.5), the shares from a node's children add.
    """
    x, y = draw.signed(2, 5), draw(2, 5)
    u, s = x * y, x * y + x
    s_bar = draw.line(1, u, s)
    u_bar = s + draw.line(2, s_bar, 0)
    share = u_bar * draw.line(3, y, x)
    x_bar = draw.line(4, share + s_bar, share * s_bar)
    return locals()


@family("bug", minutes=3)
def backward_code(draw: Draw) -> Values:
    r"""The forward pass was `A = X @ W1`, `H = np.maximum(A, 0)`, `Z = H @ W2`, and `P` is the softmax of each row of
    `Z`. `Y` holds the `n` labels in one-hot form. This code should find the gradients of the mean cross-entropy.

    1. Z_bar = (P - Y)[[ / n~]]
       !! The loss is a mean, so (12.2) divides by $n$.
    2. W2_bar = [[H~A]].T @ Z_bar
       !! In (12.3), the second layer's inputs are the activations $H$.
    3. H_bar = [[Z_bar~Z]] @ W2.T
       !! In (12.3), it is the adjoint of $Z$ that is passed back.
    4. A_bar = H_bar * [[(A > 0)~(H_bar > 0)]]
       !! In (12.4), the gate depends on the pre-activation, not on the adjoint.
    5. W1_bar = X.T @ [[A_bar~H_bar]]
       !! In (12.4), the gradient must first pass through the activation function.
    """
    return locals()


@family("figure", minutes=4)
def read_the_growth(draw: Draw) -> Values:
    r"""Each layer of a ReLU network has <<d>> units, no biases, and independent Gaussian weights with mean 0 and the
    same variance. The figure shows $\log_2$ of the mean square of each layer's pre-activations. The first and last
    points lie on grid lines. Find the weights' standard deviation.

    Solution:
    - Over 4 layers the mean square is multiplied by $2^{<<change>>}$, so each layer multiplies it by
      $2^{<<change>>/4} = <<factor>>$.
    - By (12.8) that factor is $d\operatorname{Var}[w]/2$.
    - So the standard deviation is $\sqrt{2 \times <<factor>>/<<d>>} = <<answer>>$.
    """
    d, change, first = draw.pick(20, 50, 64, 100, 200), draw.signed(2, 8), draw(-1, 2)
    factor = 2 ** (change / 4)
    answer = np.sqrt(factor / (d * mean_square_output(relu)))

    def figure(ax: Any) -> None:
        """The logarithm of the mean square lies on a straight line, from layer 1 to layer 5."""
        ax.plot(np.arange(1, 6), first + change * np.arange(5) / 4, marker="o")
        ticks = range(first + min(change, 0), first + max(change, 0) + 1)
        ax.set(xlabel="layer", ylabel=r"$\log_2$ of the mean square", xticks=range(1, 6), yticks=ticks)

    return locals()


@family("derive", minutes=5)
def normalising_layer(draw: Draw) -> Values:
    r"""A layer divides positive inputs by their sum: $p_k = u_k/s$, where $s = \sum_j u_j$. Given the adjoints
    $\bar p_k = \partial L/\partial p_k$, derive $\bar u_j = \partial L/\partial u_j$. Then evaluate $\bar u_1$ for
    $\mathbf u = <<u>>$ and $\bar{\mathbf p} = <<p_bar>>$.

    Solution:
    - By the quotient rule, $\partial p_k/\partial u_j$ is $(1 - p_k)/s$ if $j = k$, and $-p_k/s$ otherwise.
    - Every $p_k$ uses $u_j$, so by (12.5), $\bar u_j = \sum_k \bar p_k\,\partial p_k/\partial u_j$.
    - That is $\bar u_j = (\bar p_j - \sum_k \bar p_k p_k)/s$.
    - Here $\bar u_1 = (<<p_bar[0]>> - <<p_bar @ u>>/<<u.sum()>>)/<<u.sum()>> = <<answer>>$.
    """
    u, p_bar = draw(1, 4, size=3), draw.signed(1, 6, size=3)
    answer = value_and_grad(lambda u: (u / u.sum() * p_bar).sum())(u.astype(float))[1][0]
    return locals()
