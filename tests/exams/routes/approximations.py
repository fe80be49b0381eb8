import math

import numpy as np

from tests.exams.tools import examples, expectation, gradient, logistic, normal, peak, root, slope


def laplace_evidence(a, b):
    return math.log(math.sqrt(2 * math.pi * a) * (a / math.e) ** a / b ** (a + 1))  # a! / b^(a + 1), by Stirling


def mean_field(H):
    return peak(
        lambda var: expectation(lambda theta: -H[0, 0] * theta**2 / 2 - np.log(normal(theta, 0, var)), 0, var), 0.01, 2
    )


def one_draw(b, a, m, s, noise):
    def log_density(theta):
        return b * theta - a * theta**2

    def estimate(s):
        return log_density(m + s * noise) - np.log(normal(m + s * noise, m, s**2))

    theta = root(lambda theta: (theta - m) / s - noise)
    return theta, slope(log_density, theta), slope(lambda s: log_density(m + s * noise), s), slope(estimate, s)


def laplace_code():
    X, theta = examples(7, 2)[0], np.array([0.6, -0.2])

    def uphill(w):
        return gradient(lambda w: np.log(logistic(X @ w)).sum() - w @ w / 6, w)  # the labels do not affect the Hessian

    cov = -np.linalg.inv([slope(lambda t, e=e: uphill(theta + t * e), 0, 1e-3) for e in np.eye(2)])
    outputs = {"cov": cov, "log_evidence": -5 + np.log(2 * np.pi * np.sqrt(np.linalg.det(cov)))}
    return {"X": X, "theta": theta, "d": 2, "prior_var": 3, "log_peak": -5}, outputs


def read_the_parabola(figure):
    theta = np.linspace(-20, 20, 801)
    return np.log(np.trapezoid(np.exp(np.polyval(np.polyfit(figure[0].x, figure[0].y, 2), theta)), theta))


def gaussian_divergence(m, v, w):
    return (math.log(w / v) - 1 + (v + m**2) / w) / 2
