"""The refresher: each formula and self-test as printed, against another route."""

import doctest
from functools import partial
from itertools import combinations, product
from math import factorial

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import det, inv
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad
from scipy.optimize import minimize_scalar

from tests.helpers.support import ROOT, numerical_gradient

s = sp.Symbol("s", positive=True)
f, g = sp.sin(s) + s**3, sp.exp(s / 3) + s
A = np.array([[3.0, 1.2, -0.5], [1.2, 2.0, 0.4], [-0.5, 0.4, 1.5]])
B, C = np.random.default_rng(0).normal(size=(2, 3, 3))
X = np.random.default_rng(1).normal(1, 2, size=(5, 3))
u, v = np.array([0.7, -1.3, 2.1]), np.array([-0.4, 0.9, 1.6])

# A dependent pair: x by row, y by column.
joint = np.array([[0.10, 0.25, 0.05], [0.30, 0.10, 0.20]])
x_values, y_values = np.array([[-1.0], [2.0]]), np.array([0.5, 3.0, 4.0])


@pytest.fixture(scope="module")
def pairs():
    """The rows and columns of a million draws from the table."""
    return np.divmod(np.random.default_rng(2).choice(6, 1_000_000, p=joint.ravel()), 3)


def mean(values):
    return np.sum(joint * values)


def area(expression, lower, upper):
    return quad(sp.lambdify(s, expression), float(lower), float(upper))[0]


@pytest.mark.refresher("One variable", printed="a15a57a7")
def test_logarithms_turn_products_into_sums_and_powers_into_multiples():
    assert_allclose([np.log(2.5 * 0.3), np.log(2.5**1.7)], [np.log(2.5) + np.log(0.3), 1.7 * np.log(2.5)])


@pytest.mark.refresher("One variable", printed="a15a57a7")
@pytest.mark.parametrize(
    ("function", "derivative"),
    [
        (s**2.5, 2.5 * s**1.5),
        (sp.exp(s), sp.exp(s)),
        (sp.log(s), 1 / s),
        (f * g, f.diff(s) * g + f * g.diff(s)),
        (f.subs(s, g), f.diff(s).subs(s, g) * g.diff(s)),
    ],
)
def test_the_table_of_derivatives_matches_differences(function, derivative):
    value = sp.lambdify(s, function)
    assert_allclose((value(0.70001) - value(0.69999)) / 2e-5, float(derivative.subs(s, 0.7)), rtol=1e-7)


@pytest.mark.refresher("One variable", printed="a15a57a7")
def test_the_error_of_taylors_parabola_is_cubic():
    value, slope, curvature = (sp.lambdify(s, f.diff(s, k)) for k in range(3))
    delta = np.array([1e-2, 1e-3])
    error = value(0.7 + delta) - (value(0.7) + slope(0.7) * delta + curvature(0.7) * delta**2 / 2)
    assert_allclose(error[0] / error[1], 1000, rtol=0.01)


@pytest.mark.refresher("One variable", printed="a15a57a7")
def test_substitution_and_integration_by_parts_match_quadrature():
    a, b = 0.3, 1.9
    assert_allclose(area(f.subs(s, g) * g.diff(s), a, b), area(f, g.subs(s, a), g.subs(s, b)))
    ends = float((f * g).subs(s, b) - (f * g).subs(s, a))
    assert_allclose(area(f * g.diff(s), a, b), ends - area(f.diff(s) * g, a, b))


@pytest.mark.refresher("One variable", printed="a15a57a7")
def test_the_gaussian_integral_and_the_geometric_series():
    assert_allclose(area(sp.exp(-2.7 * s**2 / 2), -np.inf, np.inf), np.sqrt(2 * np.pi / 2.7))
    assert_allclose(sum(0.8**k for k in range(7)), (1 - 0.8**7) / (1 - 0.8))


@pytest.mark.refresher("Several variables", printed="064f4e67")
def test_the_chain_rule_adds_up_the_routes():
    def outer(inner):
        return np.sin(inner @ A @ inner / 9)

    routes = numerical_gradient(outer, np.exp(0.4 * u)) * u * np.exp(0.4 * u)
    assert_allclose(numerical_gradient(lambda x: outer(np.exp(x[0] * u)), np.array([0.4])), routes.sum(), rtol=1e-6)


