"""Chapter 5: each equation and worked solution as printed, against another route."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import dblquad, quad
from scipy.special import comb, factorial, gamma

from ml_lab.datasets import load_horse_kicks
from ml_lab.inference import Gamma, poisson_posterior

a, b = 2.5, 1.7
flips = np.array([1, 0, 1, 1, 0, 1, 1])
events = np.array([2, 0, 5, 1])
concentration, seen = np.array([2.0, 3.0, 4.0]), np.array([3, 0, 1])
y = np.array([1.9, 0.4, 2.8])
mu_0, tau, sigma, kappa = -0.6, 1.3, 0.7, 0.4


def B(a, b):
    return gamma(a) * gamma(b) / gamma(a + b)


def gamma_Z(a, b):
    return gamma(a) / b**a


def dirichlet_Z(a):
    return gamma(a).prod() / gamma(a.sum())


def area(function, lower, upper):
    return quad(function, lower, upper, epsabs=0, epsrel=1e-10)[0]


class Bayes:
    """Bayes' rule by quadrature, knowing nothing of conjugacy."""

    def __init__(self, prior, likelihood, limits):
        self.joint, self.limits = lambda t: prior(t) * np.prod(likelihood(t)), limits
        self.evidence = area(self.joint, *limits)

    def density(self, points):
        return [self.joint(t) / self.evidence for t in points]

    def average(self, function):
        return area(lambda t: function(t) * self.joint(t), *self.limits) / self.evidence


def over_triangle(function):
    return dblquad(lambda v, u: function(np.array([u, v, 1 - u - v])), 0, 1, 0, lambda u: 1 - u, epsabs=0)[0]


def shares_average(function):
    def joint(theta):
        return np.prod(theta ** (concentration - 1)) * np.prod(theta**seen)

    return over_triangle(lambda theta: function(theta) * joint(theta)) / over_triangle(joint)


def normal_inverse_gamma(theta, omega, mu_0, kappa, a, b):
    f = omega ** (a - 1 / 2) * np.exp(-omega * (b + kappa / 2 * (theta - mu_0) ** 2))
    return f / (gamma(a) / b**a * np.sqrt(2 * np.pi / kappa))


def normal_inverse_gamma_update(y, mu_0, kappa, a, b):
    n, y_bar = len(y), np.mean(y)
    kappa_n = kappa + n
    b_n = b + np.sum((y - y_bar) ** 2) / 2 + kappa * n / (2 * kappa_n) * (y_bar - mu_0) ** 2
    return (kappa * mu_0 + n * y_bar) / kappa_n, kappa_n, a + n / 2, b_n


@pytest.fixture(scope="module")
def coin():
    return Bayes(stats.beta(a, b).pdf, lambda t: stats.bernoulli.pmf(flips, t), (0, 1))


@pytest.fixture(scope="module")
def rate():
    return Bayes(stats.gamma(a, scale=1 / b).pdf, lambda t: stats.poisson.pmf(events, t), (0, 30))


@pytest.fixture(scope="module")
def mean():
    return Bayes(stats.norm(mu_0, tau).pdf, lambda t: stats.norm.pdf(y, t, sigma), (-5, 8))


@pytest.fixture(scope="module")
def mean_and_precision():
    """A grid of θ and ω, the posterior density on it, and the area of each cell."""
    theta, omega = np.meshgrid(np.arange(-30, 30, 0.1), np.exp(np.arange(-9, 3, 0.1)))
    joint = stats.gamma.pdf(omega, a, scale=1 / b) * stats.norm.pdf(theta, mu_0, (kappa * omega) ** -0.5)
    joint *= stats.norm.pdf(y[:, None, None], theta, omega**-0.5).prod(axis=0)
    cell = 0.1 * 0.1 * omega
    return theta, omega, joint / np.sum(joint * cell), cell


@pytest.mark.equation("5.1", printed="ae0c1d37")
def test_the_area_under_the_beta_shape():
    assert_allclose(B(a, b), area(lambda t: t ** (a - 1) * (1 - t) ** (b - 1), 0, 1))
    assert_allclose(0.3 ** (a - 1) * 0.7 ** (b - 1) / B(a, b), stats.beta(a, b).pdf(0.3))
    assert_allclose(B(2, 2), 1 / 6)


@pytest.mark.equation("5.2", printed="91e7324e")
def test_heads_and_tails_add_to_the_pseudo_counts(coin):
    h, n, points = flips.sum(), len(flips), [0.2, 0.5, 0.9]
    assert_allclose(stats.beta(a + h, b + n - h).pdf(points), coin.density(points))


