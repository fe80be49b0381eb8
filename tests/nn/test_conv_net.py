import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ml_lab import nn
from ml_lab.autodiff import gradient_error, map_leaves
from ml_lab.datasets import load_digits
from ml_lab.nn import ConvNet, Convolution, Dense, MaxPool, ResponseNorm, alexnet, fit_conv_classifier
from tests.helpers.support import their_logistic

IMAGES = np.random.default_rng(0).normal(0.5, 2, size=(30, 5, 7, 2))
LABELS = np.arange(30) % 3
EVERY_KIND = ConvNet(
    (5, 7, 2),
    [
        Convolution(4, size=3, stride=2, padding=2, groups=2, activation=nn.tanh),
        ResponseNorm(reach=1, scale=0.7),
        MaxPool(size=2, stride=1),
        Dense(5),
        Dense(3, activation=None),
    ],
)
START = EVERY_KIND.random_parameters(rng=0)


def test_a_network_matches_its_formula_and_its_stated_shapes():
    rng = np.random.default_rng(1)
    parameters = map_leaves(lambda leaf: rng.normal(size=leaf.shape), START)
    (W1, b1), _, _, (W2, b2), (W3, b3) = parameters
    H = np.tanh(nn.convolve(IMAGES, W1, stride=2, padding=2, groups=2) + b1)
    H = H / np.stack([2 + 0.7 * np.sum(H[..., max(k - 1, 0) : k + 2] ** 2, axis=3) for k in range(4)], axis=3) ** 0.75
    H = nn.max_pool(H, size=2, stride=1).reshape(30, -1)
    assert_allclose(EVERY_KIND.forward(parameters, IMAGES), np.maximum(H @ W2 + b2, 0) @ W3 + b3)
    assert tuple(H.shape[1:] for H in EVERY_KIND.activations(parameters, IMAGES)) == EVERY_KIND.shapes
    assert EVERY_KIND.parameter_counts == tuple(sum(part.size for part in own) for own in parameters)


def test_the_gradient_of_a_whole_network_matches_finite_differences():
    assert gradient_error(lambda p: nn.softmax_loss(EVERY_KIND.forward(p, IMAGES[:4]), LABELS[:4]), START) < 1e-7


def test_random_weights_keep_the_weighted_sums_at_unit_size():
    network = ConvNet((9, 9, 20), [Convolution(200, size=3), Convolution(200, size=3, groups=4, activation=None)])
    images = np.random.default_rng(1).normal(size=(4, 9, 9, 20))
    assert np.mean(network.forward(network.random_parameters(rng=0), images) ** 2) == pytest.approx(1, rel=0.2)


def test_alexnet_has_60_965_224_parameters():
    counts = [count for count in alexnet().parameter_counts if count]
    assert counts == [34_944, 307_456, 885_120, 663_936, 442_624, 37_752_832, 16_781_312, 4_097_000]
    assert alexnet().n_parameters == 60_965_224


@pytest.mark.slow
def test_alexnet_runs_a_forward_pass_at_full_size():
    network = alexnet()
    parameters = network.random_parameters(rng=0)
    assert sum(part.size for own in parameters for part in own) == 60_965_224
    outputs = network.activations(parameters, np.random.default_rng(1).standard_normal((2, 227, 227, 3), np.float32))
    # The maps of the five convolutions and of the last pooling, as in Krizhevsky, Sutskever and Hinton (2012).
    published = [(55, 55, 96), (27, 27, 256), (13, 13, 384), (13, 13, 384), (13, 13, 256), (6, 6, 256)]
    assert [outputs[k].shape[1:] for k in (0, 3, 6, 7, 8, 9)] == published
    logits = outputs[-1]
    assert (logits.shape, logits.dtype) == ((2, 1000), np.float32)
    assert 0.1 < logits.std() < 10
    assert np.std(logits[0] - logits[1]) > 0.01


def test_without_hidden_layers_the_classifier_is_penalised_softmax_regression():
    settings = {"penalty": 2.5, "optimiser": nn.Momentum(step_size=0.5), "n_epochs": 600}
    fit = fit_conv_classifier(IMAGES, LABELS, layers=[], rng=0, **settings)
    X = IMAGES.reshape(30, -1) / np.sqrt(np.mean(IMAGES**2))
    theirs = their_logistic(penalty=2.5, solver="newton-cholesky", tol=1e-12).fit(X, LABELS)
    assert_allclose(fit.predict_proba(IMAGES), theirs.predict_proba(X), atol=1e-5)
    assert fit.converged


@pytest.mark.parametrize("unit", [2.0**-600, 256, 2.0**600])
def test_the_units_of_the_pixels_do_not_matter_and_a_seed_repeats(unit):
    names = np.array(["a", "b", "c"])[LABELS]
    plain, scaled = (fit_conv_classifier(c * IMAGES, names, n_epochs=2, rng=3) for c in (1, unit))
    assert_array_equal(plain.predict_proba(IMAGES), scaled.predict_proba(unit * IMAGES))
    assert set(plain.predict(IMAGES)) <= set("abc")


