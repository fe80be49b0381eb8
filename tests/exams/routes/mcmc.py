import math
import statistics

import numpy as np

from tests.exams.tools import normal, root, slope


def leapfrog_step(a, theta, v, step):
    def force(theta):
        return slope(lambda theta: -a * theta**2, theta)

    moved = theta + v * step + force(theta) * step**2 / 2  # the velocity form of Verlet's method
    return v + step * (force(theta) + force(moved)) / 2


def chains_agree(n, means, variances):
    return math.sqrt((n - 1) / n + statistics.variance(means.tolist()) / variances.mean())


def acceptance(here, there, forward, back):
    return root(lambda alpha: here * forward * alpha - there * back, 0, 0.999)  # detailed balance. 1 would test nothing


def metropolis_code():
    """The inputs make a proposal that must be refused, or else one that must be taken."""
    common = {"log_p": lambda theta: 3 - theta**2, "theta": 1.0, "step_size": 0.5, "draws": [0.2]}
    steps = [(0.6, 0.9), (0.6, 0.1), (-0.6, 0.9)]
    ends = [1 + noise / 2 if u < normal(1 + noise / 2, 0, 0.5) / normal(1, 0, 0.5) else 1 for noise, u in steps]
    return [
        (common | {"noise": noise, "u": u}, {"draws": [0.2, end]}) for (noise, u), end in zip(steps, ends, strict=True)
    ]


def read_the_autocorrelation(figure, n, sd):
    return math.sqrt(sd**2 * figure[0].at(np.abs(np.arange(-20, 21))).sum() / n)


def two_states(a, b):
    return root(lambda p: p * a - (1 - p) * b, 0, 1)  # the flows balance
