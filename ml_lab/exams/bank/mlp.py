"""Chapter 11."""

from typing import Any

import numpy as np

from ml_lab.exams import Draw, Values, family
from ml_lab.nn import MLP, Layer, relu, sigmoid, softplus, tanh


@family("work", minutes=3)
def forward_pass(draw: Draw) -> Values:
    r"""A network has two inputs and three ReLU units. Its first layer has the weights $W = <<W>>$, with a row for each
    input, and the biases $<<b>>$. Its linear output has the weights $<<v>>$ and the bias $<<c>>$. Find the output at
    $\mathbf x = <<x>>$.

    Solution:
    - By (11.5), the pre-activations are $<<a>>$.
    - The ReLU turns them into $<<relu(a)>>$.
    - The output is $<<relu(a) @ v>> + <<c>> = <<answer>>$.
    """
    W, b, v = draw(-2, 3, size=(2, 3)), draw(-2, 2, size=3), draw.signed(1, 3, size=3)
    x, c = draw.signed(1, 3, size=2), draw.signed(1, 4)
    a = x @ W + b
    draw.require(np.sum(a > 0) == 2 and a.all())
    answer = round(MLP([Layer(W, b, relu), Layer(v[:, None], [c])]).outputs([x])[0, 0])
    return locals()


@family("choose", minutes=2)
def count_parameters(draw: Draw) -> Values:
    r"""A multilayer perceptron has <<d>> inputs, hidden layers of <<first>> and <<second>> units, and <<k>> outputs.
    Every hidden unit and output has a bias. How many parameters has it?

    Solution:
    - Each unit has a weight for each of its inputs, and a bias: $<<d + 1>> \times <<first>> + <<first + 1>> \times
      <<second>> + <<second + 1>> \times <<k>> = <<answer>>$.
    """
    d, first, second, k = draw(3, 12), draw(5, 20, 5), draw(4, 10), draw(2, 5)
    answer = MLP.random([d, first, second, k], rng=np.random.default_rng(0)).n_parameters
    weights = d * first + first * second + second * k
    mistakes = {
        "This leaves out the biases.": weights,
        "This gives each layer one bias, and not each unit.": weights + 3,
        "This gives biases to the inputs, and not to the outputs.": weights + d + first + second,
    }
    return locals()


@family("slip", minutes=3)
def two_class_loss(draw: Draw) -> Values:
    r"""A network has one input, one ReLU unit with weight $<<w>>$ and bias $<<b>>$, and an output logit with weight
    $<<v>>$ and bias $<<c>>$. A student finds its cross-entropy for $x = <<x>>$ and the label $y = 0$.

    1. The pre-activation is $[[<<w>> \times <<x>> + <<b>>~<<w>> \times (<<x>> + <<b>>)]] = <<a>>$.
       !! In (11.3), the bias is added after the weighting.
    2. The unit's output is $[[\max(<<a>>, 0)~\max(<<w * x>>, 0)]] = <<h>>$.
       !! In (11.3), the activation function takes the whole pre-activation, with its bias.
    3. The logit is $[[<<v>> \times <<h>> + <<c>>~\max(<<v>> \times <<h>> + <<c>>, 0)]] = <<z>>$.
       !! In (11.5), the output has no activation function, so a logit can be negative.
    4. The loss is $\log(1 + \exp([[<<z>>~<<-z>>]])) = <<loss>>$.
       !! By (11.11), that is the loss for the label 1.
    """
    w, b, v, c, x = draw(2, 3), draw.signed(1, 2), -draw(0.2, 0.6, 0.1), draw(0.5, 1.5, 0.5), draw(2, 3)
    a = draw.line(1, w * x + b, w * (x + b))
    h = draw.line(2, max(a, 0), max(w * x, 0))
    z = draw.line(3, v * h + c, max(v * h + c, 0))
    loss = softplus(draw.line(4, z, -z))
    draw.require(abs(v * h + c) > 0.1)
    return locals()


