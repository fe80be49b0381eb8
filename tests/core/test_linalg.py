import numpy as np
import pytest
from numpy.testing import assert_allclose

from ml_lab.core._lapack import (
    cholesky,
    cholesky_solve,
    is_positive_definite,
    left_singular,
    solve_triangular,
    triangular_factor,
    triangularise,
)
from ml_lab.core._linalg import _factor_by_cholesky, compress, independent_examples


def tall(closeness):
    """Return more rows than one block holds, with two columns that differ by about `closeness`."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 4))
    X[:, 1] = X[:, 0] + closeness * X[:, 1]
    return X, X @ [1, -2, 3, 4] + 3 * rng.normal(size=len(X))


@pytest.mark.parametrize(("closeness", "shortcut"), [(1, True), (0.1, True), (0.03, False), (1e-7, False)])
def test_many_rows_take_the_shortcut_only_where_it_agrees_with_qr(closeness, shortcut):
    X, y = tall(closeness)
    assert (_factor_by_cholesky(X, y) is not None) == shortcut
    expected = np.linalg.lstsq(X, y)[0]
    R, c = compress(X, y)
    assert_allclose(solve_triangular(R[:4], c[:4]), expected, rtol=1e-12 if shortcut else 1e-12 / closeness)
    assert_allclose(abs(c[4]), np.linalg.norm(y - X @ expected))


@pytest.mark.parametrize("unit", [1e-170, 1e-160, 1e-30, 1e30, 1e160])
def test_many_rows_may_have_a_column_in_any_units(unit):
    X, y = tall(1)
    units = np.array([1, unit, 1, 1])
    R, c, _ = independent_examples(X * units, y)
    assert_allclose(solve_triangular(R, c) * units, np.linalg.lstsq(X, y)[0], rtol=1e-12)


def test_many_rows_do_not_hide_a_redundant_column():
    X, y = tall(1)
    for extra in (X[:, 0] - X[:, 2], np.zeros(len(X))):
        assert len(independent_examples(np.column_stack([X, extra]), y)[0]) == 4


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(7, 3), (3, 3), (2, 5)])
def test_the_triangular_factor_is_numpys_and_leaves_its_argument_alone(shape, order):
    A = np.array(np.random.default_rng(0).normal(size=shape), order=order)
    assert_allclose(triangular_factor(A), np.linalg.qr(A, mode="r"), atol=1e-14)


@pytest.mark.parametrize("order", ["C", "F"])
def test_solves_hold_in_either_memory_order(order):
    A, b = np.array([[4.0, 1, 2], [1, 3, 0], [2, 0, 5]], order=order), np.array([1.0, -2, 3])
    L = np.array(cholesky(A.copy(order)), order=order)
    assert_allclose(A @ cholesky_solve(L, b), b)
    assert_allclose(L @ solve_triangular(L, b, lower=True), b)
    assert_allclose(L.T @ solve_triangular(L.T, b), b)


def test_a_matrix_with_no_rows_is_factorised_in_silence(capfd):
    assert triangular_factor(np.zeros((0, 1))).shape == (0, 1)
    assert capfd.readouterr() == ("", "")


def test_a_singular_matrix_is_refused():
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        solve_triangular(np.diag([1.0, 0]), np.ones(2))
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        cholesky(np.ones((2, 2)))


@pytest.mark.parametrize("chosen", [[2], [3, 0], [4, 1, 2]])
def test_triangularising_some_columns_keeps_every_inner_product(chosen):
    A = np.random.default_rng(0).normal(size=(3, 5))
    T = triangularise(A, chosen)
    assert_allclose(np.tril(T[:, chosen], -1), 0, atol=1e-14)
    assert_allclose(T.T @ T, A.T @ A)


@pytest.mark.parametrize("shape", [(7, 3), (2, 5)])
def test_the_left_singular_vectors_diagonalise_the_products_of_the_rows(shape):
    A = np.random.default_rng(0).normal(size=shape)
    U, s = left_singular(A)
    assert_allclose(s, np.linalg.svd(A, compute_uv=False))
    assert_allclose(U * s**2 @ U.T, A @ A.T)


def test_only_a_matrix_with_positive_eigenvalues_is_positive_definite():
    matrices = [np.array([[1, r], [r, 1.0]]) for r in (0.9, 1, -2)]
    assert [is_positive_definite(A) for A in matrices] == [True, False, False]
