"""Chapter 10: each equation and worked solution as printed, against another route."""

from itertools import product

import numpy as np
import pytest
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax
from sklearn.cluster import KMeans

from ml_lab.classification import Mixture, fit_gaussian_classifier, fit_mixture
from ml_lab.core import ConvergenceWarning
from ml_lab.datasets import load_penguins
from tests.helpers.support import argmin, awkward_regression, numerical_gradient

X = awkward_regression(14, 2)[0]
n, K = len(X), 3
pi = np.array([0.5, 0.2, 0.3])
mu = np.array([[0.3, -0.5], [1.5, 2.0], [-1.0, 0.4]])
Sigma = np.array([[[1.3, 0.5], [0.5, 0.8]], [[0.6, -0.2], [-0.2, 2.1]], [[2.2, 0.9], [0.9, 1.5]]])
theta = pi, mu, Sigma
shares = np.random.default_rng(1).dirichlet([1, 2, 3], n)


def joint(theta, X=X):
    return np.column_stack([p * stats.multivariate_normal.pdf(X, m, S) for p, m, S in zip(*theta, strict=True)])


def log_likelihood(theta, X=X):
    return np.log(joint(theta, X).sum(axis=1)).sum()


def responsibilities(theta, X=X):
    return joint(theta, X) / joint(theta, X).sum(axis=1, keepdims=True)


def bound(q, theta):
    return np.sum(q * np.log(joint(theta) / q))


def m_step(r):
    counts = r.sum(axis=0)
    means = np.array([sum(r[i, k] * X[i] for i in range(n)) / counts[k] for k in range(K)])
    covs = [sum(r[i, k] * np.outer(X[i] - means[k], X[i] - means[k]) for i in range(n)) / counts[k] for k in range(K)]
    return counts / n, means, np.array(covs)


def unpack(free):
    """Turn 17 unconstrained numbers into a mixture's parameters."""
    roots = np.array([[[np.exp(a), 0], [b, np.exp(c)]] for a, b, c in free[8:].reshape(K, 3)])
    return softmax([0, *free[:2]]), free[2:8].reshape(K, 2), roots @ roots.swapaxes(1, 2)


@pytest.fixture(scope="module")
def labels_near():
    """The labels of those among two million simulated examples that land in a square of area 0.04, and its centre."""
    rng, centre = np.random.default_rng(0), np.array([0.6, 0.7])
    draws = [rng.multivariate_normal(mu[k], Sigma[k], count) for k, count in enumerate(rng.multinomial(2_000_000, pi))]
    return np.array([np.all(np.abs(x - centre) < 0.1, axis=1).sum() for x in draws]), centre


@pytest.mark.equation("10.1", printed="9b3680a3")
def test_the_mixture_is_the_density_of_examples_whose_labels_are_forgotten(labels_near):
    counts, centre = labels_near
    assert_allclose(joint(theta, centre).sum(), counts.sum() / 2_000_000 / 0.04, rtol=0.03)


@pytest.mark.equation("10.2", printed="4f373c48")
def test_the_likelihood_sums_over_every_way_to_label_the_data():
    table = joint(theta, X[:5])
    total = sum(table[range(5), labels].prod() for labels in product(range(K), repeat=5))
    assert_allclose(log_likelihood(theta, X[:5]), np.log(total))
    assert_allclose(log_likelihood(theta), Mixture(*theta).log_density(X).sum())


@pytest.mark.equation("10.3", printed="5316580c")
def test_responsibilities_are_the_frequencies_of_the_labels_near_a_point(labels_near):
    counts, centre = labels_near
    assert_allclose(responsibilities(theta, centre)[0], counts / counts.sum(), atol=0.02)


@pytest.mark.equation("10.4", printed="a40ed854")
def test_jensens_inequality_is_strict_unless_the_numbers_are_equal():
    for q, u in zip(shares, np.random.default_rng(2).lognormal(size=(n, K)), strict=True):
        assert np.all(np.log(u) < np.log(q @ u) + (u - q @ u) / (q @ u))
        assert np.log(q @ u) > q @ np.log(u)
        assert_allclose(np.log(q @ np.full(K, u[0])), q @ np.log(np.full(K, u[0])))


@pytest.mark.equation("10.5", printed="e18c3fe4")
def test_the_bound_is_below_the_log_likelihood_and_touches_it_at_the_responsibilities():
    exact = Mixture(*theta).log_density(X).sum()
    assert_allclose(np.log(np.sum(shares * joint(theta) / shares, axis=1)).sum(), exact)
    assert all(bound(q, theta) < exact for q in np.random.default_rng(3).dirichlet(np.ones(K), (50, n)))
    assert_allclose(bound(responsibilities(theta), theta), exact)


@pytest.mark.equation("10.6", printed="da75b760")
def test_the_weighted_estimates_maximise_the_bound():
    start = np.r_[0, 0, np.tile(X.mean(axis=0), K), np.tile([0.5, 0, 0.5], K)]
    best = unpack(argmin(lambda free: -bound(shares, unpack(free)), start))
    for printed, found in zip(m_step(shares), best, strict=True):
        assert_allclose(printed, found, atol=1e-5)


@pytest.mark.equation("10.7", printed="e775fe7b")
def test_each_link_of_the_proof_that_the_log_likelihood_never_falls():
    for free in np.random.default_rng(4).normal(0.4, 0.4, (20, 17)):
        old = unpack(free)
        r = responsibilities(old)
        new = m_step(r)
        assert log_likelihood(new) >= bound(r, new) >= bound(r, old)
        assert_allclose(bound(r, old), log_likelihood(old))


