"""Chapter 13: each equation and worked solution as printed, against another route."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.optimize import linprog
from scipy.special import expit

from ml_lab.nn import MLP, Layer, relu, sigmoid

x = np.linspace(0, 1, 4097)
TARGETS = {
    "smooth": lambda x: 0.7 + np.sin(10 * x**2) - 2 * x,
    "cusp": lambda x: np.sqrt(np.abs(x - 0.37)) - 3,
    "rapid": lambda x: np.cos(90 * x + 1),
}
every_target = pytest.mark.parametrize("f", TARGETS.values(), ids=TARGETS)


def run(network, x):
    return network.outputs(x[:, None])[:, 0]


def omega(f, m):
    windows = np.lib.stride_tricks.sliding_window_view(f(x), (len(x) - 1) // m + 1)
    return np.ptp(windows, axis=1).max()


def staircase(f, m, beta, x=x):
    j = np.arange(1, m + 1)
    return f(0) + expit(beta * (m * x[:, None] - j + 1 / 2)) @ (f(j / m) - f((j - 1) / m))


def corrections(f, m):
    j = np.arange(1, m + 1)
    s = np.r_[0, m * (f(j / m) - f((j - 1) / m))]
    return s[j] - s[j - 1]


def interpolant(f, m, x=x):
    return f(0) + np.maximum(x[:, None] - np.arange(m) / m, 0) @ corrections(f, m)


def tents(depth, x=x):
    for _ in range(depth):
        x = 2 * np.maximum(x, 0) - 4 * np.maximum(x - 1 / 2, 0)
    return x


def count_pieces(values):
    """Count runs of bent grid points, since a corner between two points bends both."""
    bent = np.abs(np.diff(values, 2)) > 1e-10
    return 1 + np.count_nonzero(np.diff(np.r_[0, bent]) == 1)


def least_largest_error(features, target):
    """Minimise the largest error over the output weights, as a linear programme."""
    ones = np.ones((len(target), 1))
    cost = np.r_[np.zeros(features.shape[1]), 1]
    constraints = np.block([[features, -ones], [-features, -ones]])
    return linprog(cost, constraints, np.r_[target, -target], bounds=(None, None)).fun


@pytest.mark.equation("13.1", printed="dc78ea74")
def test_the_sum_over_units_is_a_network_with_one_hidden_layer():
    rng = np.random.default_rng(0)
    W, b, c, point = rng.normal(size=(3, 5)), rng.normal(size=5), rng.normal(size=5), rng.random(3)
    printed = sum(c[j] * expit(W[:, j] @ point + b[j]) for j in range(5))
    assert_allclose(MLP([Layer(W, b, sigmoid), Layer(c[:, None])]).outputs([point]), [[printed]])


@pytest.mark.equation("13.2", printed="706c603d")
@every_target
def test_a_steep_staircase_takes_the_value_at_the_nearest_knot(f):
    points = x[np.abs(7 * x % 1 - 0.5) > 0.01]
    assert_allclose(staircase(f, 7, 1e4, points), f(np.round(7 * points) / 7), atol=1e-12)


@pytest.mark.equation("13.3", printed="c0a8a7ed")
@every_target
@pytest.mark.parametrize("m", [1, 2, 5, 32, 200])
def test_the_staircase_is_within_twice_the_change_over_a_cell(f, m):
    for beta in [0.5, 2 * np.log(2 * m), 40]:
        factor = 1 + 1 / 2 + (m - 1) * np.exp(-beta / 2)
        assert np.abs(staircase(f, m, beta) - f(x)).max() <= factor * omega(f, m)
        assert factor <= 2 or beta < 2 * np.log(2 * m)


@pytest.mark.equation("13.4", printed="9518bf0a")
@every_target
@pytest.mark.parametrize("m", [1, 7, 40])
def test_the_relus_join_the_dots(f, m):
    knots = np.linspace(0, 1, m + 1)
    assert_allclose(interpolant(f, m), np.interp(x, knots, f(knots)), atol=1e-10)
    assert np.abs(interpolant(f, m) - f(x)).max() <= omega(f, m)


@pytest.mark.equation("13.5", printed="75c5ae3c")
def test_the_interpolants_bound_holds_and_is_nearly_reached():
    z, f = sp.symbols("z"), TARGETS["smooth"]
    B = np.abs(sp.lambdify(z, sp.diff(sp.sin(10 * z**2), z, 2))(x)).max()
    ratios = [np.abs(interpolant(f, m) - f(x)).max() / (B / (8 * m**2)) for m in [1, 3, 10, 50, 200]]
    assert 0.95 < ratios[-1] <= max(ratios) <= 1


@pytest.mark.equation("13.6", printed="1b1526ea")
@pytest.mark.parametrize("depth", [1, 2, 5, 8])
def test_tents_in_a_row_make_a_sawtooth(depth):
    corners = np.arange(2**depth + 1)
    assert_allclose(tents(depth), np.interp(x, corners / 2**depth, corners % 2), atol=1e-12)
    assert count_pieces(tents(depth)) == 2**depth


@pytest.mark.equation("13.7", printed="284bf50b")
@pytest.mark.parametrize(("m", "depth"), [(1, 1), (4, 1), (2, 2), (3, 2), (2, 3)])
def test_no_network_has_more_pieces_than_the_bound(m, depth):
    rng = np.random.default_rng(1)
    counts = []
    for _ in range(100):
        sizes = [1] + [m] * depth
        layers = [Layer(rng.normal(size=(n_in, m)), rng.normal(size=m), relu) for n_in in sizes[:-1]]
        counts.append(count_pieces(run(MLP([*layers, Layer(rng.normal(size=(m, 1)))]), 20 * x - 10)))
    assert m + 1 <= max(counts) <= (m + 1) ** depth


@pytest.mark.equation("13.8", printed="baed1deb")
def test_one_unit_fewer_than_the_bound_is_no_better_than_a_flat_line():
    K, points, rng = 3, x[::64], np.random.default_rng(2)
    m, corners = 2**K - 1, np.arange(1, 2**K) / 2**K

    def best(knots):
        # The free straight line stands for every choice of the side on which each unit is active.
        features = np.column_stack([np.ones(len(points)), points, np.maximum(points[:, None] - knots, 0)])
        return least_largest_error(features, tents(K, points))

    assert best(corners) < 1e-9
    for knots in [np.delete(corners, j) for j in range(m)] + list(rng.random((20, m - 1))):
        assert best(knots) == pytest.approx(1 / 2)
    assert 2**20 - 1 > 1_000_000


@pytest.mark.equation("13.8", printed="baed1deb")
@pytest.mark.parametrize(("K", "D"), [(3, 1), (5, 2), (6, 2), (7, 3), (8, 4)])
def test_the_bound_is_the_least_width_that_allows_enough_pieces_at_any_depth(K, D):
    needed = count_pieces(tents(K))
    assert np.ceil(2 ** (K / D) - 1) == min(m for m in range(100) if (m + 1) ** D >= needed)


@pytest.mark.equation("13.9", printed="a005d849")
def test_descent_shrinks_each_component_of_the_residual_at_its_own_rate():
    points = x[::64]
    X, y = np.column_stack([np.ones(65), np.maximum(points[:, None] - np.arange(8) / 8, 0)]), tents(3, points) + points
    U, gamma, _ = np.linalg.svd(X, full_matrices=False)
    theta = np.linspace(-1, 2, 9)
    first = y - X @ theta
    for _ in range(300):
        theta = theta + 2 * X.T @ (y - X @ theta) / (2 * gamma[0] ** 2)
    assert_allclose(U.T @ (y - X @ theta), (1 - gamma**2 / gamma[0] ** 2) ** 300 * (U.T @ first), atol=1e-10)
    assert np.count_nonzero(np.diff(np.sign(U[:, 0]))) == 0
    assert np.count_nonzero(np.diff(np.sign(U[:, -1]))) == 8


@pytest.mark.solution("13.1", printed="e3bf0440")
@pytest.mark.parametrize("m", [1, 4, 16])
def test_the_interpolant_of_a_parabola_reaches_the_bound(m):
    assert_allclose(corrections(np.square, m), [1 / m] + [2 / m] * (m - 1))
    left = np.floor(m * x) / m
    assert_allclose(interpolant(np.square, m) - x**2, (x - left) * (left + 1 / m - x), atol=1e-12)
    assert_allclose((interpolant(np.square, m) - x**2).max(), 1 / (4 * m**2))


@pytest.mark.solution("13.2", printed="fcd106a2")
def test_sigmoids_without_biases_miss_a_parabola_by_a_half():
    points, weights = np.linspace(-1, 1, 41), np.array([-7, -1.3, 0, 0.4, 2, 15])
    assert least_largest_error(expit(points[:, None] * weights), points**2) == pytest.approx(1 / 2)
    c = np.array([0.6, -2, 1.1, 3, -0.4, 0.9])
    left, middle, right = expit(np.outer([-1, 0, 1], weights)) @ c
    assert_allclose([right + left, 2 * middle], c.sum())


@pytest.mark.solution("13.3", printed="b70b2e23")
@pytest.mark.parametrize("beta", [3, 30, 300])
def test_a_jump_is_approximated_in_the_mean_but_not_everywhere(beta):
    def error(x):
        return expit(beta * (x - 1 / 2)) - (x >= 1 / 2)

    assert np.abs(error(x)).max() == 1 / 2
    assert quad(lambda x: error(x) ** 2, 0, 1, points=[1 / 2])[0] <= 1 / beta
    assert_allclose(2 * quad(lambda z: np.exp(-2 * beta * z), 0, np.inf)[0], 1 / beta)


@pytest.mark.solution("13.4", printed="34b0251d")
def test_two_layers_of_32_draw_ten_tents():
    c, biases = corrections(lambda x: tents(5, x), 32)[:, None], -np.arange(32) / 32
    network = MLP([Layer(np.ones((1, 32)), biases, relu), Layer(np.tile(c, 32), biases, relu), Layer(c)])
    assert_allclose(run(network, x), tents(10), atol=1e-9)
    assert min(m for m in range(100) if (m + 1) ** 2 >= 2**10) == 31
    assert min(m for m in range(2000) if m + 1 >= 2**10) == 1023


@pytest.mark.solution("13.5", printed="01d9476b")
@pytest.mark.parametrize("depth", [1, 2, 6])
def test_each_tent_quarters_the_error_of_a_parabola(depth):
    printed = x - sum(tents(k) / 4**k for k in range(1, depth + 1))
    knots = np.linspace(0, 1, 2**depth + 1)
    assert_allclose(printed, np.interp(x, knots, knots**2), atol=1e-12)
    assert_allclose(np.abs(printed - x**2).max(), 1 / 4 ** (depth + 1))
