import math

import numpy as np

from tests.exams.tools import bowl, examples, normal, shares


def one_example(noise_var, prior_var, x, y):
    theta = np.linspace(-15, 15, 3001)
    return np.log(np.trapezoid(normal(y, theta * x, noise_var) * normal(theta, 0, prior_var), theta))


def model_probability(log_a, log_b, prior):
    return shares([prior * math.exp(log_a), (1 - prior) * math.exp(log_b)])[0]


def update_the_variances(n, gammas, noise_var, prior_var, mean, rss):
    cov = np.linalg.inv(np.diag(gammas**2) / noise_var + np.eye(2) / prior_var)
    learned = 2 - np.trace(cov) / prior_var  # MacKay's form
    return noise_var / prior_var, learned, np.sum(mean**2) / learned, rss / (n - learned)


def evidence_code():
    X, y = examples()

    def minus_log_joint(w):
        return -np.log(normal(y, X @ w, 0.7)).sum() - np.log(normal(w, 0, 2)).sum()

    best, hessian = bowl(minus_log_joint, 3)
    exact = -minus_log_joint(best) - np.log(np.linalg.det(hessian / (2 * np.pi))) / 2
    return {"X": X, "y": y, "n": 7, "d": 3, "noise_var": 0.7, "prior_var": 2}, {"log_evidence": exact}


def read_the_evidence(figure, degree):
    return shares(np.exp(figure[0].y))[list(figure[0].x).index(degree)]


def best_prior_width(x, y, noise_var):
    return (y**2 - noise_var) / x**2