@pytest.mark.equation("5.3", printed="c8cef1dc")
def test_the_next_flip_averages_the_prior_mean_and_the_mle(coin):
    h, n = flips.sum(), len(flips)
    second_line = (a + b) / (a + b + n) * a / (a + b) + n / (a + b + n) * h / n
    assert_allclose([(a + h) / (a + b + n), second_line], coin.average(lambda t: t))


def shape_of_mean_and_precision(point, kappa, kappa_mu, a, constant):
    mu = kappa_mu / kappa
    b = constant - kappa * mu**2 / 2
    return point[1] ** (a - 1 / 2) * np.exp(-point[1] * (b + kappa / 2 * (point[0] - mu) ** 2))


@pytest.mark.equation("5.4", printed="067fe3b1")
@pytest.mark.parametrize(
    ("likelihood", "f", "theta", "alpha", "t", "c"),
    [
        (stats.bernoulli.pmf(0, 0.3), lambda p, a, b: p ** (a - 1) * (1 - p) ** (b - 1), 0.3, [a, b], [0, 1], 1),
        (stats.binom.pmf(2, 7, 0.3), lambda p, a, b: p ** (a - 1) * (1 - p) ** (b - 1), 0.3, [a, b], [2, 5], 21),
        (stats.poisson.pmf(3, 0.8), lambda p, a, b: p ** (a - 1) * np.exp(-b * p), 0.8, [a, b], [3, 1], 1 / 6),
        (
            stats.multinomial.pmf(seen, 4, [0.2, 0.3, 0.5]),
            lambda p, *a: np.prod(np.power(p, np.subtract(a, 1))),
            [0.2, 0.3, 0.5],
            concentration,
            seen,
            4,
        ),
        (
            stats.norm.pdf(1.9, 0.8, sigma),
            lambda p, q, r: np.exp(-q * p**2 / 2 + r * p),
            0.8,
            [a, b],
            [1 / sigma**2, 1.9 / sigma**2],
            stats.norm.pdf(1.9, 0, sigma),
        ),
        (
            stats.norm.pdf(1.9, 0.8, sigma),
            shape_of_mean_and_precision,
            [0.8, 1 / sigma**2],
            [kappa, kappa * mu_0, a, b + kappa * mu_0**2 / 2],
            [1, 1.9, 1 / 2, 1.9**2 / 2],
            1 / np.sqrt(2 * np.pi),
        ),
    ],
    ids=["bernoulli", "binomial", "poisson", "multinomial", "mean", "mean and variance"],
)
def test_one_observation_adds_to_the_counts_in_every_family(likelihood, f, theta, alpha, t, c):
    assert_allclose(likelihood * f(theta, *alpha), c * f(theta, *np.add(alpha, t)))


@pytest.mark.equation("5.5", printed="b8580f14")
def test_the_evidence_is_a_ratio_of_normalising_constants(coin, rate):
    alpha = np.array([a, b])
    assert_allclose(B(*alpha + sum(np.array([k, 1 - k]) for k in flips)) / B(*alpha), coin.evidence)
    alpha_n = alpha + sum(np.array([k, 1]) for k in events)
    assert_allclose(gamma_Z(*alpha_n) / gamma_Z(*alpha) * np.prod(1 / factorial(events)), rate.evidence)


@pytest.mark.equation("5.6", printed="f52bbe3e")
def test_the_predictive_is_a_ratio_of_normalising_constants(mean):
    def Z(q, r):
        return np.sqrt(2 * np.pi / q) * np.exp(r**2 / (2 * q))

    def t(value):
        return np.array([1, value]) / sigma**2

    alpha_n = np.array([1, mu_0]) / tau**2 + sum(map(t, y))
    printed = stats.norm.pdf(2.3, 0, sigma) * Z(*alpha_n + t(2.3)) / Z(*alpha_n)
    assert_allclose(printed, mean.average(lambda theta: stats.norm.pdf(2.3, theta, sigma)))


@pytest.mark.equation("5.7", printed="0b5beeb1")
@pytest.mark.parametrize("new", [0, 4])
def test_the_beta_binomial(coin, new):
    a_n, b_n, m = a + flips.sum(), b + len(flips) - flips.sum(), 6
    printed = comb(m, new) * B(a_n + new, b_n + m - new) / B(a_n, b_n)
    assert_allclose(printed, coin.average(lambda t: stats.binom.pmf(new, m, t)))


