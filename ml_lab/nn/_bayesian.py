"""A multilayer perceptron with a prior on its weights: chapter 20."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from ml_lab.autodiff import operation, value_and_grad
from ml_lab.autodiff._backward import as_operand
from ml_lab.core import Gaussian
from ml_lab.core._frames import column_names, fitted_columns, require_columns, with_columns
from ml_lab.core._gaussian import posterior_from_root
from ml_lab.core._validation import (
    Array,
    as_array,
    as_examples,
    as_function,
    as_instance,
    as_integer,
    as_matrix,
    as_positive,
    as_vector,
    require,
    store,
)
from ml_lab.nn._activations import Activation, tanh
from ml_lab.nn._mlp import MLP, Layer
from ml_lab.nn._predictive import MixturePredictive
from ml_lab.nn._wide import wide_covariance


@dataclass(frozen=True, eq=False)
class _Block:
    """Where one layer lies in θ, and the prior standard deviations of its weights, with its biases as a last row."""

    entries: slice
    scales: Array

    def parameters(self, theta: Array) -> tuple[Array, Array]:
        both = theta[..., self.entries].reshape(theta.shape[:-1] + self.scales.shape) * self.scales
        return both[..., :-1, :], both[..., -1:, :]


# A sampler takes some 100,000 gradients of a small network, where the cost is in the number of nodes.
# So a layer is one operation, and so is the log density.
@operation
def _weighted_sums(H: Any, theta: Any, *, block: _Block) -> Any:
    W, b = block.parameters(theta)

    def to_theta(g: Any) -> Any:
        both = np.concatenate([H.mT @ g, g.sum(axis=-2, keepdims=True)], axis=-2) * block.scales
        gradient = np.zeros(theta.shape)
        gradient[..., block.entries] = both.reshape(*theta.shape[:-1], -1)
        return gradient

    return H @ W + b, lambda g: g @ W.mT, to_theta


@operation
def _log_joint(outputs: Any, theta: Any, *, y: Array, noise_var: float) -> Any:
    r = y - outputs[:, 0]
    return -0.5 * (r @ r / noise_var + theta @ theta), lambda g: g / noise_var * r[:, None], lambda g: -g * theta


@dataclass(frozen=True, eq=False, init=False)
class BayesianMLP:
    """A model for regression: a network with Gaussian priors, and Gaussian noise on its one output.

    The parameters are one flat vector θ of length P, as `ml_lab.inference` needs. It holds each layer's
    weights, row by row, and then that layer's biases. Each is measured in its own prior standard
    deviations, so the prior is 𝒩(0, I) and one step size suits every layer.

    Parameters
    ----------
    sizes : sequence of int
        The number of inputs, the width of each hidden layer, and 1.
    prior_vars : sequence of float
        One for each layer: the prior variance of its biases. That of its weights is this divided by its
        number of inputs, so that the output keeps its size as the layers grow.
    noise_var : float
    activation : function
        That of every hidden layer.

    Examples
    --------
    >>> model = BayesianMLP([1, 16, 1], prior_vars=[4, 1], noise_var=0.01)
    >>> draws = np.random.default_rng(0).standard_normal((5000, model.n_parameters))  # from the prior
    >>> model.predictive([[0.5]], draws=draws).epistemic_var.round(1), model.wide_kernel([[0.5]], [[0.5]]).round(1)
    (array([1.7]), array([[1.7]]))
    """

    sizes: tuple[int, ...]
    prior_vars: tuple[float, ...]
    noise_var: float
    activation: Activation
    _blocks: list[_Block] = field(init=False, repr=False)

    def __init__(
        self, sizes: Sequence[int], *, prior_vars: ArrayLike, noise_var: float, activation: Activation = tanh
    ) -> None:
        sizes = tuple(as_integer(size, "sizes", at_least=1) for size in as_vector(sizes, "sizes"))
        if len(sizes) < 2 or sizes[-1] != 1:
            raise ValueError(f"sizes must begin with the inputs and end in 1, for one output, but is {list(sizes)}")
        variances = as_vector(prior_vars, "prior_vars", length=len(sizes) - 1)
        require(variances > 0, variances, "prior_vars", "positive")
        blocks = []
        end = 0
        for var, (n_in, n_out) in zip(variances, pairwise(sizes), strict=True):
            start = end
            end = end + (n_in + 1) * n_out
            blocks.append(_Block(slice(start, end), np.sqrt(np.outer([*[var / n_in] * n_in, var], np.ones(n_out)))))
        store(self, sizes=sizes, prior_vars=tuple(variances.tolist()), noise_var=as_positive(noise_var, "noise_var"))
        store(self, activation=as_function(activation, "activation"), _blocks=blocks)

    @property
    def n_parameters(self) -> int:
        """The length of θ, P."""
        return int(self._blocks[-1].entries.stop)

    def network(self, theta: ArrayLike) -> MLP:
        """Return the ordinary network that `theta`, of shape (P,), stands for."""
        theta = self._as_theta(theta)
        *hidden, last = (block.parameters(theta) for block in self._blocks)
        return MLP([*(Layer(W, b[0], self.activation) for W, b in hidden), Layer(last[0], last[1][0])])

    def log_posterior(self, X: ArrayLike, y: ArrayLike) -> Callable[[Any], Any]:
        """Return the function θ ↦ -RSS(θ) / (2σ²) - ‖θ‖² / 2, which `ml_lab.autodiff` can differentiate.

        This is the log posterior up to a constant. `X` has shape (n, d) and `y` has shape (n,).
        """
        X, y = as_examples(self._as_inputs(X), y)
        X = X.copy()  # copies, since the function outlives this call
        y = y.copy()
        shape = (self.n_parameters,)

        def log_density(theta: Any) -> Any:
            theta = as_operand(theta, "theta")
            if theta.shape != shape:
                raise ValueError(f"theta must have shape {shape}, but has shape {theta.shape}")
            return _log_joint(self._outputs(theta, X), theta, y=y, noise_var=self.noise_var)

        return log_density

    def predictive(self, X: ArrayLike, *, draws: ArrayLike) -> MixturePredictive:
        """Average the likelihood at the rows of `X` over draws of θ.

        Parameters
        ----------
        X : array of shape (n, d)
        draws : array of shape (..., P)
            Such as (S, P), or (chains, draws, P). A single vector gives the plug-in prediction.
        """
        X = self._as_inputs(X)
        draws = as_array(draws, "draws")
        if draws.shape[-1:] != (self.n_parameters,):
            raise ValueError(f"draws must have a last axis of length {self.n_parameters}, but has shape {draws.shape}")
        curves = [self._outputs(theta, X)[:, 0] for theta in draws.reshape(-1, self.n_parameters)]
        return MixturePredictive(curves, aleatoric_var=self.noise_var)

    def jacobian(self, theta: ArrayLike, X: ArrayLike) -> Array:
        """Return the gradient of the output with respect to θ at each row of `X`, with shape (n, P)."""
        theta = self._as_theta(theta)
        X = self._as_inputs(X)
        # Each example gets a copy of θ to itself, so that one backward pass keeps their gradients apart.
        copies = np.tile(theta, (len(X), 1))
        return np.asarray(value_and_grad(lambda t: self._outputs(t, X[:, None]).sum())(copies)[1])

    def linearised_posterior(self, X: ArrayLike, *, mode: ArrayLike) -> Gaussian:
        """Return the Laplace approximation with the Gauss-Newton precision, I + JᵀJ / σ².

        It is the exact posterior of the network made linear in θ about `mode`.

        Parameters
        ----------
        X : array of shape (n, d)
            The training inputs, at which J is the `jacobian`.
        mode : array of shape (P,)
            A maximum of `log_posterior`. The targets enter only through it.
        """
        mode = self._as_theta(mode, "mode")
        identity = np.eye(self.n_parameters)
        R = np.linalg.qr(np.vstack([self.jacobian(mode, X) / np.sqrt(self.noise_var), identity]), mode="r")
        prior = Gaussian.isotropic(len(mode), var=1)
        belief = posterior_from_root(prior, mean=mode, root=solve_triangular(R, identity))
        return with_columns(belief, column_names(X))

    def linearised_predictive(self, X: ArrayLike, *, weights: Gaussian) -> MixturePredictive:
        """Average over a Gaussian on θ, with the network made linear in θ about that Gaussian's mean.

        Parameters
        ----------
        X : array of shape (n, d)
        weights : Gaussian in P dimensions
            Such as the `linearised_posterior`. The prediction has one component.
        """
        require_columns(X, fitted_columns(weights))
        X = self._as_inputs(X)
        theta = self._as_theta(as_instance(weights, "weights", Gaussian).mean, "weights.mean")
        curve_var = np.sum((self.jacobian(theta, X) @ weights.cov_root) ** 2, axis=1)  # diag(J Σ Jᵀ)
        return MixturePredictive(self._outputs(theta, X).T, aleatoric_var=self.noise_var, curve_vars=[curve_var])

    def wide_kernel(self, A: ArrayLike, B: ArrayLike) -> Array:
        """Return the prior covariance of the outputs when every hidden layer is infinitely wide.

        The prior is then a Gaussian process with this kernel. With one hidden layer the covariance is
        the same at every width. It is found by quadrature, to about five digits while the weighted sums
        have a variance below 25.

        Parameters
        ----------
        A, B : arrays of shape (n, d) and (m, d)

        Returns
        -------
        array of shape (n, m)
        """
        require_columns(B, column_names(A), "B")
        return wide_covariance(self._as_inputs(A, "A"), self._as_inputs(B, "B"), self.activation, self.prior_vars)

    def _outputs(self, theta: Any, X: Array) -> Any:
        *hidden, last = self._blocks
        H = X
        for block in hidden:
            H = self.activation(_weighted_sums(H, theta, block=block))
        return _weighted_sums(H, theta, block=last)

    def _as_theta(self, theta: ArrayLike, name: str = "theta") -> Array:
        return as_vector(theta, name, length=self.n_parameters)

    def _as_inputs(self, X: ArrayLike, name: str = "X") -> Array:
        return as_matrix(X, name, n_columns=self.sizes[0])
