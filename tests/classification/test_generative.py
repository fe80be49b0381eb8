import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import BernoulliNB, GaussianNB

from ml_lab import datasets
from ml_lab.classification import GaussianClassifier, fit_bernoulli_naive_bayes, fit_gaussian_classifier
from ml_lab.core import RankDeficiencyWarning

FORMS = [{"covariance": form, "shared": shared} for form in ("diagonal", "full") for shared in (False, True)]


def unequal_classes(n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    sizes = [15, 40, 25][:n_classes]
    X = np.vstack(
        [rng.normal(size=(n, 3)) @ (np.eye(3) + 0.3 * rng.normal(size=(3, 3))) + rng.normal(2, 1, 3) for n in sizes]
    )
    return X, np.repeat(np.arange(n_classes), sizes)


def test_naive_bayes_agrees_with_scikit_learn():
    data = datasets.load_wdbc()
    ours, theirs = fit_gaussian_classifier(data.X, data.y), GaussianNB(var_smoothing=0).fit(data.X, data.y)
    assert_allclose(ours.variances, theirs.var_, rtol=1e-12)
    assert_allclose(ours.predict_proba(data.X), theirs.predict_proba(data.X), atol=1e-10)


def test_linear_discriminant_analysis_agrees_with_scikit_learn():
    X, y = unequal_classes()
    ours = fit_gaussian_classifier(X, y, covariance="full", shared=True)
    assert_allclose(
        ours.predict_proba(X), LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X), atol=1e-10
    )


def test_quadratic_discriminant_analysis_is_bayes_rule():
    X, y = unequal_classes()
    parts = [X[y == k] for k in range(3)]
    joint = [np.log(len(p)) + multivariate_normal(p.mean(axis=0), np.cov(p.T, bias=True)).logpdf(X) for p in parts]
    assert_allclose(fit_gaussian_classifier(X, y, covariance="full").predict_proba(X), softmax(joint, axis=0).T)


def test_added_variance_changes_the_variances_and_not_the_priors():
    X, y = np.c_[[-1, 1, *[3, 7] * 4]], [0] * 2 + [1] * 8
    model = fit_gaussian_classifier(X, y, shared=True, added_var=0.1)
    assert_allclose(model.variances, 3.4 + 0.1)
    assert_allclose(model.class_priors, [0.2, 0.8])


@given(st.integers(0, 1000), st.sampled_from([2, 3]), st.sampled_from(["diagonal", "full"]))
def test_a_shared_covariance_is_a_logistic_model(seed, n_classes, covariance):
    X, y = unequal_classes(n_classes, seed)
    model = fit_gaussian_classifier(X, y, covariance=covariance, shared=True)
    assert_allclose(model.to_logistic().predict_proba(X), model.predict_proba(X), atol=1e-10)


@given(st.integers(0, 1000), st.sampled_from(FORMS))
def test_the_boundary_is_minus_twice_the_log_odds(seed, form):
    X, y = unequal_classes(2, seed)
    model = fit_gaussian_classifier(X, y, **form)
    b = model.boundary()
    assert_allclose(np.sum(X @ b.Q * X, axis=1) - 2 * X @ b.r + b.c, model.predict_log_proba(X) @ [2, -2], atol=1e-6)


def test_known_parameters_give_the_known_boundary():
    boundary = GaussianClassifier([0.5, 0.5], [[0], [0]], [[[1]], [[4]]]).boundary()
    assert_allclose(np.sqrt(-boundary.c / boundary.Q), np.sqrt(8 * np.log(2) / 3))


@pytest.mark.parametrize("form", FORMS)
def test_a_constant_column_is_ignored_even_if_it_changes_later(form):
    X, y = unequal_classes()
    model = fit_gaussian_classifier(np.insert(X, 1, 0.1, axis=1), y, **form)
    expected = fit_gaussian_classifier(X, y, **form).predict_proba(X)
    assert_allclose(model.predict_proba(np.insert(X, 1, 1e6, axis=1)), expected, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_a_column_that_is_constant_in_one_class_is_ordinary(form):
    data = datasets.load_ionosphere()
    assert np.mean(fit_gaussian_classifier(data.X, data.y, **form).predict(data.X) == data.y) > 0.8


@pytest.mark.parametrize("shared", [False, True])
def test_a_redundant_column_warns_and_favours_no_class(shared):
    X, y = unequal_classes()
    wide = np.column_stack([X, X[:, 0] - 2 * X[:, 1]])
    with pytest.warns(RankDeficiencyWarning, match="added_var"):
        model = fit_gaussian_classifier(wide, y, covariance="full", shared=shared)
    expected = fit_gaussian_classifier(X, y, covariance="full", shared=shared).predict_proba(X)
    assert_allclose(model.predict_proba(wide), expected, atol=1e-5)


def test_many_features_do_not_underflow():
    model = GaussianClassifier([0.25, 0.75], np.zeros((2, 5000)), variances=np.ones(5000))
    assert_allclose(model.predict_proba(np.ones((1, 5000))), [[0.25, 0.75]])


@pytest.mark.parametrize("n_classes", [2, 10])
def test_bernoulli_agrees_with_scikit_learn_and_is_logistic(n_classes):
    data = datasets.load_digits()
    X, y = data.X > 8, data.y % n_classes
    model, expected = fit_bernoulli_naive_bayes(X, y, smoothing=0.5), BernoulliNB(alpha=0.5).fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected, atol=1e-10)
    assert_allclose(model.to_logistic().predict_proba(X), expected, atol=1e-10)


def test_without_smoothing_an_unseen_value_rules_a_class_out():
    model = fit_bernoulli_naive_bayes([[0, 1], [0, 1], [1, 1], [0, 1]], [0, 0, 1, 1], smoothing=0)
    assert_allclose(model.predict_proba([[1, 1], [0, 1]]), [[0, 1], [2 / 3, 1 / 3]])
    with pytest.raises(ValueError, match=r"X\[0\].*smoothing"):
        model.predict([[0, 0]])
    with pytest.raises(ValueError, match="smoothing"):
        model.to_logistic()
