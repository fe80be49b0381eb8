"""Diagrams of layered networks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ml_lab.plots._style import DATA, GUIDE, SERIES

_MAX_UNITS = 7  # more circles than this in a column cannot be read on a phone
_MAX_NUMBERS = 8  # nor can more weights than this between two layers


def network(
    ax: Axes,
    sizes: Sequence[int],
    *,
    labels: Sequence[Sequence[str] | None] | None = None,
    weights: Sequence[ArrayLike] | None = None,
    titles: Sequence[str] | None = None,
) -> None:
    """Draw a fully connected network, with its inputs on the left.

    A layer of more than seven units shows its first three and last three, with its size underneath.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The circles are sized to fit it.
    sizes : sequence of int
        The number of inputs, then the number of units in each layer.
    labels : sequence, optional
        For each entry of `sizes`, a short text for each unit, such as ``"$x_1$"``, or None.
    weights : sequence of arrays, optional
        For each layer, a matrix of shape (inputs, outputs). Larger weights are drawn thicker and negative
        ones dashed. Their values are written where a layer has at most eight.
    titles : sequence of str, optional
        A heading for each entry of `sizes`.

    Examples
    --------
    >>> from ml_lab.plots import figure
    >>> fig, ax = figure(height=2.4)
    >>> network(ax, [2, 2, 1], weights=[[[0.6, -0.7], [-0.6, 0.8]], [[1], [1]]])
    """
    _check_layers(sizes, labels, titles)
    matrices = [] if weights is None else _as_matrices(weights, sizes)
    shown = [np.arange(n) if n <= _MAX_UNITS else np.r_[:3, n - 3 : n] for n in sizes]
    heights = [(n - 1) / 2 - np.arange(n) if n <= _MAX_UNITS else np.array([3, 2, 1, -1, -2, -3]) for n in sizes]
    edge = min(max(sizes), _MAX_UNITS) / 2
    ax.set(xlim=(-0.3, len(sizes) - 0.7), ylim=(-edge - 0.7 * (max(sizes) > _MAX_UNITS), edge))
    ax.set_axis_off()
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi  # in points, like the circles
    diameter = min(32, 0.8 * height / np.ptp(ax.get_ylim()), 0.5 * width / len(sizes))

    largest = max((np.abs(W).max() for W in matrices), default=0) or 1
    for k, (left, right) in enumerate(pairwise(heights)):
        W = matrices[k][np.ix_(shown[k], shown[k + 1])] if matrices else None
        _draw_edges(ax, k, left, right, W, largest)

    for k, (n, ys) in enumerate(zip(sizes, heights, strict=True)):
        fill = "#E6E6E6" if k == 0 else "white"
        ax.scatter(np.full(len(ys), k), ys, s=diameter**2, c=fill, edgecolors=DATA, lw=1.2, zorder=3, clip_on=False)
        if labels is not None and (texts := labels[k]) is not None:
            for unit, y in zip(shown[k], ys, strict=True):
                ax.text(k, y, texts[int(unit)], ha="center", va="center", size=min(12, 0.55 * diameter), zorder=4)
        if n > _MAX_UNITS:
            ax.scatter([k] * 3, [-0.22, 0, 0.22], s=4, c=DATA, zorder=3)
            ax.text(k, -edge - 0.1, f"{n:,}", ha="center", va="top", size=10)
        if titles is not None:
            ax.text(k, edge, titles[k], ha="center", va="bottom")


def _draw_edges(ax: Axes, x: int, left: Any, right: Any, W: Any, largest: float) -> None:
    """Join the units at heights `left` in column `x` to those at heights `right` in the next."""
    segments = [[(x, a), (x + 1, b)] for a in left for b in right]
    if W is None:
        ax.add_collection(LineCollection(segments, colors=GUIDE, linewidths=0.8))
        return
    values = W.ravel()
    colours = [_colour(w) for w in values]
    widths = 0.4 + 1.6 * np.abs(values) / largest
    styles = ["--" if w < 0 else "-" for w in values]
    ax.add_collection(LineCollection(segments, colors=colours, linewidths=widths, linestyles=styles))
    if len(values) <= _MAX_NUMBERS:
        _write_weights(ax, x, left, right, W)


def _write_weights(ax: Axes, x: int, left: Any, right: Any, W: Any) -> None:
    # Edges cross half way along, so the numbers go where the edges are furthest apart. Ties go near the middle.
    places = np.linspace(0.28, 0.72, 23)
    gaps = [np.diff(np.sort(np.add.outer((1 - t) * left, t * right), axis=None)).min(initial=1) for t in places]
    t = places[np.argmax(np.array(gaps) - 1e-6 * np.abs(places - 0.49))] if min(W.shape) > 1 else 0.5
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for (i, j), w in np.ndenumerate(W):
        text = f"{w + 0.0:.3g}".replace("-", "−")  # adding 0.0 turns -0.0 into 0.0
        y = left[i] + t * (right[j] - left[i])
        ax.text(x + t, y, text, ha="center", va="center", size=10, color=_colour(w), bbox=box)


def _colour(weight: float) -> str:
    return SERIES[0] if weight > 0 else SERIES[2] if weight < 0 else GUIDE


def _check_layers(sizes: Sequence[int], labels: Any, titles: Any) -> None:
    if np.ndim(sizes) != 1 or len(sizes) < 2 or not all(isinstance(n, int | np.integer) and n > 0 for n in sizes):
        raise ValueError(f"sizes must hold two or more positive integers, but is {sizes!r}")
    for name, value in [("labels", labels), ("titles", titles)]:
        if value is not None and len(value) != len(sizes):
            raise ValueError(f"{name} must have one entry for each of the {len(sizes)} sizes, but has {len(value)}")
    for k, texts in enumerate([] if labels is None else labels):
        if texts is not None and len(texts) != sizes[k]:
            raise ValueError(f"labels[{k}] must name {sizes[k]} unit(s), but names {len(texts)}")


def _as_matrices(weights: Sequence[ArrayLike], sizes: Sequence[int]) -> list[Any]:
    matrices = [np.asarray(W, dtype=float) for W in weights]
    if (shapes := [W.shape for W in matrices]) != list(pairwise(sizes)):
        raise ValueError(f"weights must have the shapes {list(pairwise(sizes))}, but have {shapes}")
    if not all(np.isfinite(W).all() for W in matrices):
        raise ValueError("weights must be finite, but hold NaN or an infinity")
    return matrices
