import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels

from ml_lab import regression
from ml_lab.regression import RBF, Linear, Matern12, Periodic, RationalQuadratic
from tests.helpers.support import awkward_regression, numerical_gradient

X, Z = awkward_regression(7, 3)[0], awkward_regression(4, 3, seed=1)[0]
SMOOTH, ROUGH, CYCLE = RBF(length_scale=1.7), Matern12(length_scale=2.3), Periodic(length_scale=0.8, period=2.9)
MIXED = RationalQuadratic(length_scale=1.3, shape=0.6)
COMPOUND = 0.4 + (2.5 * SMOOTH + Linear()) * CYCLE + MIXED * ROUGH * 3
every_kernel = pytest.mark.parametrize("kernel", [Linear(), SMOOTH, ROUGH, CYCLE, MIXED, COMPOUND], ids=repr)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Linear(), kernels.DotProduct(0)),
        (SMOOTH, kernels.RBF(1.7)),
        (ROUGH, kernels.Matern(2.3, nu=0.5)),
        (MIXED, kernels.RationalQuadratic(1.3, 0.6)),
    ],
)
def test_kernels_agree_with_scikit_learn(ours, theirs):
    assert_allclose(ours(X, Z), theirs(X, Z))
    assert_allclose(ours(X), theirs(X))


def test_the_periodic_kernel_is_a_product_over_the_columns():
    factors = [kernels.ExpSineSquared(0.8, 2.9)(X[:, [j]], Z[:, [j]]) for j in range(3)]
    assert_allclose(CYCLE(X, Z), np.prod(factors, axis=0))


def test_kernels_add_and_multiply():
    expected = 0.4 + (2.5 * SMOOTH(X, Z) + X @ Z.T) * CYCLE(X, Z) + MIXED(X, Z) * ROUGH(X, Z) * 3
    assert_allclose(COMPOUND(X, Z), expected)
    assert np.float64(2) * SMOOTH + np.int64(1) == 2.0 * SMOOTH + 1.0


@every_kernel
@given(seed=st.integers(0, 1000))
def test_every_matrix_is_a_covariance(kernel, seed):
    K = kernel(np.random.default_rng(seed).normal(size=(12, 2)))
    assert_allclose(K, K.T)
    assert np.linalg.eigvalsh(K).min() > -1e-12


@pytest.mark.parametrize("kernel", [SMOOTH, ROUGH, CYCLE, MIXED], ids=repr)
def test_a_distant_origin_costs_no_more_digits_than_the_inputs_have_lost(kernel):
    assert_allclose(kernel(X + 1e8, Z + 1e8), kernel(X, Z), atol=1e-6)


@pytest.mark.parametrize("kernel", [SMOOTH, ROUGH, CYCLE, MIXED, COMPOUND], ids=repr)
def test_derivatives_agree_with_finite_differences(kernel):
    K_bar = np.random.default_rng(0).normal(size=(7, 4))
    logs = np.log(list(kernel.hyperparameters.values()))
    expected = numerical_gradient(lambda logs: np.sum(K_bar * kernel._with(iter(np.exp(logs)))(X, Z)), logs, 1e-6)
    assert_allclose(kernel._forward(X, Z)[1](K_bar), expected, rtol=1e-6)


@every_kernel
def test_a_kernel_prints_as_the_expression_that_makes_it(kernel):
    assert eval(repr(kernel), vars(regression).copy()) == kernel


def test_repeated_names_are_numbered_from_the_left():
    kernel = 3 * SMOOTH * CYCLE + 2
    assert kernel.hyperparameters == {
        "var_1": 3,
        "length_scale_1": 1.7,
        "length_scale_2": 0.8,
        "period": 2.9,
        "var_2": 2,
    }


@pytest.mark.parametrize("bad", [0, -1, np.nan, "two", None, [1, 2]])
def test_only_a_positive_number_is_a_constant_kernel(bad):
    for combine in (SMOOTH.__add__, SMOOTH.__radd__, SMOOTH.__mul__, SMOOTH.__rmul__):
        with pytest.raises(ValueError, match=r"^var must"):
            combine(bad)


def test_inputs_must_be_matrices_of_equal_width():
    with pytest.raises(ValueError, match=r"^X must be two-dimensional"):
        SMOOTH([1, 2])
    with pytest.raises(ValueError, match=r"^Z must have 3 column"):
        SMOOTH(X, Z[:, :2])


@every_kernel
def test_the_diagonal_is_that_of_the_matrix(kernel):
    assert_allclose(kernel._diagonal(X), np.diag(kernel(X)))
