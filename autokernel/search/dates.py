"""The dates of changes. An abrupt one gives the likelihood no slope, so its date is found by trying rows."""

from collections.abc import Iterator

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference import COARSE, NotPositiveDefinite, Problem, evaluate
from autokernel.kernels import CP, Change, Kernel
from autokernel.search.rewriting import everywhere

_NEARBY = 1000
_PLAUSIBLE = 3.7
"""How far the NLL may rise in a 95% interval. A date's likelihood ratio is wider than chi-squared."""


def between_rows(times: Floats, row: int) -> float:
    """The time halfway between a row and the one before, or just outside the data."""
    if 0 < row < len(times):
        return float(times[row - 1] + times[row]) / 2
    return float(
        times[0] - (times[1] - times[0]) / 2 if row <= 0 else times[-1] + (times[-1] - times[-2]) / 2
    )


def with_edges(change: Change, edges: list[float]) -> Change:
    if isinstance(change, CP):
        return change.with_values(location=edges[0])
    return change.with_values(location=sum(edges) / 2, width=max(edges[1] - edges[0], 1e-9))


def abrupt(change: Change, times: Floats) -> Change:
    """The change, complete between two neighbouring rows. Its steepness is then no parameter."""
    rows = np.clip(np.searchsorted(times, change.edges), 1, len(times) - 1).tolist()
    narrowest = max(min(times[row] - times[row - 1] for row in rows), 0.1 / len(times))
    moved = with_edges(change, [between_rows(times, row) for row in rows])
    return moved.with_values(steepness=20 / float(narrowest)).evolve(fixed=frozenset(["steepness"]))


def _edges(kernel: Kernel) -> Iterator[tuple[int, int]]:
    """(place in `kernel.walk()`, which edge) for each date in time that is free to move."""
    for place, node in enumerate(kernel.walk()):
        if isinstance(node, Change) and not node.input and not node.fixed - {"steepness"}:
            yield from ((place, edge) for edge in range(len(node.edges)))


class _Profile:
    """The NLL as one edge moves from row to row, with every other value held."""

    def __init__(self, kernel: Kernel, problem: Problem, place: int, edge: int) -> None:
        change = list(kernel.walk())[place]
        assert isinstance(change, Change)
        if problem.n > 3 * _NEARBY:  # Distant rows say little of a date, so a thin spread of them will do.
            row = int(np.searchsorted(problem.x[:, 0], change.edges[edge]))
            nearby = np.arange(max(row - _NEARBY, 0), min(row + _NEARBY, problem.n))
            problem = problem.take(np.union1d(nearby, np.linspace(0, problem.n - 1, _NEARBY // 2, dtype=int)))
        self.kernel, self.problem, self.edge, self.times = kernel, problem, edge, problem.x[:, 0]
        self.change, self.row = change, int(np.searchsorted(self.times, change.edges[edge]))
        rows = [0, *np.searchsorted(self.times, change.edges).tolist(), len(self.times)]
        self._limits = rows[edge], rows[edge + 2]
        self._known: dict[int, float] = {}

    def moved(self, row: int) -> Kernel:
        edges = list(self.change.edges)
        edges[self.edge] = between_rows(self.times, row)
        values = with_edges(self.change, edges).values
        kind = type(self.change)
        return everywhere(
            self.kernel,
            lambda node: (
                node.evolve(values=values)
                if type(node) is kind and node.values == self.change.values
                else node
            ),
        )

    def nll(self, row: int) -> float:
        if row not in self._known:
            try:
                is_possible = self._limits[0] < row < self._limits[1]
                self._known[row] = (
                    evaluate(self.moved(row), self.problem, COARSE).nll if is_possible else np.inf
                )
            except NotPositiveDefinite:
                self._known[row] = np.inf
        return self._known[row]


def settle_dates(kernel: Kernel, problem: Problem) -> Kernel:
    """Move each abrupt change to the best row near it. Gives `kernel` itself if none moves."""
    for place, edge in list(_edges(kernel)):
        profile = _Profile(kernel, problem, place, edge)
        if not profile.change.fixed:
            continue
        row, reaches = profile.row, (1, 2, 5) + (15, 45, 140, 400) * (problem.n > 3 * _NEARBY)
        for _ in range(12):
            tried = [row, *(row + sign * reach for reach in reaches for sign in (-1, 1))]
            if (best := min(tried, key=lambda at: round(profile.nll(at), 4))) == row:
                break
            row = best
        kernel = kernel if row == profile.row else profile.moved(row)
    return kernel


def date_intervals(kernel: Kernel, problem: Problem) -> dict[tuple[int, int], tuple[float, float]]:
    """For each (place of a change, edge): the earliest and latest plausible time, in scaled units."""
    intervals = {}
    for place, edge in _edges(kernel):
        profile = _Profile(kernel, problem, place, edge)
        limit, ends = profile.nll(profile.row) + _PLAUSIBLE, []
        for direction in (-1, 1):
            reach, distance, misses = 0, 0, 0
            while misses < 3:
                distance += 1 + distance // 5
                is_plausible = profile.nll(profile.row + direction * distance) < limit
                reach, misses = (distance, 0) if is_plausible else (reach, misses + 1)
            ends.append(profile.row + direction * reach)
        rows = np.clip([ends[0] - 1, ends[1]], 0, len(profile.times) - 1)
        intervals[place, edge] = float(profile.times[rows[0]]), float(profile.times[rows[1]])
    return intervals
