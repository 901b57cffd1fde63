"""The solver for series, linear in the number of rows (after Foreman-Mackey et al. 2017).

Posteriors merge the points asked for into the rows, as rows that are not observed.
"""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from autokernel.arrays import Bools, Floats, Ints
from autokernel.inference import modes, recursions
from autokernel.inference.covariance import Covariance, Tilt, covariance_of
from autokernel.inference.dense import MAX_ROWS
from autokernel.inference.inputs import on_lattice
from autokernel.inference.low_rank import LowRank, tables_of
from autokernel.inference.problem import NOISE_FLOOR, Problem
from autokernel.inference.recursions import EXCLUDE_ROW, INCLUDE_ROW, SOLVE
from autokernel.inference.solver import COARSE, NotPositiveDefinite, Slopes, Solver
from autokernel.kernels import Kernel

_SCREENING_RANK = 120
_SMALL = 300
"""Up to this many rows, the dense solver costs less than the screening rank does."""
_RUNGS, _RUNG = 64, 1.5
_DRAW_CELLS = 4_000_000


def rank_limit(rows: int) -> int:
    """The cost of a row grows as the square of the rank, so longer series get fewer columns."""
    return int(min(max(320 * (10_000 / rows) ** 0.35, 64), 320))


class _Rows:
    """Generators on sorted rows, and their factorisation once `factorise` has run."""

    def __init__(self, u: Floats, v: Floats, starts: Ints, shrink: Floats) -> None:
        self.u, self.v, self.segments = u, v, (starts, shrink)

    def factorise(self, noise: Floats) -> None:
        self.g, self.pivots, self.gains = np.empty(self.u.shape), np.empty(len(noise)), np.empty(len(noise))
        if not recursions.factorise(self.u, self.v, *self.segments, noise, self.g, self.pivots, self.gains):
            raise NotPositiveDefinite
        self.roots = np.sqrt(self.gains)

    def eliminate(self, vectors: Floats, backward: bool = False) -> Floats:
        """One of the two triangular solves. Both together give D K^-1 vectors."""
        read, write = (self.g, self.u) if backward else (self.u, self.g)
        vectors = np.ascontiguousarray(vectors)
        return recursions.sweep(read, write, *self.segments, self.gains, vectors, vectors, SOLVE, backward)

    def colour(self, white: Floats) -> Floats:
        white, masks = np.ascontiguousarray(white), np.ones((len(white), self.u.shape[1]))
        below = recursions.sweep(self.u, self.g, *self.segments, self.roots, masks, white, EXCLUDE_ROW, False)
        return below + white / self.roots

    def invert(self) -> tuple[Floats, Floats]:
        below, later = np.empty(self.u.shape), np.empty(len(self.u))
        recursions.invert(self.u, self.g, *self.segments, self.gains, below, later)
        return below, later

    def from_row(self, first: int) -> "_Rows":
        """The factor of the rows from `first` on, given those before."""
        starts, shrink = self.segments
        segment = int(np.searchsorted(starts, first, "right")) - 1
        tail = _Rows(
            self.u[first:], self.v[first:], np.maximum(starts[segment:] - first, 0), shrink[segment:]
        )
        tail.g, tail.gains, tail.roots = self.g[first:], self.gains[first:], self.roots[first:]
        return tail


