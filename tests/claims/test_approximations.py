"""Chapter 18: each equation and worked solution as printed, against another route."""

import math

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import det, inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit

from ml_lab.core import Gaussian
from ml_lab.regression import log_evidence, posterior
from tests.helpers.support import argmin, awkward_regression, numerical_gradient

X, targets = awkward_regression(d=2)
y, tau, d = np.array([1.0, 0, 1, 1, 0, 1, 0, 1, 1]), 1.7, 2
m, L = np.array([0.4, -0.3]), np.array([[0.6, 0], [-0.35, 0.45]])

nodes, weights = np.polynomial.hermite_e.hermegauss(50)
NOISE = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
MASS = np.outer(weights, weights).ravel() / (2 * np.pi)  # MASS @ f(NOISE) is a mean over a standard normal
GRID = np.stack(np.meshgrid(*[np.arange(-9, 9, 0.06)] * 2), axis=-1).reshape(-1, 2)
CELL = 0.06**2


def log_p(theta, X=X, y=y):
    z = theta @ X.T
    prior = -(theta**2).sum(-1) / (2 * tau**2) - d / 2 * np.log(2 * np.pi * tau**2)
    return (y * z - np.log(1 + np.exp(z))).sum(-1) + prior


def gradient(theta):
    return (y - expit(theta @ X.T)) @ X - theta / tau**2


def hessian(theta, X=X):
    p = expit(X @ theta)
    return (X.T * p * (1 - p)) @ X + np.eye(d) / tau**2


def elbo(m, L, log_p=log_p):
    draws = m + NOISE @ L.T
    return MASS @ (log_p(draws) - stats.multivariate_normal(m, L @ L.T).logpdf(draws))


EVIDENCE = np.exp(log_p(GRID)).sum() * CELL


def divergence(m, L):
    q = stats.multivariate_normal(m, L @ L.T)
    return q.pdf(GRID) @ (q.logpdf(GRID) - log_p(GRID) + np.log(EVIDENCE)) * CELL


@pytest.mark.equation("18.1", printed="17ce9040")
def test_the_log_joint_is_bernoulli_likelihood_plus_gaussian_prior():
    assert_allclose(log_p(m), stats.bernoulli.logpmf(y, expit(X @ m)).sum() + stats.norm.logpdf(m, 0, tau).sum())


@pytest.mark.equation("18.2", printed="5805dfc4")
def test_the_integrals_are_frequencies_in_a_simulation_of_the_model():
    rng = np.random.default_rng(0)
    labels = rng.random((400_000, 4)) < expit(rng.normal(0, tau, (400_000, 2)) @ X[:4].T)
    matches = np.all(labels[:, :3] == y[:3], axis=1)
    joint = np.exp(log_p(GRID, X[:3], y[:3]))
    assert_allclose(joint.sum() * CELL, matches.mean(), rtol=0.03)
    assert_allclose(expit(GRID @ X[3]) @ joint / joint.sum(), labels[matches, 3].mean(), atol=0.015)


@pytest.mark.equation("18.3", printed="7009f72c")
def test_the_laplace_approximation_is_exact_for_linear_regression():
    def log_joint(theta):
        return stats.norm.logpdf(targets, X @ theta, 0.7).sum() + stats.norm.logpdf(theta, 0, tau).sum()

    mode = argmin(lambda theta: -log_joint(theta), m)
    H = -numerical_gradient(lambda theta: numerical_gradient(log_joint, theta, 0.1), mode, 0.1)
    model = {"prior": Gaussian.isotropic(2, var=tau**2), "noise_var": 0.49}
    assert_allclose(mode, posterior(X, targets, **model).mean, atol=1e-6)
    assert_allclose(inv(H), posterior(X, targets, **model).cov)
    assert_allclose(log_joint(mode) + d / 2 * np.log(2 * np.pi) - np.log(det(H)) / 2, log_evidence(X, targets, **model))


@pytest.mark.equation("18.4", printed="e238388f")
def test_the_gradient_and_the_hessian_agree_with_differences():
    assert_allclose(gradient(m), numerical_gradient(log_p, m), rtol=1e-6)
    assert_allclose(hessian(m), -numerical_gradient(gradient, m), rtol=1e-6)


@pytest.mark.equation("18.5", printed="f658c148")
def test_the_divergence_is_positive_unless_the_densities_agree():
    def kl(q, p):
        return quad(lambda t: q.pdf(t) * (q.logpdf(t) - p.logpdf(t)), -6, 6)[0]

    q = stats.norm(0.3, 0.8)
    assert kl(q, stats.logistic(0.3, 0.46)) > 0.005
    assert kl(q, q) == 0


@pytest.mark.equation("18.6", printed="fb9975c3")
def test_the_bound_and_the_divergence_add_up_to_the_log_evidence():
    for mean, root in [(m, L), (-m, L / 2)]:
        assert_allclose(elbo(mean, root) + divergence(mean, root), np.log(EVIDENCE), rtol=1e-6)
        assert elbo(mean, root) < np.log(EVIDENCE)


