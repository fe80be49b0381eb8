import numpy as np

from tests.exams.tools import curvature, examples, gradient, normal, peak


def fit_a_line(x, y, new):
    return y.mean() + np.cov(x, y)[0, 1] / np.var(x, ddof=1) * (new - x.mean())


def noise_estimate(residuals):
    return peak(lambda var: np.log(normal(residuals, 0, var)).sum(), 0.5, 80)


def shrinking_error(rate, gamma, error, t):
    return error * (1 - rate * curvature(lambda theta: (gamma * theta) ** 2, 0)) ** t


def descent_code():
    (X, y), theta = examples(), np.array([0.3, -0.5, 2])
    new = theta - 0.01 * gradient(lambda w: np.linalg.norm(y - X @ w) ** 2, theta)
    return {"X": X, "y": y, "theta": theta, "step_size": 0.01}, {"theta": new, "noise_var": np.mean((y - X @ new) ** 2)}


def read_the_residuals(figure, noise_var):
    return np.log(normal(figure[1].y, figure[0].y, noise_var)).sum()


def unequal_noise(x, y, variances):
    return peak(lambda theta: np.log(normal(y, theta * x, variances)).sum(), 0, 8.1)
