"""Chapter 14."""

import math
from typing import Any

import numpy as np

from ml_lab.autodiff import value_and_grad
from ml_lab.exams import Draw, Values, family
from ml_lab.nn import ConvNet, Convolution, Dense, MaxPool, convolve


@family("work", minutes=3)
def filter_and_pool(draw: Draw) -> Values:
    r"""A convolutional layer slides the filter $<<w>>$ over the image $<<image>>$, without flipping it, with stride 1,
    no padding and the bias $<<b>>$. A ReLU follows, and then max pooling over the whole map. Find the result.

    Solution:
    - By (14.2), the weighted sums are $<<sums>>$.
    - The largest, with the bias, is $<<sums.max()>> + <<b>> = <<answer>>$, which the ReLU and the pooling (14.8) keep.
    """
    image, w, b = draw(0, 4, size=(3, 3)), draw.signed(1, 2, size=(2, 2)), draw.signed(1, 3)
    sums = convolve(image[None, :, :, None], w[:, :, None, None])[0, :, :, 0]
    answer = round(sums.max() + b)
    draw.require(answer > 0 and w.min() < 0)
    return locals()


@family("work", minutes=3)
def receptive_field(draw: Draw) -> Values:
    r"""An image passes through a $<<f1>> \times <<f1>>$ convolution with stride <<s1>>, then $<<f2>> \times <<f2>>$ max
    pooling with stride <<s2>>, and then a $<<f3>> \times <<f3>>$ convolution with stride 1. How many pixels wide is the
    receptive field of a unit in the last layer?

    Solution:
    - Neighbouring inputs of the three layers are 1, <<s1>> and <<s1 * s2>> pixels apart in the image.
    - By (14.9), the width is $1 + <<f1 - 1>> + <<f2 - 1>> \times <<s1>> + <<f3 - 1>> \times <<s1 * s2>> = <<answer>>$.
    """
    f1, s1, f2, f3 = draw(3, 7, 2), draw(1, 3), draw(2, 3), draw(3, 5, 2)
    s2 = draw(2, f2)

    def first_unit(image: Any) -> Any:
        for size, stride in [(f1, s1), (f2, s2), (f3, 1)]:  # pooling sees the same window as a filter of ones
            image = convolve(image, np.ones((size, size, 1, 1)), stride=stride)
        return image[0, 0, 0, 0]

    answer = np.count_nonzero(value_and_grad(first_unit)(np.ones((1, 50, 50, 1)))[1][0, 0])
    return locals()


@family("choose", minutes=2)
def layer_size(draw: Draw) -> Values:
    r"""A convolutional layer has <<m>> filters of $<<f>> \times <<f>>$ pixels, each with a bias. Its input is
    $<<side>> \times <<side>>$ pixels with <<d>> channels, and it uses stride 1 and no padding. How many parameters has
    it?

    Solution:
    - By (14.4), it has $<<m>> \times (<<f>>^2 \times <<d>> + 1) = <<answer>>$, whatever the size of the image.
    """
    m, f, d, side = draw(4, 20, 2), draw(3, 5, 2), draw(2, 8), draw(8, 16, 4)
    answer = ConvNet((side, side, d), [Convolution(m, size=f)]).n_parameters
    mistakes = {
        "This forgets that a filter covers every input channel.": m * (f**2 + 1),
        "This gives each filter a bias for each input channel.": m * d * (f**2 + 1),
        "This gives each position its own weights, but they are shared.": answer * (side - f + 1) ** 2,
    }
    return locals()


