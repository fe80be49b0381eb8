"""Fitting a Gaussian mixture: the starts, the choice among them, and the result. Chapter 10."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.classification._classifier import Classifier
from ml_lab.classification._components import (
    as_matrices,
    is_diagonal,
)
from ml_lab.classification._mixture.em import EM, Parameters, Run
from ml_lab.classification._mixture.model import Mixture, unchecked_mixture
from ml_lab.core._columns import without_rounding_noise
from ml_lab.core._frames import column_names, fitted_columns, require_columns, with_columns
from ml_lab.core._labels import UNLABELLED, Labels, as_partial_labels
from ml_lab.core._validation import Array, as_instance, as_integer, as_matrix, as_nonnegative, as_rng
from ml_lab.core._warnings import CollapseWarning, ConvergenceWarning, warn

_ROUGH_TOLERANCE = 1e-6  # enough to rank the starts, so that only the winner is run to the end


@dataclass(frozen=True, eq=False)
class MixtureFit(Mixture, Classifier):
    """A fitted `Mixture` with its history. It is also a classifier, with one class for each component.

    Attributes
    ----------
    weights : array of shape (K,)
    means : array of shape (K, d)
    covariances : array of shape (K, d, d)
    classes : array of shape (K,)
        The labels that were seen, sorted, then None for each further component. With no labels, 0 to K - 1.
    log_likelihoods : array of shape (n_steps + 1,)
        The total log likelihood at the winning start and after each step. It never falls. A labelled example
        contributes log p(x, y), and an unlabelled one log p(x).
    path : tuple of n_steps + 1 mixtures
        The parameters at the same moments.
    converged : bool
        Whether the likelihood stopped rising, with components that are distinct and have not collapsed.
    collapsed : bool
        Whether a component ended on a few examples or none, which makes the likelihood meaningless.
    """

    classes: Labels
    log_likelihoods: Array = field(repr=False)
    path: tuple[Mixture, ...] = field(repr=False)
    converged: bool
    collapsed: bool

    @property
    def log_likelihood(self) -> float:
        """The total log likelihood where EM ended."""
        return float(self.log_likelihoods[-1])

    @property
    def n_steps(self) -> int:
        """The number of steps taken, each an E step and an M step."""
        return len(self.path) - 1


def fit_mixture(
    X: ArrayLike,
    *,
    n_components: int,
    rng: np.random.Generator | int | None = None,
    y: ArrayLike | None = None,
    covariance: str = "full",
    shared: bool = False,
    min_var: float = 0.0,
    start: Mixture | None = None,
    n_starts: int = 10,
    max_steps: int = 5000,
    tolerance: float = 1e-12,
) -> MixtureFit:
    """Maximise the likelihood of a Gaussian mixture by EM, given none, some or all of the labels.

    Parameters
    ----------
    X : array of shape (n, d)
        A constant column does not affect the responsibilities, but adds a constant to the log likelihood.
    n_components : int
    rng : numpy.random.Generator or int
        Needed unless `start` is given.
    y : array of shape (n,), optional
        Integers or strings, with None for an unlabelled example, as ``np.where(known, y, None)`` gives.
        Component k belongs to the k-th label in sorted order. With neither labels nor `start`, the
        components are sorted by their means.
    covariance : {"full", "diagonal"}
    shared : bool
        Whether all components have one covariance.
    min_var : float
        The least variance that a component may have in any direction. A value above 1e-10 of every feature's
        variance prevents collapse.
    start : Mixture, optional
        Run once from here, and not from random starts.
    n_starts : int
        The result is the best of this many runs, preferring those that did not collapse.
    max_steps : int
    tolerance : float
        Stop once a step raises the log likelihood by no more than this for each example.

    Warns
    -----
    CollapseWarning
        If every run collapsed. Variances are held at 1e-10 of the data's, so the result is finite.
    ConvergenceWarning
        If the steps run out, or EM stalls with two components that are all but the same.
    RankDeficiencyWarning
        If a column varies only by rounding error. It is taken as constant.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [12]]
    >>> fit = fit_mixture(X, n_components=2, rng=0)
    >>> fit.weights.round(6), fit.means.ravel().round(6)
    (array([0.6, 0.4]), array([ 1., 11.]))
    >>> fit_mixture(X, n_components=2, rng=0, y=["low", None, None, "high", None]).predict([[3]]).tolist()
    ['low']
    """
    require_columns(X, fitted_columns(start))
    names = column_names(X)
    X = without_rounding_noise(as_matrix(X, "X"))
    K = as_integer(n_components, "n_components", at_least=1)
    seen, index = as_partial_labels(y, n_examples=len(X))
    _check_n_components(K, len(seen), int(np.sum(index == UNLABELLED)))
    n_starts = as_integer(n_starts, "n_starts", at_least=1)
    max_steps = as_integer(max_steps, "max_steps", at_least=1)
    tolerance = as_nonnegative(tolerance, "tolerance")
    em = EM(X, index, K, is_diagonal(covariance, shared), shared, as_nonnegative(min_var, "min_var"))

    if start is None:
        generator = as_rng(rng)  # type: ignore[arg-type]  # it is as_rng that refuses None
        starts = [em.random_start(generator) for _ in range(n_starts if UNLABELLED in index else 1)]
    else:
        starts = [em.given_start(as_instance(start, "start", Mixture))]
    best = _best_run(em, starts, max_steps, tolerance)
    last = best.path[-1]
    stalled = best.converged and em.has_twins(last)
    _warn_of_failure(best, stalled=stalled)

    order = np.lexsort(last.means.T[::-1]) if start is None and len(seen) == 0 else np.arange(K)
    steps = (unchecked_mixture(p.weights[order], p.means[order], as_matrices(p.covs)[order]) for p in best.path)
    path = tuple(with_columns(mixture, names) for mixture in steps)
    classes = np.arange(K) if len(seen) == 0 else seen
    if len(classes) < K:
        classes = np.array(classes.tolist() + [None] * (K - len(classes)))
    final = path[-1]
    history = np.array(best.log_likelihoods)
    converged = best.converged and not last.collapsed and not stalled
    fit = MixtureFit(final.weights, final.means, final.covariances, classes, history, path, converged, last.collapsed)
    return with_columns(fit, names)


def _best_run(em: EM, starts: list[Parameters], max_steps: int, tolerance: float) -> Run:
    """Rank the starts by rough runs, and finish the best one that does not collapse."""
    if len(starts) == 1:
        return em.run(starts, [], max_steps, tolerance)
    rough = [em.run([start], [], max_steps, max(tolerance, _ROUGH_TOLERANCE)) for start in starts]
    rough.sort(key=lambda run: (run.path[-1].collapsed, -run.log_likelihoods[-1]))
    finished = []
    for run in rough:
        finished.append(em.run(run.path, run.log_likelihoods[:-1], max_steps, tolerance))
        if not finished[-1].path[-1].collapsed:
            return finished[-1]
    return finished[0]


def _check_n_components(n_components: int, n_classes: int, n_unlabelled: int) -> None:
    if n_components < n_classes:
        raise ValueError(
            f"n_components must be at least the {n_classes} classes in y, but is {n_components}. "
            "Mark an unlabelled example with None"
        )
    if n_components > n_classes + n_unlabelled:
        raise ValueError(
            f"n_components must be at most {n_classes + n_unlabelled}, so that each has an example, "
            f"but is {n_components}"
        )


def _warn_of_failure(run: Run, *, stalled: bool) -> None:
    if run.path[-1].collapsed:
        warn(
            CollapseWarning(
                "A component collapsed: it holds no examples, or only ones that lie on a point, line or plane, where "
                "the likelihood has no maximum. Use a larger min_var, fewer components or other starts, and "
                "remove any feature that depends on the others."
            )
        )
    elif stalled:
        remedy = "Use fewer components, or a start whose components differ on the scale of the data."
        warn(ConvergenceWarning(f"EM stalled with two components that are all but the same. {remedy}"))
    elif not run.converged:
        warn(ConvergenceWarning(f"EM had not converged after {len(run.path) - 1} steps. Raise max_steps or tolerance."))
