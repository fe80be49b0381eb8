"""Chapter 9: each equation and worked solution as printed, against another route."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit as sigmoid
from sklearn.svm import SVC

from ml_lab.classification import fit_gaussian_classifier, fit_logistic
from tests.helpers.support import argmin, numerical_gradient

priors = np.array([0.2, 0.5, 0.3])
means = np.array([[0.4, -1.0, 2.0], [1.3, 0.2, 1.1], [-0.6, 0.5, 2.4]])
cov = np.array([[1.7, 0.6, -0.3], [0.6, 0.8, 0.2], [-0.3, 0.2, 2.5]])
points = np.random.default_rng(0).normal(0.5, 1.5, (12, 3))
pi0, pi1 = 0.3, 0.7
mu0, mu1 = means[:2]


def bayes_rule(priors, means, cov, X=points):
    joint = np.transpose([p * stats.multivariate_normal(m, cov).pdf(X) for p, m in zip(priors, means, strict=True)])
    return joint / joint.sum(axis=1, keepdims=True)


def overlapping_sample(n=60):
    rng = np.random.default_rng(1)
    y = (rng.random(n) < pi1).astype(int)
    return means[y] + rng.multivariate_normal(np.zeros(3), cov, n), y


@pytest.mark.equation("9.1", printed="847587b6")
def test_any_two_densities_give_a_sigmoid_of_the_log_odds():
    rng = np.random.default_rng(0)
    f0, f1, y = stats.gamma(2), stats.lognorm(0.5, scale=2), rng.random(1_000_000) < pi1
    x = np.where(y, f1.rvs(len(y), random_state=rng), f0.rvs(len(y), random_state=rng))
    for at in [0.6, 2.0, 3.5]:
        z = np.log(pi1 / pi0) + np.log(f1.pdf(at) / f0.pdf(at))
        assert_allclose(sigmoid(z), y[np.abs(x - at) < 0.03].mean(), atol=0.02)


@pytest.mark.equation("9.2", printed="edd0e78d")
def test_the_squares_cancel():
    x, m0, m1, s = sp.symbols("x mu_0 mu_1 sigma", positive=True)
    f0, f1 = (sp.exp(-((x - m) ** 2) / (2 * s**2)) / sp.sqrt(2 * sp.pi * s**2) for m in (m0, m1))
    for line in [
        ((x - m0) ** 2 - (x - m1) ** 2) / (2 * s**2),
        (-2 * m0 * x + m0**2 + 2 * m1 * x - m1**2) / (2 * s**2),
        (m1 - m0) / s**2 * x - (m1**2 - m0**2) / (2 * s**2),
    ]:
        assert sp.simplify(line - sp.expand_log(sp.log(f1 / f0))) == 0


@pytest.mark.equation("9.3", printed="a3480fb2")
def test_naive_bayes_with_shared_variances_is_a_logistic_model():
    var = np.diag(cov)
    theta = (mu1 - mu0) / var
    b = np.log(pi1 / pi0) - np.sum((mu1**2 - mu0**2) / (2 * var))
    assert_allclose(sigmoid(points @ theta + b), bayes_rule([pi0, pi1], means[:2], np.diag(var))[:, 1])


@pytest.mark.equation("9.4", printed="ab17aefd")
def test_the_log_density_is_a_common_part_plus_a_linear_one():
    P, constants = inv(cov), []
    for mu, x in product(means, points):
        first, second = -(x - mu) @ P @ (x - mu) / 2, -x @ P @ x / 2 + mu @ P @ x - mu @ P @ mu / 2
        constants += [stats.multivariate_normal(mu, cov).logpdf(x) - line for line in (first, second)]
    assert np.ptp(constants) < 1e-10


@pytest.mark.equation("9.5", printed="15126cf5")
def test_a_shared_covariance_gives_a_logistic_model():
    theta = inv(cov) @ (mu1 - mu0)
    for b in [
        np.log(pi1 / pi0) - (mu1 @ inv(cov) @ mu1 - mu0 @ inv(cov) @ mu0) / 2,
        np.log(pi1 / pi0) - theta @ (mu0 + mu1) / 2,
    ]:
        assert_allclose(sigmoid(points @ theta + b), bayes_rule([pi0, pi1], means[:2], cov)[:, 1])


@pytest.mark.equation("9.6", printed="eeaa5164")
def test_more_classes_give_a_softmax():
    thetas = [inv(cov) @ mu for mu in means]
    top = np.transpose(
        [np.exp(points @ t + np.log(p) - t @ mu / 2) for t, p, mu in zip(thetas, priors, means, strict=True)]
    )
    assert_allclose(top / top.sum(axis=1, keepdims=True), bayes_rule(priors, means, cov))


@pytest.mark.equation("9.7", printed="f678f544")
def test_naive_bayes_maximises_both_sums_and_logistic_regression_the_first():
    X, y = overlapping_sample()
    rows, model = np.arange(len(y)), fit_gaussian_classifier(X, y, shared=True)

    def two_sums(v):
        pi, mu, var = [1 - v[0], v[0]], v[1:7].reshape(2, 3), v[7:]
        inputs = sum(p * stats.multivariate_normal(m, var).pdf(X) for p, m in zip(pi, mu, strict=True))
        return np.array([np.log(bayes_rule(pi, mu, var, X)[rows, y]).sum(), np.log(inputs).sum()])

    fitted = np.r_[model.class_priors[1], model.means.ravel(), model.variances[0]]
    joint = np.log(model.class_priors[y]).sum() + stats.norm(model.means[y], model.variances[y] ** 0.5).logpdf(X).sum()
    assert_allclose(two_sums(fitted).sum(), joint)
    slopes = numerical_gradient(two_sums, fitted)
    assert_allclose(slopes.sum(axis=1), 0, atol=1e-5)
    assert np.abs(slopes[:, 0]).max() > 0.1
    assert fit_logistic(X, y).log_likelihood > two_sums(fitted)[0]


@pytest.mark.equation("9.8", printed="71b843e8")
def test_the_error_of_a_linear_rule_on_gaussian_classes():
    theta, b = np.array([0.9, 1.4, -0.3]), 0.7
    sd = np.sqrt(theta @ cov @ theta)
    printed = stats.norm.cdf((theta @ mu0 + b) / sd) / 2 + stats.norm.cdf(-(theta @ mu1 + b) / sd) / 2
    y = np.arange(400_000) % 2
    X = means[y] + np.random.default_rng(0).multivariate_normal(np.zeros(3), cov, len(y))
    assert_allclose(printed, np.mean((X @ theta + b > 0) != y), atol=3e-3)


@pytest.mark.equation("9.9", printed="97731693")
def test_the_standard_error_is_the_spread_of_the_mean_and_two_of_them_usually_cover():
    rng = np.random.default_rng(0)
    for M in [4, 60]:
        e = rng.gamma(9, 0.7, (40_000, M))
        mean = e.mean(axis=1)
        se = np.sqrt(np.sum((e - mean[:, None]) ** 2, axis=1) / (M * (M - 1)))
        assert_allclose(np.mean(se**2), mean.var(), rtol=0.03)
        assert_allclose(se, stats.sem(e, axis=1))
    assert_allclose(np.mean(np.abs(mean - 9 * 0.7) < 2 * se), 0.95, atol=0.01)


def test_a_tiny_penalty_picks_nearly_the_widest_margin():
    X, y = np.random.default_rng(0).random((20, 30)), np.arange(20) % 2
    ours, widest = fit_logistic(X, y, penalty=1e-6).weights, SVC(kernel="linear", C=1e8).fit(X, y).coef_[0]
    assert ours @ widest / (np.linalg.norm(ours) * np.linalg.norm(widest)) > 0.995


@pytest.mark.solution("9.1", printed="afd34a27")
def test_the_midpoint_and_the_sign_slip():
    model = fit_gaussian_classifier([[-1], [1], [1], [3]], [0, 0, 1, 1], shared=True).to_logistic()
    assert_allclose([*model.weights, model.bias], [2, -2])
    assert_allclose(stats.norm(2).pdf(1) / (stats.norm(2).pdf(1) + stats.norm(0).pdf(1)), sigmoid(2 - 2))
    assert round(sigmoid(2 + 2), 3) == 0.982


@pytest.mark.solution("9.2", printed="1b83f1f2")
def test_bernoulli_naive_bayes_is_a_logistic_model():
    q0, q1 = np.array([0.2, 0.6, 0.9]), np.array([0.7, 0.5, 0.35])
    theta = np.log(q1 * (1 - q0) / (q0 * (1 - q1)))
    b = np.log(pi1 / pi0) + np.sum(np.log((1 - q1) / (1 - q0)))
    for x in product([0, 1], repeat=3):
        joint0, joint1 = pi0 * stats.bernoulli.pmf(x, q0).prod(), pi1 * stats.bernoulli.pmf(x, q1).prod()
        assert_allclose(sigmoid(theta @ x + b), joint1 / (joint0 + joint1))


@pytest.mark.solution("9.3", printed="e67dda94")
def test_a_distant_easy_example_flattens_only_naive_bayes():
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(1 + 2 * y, 1.6)[:, None]
    others, products = fit_logistic(X[:-1], y[:-1]), []
    for a in [1e4, 1e5]:
        X[-1] = a
        products.append(a * fit_gaussian_classifier(X, y, shared=True).to_logistic().weights[0])
        moved = fit_logistic(X, y)
        assert_allclose([*moved.weights, moved.bias], [*others.weights, others.bias], atol=1e-6)
    assert_allclose(products[0], products[1], rtol=0.01)


@pytest.mark.solution("9.4", printed="a8b45a7a")
def test_linear_log_odds_without_gaussian_classes():
    theta, rng = 2.7, np.random.default_rng(0)
    x = rng.uniform(-1, 1, 400_000)
    y = rng.random(len(x)) < sigmoid(theta * x)
    assert_allclose(y.mean(), 0.5, atol=3e-3)
    for members, sign in [(x[y], 1), (x[~y], -1)]:
        for end in [-0.5, 0.2, 1]:
            area = quad(lambda t, sign=sign: sigmoid(sign * theta * t), -1, end)[0]
            assert_allclose(area, np.mean(members <= end), atol=4e-3)


@pytest.mark.solution("9.5", printed="5201b6ba")
@pytest.mark.parametrize(("correlation", "M"), [(0.8, 40), (0, 200)])
def test_pairing_saves_splits(correlation, M):
    cov = 25 * np.array([[1, correlation], [correlation, 1]])
    errors = np.random.default_rng(0).multivariate_normal([20, 23], cov, (5000, M))
    assert_allclose((errors @ [1, -1]).mean(axis=1).std(), 0.5, rtol=0.03)


@pytest.mark.solution("9.6", printed="1a54d03c")
@pytest.mark.parametrize("penalty", [0.7, 1e-3])
def test_a_constant_feature_stands_in_for_a_penalised_bias(penalty):
    a = 1.8
    X, y = np.array([[a, 0], [a, 1]]), np.array([0, 1])
    assert_allclose(fit_logistic(X, y, penalty=penalty).weights[0], 0, atol=1e-9)
    theta1, _, b = argmin(
        lambda w: 2 * np.logaddexp(0, (1 - 2 * y) * (X @ w[:2] + w[2])).sum() + penalty * w @ w, np.zeros(3)
    )
    assert_allclose(theta1, a * b, atol=1e-5)
    assert a * theta1 + b < -0.05