@pytest.mark.equation("5.8", printed="095d9c43")
def test_the_area_under_the_gamma_shape():
    assert_allclose(gamma_Z(a, b), area(lambda t: t ** (a - 1) * np.exp(-b * t), 0, np.inf))
    assert_allclose(0.8 ** (a - 1) * np.exp(-b * 0.8) / gamma_Z(a, b), stats.gamma(a, scale=1 / b).pdf(0.8))


@pytest.mark.equation("5.9", printed="797705e4")
def test_events_and_periods_add(rate):
    points = [0.5, 2, 4]
    assert_allclose(stats.gamma(a + events.sum(), scale=1 / (b + len(events))).pdf(points), rate.density(points))


@pytest.mark.equation("5.10", printed="056ac302")
@pytest.mark.parametrize("new", [0, 3])
def test_the_negative_binomial(rate, new):
    a_n, b_n = a + events.sum(), b + len(events)
    printed = gamma(a_n + new) / (factorial(new) * gamma(a_n)) * b_n**a_n / (b_n + 1) ** (a_n + new)
    assert_allclose(printed, rate.average(lambda t: stats.poisson.pmf(new, t)))


def test_the_horse_kicks_give_bortkiewiczs_table():
    kicks = load_horse_kicks()
    deaths = kicks.deaths[kicks.in_ten_corps]
    assert np.bincount(deaths).tolist() == [109, 65, 22, 3, 1]
    assert_allclose(200 * stats.poisson.pmf(range(5), deaths.mean()), [108.67, 66.29, 20.22, 4.11, 0.63], atol=0.005)
    posterior = poisson_posterior(deaths, prior=Gamma(1, 1))
    assert posterior == Gamma(123, 201)
    assert_allclose(posterior.interval(), [0.5085822163718077, 0.7247172629436172])


@pytest.mark.equation("5.11", printed="46c2b967")
def test_the_area_under_the_dirichlet_shape():
    assert_allclose(dirichlet_Z(concentration), over_triangle(lambda theta: np.prod(theta ** (concentration - 1))))
    theta = np.array([0.2, 0.3, 0.5])
    printed = np.prod(theta ** (concentration - 1)) / dirichlet_Z(concentration)
    assert_allclose(printed, stats.dirichlet(concentration).pdf(theta))


@pytest.mark.equation("5.12", printed="a2a12c1f")
def test_the_dirichlet_update_and_a_new_batch():
    a_n, new = concentration + seen, np.array([2, 1, 2])
    c = factorial(new.sum()) / factorial(new).prod()
    printed = c * dirichlet_Z(a_n + new) / dirichlet_Z(a_n)
    assert_allclose(printed, shares_average(lambda theta: 30 * np.prod(theta**new)))
    assert_allclose(printed, stats.dirichlet_multinomial(a_n, 5).pmf(new))


@pytest.mark.equation("5.13", printed="e701a394")
@pytest.mark.parametrize("k", range(3))
def test_the_next_category(k):
    assert_allclose((concentration[k] + seen[k]) / np.sum(concentration + seen), shares_average(lambda theta: theta[k]))


@pytest.mark.equation("5.14", printed="e21fd46a")
def test_completing_the_square():
    q, r, theta = sp.symbols("q r theta")
    assert sp.expand(-q / 2 * theta**2 + r * theta - (-q / 2 * (theta - r / q) ** 2 + r**2 / (2 * q))) == 0


def mean_update():
    var_n = 1 / (1 / tau**2 + len(y) / sigma**2)
    return var_n * (mu_0 / tau**2 + len(y) * y.mean() / sigma**2), var_n


@pytest.mark.equation("5.15", printed="5f2033cf")
def test_precisions_add(mean):
    (mu_n, var_n), points = mean_update(), [0.5, 1.4, 2.0]
    assert_allclose(stats.norm(mu_n, np.sqrt(var_n)).pdf(points), mean.density(points))


@pytest.mark.equation("5.16", printed="75a2c0df")
@pytest.mark.parametrize("new", [0.2, 2.3])
def test_predictive_variances_add(mean, new):
    mu_n, var_n = mean_update()
    printed = stats.norm(mu_n, np.sqrt(var_n + sigma**2)).pdf(new)
    assert_allclose(printed, mean.average(lambda t: stats.norm.pdf(new, t, sigma)))


