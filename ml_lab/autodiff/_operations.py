"""The forward pass: each operation beside its derivative, and the graph that records them.

Throughout, g is the gradient of the final result with respect to an operation's output.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import count
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np

Axis = int | tuple[int, ...] | None
_clock = count()


def operation(rule: Callable[..., Any]) -> Callable[..., Any]:
    """Make a differentiable operation from its value and its vector-Jacobian products.

    Parameters
    ----------
    rule : function
        It receives plain arrays. It returns the value, then one function for each leading positional
        argument, which turns the gradient at the output into the gradient at that argument without
        changing it in place. The engine undoes broadcasting. Further arguments are constants.

    Returns
    -------
    function
        It returns the value alone: a `Node` if an argument is one, and otherwise a plain array.

    Examples
    --------
    >>> from ml_lab.autodiff import value_and_grad
    >>> @operation
    ... def sin(x):
    ...     return np.sin(x), lambda g: g * np.cos(x)
    >>> value_and_grad(sin)(0.0)
    (0.0, array(1.))
    """

    @wraps(rule)
    def apply(*arguments: Any, **constants: Any) -> Any:
        result = rule(*map(_plain, arguments), **constants)
        if not isinstance(result, tuple):
            raise ValueError(f"{rule.__name__} must return its value and then its vector-Jacobian products")
        value = result[0]
        products = result[1:]
        parents = []
        for k, x in enumerate((*arguments, *constants.values())):
            if isinstance(x, Node):
                if k >= len(products) or k >= len(arguments):
                    raise ValueError(f"{rule.__name__} has derivatives only for {len(products)} positional argument(s)")
                parents.append((x, products[k]))
        return Node(value, parents) if parents else value

    return apply


def _plain(x: Any) -> Any:
    # Python's numbers are left alone: as arrays they would turn float32 into float64.
    return x.value if isinstance(x, Node) else np.asarray(x) if isinstance(x, list) else x


@operation
def add(a: Any, b: Any) -> Any:
    return a + b, lambda g: g, lambda g: g


@operation
def subtract(a: Any, b: Any) -> Any:
    return a - b, lambda g: g, lambda g: -g


@operation
def multiply(a: Any, b: Any) -> Any:
    """Return ``a * b``, entry by entry."""
    return a * b, lambda g: g * b, lambda g: g * a


@operation
def divide(a: Any, b: Any) -> Any:
    y = a / b
    return y, lambda g: g / b, lambda g: -g * y / b


@operation
def power(x: Any, p: Any) -> Any:
    y = x**p  # adding (p == 0) and (x == 0) avoids 0 × ∞ where the derivative is 0
    return y, lambda g: g * p * x ** (p - 1 + (p == 0)), lambda g: g * y * np.log(x + (x == 0))


@operation
def matmul(a: Any, b: Any) -> Any:
    """Return ``a @ b``, for vectors, matrices or stacks of matrices."""
    A = a[None, :] if a.ndim == 1 else a  # a vector is a row on the left and a column on the right
    B = b[:, None] if b.ndim == 1 else b
    y = a @ b
    shape = (*y.shape[: max(A.ndim, B.ndim) - 2], A.shape[-2], B.shape[-1])  # that of A @ B
    return (
        y,
        lambda g: g.reshape(shape) @ B.mT,
        lambda g: (A.mT @ g.reshape(shape)).squeeze(-1 if b.ndim == 1 else ()),
    )


@operation
def exp(x: Any) -> Any:
    """Return the exponential of each entry."""
    y = np.exp(x)
    return y, lambda g: g * y


@operation
def log(x: Any) -> Any:
    """Return the natural logarithm of each entry."""
    return np.log(x), lambda g: g / x


@operation
def sqrt(x: Any) -> Any:
    """Return the square root of each entry."""
    y = np.sqrt(x)
    return y, lambda g: g / (2 * y)


@operation
def logsumexp(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """Return log Σ exp(x) along `axis`, without overflow. Entries of -∞ count for nothing.

    Examples
    --------
    >>> logsumexp([[1000, 1000], [0, -np.inf]], axis=1).round(3)
    array([1000.693,    0.   ])
    """
    top = np.nan_to_num(np.max(x, axis, keepdims=True))  # finite, because ∞ - ∞ is NaN
    terms = np.exp(x - top)
    summed = terms.sum(axis, keepdims=True)
    y = top + np.log(summed)
    return y if keepdims else y.squeeze(axis), lambda g: g.reshape(y.shape) * terms / summed


@operation
def total(x: Any, axis: Axis, keepdims: bool) -> Any:
    y = x.sum(axis, keepdims=True)
    return y if keepdims else y.squeeze(axis), lambda g: np.broadcast_to(g.reshape(y.shape), x.shape)


@operation
def largest(x: Any, axis: Axis, keepdims: bool) -> Any:
    y = x.max(axis, keepdims=True)

    def share_among_ties(g: Any) -> Any:
        wins = (x == y).astype(g.dtype)
        return wins * (g.reshape(y.shape) / wins.sum(axis, keepdims=True))

    return y if keepdims else y.squeeze(axis), share_among_ties


@operation
def reshape(x: Any, *shape: Any) -> Any:
    return x.reshape(*shape), lambda g: g.reshape(x.shape)


@operation
def transpose(x: Any, axes: Any) -> Any:
    return x.transpose(axes), lambda g: g.transpose(np.argsort([axis % x.ndim for axis in axes]))


@operation
def select(x: Any, *, index: Any) -> Any:
    y = x[index]

    def scatter(g: Any) -> Any:
        gradient = np.zeros_like(x)
        if np.may_share_memory(x, y):  # a slice repeats nothing, and assigning is much faster
            gradient[index] = g
        else:
            np.add.at(gradient, index, g)  # += would count a repeated index once
        return gradient

    return y, scatter


@operation
def join(*parts: Any, axis: int) -> Any:
    y = np.concatenate(parts, axis)
    cuts = np.cumsum([np.shape(part)[axis] for part in parts])
    return y, *(lambda g, k=k: np.split(g, cuts, axis)[k] for k in range(len(parts)))


@operation
def choose(a: Any, b: Any, *, condition: Any) -> Any:
    return np.where(condition, a, b), lambda g: np.where(condition, g, 0), lambda g: np.where(condition, 0, g)


def concatenate(parts: Sequence[Any], axis: int = 0) -> Any:
    """Join arrays along an existing axis."""
    return join(*parts, axis=axis)


def where(condition: Any, a: Any, b: Any) -> Any:
    """Take `a` where the plain array `condition` holds, and `b` elsewhere."""
    return choose(a, b, condition=condition)


def _swapped(function: Callable[[Any, Any], Any]) -> Callable[[Node, Any], Any]:
    return lambda self, other: function(other, self)


def _comparison(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: function(self.value, _plain(other))


class Node:
    """An array that remembers how it was computed.

    It has NumPy's operators ``+ - * / ** @``, indexing, and the methods below. Comparisons give plain
    arrays. NumPy's own functions refuse a node, because they would lose its gradient.

    Attributes
    ----------
    value : array
    parents : sequence of (Node, function)
        Each argument that it was computed from, with the vector-Jacobian product that leads back there.
    time : int
        When it was made: always later than its parents.
    """

    __slots__ = ("parents", "time", "value")
    __array_ufunc__ = None  # makes `array + node` call our __radd__

    def __init__(self, value: Any, parents: Sequence[tuple[Node, Callable[[Any], Any]]] = ()) -> None:
        self.value = np.asarray(value)
        self.parents = parents
        self.time = next(_clock)

    __add__ = add
    __radd__ = _swapped(add)
    __sub__ = subtract
    __rsub__ = _swapped(subtract)
    __mul__ = multiply
    __rmul__ = _swapped(multiply)
    __truediv__ = divide
    __rtruediv__ = _swapped(divide)
    __pow__ = power
    __rpow__ = _swapped(power)
    __matmul__ = matmul
    __rmatmul__ = _swapped(matmul)
    __lt__ = _comparison(np.less)
    __le__ = _comparison(np.less_equal)
    __eq__ = _comparison(np.equal)
    __gt__ = _comparison(np.greater)
    __ge__ = _comparison(np.greater_equal)
    __ne__ = _comparison(np.not_equal)

    shape = property(attrgetter("value.shape"), doc="The shape of the value.")
    ndim = property(attrgetter("value.ndim"), doc="The number of axes.")
    size = property(attrgetter("value.size"), doc="The number of entries.")
    dtype = property(attrgetter("value.dtype"), doc="The type of the entries.")
    T = property(lambda self: self.transpose(), doc="The transpose.")

    def sum(self, axis: Axis = None, *, keepdims: bool = False) -> Node:
        """Add up the entries along `axis`."""
        return total(self, axis, keepdims)

    def mean(self, axis: Axis = None, *, keepdims: bool = False) -> Node:
        """Average the entries along `axis`."""
        summed = self.sum(axis, keepdims=keepdims)
        return summed / (self.size / summed.size)

    def max(self, axis: Axis = None, *, keepdims: bool = False) -> Node:
        """Take the largest entry along `axis`. Ties share the gradient equally."""
        return largest(self, axis, keepdims)

    def reshape(self, *shape: Any) -> Node:
        """Give the same entries a new shape."""
        return reshape(self, *shape)

    def transpose(self, *axes: Any) -> Node:
        """Put the axes in the given order, or else reverse them."""
        return transpose(self, np.ravel(axes) if axes else range(self.ndim)[::-1])

    def __getitem__(self, index: Any) -> Node:
        return select(self, index=index)

    def __neg__(self) -> Node:
        return -1 * self

    def __len__(self) -> int:
        return len(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Node({self.value!r})"

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("NumPy would lose this Node's gradient. Use its methods or ml_lab.autodiff, or take .value")

    __array_function__ = __array__
