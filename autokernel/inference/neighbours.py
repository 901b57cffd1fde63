"""Small sets of nearby rows, and the linear algebra on many of them at once.

Sets lie along the last axis of every array, so the innermost loops take several sets at a time.
"""

from collections.abc import Sequence

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference.compiled import vectorised


def neighbour_count(n: int) -> int:
    return 40 if n <= 10_000 else 30 if n <= 30_000 else 20


def earlier_neighbours(points: Floats, count: int) -> Ints:
    """As (count + 1, rows): each row's nearest among those before it in a random order, then the row itself.

    The first rows have too few before them, and are padded with -1.
    """
    from scipy.spatial import KDTree

    order = np.random.default_rng(0).permutation(len(points))
    found = np.full((len(points), count + 1), -1)
    found[:, -1] = order
    start = 1
    while start < len(points):
        stop = min(start + 1 + start // 4, len(points))
        tree, pending, size = KDTree(points[order[:stop]]), np.arange(start, stop), 3 * count // 2
        while len(pending):
            near = tree.query(points[order[pending]], range(1, min(size, stop) + 1))[1]
            is_earlier = near < pending[:, None]
            is_done = is_earlier.sum(axis=1) >= np.minimum(count, pending)
            best = np.argsort(~is_earlier, axis=1, kind="stable")[:, :count]
            chosen = np.take_along_axis(np.where(is_earlier, order[near], -1), best, axis=1)
            found[pending[is_done], : chosen.shape[1]] = chosen[is_done]
            pending, size = pending[~is_done], 2 * size
        start = stop
    return np.ascontiguousarray(found.T)


class Sets:
    """The pairs within each set of `rows`, as (pairs of a packed lower triangle, sets)."""

    def __init__(self, x: Floats, rows: Ints) -> None:
        self.rows, self._points = rows, np.ascontiguousarray(x.T[:, rows])
        self._first, self._second = np.tril_indices(len(rows))
        self.diagonal = np.flatnonzero(self._first == self._second)
        self.shape = len(self._first), rows.shape[1]

    def squares(self, columns: Sequence[int], weights: Sequence[float]) -> Floats:
        return _squares(self._points[list(columns)] * np.sqrt(weights)[:, None, None], np.zeros(self.shape))

    def outer(self, values: Floats) -> Floats:
        return values[self.rows][self._first] * values[self.rows][self._second]

    def minima(self, values: Floats) -> Floats:
        return np.minimum(values[self.rows][self._first], values[self.rows][self._second])

    def detach_padding(self, cells: Floats) -> None:
        """Make the padding independent of the real rows."""
        if (self.rows < 0).any():
            is_real = self.rows >= 0
            cells *= (is_real[self._first] & is_real[self._second]) | (self._first == self._second)[:, None]

    def apply(self, cells: Floats, vectors: Floats, column: int = -1) -> Floats:
        """Each set's matrix times its vector. A `column` first weighs the cells by its squared lags."""
        return _apply(cells, self._points[column], column >= 0, vectors)


@vectorised
def _squares(points: Floats, out: Floats) -> Floats:
    for i in range(points.shape[1]):
        for j in range(i):
            cell = out[i * (i + 1) // 2 + j]
            for c in range(len(points)):
                first, second = points[c, i], points[c, j]
                for s in range(len(cell)):
                    cell[s] += (first[s] - second[s]) ** 2
    return out


@vectorised
def _apply(cells: Floats, points: Floats, by_lags: bool, vectors: Floats) -> Floats:
    out = np.zeros(vectors.shape)
    for i in range(len(vectors)):
        for j in range(i + 1):
            cell, share = cells[i * (i + 1) // 2 + j], 0.5 if i == j else 1.0
            first, second, own, other, here, there = (
                points[i],
                points[j],
                vectors[i],
                vectors[j],
                out[i],
                out[j],
            )
            for s in range(len(cell)):
                value = share * cell[s] * ((first[s] - second[s]) ** 2 if by_lags else 1.0)
                here[s] += value * other[s]
                there[s] += value * own[s]
    return out


@vectorised
def cholesky(cells: Floats, size: int) -> None:
    """In place. A set that is not positive definite gets NaN."""
    for i in range(size):
        row = i * (i + 1) // 2
        for j in range(i + 1):
            other = j * (j + 1) // 2
            cell, pivot = cells[row + j], cells[other + j]
            for k in range(j):
                first, second = cells[row + k], cells[other + k]
                for s in range(len(cell)):
                    cell[s] -= first[s] * second[s]
            for s in range(len(cell)):
                cell[s] = np.sqrt(cell[s]) if i == j else cell[s] / pivot[s]


@vectorised
def solve(factors: Floats, vectors: Floats, transposed: bool) -> None:
    """L^-1 vectors, or L'^-1 vectors, in place."""
    size = len(vectors)
    for step in range(size):
        i = size - 1 - step if transposed else step
        own, pivot = vectors[i], factors[i * (i + 1) // 2 + i]
        for j in range(i + 1, size) if transposed else range(i):
            cell, other = factors[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)], vectors[j]
            for s in range(len(own)):
                own[s] -= cell[s] * other[s]
        for s in range(len(own)):
            own[s] /= pivot[s]
