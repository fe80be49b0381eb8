import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from ml_lab import datasets
from ml_lab.classification import Mixture, fit_gaussian_classifier, fit_mixture
from ml_lab.classification._mixture.em import EM
from ml_lab.core import CollapseWarning, ConvergenceWarning, MLLabWarning

BIRDS = datasets.load_penguins()
X = np.column_stack([BIRDS.bill_length_mm, BIRDS.flipper_length_mm])
FORMS = [{"covariance": form, "shared": shared} for form in ("diagonal", "full") for shared in (False, True)]


@pytest.mark.parametrize("seed", range(4))
def test_the_penguin_mixtures_are_found(seed):
    # The expected values were computed separately, with no variance floor, and run to convergence.
    two, three = fit_mixture(X[:, 1:], n_components=2, rng=seed), fit_mixture(X, n_components=3, rng=seed)
    assert_allclose([two.log_likelihood, three.log_likelihood], [-1343.16175680, -2244.21927588], rtol=1e-10)
    assert_allclose(two.means.ravel(), [190.91693, 215.97842], rtol=1e-6)
    assert_allclose(two.covariances.ravel(), [42.18645, 53.11762], rtol=1e-4)
    assert_allclose(three.weights, [0.422768, 0.377374, 0.199858], atol=1e-5)


@pytest.mark.filterwarnings("ignore:Best performing initialization")
def test_each_step_agrees_with_scikit_learn():
    start = Mixture([0.3, 0.7], [[50, 190], [40, 210]], [[20, 5], [5, 90]])
    with pytest.warns(ConvergenceWarning, match="max_steps"):
        fit = fit_mixture(X, n_components=2, start=start, max_steps=3)
    assert (fit.n_steps, fit.converged) == (3, False)
    begin = {
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": np.linalg.inv(start.covariances),
    }
    for t in (1, 2, 3):
        theirs = GaussianMixture(2, reg_covar=0, max_iter=t, random_state=0, **begin).fit(X)
        assert_allclose(fit.path[t].covariances, theirs.covariances_)
        assert_allclose(fit.path[t].responsibilities(X), theirs.predict_proba(X))
        assert_allclose(fit.path[t].log_density(X), theirs.score_samples(X))
        assert_allclose(fit.log_likelihoods[t], theirs.score_samples(X).sum())


@given(st.integers(0, 1000), st.sampled_from(FORMS), st.sampled_from([0, 0.3]), st.sampled_from([0, 9]))
def test_the_likelihood_never_falls_and_em_ends_at_a_fixed_point(seed, form, share, min_var):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))[:40]
    options = {"y": np.where(rng.random(40) < share, BIRDS.species[rows], None), "min_var": min_var, **form}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MLLabWarning)
        fit = fit_mixture(X[rows], n_components=3, rng=rng, n_starts=1, **options)
    assert len(fit.log_likelihoods) > 1
    assert np.all(np.diff(fit.log_likelihoods) >= 0)
    assume(fit.converged)  # Hypothesis fails the test if too few fits get past this
    assert_allclose(fit_mixture(X[rows], n_components=3, start=fit, **options).means, fit.means, rtol=1e-4)


@given(st.integers(0, 1000), st.booleans(), st.booleans(), st.sampled_from([0, 30]))
def test_the_steps_climb_without_the_guard_against_rounding(seed, diagonal, shared, min_var):
    rng = np.random.default_rng(seed)
    index = np.where(rng.random(len(X)) < 0.05, np.unique(BIRDS.species, return_inverse=True)[1], -1)
    em = EM(X, index, 3, diagonal, shared, min_var)
    responsibilities, before = em.e_step(em.random_start(rng))
    for _ in range(20):
        responsibilities, after = em.e_step(em.m_step(responsibilities, shared=shared))
        assert after >= before - 1e-9
        before = after


@pytest.mark.parametrize("form", FORMS)
def test_with_every_label_it_is_the_gaussian_classifier(form):
    fit = fit_mixture(X, n_components=3, rng=0, y=BIRDS.species, **form)
    assert_allclose(
        fit.predict_proba(X), fit_gaussian_classifier(X, BIRDS.species, **form).predict_proba(X), atol=1e-10
    )


def test_a_few_labels_name_the_components_and_enter_the_likelihood():
    known = np.arange(len(X)) % 30 == 0
    fit = fit_mixture(X, n_components=3, rng=0, y=np.where(known, BIRDS.species, None))
    assert np.mean(fit.predict(X) == BIRDS.species) > 0.93
    joint = fit.weights * np.transpose([multivariate_normal(fit.means[k], fit.covariances[k]).pdf(X) for k in range(3)])
    allowed = ~known[:, None] | (BIRDS.species[:, None] == fit.classes)
    assert_allclose(fit.log_likelihood, np.log(np.sum(joint * allowed, axis=1)).sum())


def test_a_component_without_labels_has_no_name():
    assert fit_mixture(X, n_components=2, rng=0, y=["Adelie"] + [None] * 341).classes.tolist() == ["Adelie", None]


@pytest.mark.parametrize("mean", [9, 1e4], ids=["onto one example", "onto none"])
def test_collapse_is_reported_and_stays_finite(mean):
    start = Mixture([0.5, 0.5], [[1], [mean]], [[1]])
    with pytest.warns(CollapseWarning, match="min_var"):
        fit = fit_mixture(np.c_[[0, 1, 2, 3, 9]], n_components=2, start=start)
    assert (fit.collapsed, fit.converged) == (True, False)
    assert np.isfinite(fit.log_likelihood)


def test_a_least_variance_prevents_collapse():
    fit = fit_mixture(np.c_[[0, 1, 2, 3, 19]], n_components=2, rng=0, min_var=0.25)
    assert_allclose(fit.covariances.ravel(), [1.25, 0.25])


@pytest.mark.parametrize("form", FORMS)
def test_units_and_a_constant_column_change_no_responsibility(form):
    moved = np.insert(X * [1e-8, 1e8], 1, 1e6 + 0.1, axis=1)
    expected = fit_mixture(X, n_components=2, rng=0, **form).responsibilities(X)
    assert_allclose(fit_mixture(moved, n_components=2, rng=0, **form).responsibilities(moved), expected, atol=1e-4)