class Semiseparable(Solver):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        super().__init__(problem, covariance, noise, tolerance)
        self.cost = math.inf
        self._tables = tables = tables_of(covariance.layout) if problem.inputs.is_series else None
        if tables:
            self._strengths = modes.strengths(
                tables.terms,
                tables.factors,
                covariance.values,
                covariance.variances,
                covariance.envelopes,
                noise,
                problem.inputs.gaps[0],
            )
            self._low_rank = self._plan(
                problem.inputs.step, must_fit=problem.n > (_SMALL if tolerance >= COARSE else MAX_ROWS)
            )
            if (rank := self._low_rank.rank) >= 0:
                self.cost = problem.n * rank * (25 + 0.7 * rank) + 4e4

    def _plan(self, step: float, must_fit: bool) -> LowRank:
        """If it `must_fit`, the tolerance gives way to the limit on rank: the weakest modes are left out."""
        limit, tolerance = rank_limit(self.problem.n), self.tolerance
        if tolerance >= COARSE:
            limit = min(limit, _SCREENING_RANK)
            tolerance = max(tolerance, self.problem.screening * self.problem.n)
        if (plan := self._at(step, tolerance, limit)).rank >= 0 or not must_fit:
            return plan
        # Some columns, such as one for each holiday, cannot be left out.
        fitting = self.tolerance_for(limit, step)
        return self._at(step, fitting, limit) if fitting else self._at(step, self.problem.n, 4 * limit)

    def _at(self, step: float, tolerance: float, limit: int) -> LowRank:
        assert self._tables
        return LowRank(self._tables, self.covariance, self._strengths, step, tolerance, limit)

    def tolerance_for(self, rank: int, step: float) -> float | None:
        """The least tolerance at which the kernel needs no more than `rank` columns."""
        ladder = [self.tolerance * _RUNG**rung for rung in range(_RUNGS)]
        rung = bisect.bisect_left(
            ladder, True, key=lambda tolerance: self._at(step, tolerance, rank).rank >= 0
        )
        return ladder[rung] if rung < _RUNGS else None

    @staticmethod
    def _generate(low_rank: LowRank, covariance: Covariance, columns: Floats, sides: Ints) -> _Rows:
        u, v = np.empty((2, len(covariance.x), columns.shape[1]))
        envelopes = low_rank.envelopes(covariance)
        return _Rows(u, v, *recursions.generators(covariance.x[:, 0], columns, envelopes, sides, u, v))

    def factorise(self) -> None:
        self._columns, sides, self._masks, self._jacobian = self._low_rank.lay_out()
        self._rows = self._generate(self._low_rank, self.covariance, self._columns, sides)
        self._rows.factorise(self.noise)
        self.pivots = self._rows.pivots

    def whiten(self, vectors: Floats) -> Floats:
        whitened = self._rows.eliminate(vectors)
        whitened *= self._rows.roots
        return whitened

    def finish_solve(self, whitened: Floats) -> Floats:
        return self._rows.eliminate(whitened / self._rows.roots, backward=True) * self._rows.gains

    def colour(self, whitened: Floats) -> Floats:
        return self._rows.colour(whitened)

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        rows = self._rows
        shared = (*rows.segments, self.covariance.envelopes[0], masks @ self._masks, vectors)
        product = recursions.sweep(rows.u, rows.v, *shared, EXCLUDE_ROW, False)
        product += recursions.sweep(rows.v, rows.u, *shared, INCLUDE_ROW, True)
        return product

    def inverse_diagonal(self) -> Floats:
        return self._rows.gains * (1 + self._rows.gains * self._rows.invert()[1])

    def extra_tilts(self) -> list[Tilt]:
        return self._low_rank.curve_tilts(self.covariance)

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        rows, times = self._rows, self.problem.x[:, 0]
        sums, later = rows.invert()
        diagonal = rows.gains * (1 + rows.gains * later)
        traces = recursions.mode_traces(
            rows.u, rows.v, rows.g, *rows.segments, rows.gains, diagonal, times, self._columns, sums
        )
        row_sums = masks @ self._masks @ sums.T
        del sums
        applied = np.empty((len(times), len(traces)))
        recursions.mode_products(rows.u, rows.v, *rows.segments, times, self._columns, alpha, applied)
        return Slopes(traces @ self._jacobian, self._jacobian.T @ applied.T, row_sums, diagonal)

    def _merged(self, x: Floats, terms: Sequence[int]) -> tuple[_Rows, Bools, Ints, Floats]:
        """Rows for the data and for `terms` at `x`; which are data; where each x went; and their noise."""
        problem, step = self.problem, self.problem.inputs.step
        aliases_hold = not step or on_lattice(x[:, 0], problem.x[0, 0], step)
        low_rank = self._low_rank if aliases_hold else self._plan(0.0, must_fit=True)
        together = np.concatenate([problem.x, x])
        order = np.argsort(together[:, 0], kind="stable")
        is_data = order < problem.n
        places = np.empty(len(x), np.int64)
        places[order[~is_data] - problem.n] = np.flatnonzero(~is_data)
        columns, sides, masks, _ = low_rank.lay_out()
        rows = self._generate(
            low_rank, self.covariance.on(np.asfortranarray(together[order])), columns, sides
        )
        mask = masks[list(terms)].sum(axis=0)
        rows.u[places] *= mask
        rows.v[places] *= mask
        noise = np.full(len(order), -1.0)
        noise[is_data] = self.noise
        return rows, is_data, places, noise

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        rows, is_data, places, noise = self._merged(x, terms)
        rows.factorise(noise)
        values = np.zeros((len(vectors), len(noise)))
        values[:, is_data] = vectors
        means = -rows.eliminate(rows.eliminate(values), backward=True)[:, places]
        first = int(places.min())
        later = rows.from_row(first).invert()[1][places - first]
        # What the columns leave out of the prior is too weak for the data to explain, so it stays.
        left_out = sum(map(self.covariance.on(x).diagonal, terms)) - (rows.u[places] * rows.v[places]).sum(
            axis=1
        )
        return means, rows.pivots[places] - later + np.maximum(left_out, 0.0)

    def deviations(self, x: Floats, terms: Sequence[int], count: int, rng: np.random.Generator) -> Floats:
        """Draw the data and `x` together, then take off what the drawn data predict (Matheron's rule)."""
        rows, is_data, places, noise = self._merged(x, terms)
        first = int(places.min())
        rows.factorise(noise)
        observed = rows.from_row(first)
        prior = (rows.u[places] * rows.v[places]).sum(axis=1)
        noise[places] = NOISE_FLOOR + 1e-11 * prior
        rows.factorise(noise)
        everything, length = rows.from_row(first), len(noise) - first
        batches = np.array_split(np.arange(count), 1 + count * length // _DRAW_CELLS)
        draws = (everything.colour(rng.standard_normal((len(batch), length))) for batch in batches)
        corrected = (observed.eliminate(observed.eliminate(draw), backward=True) for draw in draws)
        return np.concatenate([draw[:, places - first] for draw in corrected])


def affordable_screening(kernel: Kernel, problem: Problem) -> float:
    """A value for `problem.screening` that leaves `kernel` well within the limit on rank.

    At the limit, a new term takes columns from the others, and so seems to do harm.
    """
    covariance = covariance_of(kernel, problem.x)
    solver = Semiseparable(problem, covariance, covariance.noise() + problem.known_noise, COARSE)
    room = int(0.62 * min(rank_limit(problem.n), _SCREENING_RANK)) + problem.x.shape[1]
    found = solver.tolerance_for(room, problem.inputs.step) if math.isfinite(solver.cost) else None
    return (found or 0.0) / problem.n
