import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from ml_lab.core import ConvergenceWarning, Gaussian, polynomial_features
from ml_lab.datasets import cubic_example, load_co2, make_cubic
from ml_lab.regression import (
    RBF,
    Linear,
    Periodic,
    RationalQuadratic,
    fit_gp,
    gp_posterior,
    gp_prior,
    log_evidence,
    maximise_evidence,
    posterior,
    predictive,
)
from ml_lab.regression._gp_fit import log_evidence_and_gradient
from tests.helpers.support import awkward_regression, numerical_gradient

X, y = awkward_regression(15, 3)
X_NEW = awkward_regression(600, 3, seed=1)[0]  # more than one block
KERNEL = 2.5 * RBF(length_scale=1.7)
GRID = np.linspace(-1, 1, 150)[:, None]


def cubic(n=30):
    x, y = make_cubic(n, rng=0)
    return x[:, None], y


def chapter_6():
    x, y = cubic_example()
    return polynomial_features(x, degree=3), y, polynomial_features([0, 0.5, 1, 2], degree=3), 1.0, 0.09


@pytest.mark.parametrize(("X", "y", "X_new", "prior_var", "noise_var"), [chapter_6(), (X, y, X_NEW[:9], 2.5, 0.3)])
def test_a_linear_kernel_gives_the_predictive_of_chapter_6(X, y, X_new, prior_var, noise_var):
    model = {"prior": Gaussian.isotropic(X.shape[1], var=prior_var), "noise_var": noise_var}
    weights = posterior(X, y, **model)
    expected = predictive(X_new, weights=weights, noise_var=noise_var)
    belief = gp_posterior(X, y, kernel=prior_var * Linear(), noise_var=noise_var)
    for part in ("mean", "epistemic_var", "var"):
        assert_allclose(getattr(belief.predictive(X_new), part), getattr(expected, part), rtol=0, atol=1e-8)
    assert_allclose(belief.at(X_new).cov, X_new @ weights.cov @ X_new.T, rtol=0, atol=1e-8)
    assert_allclose(belief.log_evidence, log_evidence(X, y, **model), rtol=0, atol=1e-8)


def test_conditioning_agrees_with_scikit_learn():
    theirs = GaussianProcessRegressor(2.5 * kernels.RBF(1.7), alpha=0.3, optimizer=None).fit(X, y)
    mean, cov = theirs.predict(X_NEW, return_cov=True)
    belief = gp_posterior(X, y, kernel=KERNEL, noise_var=0.3)
    assert_allclose(belief.predictive(X_NEW).mean, mean)
    assert_allclose(belief.predictive(X_NEW).var, np.diag(cov) + 0.3)
    assert_allclose(belief.at(X_NEW[:20]).mean, mean[:20])
    assert_allclose(belief.at(X_NEW[:20]).cov, cov[:20, :20], atol=1e-12)
    assert_allclose(belief.log_evidence, theirs.log_marginal_likelihood_value_)


def test_draws_on_a_fine_grid_have_the_kernel_as_their_covariance():
    draws = gp_prior(GRID, kernel=KERNEL).sample(20_000, rng=0)
    assert_allclose(draws.T @ draws / len(draws), KERNEL(GRID), atol=0.1)


def test_a_posterior_that_is_almost_certain_can_still_be_drawn_from():
    curve = np.sin(GRID[:, 0])
    belief = gp_posterior(GRID, curve, kernel=100 * RBF(length_scale=1), noise_var=1e-11)
    assert_allclose(belief.at(GRID).sample(1, rng=0)[0], curve, atol=1e-4)
    assert belief.predictive(GRID).epistemic_var.min() >= 0


def test_a_plain_function_can_be_the_kernel():
    ours = gp_posterior(X, y, kernel=lambda A, B: A @ B.T, noise_var=0.3).predictive(X_NEW)
    assert_allclose(ours.var, gp_posterior(X, y, kernel=Linear(), noise_var=0.3).predictive(X_NEW).var)
    with pytest.raises(ValueError, match=r"^kernel\(X, Z\) must have shape \(15, 15\)"):
        gp_posterior(X, y, kernel=lambda A, B: A.T @ B, noise_var=0.3)
    with pytest.raises(ValueError, match="valid covariance"):
        gp_posterior(X, y, kernel=lambda A, B: -A @ B.T, noise_var=0.3)


def test_new_inputs_must_have_the_columns_of_the_old():
    with pytest.raises(ValueError, match=r"^X must have 3 column"):
        gp_posterior(X, y, kernel=KERNEL, noise_var=0.3).predictive(GRID)