@family("slip", minutes=3)
def shapes(draw: Draw) -> Values:
    r"""An image of $<<side>> \times <<side>>$ pixels passes through <<m>> filters of $<<f>> \times <<f>>$ pixels, with
    stride 2 and a border of <<p>> zeros on every side. Then comes $2 \times 2$ max pooling with stride 2, which drops
    any incomplete window, and a fully connected layer of 10 units. A student counts that layer's parameters.

    1. The padded image has the side $<<side>> + [[2 \times ~]]<<p>> = <<padded>>$.
       !! The border is added at both ends.
    2. A feature map has the side $\lfloor (<<padded>> - <<f>>)/2 \rfloor[[ + 1~]] = <<mapped>>$.
       !! In (14.3), the filter's first position counts too.
    3. After pooling there are $\lfloor <<mapped>>/2 \rfloor^2 \times [[<<m>>~<<m>>/2]] = <<pooled>>$ numbers.
       !! Pooling (14.8) works in each channel, and keeps them all.
    4. The last layer has $[[(<<pooled>> + 1) \times 10~<<pooled>> \times 10 + 1]] = <<count>>$ parameters.
       !! Each of the 10 units has a bias.
    """
    side, m, f, p = draw(12, 32, 2), draw(4, 12, 2), draw(5, 7, 2), draw(2, 3)
    padded = side + draw.line(1, 2, 1) * p
    mapped = ConvNet((padded, padded, 1), [Convolution(m, size=f, stride=2)]).shapes[0][0] - draw.line(2, 0, 1)
    pooled = math.prod(ConvNet((mapped, mapped, draw.line(3, m, m // 2)), [MaxPool(size=2)]).shapes[0])
    count = draw.line(4, ConvNet((1, 1, pooled), [Dense(10)]).n_parameters, pooled * 10 + 1)
    draw.require((side + 2 * p - f) // 2 % 2)  # or pooling would hide a slip in line 2
    return locals()


@family("figure", minutes=3)
def read_the_signal(draw: Draw) -> Values:
    r"""The figure shows a signal $x_0, \dots, x_6$ of whole numbers. A layer computes $a_r = \sum_{u=0}^2 w_u x_{2r+u}$
    for $r = 0, 1, 2$, with $\mathbf w = <<w>>$. Find its largest output.

    Solution:
    - The stride is 2, so the patches are $<<x[:3]>>$, $<<x[2:5]>>$ and $<<x[4:]>>$.
    - Their products with the filter are $<<outputs>>$, and the largest is $<<answer>>$.
    """
    x, w = draw(0, 6, size=7), draw.signed(1, 3, size=3)
    draw.require(w.min() < 0 < w.max() and w[0] != w[2])
    outputs = convolve(np.tile(x, (3, 1))[None, :, :, None], np.outer([1, 0, 0], w)[:, :, None, None], stride=2).ravel()
    answer = round(outputs.max())
    draw.require(np.correlate(x, w).max() > answer)

    def figure(ax: Any) -> None:
        """Seven bars, at positions 0 to 6."""
        ax.bar(range(7), x, width=0.5, color="0.35")
        ax.set(xlabel="position $t$", ylabel="$x_t$", xticks=range(7), yticks=range(7))

    return locals()


@family("derive", minutes=5)
def input_gradient(draw: Draw) -> Values:
    r"""A layer computes $a_r = \sum_{u=0}^{f-1} w_u x_{r+u}$, counting from 0. Given the adjoints
    $\bar a_r = \partial L/\partial a_r$, derive $\bar w_u$ and $\bar x_t$. Then evaluate $\bar x_<<t>>$ for
    $\mathbf w = <<w>>$ and $\bar{\mathbf a} = <<a_bar>>$.

    Solution:
    - The weight $w_u$ affects every $a_r$, at the rate $x_{r+u}$, so $\bar w_u = \sum_r \bar a_r x_{r+u}$.
    - The input $x_t$ affects each $a_r$ with $0 \le t - r < f$, at the rate $w_{t-r}$.
    - As in (14.7) the shares add, so $\bar x_t = \sum_u w_u\bar a_{t-u}$, over the outputs that exist.
    - Here that is $<<w[0]>> \times <<a_bar[t]>> + <<w[1]>> \times <<a_bar[t - 1]>> + <<w[2]>> \times <<a_bar[t - 2]>> =
      <<answer>>$.
    """
    w, a_bar, t = draw.signed(1, 4, size=3), draw.signed(1, 4, size=4), draw(2, 3)
    draw.require(w[0] != w[2])
    filters = np.outer([1, 0, 0], w)[:, :, None, None]  # square, with w as its top row
    x_bar = value_and_grad(lambda x: convolve(x, filters)[0, 0, :, 0] @ a_bar)(np.ones((1, 3, 6, 1)))[1]
    answer = round(x_bar[0, 0, t, 0])
    return locals()
