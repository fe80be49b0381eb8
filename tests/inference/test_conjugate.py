"""The conjugate families, against SciPy's distributions and Bayes' rule itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad

from ml_lab.core import Gaussian
from ml_lab.datasets import load_horse_kicks
from ml_lab.inference import (
    Beta,
    Dirichlet,
    Gamma,
    NormalInverseGamma,
    StudentT,
    bernoulli_posterior,
    binomial_posterior,
    binomial_predictive,
    gaussian_mean_posterior,
    gaussian_mean_predictive,
    gaussian_posterior,
    gaussian_predictive,
    multinomial_posterior,
    multinomial_predictive,
    poisson_posterior,
    poisson_predictive,
)

POSITIVE = st.floats(0.05, 200)
POINTS = np.array([0.02, 0.3, 0.55, 0.9])
x = np.array([2.1, 0.4, 3.3, 1.9, 2.6])
BELIEF = NormalInverseGamma(centre=0.7, strength=2.5, shape=3.0, rate=1.8)


def assert_bayes_rule(log_posterior, log_prior, log_likelihood):
    """A normalised density that is proportional to prior × likelihood is the posterior."""
    assert_allclose(np.ptp(log_prior + log_likelihood - log_posterior), 0, atol=1e-9)


def joint_log_density(belief, mean, var):
    given_var = stats.norm.logpdf(mean, belief.centre, np.sqrt(var / belief.strength))
    return given_var + stats.invgamma.logpdf(var, belief.shape, scale=belief.rate)


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [
        (Beta(2.5, 7), stats.beta(2.5, 7)),
        (Beta(0.5, 0.3), stats.beta(0.5, 0.3)),
        (Beta(1, 3), stats.beta(1, 3)),
        (Beta(3e4, 7e4), stats.beta(3e4, 7e4)),
        (Gamma(2.5, 7), stats.gamma(2.5, scale=1 / 7)),
        (Gamma(0.4, 0.2), stats.gamma(0.4, scale=5)),
        (Gamma(1, 4), stats.expon(scale=0.25)),
        (StudentT(3.5, 0.4, 2), stats.t(3.5, 0.4, 2)),
        (StudentT(1e12, 0.4, 2), stats.norm(0.4, 2)),
    ],
)
def test_densities_intervals_and_moments_are_scipys(ours, scipys):
    assert_allclose(ours.log_density([0, *POINTS, 1]), scipys.logpdf([0, *POINTS, 1]))
    assert_allclose(ours.interval(mass=0.8), scipys.interval(0.8))
    assert_allclose(ours.interval(), scipys.interval(0.95))
    if not isinstance(ours, StudentT):
        assert_allclose([ours.mean, ours.var], scipys.stats())


@pytest.mark.parametrize(
    "belief", [Beta(2.5, 7), Beta(1, 3), Beta(3, 1), Beta(0.5, 1), Beta(2, 0.5), Gamma(2.5, 7), Gamma(0.4, 2)]
)
def test_the_mode_is_where_the_density_peaks(belief):
    grid = np.linspace(0, 1, 10_001)
    assert_allclose(belief.mode, grid[np.argmax(belief.log_density(grid))], atol=1e-4)


@pytest.mark.parametrize("belief", [Beta(1, 1), Beta(0.5, 0.7)])
def test_a_flat_or_u_shaped_density_has_no_mode(belief):
    with pytest.raises(ValueError, match="no single mode"):
        _ = belief.mode


@given(a=POSITIVE, b=POSITIVE, outcomes=st.lists(st.booleans(), min_size=1, max_size=30))
def test_bernoulli_and_binomial_updates_follow_bayes_rule(a, b, outcomes):
    belief = bernoulli_posterior(outcomes, prior=Beta(a, b))
    log_likelihood = stats.bernoulli.logpmf(outcomes, POINTS[:, None]).sum(axis=1)
    assert_bayes_rule(belief.log_density(POINTS), stats.beta.logpdf(POINTS, a, b), log_likelihood)
    assert belief == binomial_posterior(sum(outcomes), n_trials=len(outcomes), prior=Beta(a, b))


@given(a=POSITIVE, b=POSITIVE, n=st.integers(0, 2000))
def test_the_binomial_predictive_is_the_beta_binomial(a, b, n):
    counts = np.arange(n + 1)
    expected = stats.betabinom.pmf(counts, n, a, b)
    assert_allclose(binomial_predictive(counts, n_trials=n, probability=Beta(a, b)), expected, atol=1e-300)


def test_a_narrow_integer_type_costs_no_accuracy():
    assert_allclose(binomial_predictive(3, n_trials=np.uint8(200), probability=Beta(1, 1)), 1 / 201, rtol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: binomial_posterior(4, n_trials=3, prior=Beta(1, 1)), "successes must be at most n_trials = 3"),
        (lambda: binomial_predictive([4], n_trials=3, probability=Beta(1, 1)), "successes must be at most"),
        (lambda: bernoulli_posterior([0, 2], prior=Beta(1, 1)), r"outcomes\[1\] is 2"),
        (lambda: poisson_posterior([1.5], prior=Gamma(1, 1)), "counts must be whole"),
        (lambda: poisson_predictive(-1, rate=Gamma(1, 1)), "counts must be whole and not negative"),
        (lambda: Beta(2, 2).log_density(1.1), "points must be between 0 and 1"),
        (lambda: Gamma(2, 2).log_density(-1), "points must be 0 or more"),
        (lambda: Dirichlet([1, 0]), "concentration must be positive"),
        (lambda: Dirichlet([1]), "concentration must have at least 2"),
        (lambda: Dirichlet([1, 1]).marginal(2), "index must be below 2"),
    ],
)
def test_impossible_values_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(shape=POSITIVE, rate=POSITIVE, counts=st.lists(st.integers(0, 50), min_size=1, max_size=10))
def test_the_poisson_update_follows_bayes_rule_and_predicts_a_negative_binomial(shape, rate, counts):
    prior = Gamma(shape, rate)
    log_likelihood = stats.poisson.logpmf(counts, POINTS[:, None]).sum(axis=1)
    log_prior = stats.gamma.logpdf(POINTS, shape, scale=1 / rate)
    assert_bayes_rule(poisson_posterior(counts, prior=prior).log_density(POINTS), log_prior, log_likelihood)
    assert_allclose(
        poisson_predictive(counts, rate=prior), stats.nbinom.pmf(counts, shape, rate / (rate + 1)), atol=1e-300
    )


def test_the_horse_kicks():
    """Bortkiewicz (1898), Das Gesetz der kleinen Zahlen: 122 deaths in 200 corps-years, a rate of 0.61."""
    kicks = load_horse_kicks()
    belief = poisson_posterior(kicks.deaths[kicks.in_ten_corps], prior=Gamma(1, 1))
    assert belief == Gamma(123, 201)
    assert_allclose(belief.interval(), [0.5085822163718077, 0.7247172629436172])
    nearly_certain = Gamma(0.61e9, 1e9)
    assert_allclose(
        200 * poisson_predictive(range(5), rate=nearly_certain), [108.67, 66.29, 20.22, 4.11, 0.63], atol=0.005
    )


def test_the_multinomial_update_follows_bayes_rule():
    before, counts = [0.5, 2, 3.5], [4, 0, 7]
    points = np.random.default_rng(0).dirichlet([1, 1, 1], 5)
    after = multinomial_posterior(counts, prior=Dirichlet(before))
    log_posterior, log_prior = (stats.dirichlet.logpdf(points.T, each) for each in (after.concentration, before))
    assert_bayes_rule(log_posterior, log_prior, stats.multinomial.logpmf(counts, 11, points))


def test_a_dirichlets_marginals_have_its_moments():
    belief, expected = Dirichlet([0.5, 2, 3.5]), stats.dirichlet([0.5, 2, 3.5])
    assert_allclose(belief.mean, expected.mean())
    assert_allclose([belief.marginal(k).mean for k in range(3)], expected.mean())
    assert_allclose([belief.marginal(k).var for k in range(3)], expected.var())


@given(st.lists(st.tuples(POSITIVE, st.integers(1, 30)), min_size=2, max_size=5))
def test_the_multinomial_predictive_is_the_dirichlet_multinomial(categories):
    concentration, counts = zip(*categories, strict=True)
    expected = stats.dirichlet_multinomial.pmf(counts, concentration, sum(counts))
    assert_allclose(multinomial_predictive(counts, probabilities=Dirichlet(concentration)), expected)


@pytest.mark.parametrize("prior_var", [1e-2, 2.5, 1e30])
def test_the_update_of_a_mean_follows_bayes_rule(prior_var):
    belief = gaussian_mean_posterior(x, prior=Gaussian(0.7, prior_var), noise_var=0.36)
    log_likelihood = stats.norm.logpdf(x, POINTS[:, None], 0.6).sum(axis=1)
    assert_bayes_rule(
        belief.log_density(POINTS[:, None]), stats.norm.logpdf(POINTS, 0.7, prior_var**0.5), log_likelihood
    )


def test_a_certain_mean_does_not_move():
    belief = gaussian_mean_posterior(x, prior=Gaussian(0.7, 0), noise_var=0.36)
    assert (belief.mean[0], belief.var[0]) == (0.7, 0)


def test_the_predictive_for_a_known_variance_averages_the_likelihood():
    expected = quad(lambda mean: stats.norm.pdf(2, mean, 0.6) * stats.norm.pdf(mean, 0.7, 1.5), -5, 8)[0]
    prediction = gaussian_mean_predictive(mean=Gaussian(0.7, 2.25), noise_var=0.36)
    assert_allclose(np.exp(prediction.log_density([[2]])), expected)


def test_the_update_of_a_mean_and_a_variance_follows_bayes_rule():
    mean, var = np.random.default_rng(0).uniform(0.2, 3, (2, 8))
    log_likelihood = stats.norm.logpdf(x[:, None], mean, np.sqrt(var)).sum(axis=0)
    log_posterior = joint_log_density(gaussian_posterior(x, prior=BELIEF), mean, var)
    assert_bayes_rule(log_posterior, joint_log_density(BELIEF, mean, var), log_likelihood)


def test_measurements_far_from_zero_keep_their_spread():
    far = gaussian_posterior(x + 1e9, prior=NormalInverseGamma(0.7 + 1e9, 2.5, 3.0, 1.8))
    assert_allclose(far.rate, gaussian_posterior(x, prior=BELIEF).rate, rtol=1e-6)


def test_the_predictive_for_an_unknown_variance_is_prior_times_likelihood_over_posterior():
    after = gaussian_posterior([2.1], prior=BELIEF)
    expected = joint_log_density(BELIEF, 1, 4) + stats.norm.logpdf(2.1, 1, 2) - joint_log_density(after, 1, 4)
    assert_allclose(gaussian_predictive(parameters=BELIEF).log_density(2.1), expected)
