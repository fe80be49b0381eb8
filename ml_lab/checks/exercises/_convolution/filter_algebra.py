"""Exercises on chapter 14: sizes, soft pooling, and layers that are other layers in disguise."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ml_lab import nn
from ml_lab.autodiff import logsumexp, value_and_grad
from ml_lab.checks._exercise import Exercise, Mistake
from ml_lab.checks.exercises._probes import normal_probe
from ml_lab.checks.exercises._shared import slips_of
from ml_lab.core._validation import Array


def _geometry(side: int, layers: Sequence[dict[str, int]], *, slip: str = "") -> tuple[int, int]:
    field = 1
    gap = 1
    for layer in layers:
        f = layer["size"]
        s = layer["stride"]
        dilation = 1 if slip == "dilation-ignored" else layer["dilation"]
        span = dilation * f if slip == "span-too-wide" else dilation * (f - 1) + 1
        room = side + (1 if slip == "padding-once" else 2) * layer["padding"]
        side = len(range(0, room - span + (s if slip == "rounded-up" else 1), s))
        field += (span - 1) * (gap * s if slip == "own-stride-counted" else gap)
        gap = s if slip == "last-stride-only" else gap * s
    return side, field


def _unrounded(side: float, layers: Sequence[dict[str, int]]) -> tuple[float, int]:
    field = _geometry(int(side), layers)[1]
    for layer in layers:
        side = (side + 2 * layer["padding"] - layer["dilation"] * (layer["size"] - 1) - 1) / layer["stride"] + 1
    return side, field


_GEOMETRY_HINTS = {
    "dilation-ignored": "The dilation has had no effect. How many pixels does a dilated filter reach across?",
    "span-too-wide": "Your dilated filters reach too far. How many gaps lie between f weights?",
    "padding-once": "Your maps are too small. How many of the image's sides get a border?",
    "rounded-up": "You have counted a patch that hangs over the edge.",
    "own-stride-counted": "Your receptive field is too wide. Does a layer's stride change what one of its units sees?",
    "last-stride-only": "Your receptive field is too narrow. How far apart are a layer's inputs after two strides?",
}


def _stack_probe(seed: int) -> dict[str, Any]:
    rows = [(3, 2, 1, 2), (4, 3, 2, 1), (2, 2, 3, 3 + seed)]
    return {
        "side": 50 + seed,
        "layers": [dict(zip(("size", "stride", "padding", "dilation"), row, strict=True)) for row in rows],
    }


stack_geometry = Exercise(
    "stack_geometry",
    lambda side, layers: _geometry(side, layers),
    see="chapter 14, equations (14.3) and (14.9)",
    returns=("the side of the output", "the side of the receptive field"),
    probe=_stack_probe,
    mistakes=[
        *slips_of(_geometry, _GEOMETRY_HINTS),
        Mistake("not-rounded", _unrounded, "You have counted fractions of a patch. What if the last one does not fit?"),
    ],
)


def _soft(maps: Array, sharpness: float, *, slip: str = "") -> tuple[Array, Array]:
    log_size = 0 if slip == "sum-for-mean" else np.log(maps[0, :, :, 0].size)

    def pool(H: Any) -> Any:
        return (logsumexp(sharpness * H, axis=(1, 2)) - log_size) / sharpness

    # Each entry affects one result only, so the gradient of their sum holds every derivative.
    rates = value_and_grad(lambda H: pool(H).sum())(maps)[1]
    if slip == "sharpness-left-over":
        rates = rates * sharpness
    if slip == "rates-averaged":
        rates = rates * np.exp(-log_size)
    if slip == "size-lost":
        rates = rates * np.exp(log_size)
    top = maps.max(axis=(1, 2)) if slip == "maximum-not-restored" else 0
    return pool(maps) - top, rates


def _shifted_by(top: float, maps: Array, sharpness: float) -> tuple[Array, Array]:
    terms = np.exp(sharpness * (maps - top))
    return top + np.log(terms.mean(axis=(1, 2))) / sharpness, terms / terms.sum(axis=(1, 2), keepdims=True)


_SOFT_HINTS = {
    "sum-for-mean": "Your pooled values are all too high by one constant. What should a constant map give?",
    "sharpness-left-over": "Your derivatives are β times too large. What became of the factor before the log?",
    "rates-averaged": "Your derivatives are too small. If every entry of a map rises by 1, how far does M rise?",
    "size-lost": "Your derivatives are too large. If every entry of a map rises by 1, how far does M rise?",
    "maximum-not-restored": "You took something out of each map to keep exp in range, and did not put it back.",
}

soft_pool = Exercise(
    "soft_pool",
    lambda maps, *, sharpness: _soft(maps, sharpness),
    see="chapter 14, equation (14.8), and chapter 7, equation (7.14)",
    returns=("the pooled values", "the derivatives"),
    probe=normal_probe({"maps": (2, 3, 4, 2)}, sharpness=1.7),
    mistakes=[
        *slips_of(_soft, _SOFT_HINTS),
        Mistake(
            "overflow",
            partial(_shifted_by, 0),
            "exp has left the range of floating point. How does softmax avoid that?",
        ),
        Mistake(
            "one-maximum-for-all",
            lambda maps, sharpness: _shifted_by(maps.max(), maps, sharpness),
            "All the terms of one map have rounded to zero. Does the same shift suit every map?",
        ),
    ],
)


def _filters_of(layer: Any, size: int, n_channels: int) -> Array:
    """Read off a linear layer's filters, by showing it each patch that has a single lit entry."""
    lit = np.eye(size * size * n_channels).reshape(-1, size, size, n_channels)
    return layer(lit).reshape(size, size, n_channels, -1)


