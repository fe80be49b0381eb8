"""Exercises on chapter 14: a dilated convolution that wraps round the image, forward and backward."""

from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.autodiff import value_and_grad
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import normal_probe
from ml_lab.checks.exercises._shared import slips_of
from ml_lab.core._validation import Array


def _slide(images: Any, filters: Any, stride: int, dilation: int, *, slip: str = "") -> Any:
    """Spread the filter out, wrap a border round the image, and convolve. Either argument may be a node."""
    f = len(filters)
    _, height, width, _ = images.shape
    dilation = 1 if slip == "dilation-ignored" else dilation
    reach = dilation * (f // 2)
    if slip == "filter-flipped":
        filters = filters[::-1, ::-1]
    if slip == "filter-transposed":
        filters = filters.transpose(1, 0, 2, 3)
    steps = np.arange(2 * reach + 1)
    used = steps % dilation == 0
    spread = filters[steps // dilation][:, steps // dilation] * np.outer(used, used)[:, :, None, None]
    before = reach  # how many pixels a patch begins before its position
    if slip == "not-centred":
        before = 0
    if slip == "centre-not-dilated":
        before = f // 2
    rows = np.arange(height + 2 * reach) - before
    columns = np.arange(width + 2 * reach) - before
    wrapped = images[:, rows % height][:, :, columns % width]
    if slip == "zero-padded":
        wrapped = wrapped * np.outer(rows // height == 0, columns // width == 0)[:, :, None]
    return nn.convolve(wrapped, spread, stride=stride)


_SLIDE_HINTS = {
    "filter-flipped": "Your offsets point the wrong way. Does u = 0 belong to a pixel before the centre, or after it?",
    "not-centred": "Your patches start at the position that they should surround. Which u has an offset of zero?",
    "centre-not-dilated": "That is right only for a dilation of 1. What exactly does the dilation multiply?",
    "dilation-ignored": "The dilation has had no effect. How far apart are the pixels that one filter touches?",
    "zero-padded": "Something is lost at the image's edges. What does a filter find when it reaches past one?",
}


wrapped_convolve = Exercise(
    "wrapped_convolve",
    lambda images, filters, *, stride, dilation: _slide(images, filters, stride, dilation),
    see="chapter 14, equation (14.2)",
    probe=normal_probe({"images": (2, 5, 7, 2), "filters": (3, 3, 2, 3)}, stride=2, dilation=2),
    mistakes=[
        *slips_of(_slide, _SLIDE_HINTS),
        Mistake(
            "filter-transposed",
            partial(_slide, slip="filter-transposed"),
            "Your filters are mirrored in their diagonal. Which of their axes runs down the rows?",
        ),
        Mistake(
            "last-row-lost",
            lambda H, W, stride, dilation: _slide(H, W, stride, dilation)[
                :, : H.shape[1] // stride, : H.shape[2] // stride
            ],
            "Your maps stop short. If the stride does not divide the height, which is the last r with sr < height?",
        ),
    ],
)


def _for_filters(G: Array, images: Array, size: int, stride: int, dilation: int, *, slip: str = "") -> Array:
    # The sum of G times the outputs is a loss whose gradient at the outputs is G.
    start = np.zeros((size, size, images.shape[3], G.shape[3]))
    return value_and_grad(lambda W: (_slide(images, W, stride, dilation, slip=slip) * G).sum())(start)[1]


wrapped_filter_gradient = Exercise(
    "wrapped_filter_gradient",
    lambda G, images, *, size, stride, dilation: _for_filters(G, images, size, stride, dilation),
    see="chapter 14, equation (14.6)",
    probe=normal_probe({"G": (2, 3, 4, 3), "images": (2, 5, 7, 2)}, size=3, stride=2, dilation=2),
    mistakes=[
        *slips_of(_for_filters, _SLIDE_HINTS),
        Mistake(
            "mean-for-sum",
            lambda G, images, **settings: _for_filters(G, images, **settings) / len(G),
            "You have averaged over the images. If the loss is a mean, where is its 1/n already?",
        ),
    ],
)


def _for_images(
    G: Array, filters: Array, height: int, width: int, stride: int, dilation: int, *, slip: str = ""
) -> Array:
    start = np.zeros((len(G), height, width, filters.shape[2]))
    return value_and_grad(lambda H: (_slide(H, filters, stride, dilation, slip=slip) * G).sum())(start)[1]


def _overwritten(
    G: Array, filters: Array, height: int, width: int, stride: int, dilation: int, *, offsets_first: bool
) -> Array:
    """Keep only the last share that reaches each pixel, in one order of the loops or the other."""
    gradient = np.zeros((len(G), height, width, filters.shape[2]))
    f = len(filters)
    shares = sorted(np.ndindex(*G.shape[1:3], f, f), key=lambda index: index[2:] if offsets_first else index)
    for r, c, u, v in shares:
        row = stride * r + dilation * (u - f // 2)
        column = stride * c + dilation * (v - f // 2)
        gradient[:, row % height, column % width] = G[:, r, c] @ filters[u, v].T
    return gradient


_OVERWRITTEN = "Each pixel has kept only one share of its gradient. How many outputs did it affect?"

wrapped_image_gradient = Exercise(
    "wrapped_image_gradient",
    lambda G, filters, *, height, width, stride, dilation: _for_images(G, filters, height, width, stride, dilation),
    see="chapter 14, equations (14.6) and (14.7)",
    probe=normal_probe({"G": (2, 3, 4, 3), "filters": (3, 3, 2, 3)}, height=5, width=7, stride=2, dilation=2),
    mistakes=[
        *slips_of(_for_images, _SLIDE_HINTS),
        *(Mistake("shares-overwritten", partial(_overwritten, offsets_first=k), _OVERWRITTEN) for k in (True, False)),
    ],
)


_STEP_FACTORS = {"half-step": 0.5, "double-step": 2, "uphill": -1}


def _descend(
    images: Array, targets: Array, start: Array, forward: Any, gradient: Any, n_steps: int, *, slip: str = ""
) -> tuple[Array, Array]:
    filters = start
    history = [np.sum((targets - forward(images, start)) ** 2)]
    for _ in range(n_steps):
        residuals = targets - forward(images, filters)
        downhill = gradient(residuals, images)
        # The best step is a least-squares fit of the residuals by one feature: what a unit step adds.
        feature = forward(images, downhill)
        step = np.linalg.lstsq(feature.reshape(-1, 1), residuals.ravel())[0].item()
        filters = filters + _STEP_FACTORS.get(slip, 1) * step * downhill
        history.append(np.sum((targets - forward(images, filters)) ** 2))
    return filters, np.array(history) / (targets.size if slip == "mean-for-sum" else 1)


_DESCENT_HINTS = {
    "half-step": "Each step goes half way to the lowest point of its line. Follow the factors of 2.",
    "double-step": "Each step overshoots, and lands as high as it began. Follow the factors of 2.",
    "uphill": "Your steps raise the RSS. Check the sign of the residuals against that of the step.",
    "mean-for-sum": "The filters are right, but you recorded the mean of the squares. What does RSS stand for?",
}

fit_filters = Exercise(
    "fit_filters",
    lambda images, targets, start, *, forward, gradient, n_steps: _descend(
        images, targets, start, forward, gradient, n_steps
    ),
    see="chapter 14, equations (14.5) and (14.6)",
    returns=("the filters", "the RSS values"),
    probe=normal_probe(
        {"images": (2, 4, 5, 1), "targets": (2, 4, 5, 2), "start": (3, 3, 1, 2)},
        forward=lambda images, filters: _slide(images, filters, 1, 1),
        gradient=lambda G, images: _for_filters(G, images, 3, 1, 1),
        n_steps=2,
    ),
    mistakes=slips_of(_descend, _DESCENT_HINTS),
)