@pytest.mark.equation("5.17", printed="42934b38")
def test_the_normal_inverse_gamma_is_a_gamma_times_a_gaussian():
    theta, omega = np.array([-1.0, 0.3, 2.0]), np.array([0.4, 2.2, 1.3])
    product = stats.gamma.pdf(omega, a, scale=1 / b) * stats.norm.pdf(theta, mu_0, (kappa * omega) ** -0.5)
    assert_allclose(normal_inverse_gamma(theta, omega, mu_0, kappa, a, b), product)


@pytest.mark.equation("5.18", printed="b8fd025f")
def test_the_normal_inverse_gamma_update(mean_and_precision):
    theta, omega, density, _ = mean_and_precision
    printed = normal_inverse_gamma(theta, omega, *normal_inverse_gamma_update(y, mu_0, kappa, a, b))
    assert_allclose(printed, density, rtol=1e-6, atol=1e-12)
    assert_allclose(normal_inverse_gamma_update(np.array([1, 2, 3]), 0, 1, 1, 1), [1.5, 4, 2.5, 3.5])


@pytest.mark.equation("5.19", printed="5fcbb05c")
def test_the_predictive_is_students_t(mean_and_precision):
    theta, omega, density, cell = mean_and_precision
    mu_n, kappa_n, a_n, b_n = normal_inverse_gamma_update(y, mu_0, kappa, a, b)
    nu, squared_scale = 2 * a_n, b_n / a_n * (1 + 1 / kappa_n)

    def printed(new):
        return (1 + (new - mu_n) ** 2 / (nu * squared_scale)) ** (-(nu + 1) / 2)

    for new in [-3.0, 1.0, 6.0]:
        averaged = np.sum(stats.norm.pdf(new, theta, omega**-0.5) * density * cell)
        assert_allclose(printed(new) / area(printed, -np.inf, np.inf), averaged, rtol=1e-6)


@pytest.mark.solution("5.1", printed="83364274")
def test_the_variance_of_a_beta():
    mu = a / (a + b)
    assert_allclose([B(a + 2, b) / B(a, b), mu * (a + 1) / (a + b + 1)], stats.beta(a, b).moment(2))
    assert_allclose(mu * (1 - mu) / (a + b + 1), stats.beta(a, b).var())
    assert_allclose([stats.beta(6, 14).mean(), stats.beta(6, 14).std()], [0.3, 0.1])


@pytest.mark.solution("5.2", printed="9b5f9209")
def test_waiting_times():
    exact = Bayes(stats.gamma(a, scale=1 / b).pdf, lambda t: t * np.exp(-t * y), (0, 30))
    a_n, b_n = a + len(y), b + y.sum()
    assert_allclose(stats.gamma(a_n, scale=1 / b_n).pdf([0.4, 1.5]), exact.density([0.4, 1.5]))
    printed = [gamma_Z(a_n + 1, b_n + 2.3) / gamma_Z(a_n, b_n), a_n * b_n**a_n / (b_n + 2.3) ** (a_n + 1)]
    assert_allclose(printed, exact.average(lambda t: t * np.exp(-t * 2.3)))


@pytest.mark.solution("5.3", printed="5e4edfff")
def test_the_predictive_count_varies_more_than_a_poisson():
    assert_allclose(a * (a + 1) / b**2, stats.gamma(a, scale=1 / b).moment(2))
    assert_allclose([a / b, a / b + a / b**2], stats.nbinom(a, b / (b + 1)).stats("mv"))


@pytest.mark.solution("5.4", printed="25c25b48")
def test_a_conflict_shows_in_the_evidence_and_not_in_the_posterior():
    exact = Bayes(stats.norm.pdf, lambda t: stats.norm.pdf(10, t), (-3, 13))
    assert_allclose(stats.norm(5, np.sqrt(1 / 2)).pdf([4, 5, 7]), exact.density([4, 5, 7]))
    assert_allclose(stats.norm(0, np.sqrt(2)).pdf(10), exact.evidence)


@pytest.mark.solution("5.5", printed="b65d8e74")
def test_a_mixture_of_betas_is_conjugate():
    exact = Bayes(lambda t: (stats.beta.pdf(t, 10, 10) + 1) / 2, lambda t: t**5, (0, 1))
    ordinary, bent = B(15, 10) / B(10, 10), B(6, 1) / B(1, 1)
    weight, points = bent / (ordinary + bent), [0.3, 0.6, 0.95]
    mixture = (1 - weight) * stats.beta(15, 10).pdf(points) + weight * stats.beta(6, 1).pdf(points)
    assert_allclose(mixture, exact.density(points))
    assert_allclose([ordinary, bent, weight], [0.047, 1 / 6, 0.78], atol=5e-4)
