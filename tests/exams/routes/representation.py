import itertools

import numpy as np

from tests.exams.tools import (
    curvature,
)


def width_for_accuracy(a, k, error):
    bend = np.abs(curvature(lambda x: a * np.sin(k * x), np.linspace(0, 1, 2000))).max()
    return next(m for m in itertools.count(1) if bend / (8 * m**2) <= error)


def folded_tent(x):
    return np.interp(x, np.linspace(0, 1, 17), np.arange(17) % 2)


def count_pieces(depth, m):
    return len(list(itertools.product(range(m + 1), repeat=depth)))


def interpolant_code():
    knots = np.arange(6) / 5
    return {"f": np.exp, "m": 5, "x": 0.67}, {"output": np.interp(0.67, knots, np.exp(knots))}


def read_the_bends(figure, j):
    return np.diff(figure[0].y, 2)[j - 1]


def parabola_error(a, length, m):
    knots, x = np.linspace(0, length, m + 1), np.linspace(0, length, 20 * m + 1)
    return np.max(np.interp(x, knots, a * knots**2) - a * x**2)
