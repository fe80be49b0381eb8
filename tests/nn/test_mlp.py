import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from ml_lab import nn
from ml_lab.autodiff import gradient_error
from ml_lab.datasets import load_digits
from ml_lab.nn import MLP, Layer, fit_mlp_classifier, fit_mlp_regressor
from tests.helpers.support import awkward_regression, their_logistic

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
X, Y = awkward_regression(n=40, d=3)
CONVEX = {"hidden_sizes": (), "penalty": 2.5, "optimiser": nn.Momentum(step_size=0.1), "n_epochs": 800, "rng": 0}


@pytest.mark.parametrize(("activation", "expected"), [(nn.relu, [0, 0.8, 0.6, 0.1]), (nn.step, [2, 1, 1, 2])])
def test_weights_set_by_hand_give_xor_and_xnor(activation, expected):
    network = MLP([Layer([[0.6, -0.7], [-0.6, 0.8]], activation=activation), Layer([[1], [1]])])
    assert network.outputs(CORNERS)[:, 0] == pytest.approx(expected)


def test_a_deep_network_matches_its_formula():
    rng = np.random.default_rng(0)
    W1, b1, W2, b2, W3, b3 = (rng.normal(size=shape) for shape in [(3, 5), 5, (5, 4), 4, (4, 2), 2])
    network = MLP([Layer(W1, b1, nn.tanh), Layer(W2, b2, nn.relu), Layer(W3, b3)])
    H1 = np.tanh(X @ W1 + b1)
    H2 = np.maximum(H1 @ W2 + b2, 0)
    W1[:] = 0  # the network has its own copy
    np.testing.assert_allclose(np.hstack(network.hidden(X)), np.hstack([H1, H2]))
    np.testing.assert_allclose(network.outputs(X), H2 @ W3 + b3)
    assert (network.sizes, network.n_parameters) == ((3, 5, 4, 2), 54)
    assert gradient_error(lambda p: nn.softmax_loss(network.forward(p, X), Y > 1), network.parameters) < 1e-7


@pytest.mark.parametrize("activation", [nn.step, nn.sigmoid, nn.tanh, nn.relu, nn.gelu, nn.softplus, nn.elu])
def test_random_weights_keep_the_weighted_sums_at_unit_size(activation):
    network = MLP.random([300, 900, 600, 800], activation=activation, rng=0)
    outputs = network.outputs(np.random.default_rng(1).normal(size=(50, 300)))
    assert np.mean(outputs**2) == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_without_hidden_layers_the_classifier_is_penalised_logistic_regression(n_classes):
    labels = np.digitize(Y, np.quantile(Y, [0.3, 0.8][: n_classes - 1])) * 7 - 3
    fit = fit_mlp_classifier(X, labels, standardise=False, **CONVEX)
    theirs = their_logistic(penalty=2.5, solver="newton-cholesky", tol=1e-12).fit(X, labels)
    np.testing.assert_allclose(fit.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(fit.predict(X), theirs.predict(X))
    assert fit.converged


@pytest.mark.parametrize("standardise", [False, True])
def test_without_hidden_layers_the_regressor_is_ridge_with_a_free_intercept(standardise):
    Z = X / X.std(axis=0) if standardise else X
    fit = fit_mlp_regressor(X, Y, standardise=standardise, **CONVEX)
    np.testing.assert_allclose(fit.predict(X), Ridge(alpha=2.5).fit(Z, Y).predict(Z), atol=1e-6)


def test_the_loss_is_the_objective_with_every_layers_weights_and_no_bias():
    fit = fit_mlp_regressor(X, Y, hidden_sizes=(4, 3), penalty=0.7, standardise=False, rng=0)
    prior = 0.7 * sum(np.sum(layer.weights**2) for layer in fit.network.layers)
    assert 40 * fit.losses[-1] == pytest.approx(np.sum((fit.predict(X) - Y) ** 2) + prior, rel=1e-4)


def test_the_defaults_fit_a_curve_in_awkward_units():
    x = np.linspace(1990, 2020, 60)
    inputs, y = np.column_stack([x, np.full(60, 0.1)]), 5000 + 300 * np.sin(x / 4)
    fit = fit_mlp_regressor(inputs, y, rng=0)
    assert np.std(fit.predict(inputs) - y) < 0.1 * y.std()
    assert not fit.network.layers[0].weights[1].any()


def test_constant_targets_are_predicted():
    assert fit_mlp_regressor(X, np.full(40, 3), n_epochs=2, rng=0).predict(X) == pytest.approx(3)


def test_data_frames_and_strings_are_accepted_and_a_seed_repeats():
    labels = pd.Series(["same", "differ", "differ", "same"])
    first, second = (fit_mlp_classifier(pd.DataFrame(CORNERS), labels, rng=3) for _ in range(2))
    assert first.predict(CORNERS).tolist() == labels.tolist()
    np.testing.assert_array_equal(first.losses, second.losses)


@pytest.mark.parametrize("fit", [fit_mlp_classifier, fit_mlp_regressor])
@pytest.mark.parametrize("optimiser", [nn.SGD(step_size=1e3), nn.Adam(step_size=100)])
def test_a_fit_that_diverges_says_so(fit, optimiser):
    with pytest.warns(nn.DivergenceWarning, match="step_size"):
        assert fit(X, Y > 1, optimiser=optimiser, rng=0).diverged


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Layer([1, 2]), "weights"),
        (lambda: Layer([[1, 2]], [1]), "bias"),
        (lambda: Layer([[1]], activation="relu"), "activation"),
        (lambda: MLP([]), "layers"),
        (lambda: MLP(Layer([[1]])), "layers"),
        (lambda: MLP([Layer([[1, 2]]), Layer([[1, 2]])]), "layers"),
        (lambda: MLP.random([3], rng=0), "sizes"),
        (lambda: MLP.random([2, 1], rng=0).outputs(X), "X"),
        (lambda: MLP.random([2, 1], rng=0).with_parameters([]), "parameters"),
        (lambda: fit_mlp_regressor(X, Y, hidden_sizes=8, rng=0), "hidden_sizes"),
        (lambda: fit_mlp_regressor(X, Y, penalty=-1, rng=0), "penalty"),
        *[
            (lambda y=y: fit_mlp_classifier(CORNERS, y, rng=0), "y")
            for y in (
                [0, 1],
                [1] * 4,
                [0, 1, 1, np.nan],
                [0, 1, 1, 0.5],
                ["a", "b", "b", None],
                ["a", "b", "b", np.nan],
            )
        ],
    ],
)
def test_bad_input_is_named(call, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        call()


@pytest.mark.slow
def test_the_defaults_average_97_5_percent_on_held_out_digits():
    digits, accuracies = load_digits(), []
    for k in range(5):
        held_out, kept = np.split(np.random.default_rng(k).permutation(1797), [449])
        fit = fit_mlp_classifier(digits.X[kept], digits.y[kept], rng=k)
        accuracies.append(np.mean(fit.predict(digits.X[held_out]) == digits.y[held_out]))
    assert np.mean(accuracies) >= 0.975


def test_only_the_first_hidden_layer_gets_random_biases():
    first, *later = MLP.random([1, 4000, 3, 1], bias_var=4, rng=0).layers
    assert first.bias.var() == pytest.approx(4, rel=0.1)
    assert len(later) == 2
    assert not any(layer.bias.any() for layer in later)
