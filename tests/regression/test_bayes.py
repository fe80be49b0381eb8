import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from ml_lab.core import Gaussian, polynomial_features
from ml_lab.datasets import cubic_example
from ml_lab.regression import log_evidence, posterior, predictive, ridge
from tests.helpers.support import awkward_regression
from tests.regression.exact import exact_bayes

X, y = awkward_regression(6, 4)
MEAN = np.array([0.5, -1.0, 0.2, 2.0])
ROOT = np.random.default_rng(1).normal(size=(4, 4))
PRIOR = Gaussian(MEAN, ROOT @ ROOT.T)
ROOTS = {
    "correlated": ROOT,
    "very wide": 1e10 * ROOT,
    "very narrow": 1e-10 * ROOT,
    "wide and narrow": np.diag([1e4, 1e-4, 1, 1e4]),
    "singular": ROOT[:, :3],
    "singular and wide": 1e6 * ROOT[:, :2],
    "one weight known": ROOT * [[1], [0], [1], [1]],
    "certain": 0 * ROOT,
}
DESIGNS = {"tall": (X, y), "wide": (X[:2], y[:2]), "a repeated column": (X[:, [0, 1, 2, 0]], y), "zeros": (0 * X, y)}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ROOTS)
def test_posterior_and_evidence_come_from_the_joint_gaussian(name, design):
    model = {"prior": Gaussian(MEAN, ROOTS[name] @ ROOTS[name].T), "noise_var": 0.3}
    mean, cov, evidence = exact_bayes(*DESIGNS[design], MEAN, ROOTS[name], 0.3)
    belief = posterior(*DESIGNS[design], **model)
    assert_allclose(belief.mean, mean, atol=1e-7)
    assert_allclose(belief.cov, cov, atol=1e-7 * cov.max())
    assert_allclose(log_evidence(*DESIGNS[design], **model), evidence, rtol=1e-7)


@pytest.mark.parametrize("name", [name for name in ROOTS if name != "singular and wide"])
def test_one_example_at_a_time_gives_the_same_posterior_and_evidence(name):
    belief, total = Gaussian(MEAN, ROOTS[name] @ ROOTS[name].T), 0
    for features, target in zip(X, y, strict=True):
        total += predictive([features], weights=belief, noise_var=0.3).log_density([target])[0]
        belief = posterior([features], [target], prior=belief, noise_var=0.3)
    mean, cov, evidence = exact_bayes(X, y, MEAN, ROOTS[name], 0.3)
    tolerance = 1e-4 if name == "very wide" else 1e-9
    assert_allclose(belief.mean, mean, atol=tolerance)
    assert_allclose(belief.cov, cov, atol=tolerance * cov.max())
    assert_allclose(total, evidence, rtol=tolerance)


def test_under_a_very_wide_prior_one_example_is_known_to_within_the_noise():
    belief = posterior(X[:1], y[:1], prior=Gaussian.isotropic(4, var=1e18), noise_var=0.3)
    assert_allclose(predictive(X[:1], weights=belief, noise_var=0.3).epistemic_var, 0.3, rtol=1e-5)


def test_a_posterior_has_a_density_unless_its_prior_had_none():
    belief = posterior(X, y, prior=PRIOR, noise_var=0.3)
    assert_allclose(belief.cov_root, np.linalg.cholesky(belief.cov))
    assert_allclose(belief.log_density([MEAN]), stats.multivariate_normal(belief.mean, belief.cov).logpdf(MEAN))
    with pytest.raises(ValueError, match="singular"):
        posterior(X, y, prior=Gaussian(MEAN, np.ones((4, 4))), noise_var=0.3).log_density([MEAN])


def test_a_certain_prior_does_not_move():
    assert_array_equal(posterior(X, y, prior=Gaussian(MEAN, np.zeros((4, 4))), noise_var=0.3).mean, MEAN)


@given(n=st.integers(1, 9), noise_var=st.floats(1e-3, 1e3), prior_var=st.floats(1e-3, 1e3))
def test_the_posterior_mean_is_ridge(n, noise_var, prior_var):
    X, y = awkward_regression(n)
    belief = posterior(X, y, prior=Gaussian.isotropic(4, var=prior_var), noise_var=noise_var)
    assert_allclose(belief.mean, ridge(X, y, penalty=noise_var / prior_var), rtol=1e-9)


def test_predictions_are_the_marginals_of_the_targets():
    prediction = predictive(X, weights=PRIOR, noise_var=0.3)
    expected = stats.norm(X @ MEAN, np.sqrt(np.diag(X @ PRIOR.cov @ X.T) + 0.3))
    assert prediction.aleatoric_var == 0.3
    assert_allclose(prediction.var, expected.var())
    assert_allclose(prediction.interval(mass=0.8), expected.interval(0.8))
    assert_allclose(prediction.log_density(y), expected.logpdf(y))


def test_three_points_on_a_line():
    X, y, model = [[1, 0], [1, 1], [1, 2]], [1, 3, 4], {"prior": Gaussian.isotropic(2, var=4), "noise_var": 0.25}
    belief = posterior(X, y, **model)
    assert_allclose([*belief.mean, *belief.cov[0]], [1.1532, 1.4895, 0.1946, -0.1153], atol=5e-5)
    assert_allclose(predictive([[1, 3]], weights=belief, noise_var=0.25).var, 0.8122, atol=5e-5)
    assert_allclose(log_evidence(X, y, **model), -5.1669, atol=5e-5)


def test_the_cubic_example():
    """The numbers of Part I, with σ = 0.3 and τ = 1, computed apart from this library."""
    x, y = cubic_example()
    X, model = polynomial_features(x, degree=3), {"prior": Gaussian.isotropic(4, var=1), "noise_var": 0.09}
    belief = posterior(X, y, **model)
    cov = [
        [0.024472204301, 0.007920990331, -0.034408376001, -0.012533724256],
        [0.007920990331, 0.144426600548, -0.017586778766, -0.171596277047],
        [-0.034408376001, -0.017586778766, 0.091306980174, 0.040412947676],
        [-0.012533724256, -0.171596277047, 0.040412947676, 0.255915785085],
    ]
    prediction = predictive(polynomial_features([0, 0.5, 1, 2], degree=3), weights=belief, noise_var=0.09)
    assert_allclose(belief.mean, [0.525402084737, -0.926971201482, -0.225032853724, 1.275558570287], rtol=1e-10)
    assert_allclose(belief.cov, cov, atol=1e-11)
    assert_allclose(log_evidence(X, y, **model), -6.962748540745, rtol=1e-10)
    assert_allclose(prediction.mean, [0.525402084737, 0.165103091851, 0.648956599818, 7.975796829174], rtol=1e-10)
    assert_allclose(prediction.var, [0.114472204301, 0.124547176015, 0.230539133983, 14.901537225446], rtol=1e-10)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("noise_var", [1e-4, 0.1, 1, 10, 1e4])
def test_the_posterior_keeps_twelve_digits_whether_the_prior_or_the_data_dominate(design, noise_var):
    root = np.eye(4) + 0.2 * ROOT  # well-conditioned, so that with enough noise (6.3) is computed as it is written
    mean, cov, _ = exact_bayes(*DESIGNS[design], MEAN, root, noise_var)
    belief = posterior(*DESIGNS[design], prior=Gaussian(MEAN, root @ root.T), noise_var=noise_var)
    assert_allclose(belief.mean, mean, rtol=0, atol=1e-12 * np.abs(mean).max())
    assert_allclose(belief.cov, cov, rtol=0, atol=1e-12 * cov.max())
