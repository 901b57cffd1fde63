"""A kernel as scikit-learn's machines take it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process import kernels as sklearn_kernels

from autokernel.arrays import Floats
from autokernel.errors import InputError
from autokernel.kernels.bases import WN, C, Stationary
from autokernel.kernels.groups import Group
from autokernel.kernels.parser import parse_kernel
from autokernel.kernels.tree import Kernel, Product, Sum


class SklearnKernel(sklearn_kernels.Kernel):
    """The kernel whose text is `expression`. Its values are held, so scikit-learn has none to optimise.

    `k(X)` has the noise on its diagonal, and `k(X, Y)` has none. Two single rows give one number.
    """

    def __init__(self, expression: str) -> None:
        self.expression = expression

    def __repr__(self) -> str:
        return self.expression

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False) -> Any:
        kernel, rows = _complete(self.expression)[0], self._rows(X)
        if Y is not None and np.ndim(X) == np.ndim(Y) == 1:
            return np.asarray(kernel.covariance(rows, self._rows(Y), 0.0)).item()
        matrix = kernel(rows, None if Y is None else self._rows(Y))
        return (matrix, np.empty((*matrix.shape, 0))) if eval_gradient else matrix

    def diag(self, X: ArrayLike) -> Floats:
        return _complete(self.expression)[0].diagonal(self._rows(X))

    def is_stationary(self) -> bool:
        nodes = _complete(self.expression)[0].walk()
        return all(isinstance(node, Stationary | Group | C | WN | Sum | Product) for node in nodes)

    def _rows(self, X: ArrayLike) -> Floats:
        rows, width = np.atleast_2d(np.asarray(X, dtype=float)), _complete(self.expression)[1]
        if rows.shape[1] < width:
            raise InputError(f"The kernel acts on input {width - 1}, but X has the shape {rows.shape}.")
        if not np.isfinite(rows).all():
            raise InputError(
                "X has missing or infinite cells. KernelMatrix with a search can fill missing ones."
            )
        return rows


@lru_cache(maxsize=64)
def _complete(expression: str) -> tuple[Kernel, int]:
    """The kernel, and how many columns it needs. Some machines ask once for each pair of rows."""
    kernel = parse_kernel(expression)
    kernel.check_values()
    return kernel, 1 + max(column for node in kernel.walk() for column in node.columns)