def _ungrouped(filters: Array, *, groups: int) -> Array:
    return _filters_of(lambda H: nn.convolve(H, filters, groups=groups), len(filters), filters.shape[2] * groups)


def _interleaved(filters: Array, groups: int, *, channels: bool, outputs: bool) -> Array:
    """Deal the channels, the outputs or both out to the groups in turn, and not in runs."""
    _, _, depth, m = filters.shape
    j = np.arange(depth * groups)
    k = np.arange(m)
    channel_group, place_in_group = (j % groups, j // groups) if channels else np.divmod(j, depth)
    output_group = k % groups if outputs else k // (m // groups)
    return filters[:, :, place_in_group] * (channel_group[:, None] == output_group)


_RUNS = "You have dealt the groups out in turn, like cards. Which channels and filters make up the first group?"

ungroup_filters = Exercise(
    "ungroup_filters",
    _ungrouped,
    see="chapter 14, equations (14.2) and (14.4)",
    probe=normal_probe({"filters": (2, 2, 2, 6)}, groups=3),
    mistakes=[
        Mistake(
            "weights-repeated",
            lambda filters, groups: np.tile(filters, (1, 1, groups, 1)),
            "Your filters see the channels of every group. What weight should another group's channel get?",
        ),
        Mistake(
            "first-channels-only",
            lambda filters, groups: np.pad(filters, [(0, 0), (0, 0), (0, (groups - 1) * filters.shape[2]), (0, 0)]),
            "Every one of your filters looks at the first group's channels.",
        ),
        *(
            Mistake("groups-interleaved", partial(_interleaved, channels=channels, outputs=outputs), _RUNS)
            for channels, outputs in [(True, True), (True, False), (False, True)]
        ),
    ],
)


def _merged(W1: Array, b1: Array, W2: Array, b2: Array, *, stride: int) -> tuple[Array, Array]:
    def both(H: Array, b1: Any = 0, b2: Any = 0) -> Array:
        return nn.convolve(nn.convolve(H, W1, stride=stride) + b1, W2) + b2

    size = len(W1) + stride * (len(W2) - 1)
    n_channels = W1.shape[2]
    return _filters_of(both, size, n_channels), both(np.zeros((1, size, size, n_channels)), b1, b2).ravel()


def _overwritten(W1: Array, b1: Array, W2: Array, b2: Array, *, stride: int) -> tuple[Array, Array]:
    filters, biases = _merged(W1, b1, W2, b2, stride=stride)
    for u, v in np.ndindex(W2.shape[:2]):
        filters[stride * u :, stride * v :][: len(W1), : len(W1)] = W1 @ W2[u, v]
    return filters, biases


_FLIPPED = "One of the filters is reversed. Substitute one sum into the other: do the offsets add or subtract?"

merge_layers = Exercise(
    "merge_layers",
    _merged,
    see="chapter 14, equations (14.2) and (14.9)",
    returns=("the filters", "the biases"),
    probe=normal_probe({"W1": (3, 3, 2, 3), "b1": (3,), "W2": (2, 2, 3, 4), "b2": (4,)}, stride=2),
    mistakes=[
        Mistake("flipped", lambda W1, b1, W2, b2, stride: _merged(W1, b1, W2[::-1, ::-1], b2, stride=stride), _FLIPPED),
        Mistake("flipped", lambda W1, b1, W2, b2, stride: _merged(W1[::-1, ::-1], b1, W2, b2, stride=stride), _FLIPPED),
        Mistake(
            "first-bias-lost",
            lambda W1, b1, W2, b2, stride: _merged(W1, 0 * b1, W2, b2, stride=stride),
            "The first layer's bias has had no effect. What do the two layers make of a blank image?",
        ),
        Mistake(
            "second-bias-lost",
            lambda W1, b1, W2, b2, stride: _merged(W1, b1, W2, 0 * b2, stride=stride),
            "The second layer's bias has had no effect.",
        ),
        Mistake(
            "shares-overwritten",
            _overwritten,
            "Your filters are wrong where the first layer's patches overlap. By how many routes does such a pixel act?",
        ),
        Mistake(
            "stride-ignored",
            lambda W1, b1, W2, b2, stride: _merged(W1, b1, W2, b2, stride=1),
            "Your filters are too small. How many pixels apart are two neighbouring outputs of the first layer?",
        ),
    ],
)
