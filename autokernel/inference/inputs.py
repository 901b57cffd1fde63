"""The rows' inputs in scaled units, and what solvers need to know of their spacing."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference.neighbours import earlier_neighbours, neighbour_count
from autokernel.kernels import Kernel, restate, tidy

Pairs = tuple[Any, Floats]
"""An n x n matrix of int32 indices, and the distinct values that they point to."""

_OFF_LATTICE = 1e-6
_SMALL_GRID = 500


class Inputs:
    """`x` runs from -1 to 1 in each column. In a series, column 0 is sorted time and the rest are regressors.

    A missing cell stands at its column's `fills`, which no real value has. `labelled` columns hold codes.
    """

    def __init__(self, x: Floats, is_series: bool = True, labelled: Collection[int] = ()) -> None:
        rows = x[:, None] if x.ndim == 1 else x
        low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
        self.centres = low / 2 + high / 2
        self.stretches = np.where(high > low, high / 2 - low / 2, 1.0)
        self.is_series, self.labelled = is_series, frozenset(labelled)
        self.fills = self.centres
        if not is_series:
            self.fills = np.nanmean(rows, axis=0) + 1e-6 * math.e * self.stretches
            self.fills[list(labelled)] = -1.0
        self.x = self.scaled(rows)
        self.metric = np.ones(len(low))
        """The weight of each column in the distance between two rows."""
        if not is_series:
            self.metric /= self.gaps if self.is_grid else np.maximum(self.deviations, 1e-9)

    def scaled(self, x: Floats) -> Floats:
        """Rows in the user's units, scaled. Each column is contiguous."""
        return np.asfortranarray((self.filled(x) - self.centres) * (1 / self.stretches))

    def filled(self, x: Floats) -> Floats:
        """Rows in the user's units, as the kernel sees them."""
        rows = x[:, None] if x.ndim == 1 else x
        return rows if self.is_series else np.where(np.isnan(rows), self.fills, rows)

    def with_rows(self, x: Floats) -> Inputs:
        """Other scaled rows in the same units."""
        other = object.__new__(Inputs)
        vars(other).update(self.__getstate__(), x=np.asfortranarray(x))
        return other

    def __getstate__(self) -> dict[str, Any]:
        kept = ("centres", "stretches", "is_series", "labelled", "fills", "gaps", "metric", "x")
        return {name: getattr(self, name) for name in kept}

    def scale_kernel(self, kernel: Kernel) -> Kernel:
        # Two steps, so that positions round exactly as the rows do.
        shifted = restate(kernel, (-self.centres).tolist(), [1.0] * len(self.centres))
        return restate(shifted, [0.0] * len(self.centres), (1 / self.stretches).tolist())

    def unscale_kernel(self, kernel: Kernel) -> Kernel:
        stretches = self.stretches.tolist()
        return tidy(restate(kernel, self.centres.tolist(), stretches), stretches)

    @cached_property
    def gaps(self) -> list[float]:
        """The median distance between neighbouring distinct values, in each column."""
        steps = [np.diff(np.sort(column)) for column in self.x.T]
        return [float(np.median(step[step > 1e-9])) if (step > 1e-9).any() else 2.0 for step in steps]

    @cached_property
    def levels(self) -> list[Floats]:
        """The distinct values of each column."""
        return [np.unique(column) for column in self.x.T]

    @cached_property
    def deviations(self) -> list[float]:
        return self.x.std(axis=0).tolist()

    @cached_property
    def cells(self) -> Ints | None:
        """Each row's place in the grid of all `levels`, or None unless the rows fill much of that grid."""
        sizes = [len(levels) for levels in self.levels]
        if self.is_series or sum(size > 1 for size in sizes) < 2 or math.prod(sizes) > 3 * len(self.x):
            return None
        places = [
            np.searchsorted(levels, column) for levels, column in zip(self.levels, self.x.T, strict=True)
        ]
        return np.ravel_multi_index(places, sizes)

    @cached_property
    def rows_by_cell(self) -> Ints | None:
        """None unless each cell of the grid has just one row."""
        if self.cells is None or math.prod(map(len, self.levels)) != len(self.x):
            return None
        return np.argsort(self.cells) if np.bincount(self.cells).max() == 1 else None

    def measure_by(self, metric: Floats) -> None:
        self.metric = metric
        vars(self).pop("_tree", None)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.x * self.metric)

    def nearest(self, x: Floats, count: int) -> Ints:
        """The rows nearest to each of the scaled points `x`, as (points, count)."""
        return self._tree.query(x * self.metric, range(1, min(count, len(self.x)) + 1))[1]

    @cached_property
    def neighbours(self) -> Ints:
        return earlier_neighbours(self.x * self.metric, neighbour_count(len(self.x)))

    @property
    def is_grid(self) -> bool:
        """Whether there are enough rows on a grid for its solvers to matter."""
        return len(self.x) > _SMALL_GRID and self.cells is not None

    @cached_property
    def step(self) -> float:
        """The step of the even grid that column 0 lies on, gaps allowed, or 0 if there is none."""
        return lattice_step(np.sort(self.x[:, 0]))

    @cached_property
    def _pairs(self) -> dict[tuple[str, int], Pairs]:
        return {}

    def lags(self, column: int) -> Pairs:
        """The distance between each pair of rows."""
        if ("lags", column) not in self._pairs:
            self._pairs["lags", column] = _distinct_lags(self.x[:, column])
        return self._pairs["lags", column]

    def minima(self, column: int) -> Pairs:
        """The smaller value of each pair of rows."""
        if ("minima", column) not in self._pairs:
            values, ranks = np.unique(self.x[:, column], return_inverse=True)
            self._pairs["minima", column] = np.minimum.outer(*[ranks.astype(np.int32)] * 2), values
        return self._pairs["minima", column]


def lattice_step(ordered: Floats) -> float:
    steps = np.diff(ordered)
    steps = steps[steps > 1e-12]
    if not len(steps) or steps.min() < 1e-8:
        return 0.0
    step = (ordered[-1] - ordered[0]) / np.rint(steps / steps.min()).sum()
    return float(step) if on_lattice(ordered, ordered[0], step) else 0.0


def on_lattice(positions: Floats, origin: float, step: float) -> bool:
    places = (positions - origin) / step
    return bool(np.all(np.abs(places - np.rint(places)) < _OFF_LATTICE))


def _distinct_lags(column: Floats) -> Pairs:
    values, ranks = np.unique(column, return_inverse=True)
    step = lattice_step(values)
    if step and values[-1] - values[0] < step * len(values) ** 2 / 4:
        places = np.rint((column - values[0]) / step).astype(np.int32)
        return np.abs(np.subtract.outer(places, places)), step * np.arange(places.max() + 1)
    below = np.tri(len(values), dtype=bool)
    lags = np.subtract.outer(values, values)[below]
    keys: Ints = np.rint(lags * 2.0**46).astype(np.int64)
    distinct, places = np.unique(keys, return_inverse=True)
    table = np.empty(len(distinct))
    table[places] = lags
    index = np.zeros(below.shape, np.int32)
    index[below] = places
    return np.ascontiguousarray(np.maximum(index, index.T)[ranks][:, ranks]), table