def test_blank_images_give_the_class_frequencies():
    fit = fit_conv_classifier(np.zeros((4, 2, 2, 1)), [0, 1, 1, 1], n_epochs=300, rng=0)
    assert fit.predict_proba(np.zeros((1, 2, 2, 1)))[0] == pytest.approx([0.25, 0.75], abs=0.02)


def test_prediction_does_not_hold_the_patches_of_every_image():
    fit = fit_conv_classifier(IMAGES, LABELS, n_epochs=1, rng=0)
    many = np.tile(IMAGES, (100, 1, 1, 1))
    tracemalloc.start()
    probabilities = fit.predict_proba(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * many.nbytes  # the second layer's patches alone would take 72 times as much
    assert_allclose(probabilities[-30:], nn.softmax(fit.activations(IMAGES)[-1]))


def test_a_fit_that_diverges_says_so():
    with pytest.warns(nn.DivergenceWarning, match="step_size"):
        assert fit_conv_classifier(IMAGES, LABELS, optimiser=nn.SGD(step_size=1e3), rng=0).diverged


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: Convolution(0, size=3), "n_filters"),
        (lambda: Convolution(2, size=2.5), "size"),
        (lambda: Convolution(2, size=3, padding=-1), "padding"),
        (lambda: Convolution(2, size=3, activation="relu"), "activation"),
        (lambda: MaxPool(size=2, stride=0), "stride"),
        (lambda: ResponseNorm(offset=0), "offset"),
        (lambda: Dense(-1), "n_units"),
        (lambda: ConvNet((8, 8), [Dense(2)]), "input_shape"),
        (lambda: ConvNet((8, 8, 1), []), "layers"),
        (lambda: ConvNet((8, 8, 1), Dense(2)), "layers"),
        (lambda: ConvNet((8, 8, 1), [nn.Layer([[1]])]), r"layers\[0\]"),
        (lambda: ConvNet((8, 8, 1), [Dense(2), MaxPool(size=1)]), r"layers\[1\]"),
        (lambda: ConvNet((8, 8, 1), [MaxPool(size=4), Convolution(2, size=3)]), r"layers\[1\].*size"),
        (lambda: ConvNet((8, 8, 3), [Convolution(2, size=3, groups=2)]), r"layers\[0\].*groups"),
        (lambda: EVERY_KIND.random_parameters(rng=None), "rng"),
        (lambda: EVERY_KIND.forward(START, IMAGES[:, 1:]), "images"),
        (lambda: EVERY_KIND.forward(START[1:], IMAGES), "parameters"),
        (lambda: EVERY_KIND.forward(START[::-1], IMAGES), r"parameters\[0\]"),
        (lambda: fit_conv_classifier(IMAGES[..., 0], LABELS, rng=0), "images"),
        (lambda: fit_conv_classifier(IMAGES * np.nan, LABELS, rng=0), "images"),
        (lambda: fit_conv_classifier(IMAGES, LABELS[1:], rng=0), "y"),
        (lambda: fit_conv_classifier(IMAGES, LABELS, layers=16, rng=0), "layers"),
        (lambda: fit_conv_classifier(IMAGES, LABELS, penalty=-1, rng=0), "penalty"),
        (lambda: fit_conv_classifier(IMAGES, LABELS, n_epochs=1, rng=0).predict(IMAGES[:, 1:]), "images"),
    ],
)
def test_bad_input_is_named(call, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        call()


def digits_split(seed):
    digits = load_digits()
    held_out, kept = np.split(np.random.default_rng(seed).permutation(1797), [449])
    return [(digits.X[rows].reshape(-1, 8, 8, 1), digits.y[rows]) for rows in (kept, held_out)]


@pytest.mark.slow
def test_the_defaults_average_98_3_percent_on_held_out_digits():
    accuracies = []
    for seed in range(5):
        kept, (images, y) = digits_split(seed)
        accuracies.append(np.mean(fit_conv_classifier(*kept, rng=seed).predict(images) == y))
    assert np.mean(accuracies) >= 0.983


@pytest.mark.slow
def test_pooling_over_the_whole_image_reads_shifted_digits_that_an_mlp_cannot():
    (kept, labels), (images, y) = digits_split(0)
    moved = np.pad(images, [(0, 0), (0, 0), (1, 0), (0, 0)])[:, :, :8]
    layers = [Convolution(16, size=3, padding=1), Convolution(32, size=3, padding=1), MaxPool(size=8)]
    assert np.mean(fit_conv_classifier(kept, labels, layers=layers, rng=0).predict(moved) == y) > 0.93
    assert np.mean(nn.fit_mlp_classifier(kept.reshape(-1, 64), labels, rng=0).predict(moved.reshape(-1, 64)) == y) < 0.6
