import numpy as np
import pytest
import sklearn.datasets
from numpy.testing import assert_allclose, assert_array_equal

from ml_lab import datasets


@pytest.mark.parametrize(
    ("load", "shape", "class_sizes"),
    [
        (datasets.load_wdbc, (569, 30), [357, 212]),
        (datasets.load_ionosphere, (351, 34), [126, 225]),
        (datasets.load_sonar, (208, 60), [97, 111]),
        (datasets.load_house_votes, (435, 16), [168, 267]),
    ],
)
def test_sizes_and_classes(load, shape, class_sizes):
    data = load()
    assert (data.X.shape, data.X.dtype, data.y.dtype) == (shape, np.float64, np.int64)
    assert len(set(data.feature_names)) == shape[1]
    assert np.bincount(data.y).tolist() == class_sizes


def test_digits_and_tumours_match_scikit_learn():
    digits, theirs = datasets.load_digits(), sklearn.datasets.load_digits()
    assert_array_equal(digits.X, theirs.data)
    assert_array_equal(digits.y, theirs.target)
    assert np.sum(digits.X.max(axis=0) == 0) == 3
    tumours, theirs = datasets.load_wdbc(), sklearn.datasets.load_breast_cancer()
    assert_array_equal(tumours.X, theirs.data)
    assert_array_equal(tumours.y, 1 - theirs.target)


def test_a_missing_vote_is_zero():
    X = datasets.load_house_votes().X
    assert set(X.ravel()) == {0, 1}
    assert X[0, 10] == 0


def test_ionosphere_has_its_constant_columns():
    data = datasets.load_ionosphere()
    assert np.all(data.X[:, 1] == 0)
    assert np.any(data.y == 1)
    assert np.all(data.X[data.y == 1, 0] == 1)


def test_a_smaller_sample_begins_a_larger_one():
    for small, large in zip(datasets.make_moons(7, rng=3), datasets.make_moons(20, rng=3), strict=True):
        assert_array_equal(small, large[:7])
    assert not np.allclose(datasets.make_moons(7, rng=3)[0], datasets.make_moons(7, rng=4)[0])


def test_noise_has_the_size_asked_for():
    noise = datasets.make_moons(5000, rng=0, noise_sd=0.3)[0] - datasets.make_moons(5000, rng=0, noise_sd=0)[0]
    assert_allclose(noise.std(axis=0), 0.3, rtol=0.05)


def test_moons_lie_on_half_circles():
    X, y = datasets.make_moons(100, rng=0, noise_sd=0)
    assert_allclose(np.linalg.norm(X - np.outer(y, [1, 0.5]), axis=1), 1)
    assert X[y == 0, 1].min() >= 0
    assert X[y == 1, 1].max() <= 0.5


@pytest.mark.parametrize("bad", [{"n_examples": 0}, {"n_examples": 2.5}, {"rng": None}, {"noise_sd": -1}])
def test_bad_input_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        datasets.make_moons(**{"n_examples": 5, "rng": 0} | bad)
