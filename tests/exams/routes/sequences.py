import itertools

import numpy as np

from tests.exams.tools import (
    expectation,
    moments,
    normal,
    peak,
    root,
)


def filter_step(A, before, e):
    paths = [[before[j] * A[j, k] * e[k] for j in (0, 1)] for k in (0, 1)]
    return np.sum(paths[0]) / np.sum(paths)


def best_path(A, first, second):
    return np.exp(np.max(np.log(second) + np.max(np.log(first / 2)[:, None] + np.log(A), axis=0)))


def kalman_step(F, drift, noise_var, m, v, y):
    ahead = expectation(lambda z: F * z, m, v)
    spread = expectation(lambda z: (F * z - ahead) ** 2 + drift, m, v)
    mean, var = moments(lambda z: normal(z, ahead, spread) * normal(y, z, noise_var))
    return ahead, spread, var / noise_var, mean


def filter_code():
    A, f, e = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([0.4, 0.6]), np.array([0.2, 0.7])
    first, total = filter_step(A, f, e), sum(f[j] * A[j, k] * e[k] for j, k in np.ndindex(2, 2))
    return {"A": A, "f": f, "e": e, "log_likelihood": -3}, {
        "f": [first, 1 - first],
        "log_likelihood": np.log(total) - 3,
    }


def count_the_moves(figure, j, k):
    went = np.array([after == k for before, after in itertools.pairwise(figure[0].y) if before == j])
    return peak(lambda p: np.log(np.where(went, p, 1 - p)).sum(), 0, 1)


def steady_variance(q, r):
    return root(lambda var: 1 / (var + q) + 1 / r - 1 / var, 0.01)