@family("bug", minutes=3)
def loss_code(draw: Draw) -> Values:
    r"""This code should find the mean cross-entropy of a classifier with one hidden layer of ReLUs. `X` has an example
    in each of its `n` rows, and `y` holds class numbers.

    1. H = [[np.maximum(X @ W1 + b1, 0)~np.maximum(X @ W1, 0) + b1]]
       !! In (11.5), the bias is added before the activation function.
    2. logits = [[H @ W2 + b2~np.maximum(H @ W2 + b2, 0)]]
       !! The last layer has no activation function.
    3. log_totals = [[np.log(np.exp(logits).sum(axis=1))~np.log(np.exp(logits)).sum(axis=1)]]
       !! In (11.12), the sum is inside the logarithm.
    4. true_logits = [[logits[np.arange(n), y]~logits.max(axis=1)]]
       !! The loss (11.12) takes the true class's logit, not the largest.
    5. loss = np.mean([[log_totals - true_logits~true_logits - log_totals]])
       !! The loss is the negative of the log-likelihood.
    """
    return locals()


@family("figure", minutes=3)
def read_the_units(draw: Draw) -> Values:
    r"""The figure shows the outputs of a network's two ReLU units, which bend at grid points and have whole-number
    slopes. The network's output is $<<v[0]>>h_1 + <<v[1]>>h_2 + <<c>>$. Find it at $x = <<x>>$, which is beyond the
    figure.

    Solution:
    - The units are $h_1 = \operatorname{ReLU}(<<w[0]>>x + <<b[0]>>)$ and
      $h_2 = \operatorname{ReLU}(<<w[1]>>x + <<b[1]>>)$.
    - At $x = <<x>>$ the output is $<<v[0]>> \times <<h[0]>> + <<v[1]>> \times <<h[1]>> + <<c>> = <<answer>>$.
    """
    w, v, c, x = draw(1, 2, size=2) * [1, -1], draw.signed(2, 4, size=2), draw.signed(1, 5), draw.signed(5, 9)
    b = -w * draw.signed(1, 1, size=2)
    h = relu(w * x + b)
    answer = round(v @ h + c)

    def figure(ax: Any) -> None:
        """Two hinge-shaped lines. One rises to the right, and the other to the left."""
        grid = np.arange(-3, 4)
        for j in range(2):
            ax.plot(grid, relu(w[j] * grid + b[j]), label=f"$h_{j + 1}$")
        ax.set(xlabel="$x$", ylabel="output of the unit", yticks=range(9))

    return locals()


@family("derive", minutes=5)
def tanh_from_sigmoid(draw: Draw) -> Values:
    r"""Show that $\tanh(a) = 2\operatorname{sigmoid}(2a) - 1$. Hence rewrite the network
    $c + \sum_u v_u\tanh(w_u x + b_u)$ as one with sigmoid units, giving all its parameters. Then evaluate its output
    bias for $c = <<c>>$ and $\mathbf v = <<v>>$.

    Solution:
    - We have $2/(1 + e^{-2a}) - 1 = (1 - e^{-2a})/(1 + e^{-2a})$, and multiplying above and below by $e^a$ gives
      $\tanh(a)$.
    - So the network is $c + \sum_u v_u[2\operatorname{sigmoid}(2w_u x + 2b_u) - 1]$.
    - Its parameters are $2w_u$, $2b_u$ and $2v_u$, and the output bias $c - \sum_u v_u$.
    - Here that bias is $<<c>> - <<v.sum()>> = <<answer>>$.
    """
    c, v = draw.signed(1, 9), draw.signed(1, 6, size=3)
    draw.require(v.sum())
    answer = round(c + v @ tanh(np.ones(3)) - 2 * v @ sigmoid(2 * np.ones(3)))  # what the sigmoid units leave over
    return locals()
