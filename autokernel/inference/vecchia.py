"""The solver for large tables: each row depends on its nearest earlier rows alone (Vecchia 1988).

The gradient and the Fisher information come from one pass over those sets (after Guinness 2021).
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference.covariance import Covariance
from autokernel.inference.neighbours import Sets, cholesky, neighbour_count, solve
from autokernel.inference.pairs import ProductOnPairs
from autokernel.inference.problem import Problem
from autokernel.inference.scattered import Scattered
from autokernel.inference.solver import NotPositiveDefinite, Solver

DENSE_ROWS = 2500
"""Up to here, a table is always solved exactly."""
_BATCH_CELLS = 50_000
_PREDICTING = 80
"""How many neighbours a prediction has."""


class _Batch:
    """The covariance of each of some sets, whose last row is the one to predict."""

    def __init__(self, covariance: Covariance, rows: Ints, noise: Floats) -> None:
        self.sets = sets = Sets(covariance.x, rows)
        self.terms = {n: ProductOnPairs.of_term(covariance, n, sets) for n in covariance.layout.signal_terms}
        self.cells = np.zeros(sets.shape)
        for number, term in self.terms.items():
            self.cells += covariance.variances[number] * term.values
        self.cells[sets.diagonal] += noise[rows]
        sets.detach_padding(self.cells)

    def weights(self) -> Floats:
        """Factorises `cells`. The weights turn a set's values into its last row's standardised error."""
        cholesky(self.cells, len(self.sets.rows))
        weights = np.zeros(self.sets.rows.shape)
        weights[-1] = 1
        solve(self.cells, weights, True)
        return weights


def _batches(rows: Ints) -> Iterator[slice]:
    size = max(32, 2 * _BATCH_CELLS // len(rows) ** 2 // 8 * 8)
    return (slice(start, start + size) for start in range(0, rows.shape[1], size))


class Vecchia(Solver):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        super().__init__(problem, covariance, noise, tolerance)
        self.cost = math.inf
        if problem.n > DENSE_ROWS:
            self.cost = (
                problem.n * neighbour_count(problem.n) ** 2 * (15 + 20 * len(covariance.layout.signal_terms))
            )

    def factorise(self) -> None:
        from scipy.sparse import csr_array

        n, self._rows = self.problem.n, self.problem.inputs.neighbours
        weights = np.empty(self._rows.shape)
        for part in _batches(self._rows):
            weights[:, part] = _Batch(self.covariance, self._rows[:, part], self.noise).weights()
        if not np.isfinite(weights).all():
            raise NotPositiveDefinite
        self.pivots = weights[-1] ** -2
        starts = np.arange(n + 1) * len(weights)
        self._whitener = csr_array((weights.T.ravel(), np.maximum(self._rows.T, 0).ravel(), starts), (n, n))

    def whiten(self, vectors: Floats) -> Floats:
        return (self._whitener @ vectors.T).T

    def finish_solve(self, whitened: Floats) -> Floats:
        return whitened @ self._whitener

    def inverse_diagonal(self) -> Floats:
        return self._whitener.power(2).sum(axis=0)

    def derivatives(self, residuals: Floats) -> tuple[Floats, Floats]:
        covariance, free = self.covariance, self.covariance.layout.free
        layout, tilts = covariance.layout, covariance.tilts()
        noise_slopes = covariance.noise_slopes(tilts)
        noisy = np.flatnonzero(noise_slopes.any(axis=1))
        gradient, information = np.zeros(len(free)), np.zeros((len(free), len(free)))
        for part in _batches(self._rows):
            rows = self._rows[:, part]
            batch = _Batch(covariance, rows, self.noise)
            sets, weights = batch.sets, batch.weights()
            moved = np.zeros((len(covariance.theta), *rows.shape))
            moved[noisy] = noise_slopes[noisy[:, None, None], rows] * weights
            for number, term in batch.terms.items():
                scaled = covariance.variances[number] * weights
                applied = sets.apply(term.values, scaled)
                for at in np.flatnonzero(layout.scale_powers[number] * layout.is_free).tolist():
                    moved[at] += 2 * applied
                for cells, shares in term.slopes(layout.is_free):
                    for at, column, weight in shares:
                        moved[at] += weight * sets.apply(cells, scaled, column)
                for at, _, slope in (tilt for tilt in tilts if tilt.terms[number]):
                    moved[at] += slope[rows] * applied + sets.apply(term.values, slope[rows] * scaled)
            vectors = np.concatenate([moved[free], residuals[rows][None]]) * (rows >= 0)
            for vector in vectors:
                solve(batch.cells, vector, False)
            moved, white = vectors[:-1], vectors[-1]
            flat, last = moved.reshape(len(free), -1), moved[:, -1]
            gradient += last @ (1 + white[-1] ** 2) / 2 - flat @ (white * white[-1]).ravel()
            information += flat @ flat.T - last @ last.T / 2
        return gradient, information

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        n, near = self.problem.n, self.problem.inputs.nearest(x, _PREDICTING)
        rows = np.vstack([near.T, n + np.arange(len(x))])
        covariance = self.covariance.on(np.asfortranarray(np.vstack([self.problem.x, x])))
        # The new rows get a noise of 1, so that each set has a factor however small its variance.
        noise = np.concatenate([self.noise, np.ones(len(x))])
        means, variances = np.empty((len(vectors), len(x))), np.empty(len(x))
        for part in _batches(rows):
            batch = _Batch(covariance, rows[:, part], noise)
            for number in batch.terms.keys() - set(terms):
                batch.cells[-len(rows) :] -= (
                    covariance.variances[number] * batch.terms[number].values[-len(rows) :]
                )
            weights = batch.weights()
            means[:, part] = -(vectors[:, rows[:-1, part]] * weights[:-1]).sum(axis=1) / weights[-1]
            variances[part] = weights[-1] ** -2 - 1
        return means, variances

    def deviations(self, x: Floats, terms: Sequence[int], count: int, rng: np.random.Generator) -> Floats:
        """Given the rows nearest to `x`, as many as the dense solver can take."""
        near = self.problem.inputs.nearest(x, _PREDICTING).T.ravel()
        rows = near[np.sort(np.unique(near, return_index=True)[1])[:DENSE_ROWS]]
        problem = self.problem.take(rows)
        local = Scattered(problem, self.covariance.on(problem.x), self.noise[rows], self.tolerance)
        local.factorise()
        return local.deviations(x, terms, count, rng)