@pytest.mark.equation("18.7", printed="27d60f6f")
def test_the_entropy_of_a_gaussian():
    printed = MASS @ log_p(m + NOISE @ L.T) + np.log(np.diag(L)).sum() + d / 2 * np.log(2 * np.pi * np.e)
    assert_allclose(printed, elbo(m, L))


@pytest.mark.equation("18.8", printed="1dea4a9b")
def test_the_reparameterised_gradients_agree_with_differences():
    g = gradient(m + NOISE @ L.T)
    assert_allclose(MASS @ g, numerical_gradient(lambda m: elbo(m, L), m), rtol=1e-6)
    printed = (g.T * MASS) @ NOISE + np.diag(1 / np.diag(L))
    measured = numerical_gradient(lambda c: elbo(m, np.tril(c.reshape(2, 2))), L.ravel())
    assert_allclose(np.tril(printed).ravel(), measured, rtol=1e-6)


def best_mean_field(target):
    found = argmin(lambda p: -elbo(p[:2], np.diag(np.exp(p[2:])), target.logpdf), np.zeros(4))
    return found[:2], np.exp(found[2:])


@pytest.mark.equation("18.9", printed="45cdb693")
def test_mean_field_has_the_conditional_variances():
    mean, sd = best_mean_field(stats.multivariate_normal(m, L @ L.T))
    assert_allclose(mean, m, atol=1e-5)
    assert_allclose(sd**2, 1 / np.diag(inv(L @ L.T)), rtol=1e-5)
    assert np.all(sd**2 < np.diag(L @ L.T))


@pytest.mark.solution("18.1", printed="4ea80bba")
def test_stirlings_formula():
    t, a = sp.symbols("t a", positive=True)
    f = a * sp.log(t) - t
    assert sp.solve(f.diff(t), t) == [a]
    assert -f.diff(t, 2).subs(t, a) == 1 / a
    ratios = [a**a * np.exp(-a) * np.sqrt(2 * np.pi * a) / math.factorial(a) for a in (1, 10)]
    assert_allclose(ratios, [0.922, 0.992], atol=5e-4)


@pytest.mark.solution("18.2", printed="27fa6f27")
def test_what_the_information_criterion_leaves_out_stays_bounded():
    def remainder(copies):
        def log_likelihood(theta):
            return copies * stats.bernoulli.logpmf(y, expit(X @ theta)).sum()

        best = argmin(lambda theta: -log_likelihood(theta) / copies, m)
        points = best + GRID / np.sqrt(copies)
        z = points @ X.T
        joint = copies * (y * z - np.logaddexp(0, z)).sum(-1) + stats.norm.logpdf(points, 0, tau).sum(-1)
        return np.log(np.exp(joint - log_likelihood(best)).sum() * CELL / copies) + d / 2 * np.log(copies * len(y))

    assert remainder(100) == pytest.approx(remainder(10_000), abs=0.02)


@pytest.mark.solution("18.3", printed="38a7fdf9")
def test_mean_field_with_two_correlated_weights():
    target = stats.multivariate_normal([0, 0], [[1, 0.99], [0.99, 1]])
    mean, sd = best_mean_field(target)
    assert_allclose(sd**2, 1 - 0.99**2, rtol=1e-4)
    assert_allclose(-elbo(mean, np.diag(sd), target.logpdf), -np.log(1 - 0.99**2) / 2)
    assert round(1 / sd[0]) == 7
    expected_log_p = MASS @ target.logpdf(mean + NOISE * sd)
    assert_allclose(-np.log(2 * np.pi) - np.log(1 - 0.99**2) / 2 - 1, expected_log_p, atol=1e-4)
    assert_allclose(np.log(1 - 0.99**2) + np.log(2 * np.pi) + 1, stats.norm(mean, sd).entropy().sum(), atol=1e-4)


@pytest.mark.solution("18.4", printed="e462e987")
def test_the_other_divergence_matches_moments():
    line = np.linspace(-6, 6, 2001)
    p = stats.norm.pdf(line, -2, 0.3) + 2 * stats.norm.pdf(line, 2, 0.5)
    p /= p.sum()
    mean, log_sd = argmin(lambda q: -p @ stats.norm.logpdf(line, q[0], np.exp(q[1])), [0, 0])
    assert_allclose([mean, np.exp(2 * log_sd)], [p @ line, p @ (line - p @ line) ** 2], rtol=1e-5)


@pytest.mark.solution("18.5", printed="267ecb28")
def test_the_estimate_without_gradients_is_unbiased_and_noisy():
    mass = weights / weights.sum()
    for a in (-14, 0, 1.5):
        assert mass @ ((a - (0.7 + nodes) ** 2 / 2) * nodes) == pytest.approx(-0.7)
        assert mass @ ((a - nodes**2 / 2) * nodes) ** 2 == pytest.approx(a**2 - 3 * a + 15 / 4)
    assert 1.5**2 - 3 * 1.5 + 15 / 4 == 3 / 2
    assert 14**2 + 3 * 14 + 15 / 4 > 240
