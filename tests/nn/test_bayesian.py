"""The Bayesian network against SciPy, finite differences, simulation and the linear model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.special import erf

from ml_lab.autodiff import value_and_grad
from ml_lab.core import Gaussian
from ml_lab.inference import hamiltonian_monte_carlo, laplace_approximation
from ml_lab.nn import BayesianMLP, MixturePredictive, gelu, relu, step, tanh
from ml_lab.regression import posterior, predictive
from tests.helpers.support import awkward_regression, numerical_gradient

X, y = awkward_regression(7, 2)
DEEP = BayesianMLP([2, 4, 3, 1], prior_vars=[0.6, 2.5, 1.7], noise_var=0.3, activation=gelu)
THETA = np.random.default_rng(1).normal(size=DEEP.n_parameters)
MIXTURE = MixturePredictive([[0, 1], [4, -2], [5, 1]], aleatoric_var=0.3, curve_vars=[[0, 2], [0.5, 0], [1, 0.1]])


def test_theta_holds_each_layers_weights_then_its_biases_in_prior_standard_deviations():
    network = BayesianMLP([2, 2, 1], prior_vars=[8, 18], noise_var=1).network(np.arange(1, 10))
    (W, b), (V, c) = network.parameters
    assert_allclose(W, [[2, 4], [6, 8]])
    assert_allclose(b, np.sqrt(8) * np.array([5, 6]))
    assert_allclose(V, [[21], [24]])
    assert_allclose(c, [9 * np.sqrt(18)])
    assert [layer.activation for layer in network.layers] == [tanh, None]


def test_the_log_posterior_is_likelihood_times_prior_up_to_a_constant():
    def joint(theta):
        curve = DEEP.network(theta).outputs(X)[:, 0]
        return stats.norm(curve, np.sqrt(0.3)).logpdf(y).sum() + stats.norm.logpdf(theta).sum()

    log_posterior = DEEP.log_posterior(X, y)
    assert_allclose(log_posterior(THETA) - log_posterior(list(THETA / 2)), joint(THETA) - joint(THETA / 2))
    gradient = value_and_grad(lambda theta: 3 * log_posterior(theta))(THETA)[1]
    assert_allclose(gradient, 3 * numerical_gradient(joint, THETA), rtol=1e-6, atol=1e-7)


def test_the_log_posterior_keeps_its_own_copy_of_the_data():
    inputs, targets = X.copy(), y.copy()
    log_posterior = DEEP.log_posterior(inputs, targets)
    inputs[:], targets[:] = 0, 0
    assert log_posterior(THETA) == DEEP.log_posterior(X, y)(THETA)


def test_the_jacobian_agrees_with_finite_differences():
    expected = numerical_gradient(lambda theta: DEEP.network(theta).outputs(X)[:, 0], THETA).T
    assert_allclose(DEEP.jacobian(THETA, X), expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_each_draw_gives_one_component(shape):
    draws = np.random.default_rng(0).normal(size=(*shape, DEEP.n_parameters))
    expected = [DEEP.network(theta).outputs(X)[:, 0] for theta in draws.reshape(-1, DEEP.n_parameters)]
    assert_allclose(DEEP.predictive(X, draws=draws).means, expected)


def test_with_no_hidden_layer_the_linearised_prediction_is_the_exact_one():
    model, features = BayesianMLP([2, 1], prior_vars=[3], noise_var=0.3), np.c_[X, np.ones(7)]
    exact = posterior(features, y, prior=Gaussian(np.zeros(3), np.diag([1.5, 1.5, 3])), noise_var=0.3)
    weights = model.linearised_posterior(X, mode=exact.mean / np.sqrt([1.5, 1.5, 3]))
    found = model.linearised_predictive(2 * X, weights=weights)
    expected = predictive(np.c_[2 * X, np.ones(7)], weights=exact, noise_var=0.3)
    assert_allclose(found.log_density(y), expected.log_density(y))
    assert_allclose(found.interval(mass=0.8), expected.interval(mass=0.8))


def test_the_linearised_variance_is_that_of_draws_from_a_narrow_gaussian():
    narrow = Gaussian(THETA, 1e-6 * DEEP.linearised_posterior(X, mode=THETA).cov)
    drawn = DEEP.predictive(X + 1, draws=narrow.sample(4000, rng=0))
    assert_allclose(DEEP.linearised_predictive(X + 1, weights=narrow).epistemic_var, drawn.epistemic_var, rtol=0.1)


def test_a_mixtures_density_moments_and_distribution_function_agree_with_quadrature():
    for i in range(2):
        components = stats.norm(MIXTURE.means[:, i], np.sqrt(MIXTURE.curve_vars[:, i] + 0.3))

        def moment(power, upper=30, components=components):
            return quad(lambda t: t**power * components.pdf(t).mean(), -30, upper, points=[-2, 0])[0]

        assert_allclose(MIXTURE.log_density([0.7, 0.7])[i], np.log(components.pdf(0.7).mean()))
        assert_allclose(MIXTURE.cdf([0.7, 0.7])[i], moment(0, upper=0.7))
        assert_allclose([MIXTURE.mean[i], MIXTURE.var[i]], [moment(1), moment(2) - moment(1) ** 2], atol=1e-8)


def test_the_log_density_does_not_underflow():
    far = MixturePredictive([[0], [0]], aleatoric_var=4).log_density([1000])
    assert_allclose(far, stats.norm(0, 2).logpdf(1000))


@settings(max_examples=25, deadline=None)
@given(st.floats(0.01, 0.999))
def test_an_interval_leaves_equal_tails_and_coverage_counts_what_is_inside(mass):
    lower, upper = MIXTURE.interval(mass=mass)
    assert_allclose([MIXTURE.cdf(lower), 1 - MIXTURE.cdf(upper)], (1 - mass) / 2, atol=1e-10)
    assert MIXTURE.coverage([lower[0] + 1e-6, upper[1] - 1e-6], mass=mass) == 1
    assert MIXTURE.coverage([lower[0] - 1e-6, upper[1] - 1e-6], mass=mass) == 0.5
    assert MIXTURE.coverage([lower[0] - 1e-6, upper[1] + 1e-6], mass=mass) == 0


def _relu_product(c):
    sd = np.sqrt(np.outer(np.diag(c), np.diag(c)))
    angle = np.arccos(np.clip(c / sd, -1, 1))
    return sd * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)


def _step_product(c):
    return 0.5 - np.arccos(np.clip(c / np.sqrt(np.outer(np.diag(c), np.diag(c))), -1, 1)) / (2 * np.pi)


def _erf_product(c):
    return 2 / np.pi * np.arcsin(2 * c / np.sqrt(np.outer(1 + 2 * np.diag(c), 1 + 2 * np.diag(c))))


@pytest.mark.parametrize(("activation", "product"), [(relu, _relu_product), (step, _step_product), (erf, _erf_product)])
@pytest.mark.parametrize("prior_vars", [[2.5], [2.5, 0.7], [2.5, 0.7, 1.6]])
def test_the_wide_kernel_agrees_with_closed_forms_at_any_depth(activation, product, prior_vars):
    expected = prior_vars[0] * (1 + X @ X.T / 2)
    for var in prior_vars[1:]:
        expected = var * (1 + product(expected))
    sizes = [2, *[5] * (len(prior_vars) - 1), 1]
    model = BayesianMLP(sizes, prior_vars=prior_vars, noise_var=1, activation=activation)
    assert_allclose(model.wide_kernel(X[:3], X), expected[:3], rtol=3e-5)


def test_with_one_hidden_layer_the_kernel_is_the_covariance_even_of_a_narrow_network():
    model = BayesianMLP([2, 2, 1], prior_vars=[2.5, 0.7], noise_var=1)
    curves = model.predictive(X, draws=np.random.default_rng(0).normal(size=(20_000, 9))).means
    assert_allclose(model.wide_kernel(X, X), np.cov(curves.T), atol=0.04)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: BayesianMLP([2, 3, 2], prior_vars=[1, 1], noise_var=1), "sizes"),
        (lambda: BayesianMLP([1], prior_vars=[1], noise_var=1), "sizes"),
        (lambda: BayesianMLP([2, 0, 1], prior_vars=[1, 1], noise_var=1), "sizes"),
        (lambda: BayesianMLP([2, 3, 1], prior_vars=[1], noise_var=1), "prior_vars"),
        (lambda: BayesianMLP([2, 3, 1], prior_vars=[1, 0], noise_var=1), "prior_vars"),
        (lambda: BayesianMLP([2, 3, 1], prior_vars=[1, 1], noise_var=-1), "noise_var"),
        (lambda: BayesianMLP([2, 3, 1], prior_vars=[1, 1], noise_var=1, activation="tanh"), "activation"),
        (lambda: DEEP.network(THETA[1:]), "theta"),
        (lambda: DEEP.log_posterior(X.T, y), "X"),
        (lambda: DEEP.log_posterior(X, y[1:]), "y"),
        (lambda: DEEP.log_posterior(X, y)(THETA[1:]), "theta"),
        (lambda: DEEP.predictive(X, draws=np.ones((DEEP.n_parameters, 2))), "draws"),
        (lambda: DEEP.predictive(X, draws=THETA * np.nan), "draws"),
        (lambda: DEEP.jacobian(THETA, X[0]), "X"),
        (lambda: DEEP.linearised_posterior(X, mode=THETA[1:]), "mode"),
        (lambda: DEEP.linearised_predictive(X, weights=THETA), "weights"),
        (lambda: DEEP.linearised_predictive(X, weights=Gaussian(0, 1)), "weights"),
        (lambda: DEEP.wide_kernel(X, X.T), "B"),
        (lambda: MixturePredictive([1, 2], aleatoric_var=1), "means"),
        (lambda: MixturePredictive([[1, 2]], aleatoric_var=0), "aleatoric_var"),
        (lambda: MixturePredictive([[1, 2]], aleatoric_var=1, curve_vars=[1, 2]), "curve_vars"),
        (lambda: MixturePredictive([[1, 2]], aleatoric_var=1, curve_vars=[[1, -2]]), "curve_vars"),
        (lambda: MIXTURE.log_density([1, 2, 3]), "y"),
        (lambda: MIXTURE.coverage([1, 2], mass=95), "mass"),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        call()


@pytest.mark.parametrize("seed", range(3))
def test_uncertainty_grows_in_a_gap_where_a_point_estimates_does_not(seed):
    rng = np.random.default_rng(seed)
    x = np.r_[np.linspace(-2, -1, 8), np.linspace(1, 2, 8)][:, None]
    model = BayesianMLP([1, 8, 1], prior_vars=[16, 1], noise_var=0.04)
    log_posterior = model.log_posterior(x, np.sin(2 * x[:, 0]) + rng.normal(0, 0.2, 16))
    mode = laplace_approximation(log_posterior, rng.normal(size=25)).posterior.mean
    chains = hamiltonian_monte_carlo(
        log_posterior, [mode], n_draws=150, n_warmup=0, n_leapfrog=40, step_size=0.012, rng=rng
    )
    places = [[-1.5], [0], [1.5]]

    for prediction in (
        model.predictive(places, draws=chains.draws),
        model.linearised_predictive(places, weights=model.linearised_posterior(x, mode=mode)),
    ):
        left, gap, right = np.sqrt(prediction.epistemic_var)
        assert gap > 3 * max(left, right)
        left, gap, right = np.diff(prediction.interval(), axis=0)[0]
        assert gap > 1.5 * max(left, right)
    assert_allclose(np.diff(model.predictive(places, draws=mode).interval(), axis=0), 2 * 1.96 * 0.2, rtol=1e-4)
