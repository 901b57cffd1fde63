"""Every pair of rows, packed as the rows of a lower triangle."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas

from autokernel.arrays import Floats, Ints
from autokernel.inference.compiled import vectorised

# Once a block this large has been freed, glibc reuses smaller ones, and stops paging each in afresh.
np.empty(4_000_000)


class Triangle:
    def __init__(self, x: Floats) -> None:
        self.n, self._columns = len(x), np.ascontiguousarray(x.T)
        self.size = self.n * (self.n + 1) // 2
        self.diagonal: Ints = np.cumsum(np.arange(1, self.n + 1)) - 1

    def squares(self, columns: Sequence[int], weights: Sequence[float]) -> Floats:
        return _squares(self._columns[list(columns)] * np.sqrt(weights)[:, None], np.empty(self.size))

    def outer(self, values: Floats) -> Floats:
        return _combine(values, False, np.empty(self.size))

    def minima(self, values: Floats) -> Floats:
        return _combine(values, True, np.empty(self.size))

    def apply(self, cells: Floats, vector: Floats) -> Floats:
        """The symmetric matrix of `cells`, times `vector`."""
        return blas.dspmv(self.n, 1.0, cells, vector)

    def trace(self, first: Floats, second: Floats) -> float:
        """Of the product of two symmetric matrices."""
        return float(2 * (first @ second) - first[self.diagonal] @ second[self.diagonal])

    def contract(
        self, cells: Floats, columns: Sequence[int], inverse: Floats, alpha: Floats
    ) -> tuple[Floats, Floats]:
        """tr(inverse M) and M alpha, where M is `cells` times the squared lags in each of `columns`."""
        return _contract(cells, self._columns[list(columns)], inverse, alpha)


@vectorised
def _squares(columns: Floats, out: Floats) -> Floats:
    for i in range(columns.shape[1]):
        row = out[i * (i + 1) // 2 :]
        row[: i + 1] = 0.0
        for c in range(len(columns)):
            column, own = columns[c], columns[c, i]
            for j in range(i):
                row[j] += (column[j] - own) ** 2
    return out


@vectorised
def _combine(values: Floats, takes_least: bool, out: Floats) -> Floats:
    for i in range(len(values)):
        row, own = out[i * (i + 1) // 2 :], values[i]
        for j in range(i + 1):
            row[j] = min(own, values[j]) if takes_least else own * values[j]
    return out


@vectorised
def _contract(cells: Floats, columns: Floats, inverse: Floats, alpha: Floats) -> tuple[Floats, Floats]:
    traces, products = np.zeros(len(columns)), np.zeros(columns.shape)
    for i in range(len(alpha)):
        row, weights, own_alpha = cells[i * (i + 1) // 2 :], inverse[i * (i + 1) // 2 :], alpha[i]
        for c in range(len(columns)):
            column, own, product = columns[c], columns[c, i], products[c]
            trace = along = 0.0
            for j in range(i):
                cell = row[j] * (column[j] - own) ** 2
                trace += cell * weights[j]
                along += cell * alpha[j]
                product[j] += cell * own_alpha
            traces[c] += 2 * trace
            product[i] += along
    return traces, products