@pytest.mark.refresher("Several variables", printed="064f4e67")
def test_the_gradients_of_a_linear_and_a_quadratic_function():
    assert_allclose(numerical_gradient(lambda x: u @ x, v), u)
    assert_allclose(numerical_gradient(lambda x: x @ A @ x, v), 2 * A @ v)


@pytest.mark.refresher("Vectors and matrices", printed="2697e9a5")
def test_squares_and_products_expand_as_printed():
    assert_allclose(np.linalg.norm(u - v) ** 2, u @ u - 2 * u @ v + v @ v)
    assert_allclose(B @ C, [[sum(B[i, j] * C[j, k] for j in range(3)) for k in range(3)] for i in range(3)])
    assert_allclose((B @ C).T, C.T @ B.T)
    assert_allclose(inv(B @ C), inv(C) @ inv(B))
    assert_allclose(X @ u, sum(weight * column for weight, column in zip(u, X.T, strict=True)))
    assert_allclose(X.T @ X, sum(np.outer(row, row) for row in X))


@pytest.mark.refresher("Symmetric matrices", printed="27d7656f")
def test_a_symmetric_matrix_is_separate_numbers_along_its_eigenvectors():
    nu, vectors = np.linalg.eig(A)  # the general routine, which does not assume the result
    assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-12)
    parts = np.array([np.outer(vector, vector) for vector in vectors.T])
    assert_allclose(np.tensordot(nu, parts, 1), A)
    assert_allclose(np.tensordot(1 / nu, parts, 1), inv(A))
    assert_allclose([nu.prod(), nu.sum()], [det(A), np.trace(A)])


@pytest.mark.refresher("Symmetric matrices", printed="27d7656f")
@pytest.mark.parametrize("shift", [0, -1.5])
def test_positive_definite_means_positive_eigenvalues(shift):
    matrix, points = A + shift * np.eye(3), np.random.default_rng(3).normal(size=(5000, 3))
    assert np.all(np.sum(points @ matrix * points, axis=1) > 0) == np.all(np.linalg.eigvalsh(matrix) > 0) == (not shift)


@pytest.mark.refresher("Symmetric matrices", printed="27d7656f")
def test_determinants_multiply_and_traces_commute():
    assert_allclose(det(B @ C), det(B) * det(C))
    assert_allclose(np.trace(X @ (B @ X.T)), np.trace((B @ X.T) @ X))


@pytest.mark.refresher("The rules", printed="40238db5")
def test_the_product_and_sum_rules_match_counts(pairs):
    row, column = pairs
    p_x = np.bincount(row) / len(row)
    y_given_x = np.array([np.bincount(column[row == k]) / np.sum(row == k) for k in range(2)])
    assert_allclose(p_x[:, None] * y_given_x, joint, atol=0.002)
    assert_allclose(np.bincount(column) / len(column), joint.sum(axis=0), atol=0.002)
    assert_allclose(p_x @ y_given_x, joint.sum(axis=0), atol=0.002)


@pytest.mark.refresher("The rules", printed="40238db5")
def test_the_binomial_coefficient_counts_choices():
    assert len(list(combinations(range(7), 3))) == factorial(7) / (factorial(3) * factorial(7 - 3))


@pytest.mark.refresher("Means and variances", printed="7807704c")
def test_the_rules_for_means_and_variances_match_draws(pairs):
    x, y = x_values[pairs[0], 0], y_values[pairs[1]]
    var_x, var_y = (mean(values**2) - mean(values) ** 2 for values in [x_values, y_values])
    cov = mean(x_values * y_values) - mean(x_values) * mean(y_values)
    assert_allclose(np.cov(x, y), [[var_x, cov], [cov, var_y]], atol=0.01)
    a, b = 1.5, -2.5
    assert_allclose(np.mean(a * x + b * y), a * mean(x_values) + b * mean(y_values), rtol=0.01)
    assert_allclose(np.var(a * x + b * y), a**2 * var_x + b**2 * var_y + 2 * a * b * cov, rtol=0.01)
    assert_allclose(y.reshape(-1, 10).mean(axis=1).var(), var_y / 10, rtol=0.02)