@pytest.mark.equation("10.8", printed="47691170")
def test_a_spike_on_one_example_raises_the_likelihood_without_limit():
    x = X[:, 0]
    for sd in [0.7, 1e-3, 1e-30]:
        printed = np.log(0.3 / (np.sqrt(2 * np.pi) * sd)) + np.log(0.7 * stats.norm(0.4, 1.6).pdf(x[1:])).sum()
        exact = Mixture([0.3, 0.7], [[x[0]], [0.4]], [[[sd**2]], [[1.6**2]]]).log_density(x[:, None]).sum()
        assert exact >= printed - 1e-9
    assert_allclose(exact, printed)
    assert exact > 0


@pytest.mark.equation("10.9", printed="22c32de2")
def test_em_with_some_labels_stops_where_the_printed_objective_is_flat():
    rng = np.random.default_rng(5)
    y = rng.choice(K, 120, p=pi)
    data, known = np.array([rng.multivariate_normal(2 * mu[k], Sigma[k]) for k in y]), np.arange(120) < 40

    def printed(theta):
        return np.log(joint(theta, data)[known, y[known]]).sum() + log_likelihood(theta, data[~known])

    fit = fit_mixture(data, y=np.where(known, y, None), n_components=K, start=Mixture(*theta))
    assert_allclose(printed((fit.weights, fit.means, fit.covariances)), fit.log_likelihood)
    roots = [[np.log(L[0, 0]), L[1, 0], np.log(L[1, 1])] for L in np.linalg.cholesky(fit.covariances)]
    free = np.r_[np.log(fit.weights[1:] / fit.weights[0]), fit.means.ravel(), np.ravel(roots)]
    assert_allclose(numerical_gradient(lambda free: printed(unpack(free)), free), 0, atol=1e-3)
    one_step = fit_mixture(data, y=y, n_components=K, start=Mixture(*theta)).path[1]
    assert_allclose(one_step.covariances, fit_gaussian_classifier(data, y, covariance="full").covariances)


def test_the_penguin_mixtures_are_those_that_scikit_learn_converges_to():
    penguins = load_penguins()
    both = np.c_[penguins.bill_length_mm, penguins.flipper_length_mm]
    two, three = fit_mixture(both[:, 1:], n_components=2, rng=0), fit_mixture(both, n_components=3, rng=0)
    assert_allclose([two.log_likelihood, three.log_likelihood], [-1343.161757, -2244.219276], atol=1e-5, rtol=0)
    assert_allclose(two.means.ravel(), [190.9169, 215.9784], atol=1e-3)
    assert_allclose(two.covariances.ravel(), [42.1864, 53.1176], atol=1e-2)
    assert_allclose(three.weights, [0.42277, 0.37737, 0.19986], atol=1e-4)
    assert_allclose(three.means, [[38.6296, 189.1359], [47.2525, 216.6232], [48.8283, 196.1724]], atol=1e-3)


@pytest.mark.solution("10.1", printed="4191ca57")
def test_a_responsibility_is_a_sigmoid():
    x = np.array([1, 1 + np.log(3) / 2, -0.7, 2.9])
    r = Mixture([0.75, 0.25], [[0], [2]], [[1]]).responsibilities(x[:, None])[:, 1]
    assert_allclose(expit(2 * x - 2 - np.log(3)), r)
    assert_allclose(r[:2], [1 / 4, 1 / 2])
    assert round(x[1], 2) == 1.55
    log_ratio = np.log(stats.norm(2).pdf(x) / 4) - np.log(3 * stats.norm(0).pdf(x) / 4)
    assert_allclose(np.log(1 / 3) - (x - 2) ** 2 / 2 + x**2 / 2, log_ratio, atol=1e-12)


@pytest.mark.solution("10.2", printed="2f3da1dd")
def test_identical_components_stay_identical():
    with pytest.warns(ConvergenceWarning, match="all but the same"):
        fit = fit_mixture(X, n_components=K, start=Mixture(pi, [mu[0]] * K, Sigma[0]))
    for mixture in [fit.path[1], fit]:
        assert_allclose(mixture.weights, pi)
        assert_allclose(mixture.means, [X.mean(axis=0)] * K)
        assert_allclose(mixture.covariances, [np.cov(X.T, bias=True)] * K)
    assert_allclose(responsibilities((pi, [mu[0]] * K, [Sigma[0]] * K)), [pi] * n)


@pytest.mark.solution("10.3", printed="bb4168bc")
def test_the_gap_is_the_kullback_leibler_divergence():
    r = Mixture(*theta).responsibilities(X)
    printed = np.sum(shares * np.log(shares / r))
    assert_allclose(printed, log_likelihood(theta) - bound(shares, theta))
    assert_allclose(printed, stats.entropy(shares, r, axis=1).sum())


@pytest.mark.solution("10.4", printed="27aa7be9")
def test_the_update_of_a_mean_is_a_scaled_gradient_step():
    gradient = numerical_gradient(lambda m: log_likelihood((pi, m.reshape(K, 2), Sigma)), mu.ravel()).reshape(K, 2)
    r = responsibilities(theta)
    for k, new in enumerate(m_step(r)[1]):
        assert_allclose(inv(Sigma[k]) @ (r[:, k] @ (X - mu[k])), gradient[k], atol=1e-6)
        assert_allclose(mu[k] + Sigma[k] / r[:, k].sum() @ gradient[k], new, atol=1e-6)


@pytest.mark.solution("10.5", printed="601296fe")
def test_narrow_equal_components_give_k_means():
    means = X[:K]
    for _ in range(20):
        means = m_step(Mixture([1 / K] * K, means, 1e-8 * np.eye(2)).responsibilities(X))[1]
    assert_allclose(means, KMeans(K, init=X[:K], n_init=1, tol=0).fit(X).cluster_centers_)
