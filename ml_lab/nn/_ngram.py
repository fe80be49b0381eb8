"""Predicting a token by counting what followed its context: the baselines of chapter 15."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ml_lab.core._validation import Array, as_instance, as_integer, as_positive
from ml_lab.nn._tokens import Tokens, as_sequence


@dataclass(frozen=True, eq=False)
class NGram:
    """The smoothed counts that `fit_ngram` returns. Only runs of tokens that occur take any memory.

    Attributes
    ----------
    order, vocabulary_size, smoothing, interpolate
        As given to `fit_ngram`.
    """

    order: int
    vocabulary_size: int
    smoothing: float
    interpolate: bool
    # Entry m lists the runs of m + 1 tokens that occur, sorted, with their counts. The code of a run is
    # K × (the place of its first m tokens in the list before) + its last token, so codes cannot overflow.
    _runs: list[tuple[Tokens, Tokens]] = field(repr=False)

    def log_probabilities(self, tokens: ArrayLike) -> Array:
        """Return the log probability of each token but the first, given those before it.

        A sequence of n tokens gives shape (n - 1,). Its first few have a shorter context, and are
        predicted by the model of that lower order.
        """
        K = self.vocabulary_size
        weight = self.vocabulary_size * self.smoothing
        tokens = as_sequence(tokens, "tokens", K, at_least=2)
        log_p = np.full(len(tokens), -np.log(K))
        contexts = np.zeros(len(tokens), np.int64)
        for m, (codes, counts) in enumerate(self._runs[: len(tokens)]):
            wanted = K * contexts + tokens[m:]  # negative, and so never found, if the context is new
            n_context = _count_between(codes, counts, K * contexts, K * contexts + K)
            n_run = _count_between(codes, counts, wanted, wanted + 1)
            log_prior = log_p[m:] if self.interpolate else -np.log(K)
            with np.errstate(divide="ignore"):
                log_p[m:] = np.logaddexp(np.log(n_run), np.log(weight) + log_prior) - np.log(n_context + weight)
            contexts = np.where(n_run > 0, np.searchsorted(codes, wanted), -1)[:-1]
        return log_p[1:]


def fit_ngram(
    tokens: ArrayLike, *, order: int, vocabulary_size: int, smoothing: float = 1.0, interpolate: bool = False
) -> NGram:
    """Count how often each token follows each context of ``order - 1`` tokens.

    If the context c was followed n_c times by a token, and n_ck times by token k, the prediction is
    (n_ck + a) / (n_c + K a): the posterior predictive under a Dirichlet prior.

    Parameters
    ----------
    tokens : array of shape (n,)
    order : int
        1 counts single tokens, 2 gives the bigram model, 3 the trigram model, and so on.
    vocabulary_size : int
        K. Tokens run from 0 to K - 1.
    smoothing : float
        The pseudo-count a.
    interpolate : bool
        Whether to share out the K a pseudo-counts as the model one order lower predicts, instead of
        evenly. A rare context then falls back on a shorter one.

    Examples
    --------
    >>> bigram = fit_ngram([0, 1, 0, 1, 0, 2], order=2, vocabulary_size=3)
    >>> np.exp(bigram.log_probabilities([0, 1, 1])).round(2)
    array([0.5, 0.2])
    """
    K = as_integer(vocabulary_size, "vocabulary_size", at_least=1)
    order = as_integer(order, "order", at_least=1)
    tokens = as_sequence(tokens, "tokens", K)
    smoothing = as_positive(smoothing, "smoothing")
    interpolate = as_instance(interpolate, "interpolate", bool)
    runs = []
    contexts = np.zeros(len(tokens), np.int64)
    for m in range(order):
        codes, places, counts = np.unique(K * contexts + tokens[m:], return_inverse=True, return_counts=True)
        runs.append((codes, counts))
        contexts = places[:-1]
    return NGram(order, K, smoothing, interpolate, runs)


def _count_between(codes: Tokens, counts: Tokens, low: Tokens, high: Tokens) -> Tokens:
    """Add up the counts of the codes from `low` to just below `high`."""
    running = np.append(0, np.cumsum(counts))
    return running[np.searchsorted(codes, high)] - running[np.searchsorted(codes, low)]