@pytest.mark.refresher("The Gaussian", printed="0aaa784c")
def test_the_gaussian_density_and_its_two_intervals():
    mu, sigma = 1.3, 0.6

    def density(y):
        return np.exp(-((y - mu) ** 2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)

    assert_allclose(density(u), stats.norm(mu, sigma).pdf(u))
    assert [round(quad(density, mu - k * sigma, mu + k * sigma)[0], 2) for k in [1, 1.96]] == [0.68, 0.95]


@pytest.mark.refresher("Gaussian vectors", printed="aa6a054b")
def test_the_density_of_a_gaussian_vector():
    printed = np.exp(-(v - u) @ inv(A) @ (v - u) / 2) / np.sqrt((2 * np.pi) ** 3 * det(A))
    assert_allclose(printed, stats.multivariate_normal(u, A).pdf(v))


@pytest.mark.refresher("Gaussian vectors", printed="aa6a054b")
def test_a_linear_function_of_a_gaussian_vector():
    M = B[:2]
    draws = np.random.default_rng(4).multivariate_normal(u, A, 400_000) @ M.T
    assert_allclose(draws.mean(axis=0), M @ u, atol=0.01)
    assert_allclose(np.cov(draws.T), M @ A @ M.T, atol=0.01)
    assert stats.kstest(draws[:, 0], stats.norm(M[0] @ u, np.sqrt(M[0] @ A @ M[0])).cdf).pvalue > 0.001


def test_the_numpy_listings_print_what_they_show():
    failed, tried = doctest.testfile(str(ROOT / "book" / "prerequisites.md"), module_relative=False, encoding="utf-8")
    assert tried > 0 == failed


@pytest.mark.refresher("Self-test 1", printed="c90992ad")
def test_self_test_1():
    assert_allclose(minimize_scalar(lambda t: -(t**3) * (1 - t), bounds=(0, 1)).x, 3 / 4, atol=1e-4)
    assert sp.cancel(sp.log(s**3 * (1 - s)).diff(s) - (3 / s - 1 / (1 - s))) == 0


@pytest.mark.refresher("Self-test 2", printed="1f256ff9")
def test_self_test_2():
    assert_allclose(numerical_gradient(lambda p: p[0] ** 2 * (3 * p[0] + p[1]), np.array([2.0, 1.0])), [40, 4])


@pytest.mark.refresher("Self-test 3", printed="f69f3668")
def test_self_test_3():
    matrix = sp.Matrix([[5, 2], [2, 5]])
    assert {nu: tuple(vector / vector[0]) for nu, _, (vector,) in matrix.eigenvects()} == {7: (1, 1), 3: (1, -1)}
    assert matrix.det() == 21
    assert matrix.is_positive_definite


@pytest.mark.refresher("Self-test 4", printed="4b7dac98")
def test_self_test_4():
    wide = X.T
    assert (wide.T @ wide).shape == (5, 5)
    assert np.linalg.matrix_rank(wide.T @ wide) == 3


@pytest.mark.refresher("Self-test 5", printed="ae4717b0")
def test_self_test_5():
    flips = np.array([pair for coin in [(1, 1)] + 9 * [(0, 1)] for pair in product(coin, repeat=2)])
    assert_allclose([flips.all(axis=1).mean(), *flips.mean(axis=0)], [13 / 40, 11 / 20, 11 / 20])
    assert (11 / 20) ** 2 < 13 / 40


@pytest.mark.refresher("Self-test 6", printed="7b6813bf")
def test_self_test_6():
    draw = partial(np.random.default_rng(5).normal, size=200_000)
    assert stats.kstest(2 * draw(1, 2) - draw(3, 3), stats.norm(-1, np.sqrt(25)).cdf).pvalue > 0.001


@pytest.mark.refresher("Self-test 7", printed="a16acc9e")
def test_self_test_7():
    y, fitted = X[:, 0], X[:, 1:2]
    assert (y - fitted).shape == (5, 5)
    assert (y - fitted[:, 0]).shape == (5,)


@pytest.mark.refresher("Self-test 8", printed="109fecdf")
def test_self_test_8():
    P = np.exp(B)
    assert_allclose((P / P.sum(axis=1, keepdims=True)).sum(axis=1), 1)
    assert not np.allclose((P / P.sum(axis=1)).sum(axis=1), 1)
