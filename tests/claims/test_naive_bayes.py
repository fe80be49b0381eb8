"""Chapter 8: each equation and worked solution as printed, against another route."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import det, inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import brentq
from scipy.special import log_softmax, softmax

from ml_lab.classification import (
    BernoulliNaiveBayes,
    GaussianClassifier,
    fit_bernoulli_naive_bayes,
    fit_gaussian_classifier,
)
from ml_lab.datasets import load_penguins
from tests.helpers.support import argmin

K, d = 3, 2
priors = np.array([0.2, 0.5, 0.3])
means = np.array([[0.5, -1.0], [1.5, 0.7], [-0.8, 0.4]])
covs = np.array([[[1.4, 0.6], [0.6, 0.9]], [[0.5, -0.3], [-0.3, 2.2]], [[2.5, 0.4], [0.4, 0.6]]])
gaussians = [stats.multivariate_normal(mean, cov) for mean, cov in zip(means, covs, strict=True)]
points = np.array([[0.3, 0.2], [-1.7, 2.1], [2.4, -0.6]])

n_k = np.array([6, 13, 9])
n, y = n_k.sum(), np.repeat(range(K), n_k)
X = np.vstack([gaussians[k].rvs(n_k[k], random_state=k) for k in range(K)])
fitted_means = np.array([X[y == k].sum(axis=0) / n_k[k] for k in range(K)])
fitted_covs = np.array(
    [sum(np.outer(x - fitted_means[k], x - fitted_means[k]) for x in X[y == k]) / n_k[k] for k in range(K)]
)
pooled = sum(n_k[k] / n * fitted_covs[k] for k in range(K))


def maximise_likelihood(*, diagonal, shared):
    """Search over all the parameters at once, assuming no decoupling."""
    n_covs = 1 if shared else K

    def unpack(p):
        roots = np.array([[[np.exp(a), 0], [0 if diagonal else b, np.exp(c)]] for a, b, c in p[8:].reshape(-1, 3)])
        return softmax([0, *p[:2]]), p[2:8].reshape(K, d), np.broadcast_to(roots @ roots.swapaxes(1, 2), (K, d, d))

    def loss(p):
        pi, mu, cov = unpack(p)
        squares = np.einsum("ij,ijl,il->i", X - mu[y], inv(cov)[y], X - mu[y])
        return np.mean(squares + np.log(det(cov))[y] - 2 * np.log(pi)[y])

    return unpack(argmin(loss, np.zeros(8 + 3 * n_covs)))


def boundary(priors, means, covs):
    Q = inv(covs[1]) - inv(covs[0])
    r = inv(covs[1]) @ means[1] - inv(covs[0]) @ means[0]
    c = means[1] @ inv(covs[1]) @ means[1] - means[0] @ inv(covs[0]) @ means[0]
    return Q, r, c + np.log(det(covs[1]) / det(covs[0])) - 2 * np.log(priors[1] / priors[0])


def log_odds(model, X):
    return np.diff(model.predict_log_proba(X))[:, 0]


@pytest.mark.equation("8.1", printed="133ae5ed")
def test_bayes_rule_gives_the_shares_of_the_classes_among_simulated_examples_near_a_point():
    rng = np.random.default_rng(0)
    draws = [gaussians[k].rvs(count, random_state=rng) for k, count in enumerate(rng.multinomial(1_000_000, priors))]
    near = np.array([np.sum(np.linalg.norm(draw - points[0], axis=1) < 0.15) for draw in draws])
    numerators = priors * [gaussian.pdf(points[0]) for gaussian in gaussians]
    assert_allclose(numerators / numerators.sum(), near / near.sum(), atol=0.02)


@pytest.mark.equation("8.2", printed="6f16d061")
def test_the_score_is_the_log_of_prior_times_density():
    for k, x in product(range(K), points):
        printed = np.log(priors[k]) - d / 2 * np.log(2 * np.pi) - np.log(det(covs[k])) / 2
        printed -= (x - means[k]) @ inv(covs[k]) @ (x - means[k]) / 2
        assert_allclose(printed, np.log(priors[k] * gaussians[k].pdf(x)))


@pytest.mark.equation("8.3", printed="95ada4b6")
def test_the_log_likelihood_sorted_by_class():
    printed = n_k @ np.log(priors) + sum(gaussians[k].logpdf(X[y == k]).sum() for k in range(K))
    assert_allclose(printed, np.log(np.prod([priors[k] * gaussians[k].pdf(x) for x, k in zip(X, y, strict=True)])))


@pytest.mark.equation("8.4", printed="8e289c2b")
def test_counts_and_averages_maximise_the_likelihood():
    best = maximise_likelihood(diagonal=False, shared=False)
    for printed, found in zip([n_k / n, fitted_means, fitted_covs], best, strict=True):
        assert_allclose(printed, found, atol=1e-5)


def test_the_folded_steps_from_a_class_likelihood_to_eigenvalues():
    cov, estimate, members = covs[0], fitted_covs[1], X[y == 1]
    bracket = np.log(det(cov)) + np.trace(inv(cov) @ estimate)
    part = stats.multivariate_normal(fitted_means[1], cov).logpdf(members).sum()
    assert_allclose(-n_k[1] / 2 * (bracket + d * np.log(2 * np.pi)), part)
    L = np.linalg.cholesky(cov)
    u = np.linalg.eigvalsh(inv(L) @ estimate @ inv(L).T)
    assert_allclose(np.log(det(estimate)) + np.sum(u - np.log(u)), bracket)


@pytest.mark.equation("8.5", printed="b70b4b51")
def test_independent_features_are_a_diagonal_covariance_whose_estimate_is_the_diagonal():
    variances = np.diag(covs[0])
    printed = stats.norm(means[0], np.sqrt(variances)).pdf(points).prod(axis=1)
    assert_allclose(printed, stats.multivariate_normal(means[0], np.diag(variances)).pdf(points))
    _, best_means, best_covs = maximise_likelihood(diagonal=True, shared=False)
    assert_allclose(fitted_means, best_means, atol=1e-5)
    assert_allclose(fitted_covs * np.eye(d), best_covs, atol=1e-5)


@pytest.mark.equation("8.6", printed="3fff1c95")
@pytest.mark.parametrize("diagonal", [False, True])
def test_pooling_maximises_the_likelihood_of_a_shared_covariance(diagonal):
    best_priors, best_means, best_covs = maximise_likelihood(diagonal=diagonal, shared=True)
    assert_allclose(n_k / n, best_priors, atol=1e-5)
    assert_allclose(fitted_means, best_means, atol=1e-5)
    assert_allclose(pooled * np.eye(d) if diagonal else pooled, best_covs[0], atol=1e-5)


@pytest.mark.equation("8.7", printed="42e0dc63")
def test_the_quadratic_is_minus_twice_the_log_odds():
    Q, r, c = boundary(priors, means, covs)
    for x in points:
        z = np.log(priors[1] * gaussians[1].pdf(x) / (priors[0] * gaussians[0].pdf(x)))
        assert_allclose(x @ Q @ x - 2 * r @ x + c, -2 * z)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("shared", [False, True])
def test_sharing_and_not_independence_makes_the_log_odds_linear(covariance, shared):
    model = fit_gaussian_classifier(X[y < 2], y[y < 2], covariance=covariance, shared=shared)
    assert np.isclose(log_odds(model, points).mean(), log_odds(model, [points.mean(axis=0)])[0]) == shared


@pytest.mark.equation("8.8", printed="8d12a25b")
def test_rotating_on_to_the_eigenvectors_removes_the_cross_term():
    Q, r, c = boundary(priors, means, covs)
    nu, axes = np.linalg.eigh(Q)
    model = GaussianClassifier(priors[:2] / priors[:2].sum(), means[:2], covs[:2])
    step = means[1] - means[0]
    crossing = means[0] + step * brentq(lambda t: log_odds(model, [means[0] + t * step])[0], 0, 1)
    x, r = axes.T @ crossing, axes.T @ r
    assert_allclose(nu[0] * x[0] ** 2 + nu[1] * x[1] ** 2 - 2 * r[0] * x[0] - 2 * r[1] * x[1] + c, 0, atol=1e-9)


@pytest.mark.equation("8.9", printed="6bf8e2b2")
def test_a_voting_pattern_is_a_product_of_coin_flips():
    q = np.array([[0.2, 0.7, 0.9], [0.6, 0.35, 0.15]])
    patterns = np.array(list(product([0, 1], repeat=3)))
    printed = np.prod(q ** patterns[:, None] * (1 - q) ** (1 - patterns[:, None]), axis=2)
    assert_allclose(printed, stats.bernoulli(q).pmf(patterns[:, None]).prod(axis=2))
    expected = BernoulliNaiveBayes([0.3, 0.7], q).predict_log_proba(patterns)
    assert_allclose(log_softmax(np.log(printed * [0.3, 0.7]), axis=1), expected)


@pytest.mark.equation("8.10", printed="97eff2be")
def test_smoothed_estimates_give_the_average_over_the_joint_posterior():
    a, seen = 3, np.array([[1, 0], [1, 0], [0, 0], [1, 0], [1, 0]])
    printed = (seen.sum(axis=0) + a) / (len(seen) + 2 * a)
    u, v = sp.symbols("u v")
    posterior = (u * (1 - u) * v * (1 - v)) ** (a - 1)
    for first, second in seen:
        posterior *= (u if first else 1 - u) * (v if second else 1 - v)

    def area(polynomial):
        return sp.Poly(polynomial, u, v).integrate(u, v)(1, 1)

    assert_allclose((1 - printed[0]) * printed[1], float(area((1 - u) * v * posterior) / area(posterior)))
    model = fit_bernoulli_naive_bayes([*seen, [0, 1]], [0] * len(seen) + [1], smoothing=a)
    assert_allclose(printed, model.probabilities[0])


@pytest.mark.equation("8.11", printed="24cc0c8f")
@pytest.mark.parametrize("m", [1, 3])
def test_each_feature_and_each_copy_adds_a_term_to_the_log_odds(m):
    zero, one = (stats.norm(X[y == k].mean(axis=0), X[y == k].std(axis=0)) for k in range(2))
    printed = np.log(n_k[1] / n_k[0]) + m * np.log(one.pdf(points) / zero.pdf(points)).sum(axis=1)
    model = fit_gaussian_classifier(np.tile(X[y < 2], m), y[y < 2])
    assert_allclose(printed, log_odds(model, np.tile(points, m)))


@pytest.mark.solution("8.1", printed="f37fa499")
def test_a_narrow_class_inside_a_wide_one():
    def gap(x, pi_1):
        return pi_1 * stats.norm(0, 2).pdf(x) - (1 - pi_1) * stats.norm.pdf(x)

    for pi_1 in [0.2, 0.5, 0.66]:
        assert_allclose(8 / 3 * np.log(2 * (1 - pi_1) / pi_1), brentq(gap, 0, 5, args=(pi_1,)) ** 2)
    assert round(brentq(gap, 0, 5, args=(0.5,)), 2) == 1.36
    assert gap(0, 0.5) < 0
    assert np.all(gap(np.linspace(-8, 8, 161), 0.67) > 0)
    Q, r, c = boundary([0.8, 0.2], np.zeros((2, 1)), np.array([[[1.0]], [[4.0]]]))
    assert_allclose([-3 / 4, 0, 2 * np.log(2 * 0.8 / 0.2)], [Q.item(), r.item(), c])


@pytest.mark.solution("8.2", printed="d0c07572")
def test_the_overall_covariance_adds_the_spread_of_the_means():
    between = sum(n_k[k] / n * np.outer(offset, offset) for k, offset in enumerate(fitted_means - X.mean(axis=0)))
    assert_allclose(pooled + between, np.cov(X.T, bias=True))
    penguins = load_penguins()
    bills = np.array([penguins.bill_length_mm, penguins.bill_depth_mm])
    assert round(np.corrcoef(bills)[0, 1], 2) == -0.24
    assert all(np.corrcoef(bills[:, penguins.species == name])[0, 1] > 0 for name in set(penguins.species))


@pytest.mark.solution("8.2", printed="d0c07572")
def test_with_two_classes_the_overall_covariance_shortens_r_without_turning_it():
    difference = fitted_means[1] - fitted_means[0]
    within = np.average(fitted_covs[:2], axis=0, weights=n_k[:2])
    overall = np.cov(X[y < 2].T, bias=True)
    ratios = (inv(overall) @ difference) / (inv(within) @ difference)
    assert_allclose(ratios[0], ratios[1])
    assert 0 < ratios[0] < 1


@pytest.mark.solution("8.3", printed="61e92c4c")
@pytest.mark.parametrize(("d", "rho", "factor"), [(9, 0.5, 5), (4, 0.3, 1.9)])
def test_equal_correlations_exaggerate_the_log_odds_by_one_factor(d, rho, factor):
    x, ones = np.random.default_rng(0).normal(size=(5, d)), np.ones(d)
    cov = rho + (1 - rho) * np.eye(d)
    true = stats.multivariate_normal(ones, cov).logpdf(x) - stats.multivariate_normal(-ones, cov).logpdf(x)
    assert_allclose(1 + (d - 1) * rho, factor)
    assert_allclose(2 / factor * x.sum(axis=1), true)
    assert_allclose(factor * true, log_odds(GaussianClassifier([0.5, 0.5], [-ones, ones], variances=ones), x))


@pytest.mark.solution("8.4", printed="8942ca0c")
def test_only_qda_sees_opposite_correlations():
    rho = 0.6
    corners = np.sqrt(2) * np.vstack([np.eye(2), -np.eye(2)])  # mean zero and covariance I, exactly
    X = np.vstack([corners @ np.linalg.cholesky([[1, s], [s, 1]]).T for s in (-rho, rho)])
    y = np.repeat([0, 1], 4)
    assert_allclose(fit_gaussian_classifier(X, y).predict_proba(points), 0.5)
    assert_allclose(fit_gaussian_classifier(X, y, covariance="full", shared=True).predict_proba(points), 0.5)
    qda = fit_gaussian_classifier(X, y, covariance="full")
    assert_allclose(-2 * rho / (1 - rho**2) * (1 - np.eye(2)), qda.boundary().Q, atol=1e-12)
    assert_allclose(2 * rho * points.prod(axis=1) / (1 - rho**2), log_odds(qda, points))


@pytest.mark.solution("8.5", printed="1063a6d5")
def test_an_invertible_map_lowers_every_score_alike():
    A = np.array([[2, 1], [0.5, -3]])
    for k in range(K):
        moved = X[y == k] @ A.T
        assert_allclose(A @ fitted_means[k], moved.mean(axis=0))
        assert_allclose(A @ fitted_covs[k] @ A.T, np.cov(moved.T, bias=True))
        before = stats.multivariate_normal(fitted_means[k], fitted_covs[k]).logpdf(points)
        after = stats.multivariate_normal(moved.mean(axis=0), np.cov(moved.T, bias=True)).logpdf(points @ A.T)
        assert_allclose(before - np.log(abs(det(A))), after)


@pytest.mark.solution("8.5", printed="1063a6d5")
@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("shared", [False, True])
def test_all_models_ignore_units_and_the_full_ones_any_invertible_map(covariance, shared):
    def after(A):
        return fit_gaussian_classifier(X @ A.T, y, covariance=covariance, shared=shared).predict_proba(points @ A.T)

    assert_allclose(after(np.diag([30, -0.2])), after(np.eye(2)))
    for A in np.array([[[0.6, -0.8], [0.8, 0.6]], [[2, 1], [-0.5, 3]]]):
        assert np.allclose(after(A), after(np.eye(2))) == (covariance == "full")