def test_the_gradient_agrees_with_finite_differences():
    def model(logs):
        var, length_scale, noise_var = np.exp(logs)
        return {"kernel": var * RBF(length_scale=length_scale), "noise_var": noise_var}

    logs = np.log([2.5, 1.7, 0.3])
    expected = numerical_gradient(lambda logs: gp_posterior(X, y, **model(logs)).log_evidence, logs)
    assert_allclose(log_evidence_and_gradient(X, y, **model(logs))[1], expected, rtol=1e-7)


def test_fitting_a_linear_kernel_maximises_the_evidence_of_linear_regression():
    X, y = awkward_regression(12, 4)
    fit, expected = fit_gp(X, y, kernel=1 * Linear(), noise_var=1, tolerance=1e-6), maximise_evidence(X, y)
    assert_allclose([fit.kernel.hyperparameters["var"], fit.noise_var], [expected.prior_var, expected.noise_var], 1e-5)


def test_a_start_with_almost_no_noise_ends_on_a_plateau_and_says_so():
    with pytest.warns(ConvergenceWarning, match="flat in length_scale"):
        fit = fit_gp(*cubic(), kernel=1 * RBF(length_scale=0.5), noise_var=1e-6)
    assert not fit.converged
    assert np.all(np.diff(fit.history) > 0)
    assert_allclose(fit.history[-1], fit.log_evidence)


@pytest.mark.parametrize("noise_var", [0.1, 100])
def test_the_fit_agrees_with_scikit_learn_and_never_steps_down(noise_var):
    theirs = GaussianProcessRegressor(1 * kernels.RBF(0.5) + kernels.WhiteKernel(0.1)).fit(*cubic())
    fit = fit_gp(*cubic(), kernel=1 * RBF(length_scale=0.5), noise_var=noise_var)
    assert fit.converged
    assert len(fit.history) > 1
    assert np.all(np.diff(fit.history) > 0)
    assert_allclose(fit.history[-1], fit.log_evidence)
    if noise_var == 0.1:  # a wild start may end on another peak
        assert_allclose([*fit.kernel.hyperparameters.values(), fit.noise_var], np.exp(theirs.kernel_.theta), 1e-2)


@pytest.mark.parametrize("fixed", [[], "length_scale", ("var", "noise_var"), {"var", "length_scale", "noise_var"}])
def test_exactly_the_fixed_hyperparameters_keep_their_values(fixed):
    fit = fit_gp(*cubic(), kernel=KERNEL, noise_var=0.3, fixed=fixed)
    start, end = KERNEL.hyperparameters | {"noise_var": 0.3}, fit.kernel.hyperparameters | {"noise_var": fit.noise_var}
    assert {name for name in start if start[name] == end[name]} == ({fixed} if isinstance(fixed, str) else set(fixed))
    assert fit.converged


def test_an_unknown_name_gets_the_list_of_known_ones():
    with pytest.raises(ValueError, match="from var_1, length_scale, var_2, noise_var, but holds 'var'"):
        fit_gp(X, y, kernel=KERNEL + 1, noise_var=0.3, fixed=["var"])


def test_running_out_of_steps_warns():
    with pytest.warns(ConvergenceWarning, match="after 1 steps. Raise max_steps"):
        assert not fit_gp(*cubic(), kernel=KERNEL, noise_var=0.3, max_steps=1).converged


def test_targets_without_noise_give_a_warning_and_a_usable_fit():
    with pytest.warns(ConvergenceWarning, match="hold it fixed"):
        fit = fit_gp(GRID[::5], np.sin(3 * GRID[::5, 0]), kernel=KERNEL, noise_var=0.3)
    assert_allclose(fit.predictive(GRID[:140]).mean, np.sin(3 * GRID[:140, 0]), atol=1e-2)


def test_the_mauna_loa_fit_reaches_the_published_kernel():
    co2 = load_co2()
    start = (
        50**2 * RBF(length_scale=50)
        + 2**2 * RBF(length_scale=100) * Periodic(length_scale=1, period=1)
        + 0.5**2 * RationalQuadratic(length_scale=1, shape=1)
        + 0.1**2 * RBF(length_scale=0.1)
    )
    fit = fit_gp(co2.year[:, None], co2.ppm - co2.ppm.mean(), kernel=start, noise_var=0.01, fixed=["period"])
    assert fit.converged
    assert fit.log_evidence >= -115.1
    # From scikit-learn's example "Forecasting of CO2 level on Mona Loa dataset using Gaussian process regression".
    published = [44.8**2, 51.6, 2.64**2, 91.5, 1.48, 1, 0.536**2, 0.968, 2.89, 0.188**2, 0.122, 0.0367]
    assert_allclose([*fit.kernel.hyperparameters.values(), fit.noise_var], published, rtol=0.01)
