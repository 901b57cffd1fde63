"""The solver for any sum of separable terms on a grid, with any noise and with cells missing.

Each term keeps the Kronecker eigenvectors that the noise does not drown: K = F F' + noise. The matrix
S = I + F' F / noise is built one axis at a time, as in the array methods of Currie, Durban and Eilers (2006).
"""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from autokernel.arrays import Floats, Ints
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import check_joint_size, draws, inverse_of
from autokernel.inference.grid import Axis, along_axes, axes_of, is_separable, outer_product
from autokernel.inference.problem import Problem
from autokernel.inference.solver import NotPositiveDefinite, Slopes, Solver
from autokernel.inference.vecchia import DENSE_ROWS

_MOST_FEATURES = 1200
_STRONGEST_DROPPED = 3.0
"""As a ratio of signal to noise, where the limit on features bites. Past it another solver does better."""
_QUERY_ROWS = 2000


class _Term:
    """Feature p multiplies each axis's eigenvector `picks[axis][p]` and the root of its eigenvalue."""

    def __init__(self, axes: list[Axis], kept: Ints, order: list[int], first: int) -> None:
        picks = np.array(np.unravel_index(kept, [len(axis.levels) for axis in axes]))
        self.axes, self.picks = axes, picks[:, np.argsort(picks[order[0]], kind="stable")]
        self.span = slice(first, first + len(kept))

    def along(self, column: int, positions: Floats | None = None) -> Floats:
        """Each feature's factor on one axis: at its levels, or extended to `positions`."""
        axis, picks = self.axes[column], self.picks[column]
        values, vectors = axis.eigen
        if positions is None:
            return vectors[:, picks] * np.sqrt(values[picks])
        distinct, places = np.unique(positions, return_inverse=True)
        return ((axis.between(distinct) @ vectors)[:, picks] / np.sqrt(values[picks]))[places]


class GridBasis(Solver):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        super().__init__(problem, covariance, noise, tolerance)
        self.cost, inputs = math.inf, problem.inputs
        if inputs.cells is None or not is_separable(covariance, inputs):
            return
        self._cells = inputs.cells
        self._sizes = sizes = [len(levels) for levels in inputs.levels]
        self._order = sorted(range(len(sizes)), key=lambda column: -sizes[column])
        self._axes = axes_of(covariance, inputs)
        precisions = self._summed(1 / noise)
        strengths = np.array([_strengths(axes, precisions) for axes in self._axes.values()])
        ordered = np.sort(strengths, axis=None)
        # A dropped feature of strength e moves the NLL by e (chi^2 - 1) / 2.
        count = len(ordered) - int(np.searchsorted(np.cumsum(ordered**2), 2 * tolerance**2))
        if count > _MOST_FEATURES and (
            problem.n <= DENSE_ROWS or ordered[-_MOST_FEATURES] > _STRONGEST_DROPPED
        ):
            return
        count = min(max(count, 1), _MOST_FEATURES)
        self._kept = [np.flatnonzero((row >= ordered[-count]) & (row > 0)) for row in strengths]
        self.cost = 0.03 * count**3 + (40 + 0.3 * len(precisions) / max(sizes)) * count**2
        self.cost += len(strengths) * (2e6 + sum(size**2 * (150 + size) for size in sizes))

    def factorise(self) -> None:
        firsts = itertools.accumulate(map(len, self._kept), initial=0)
        self._terms = {
            number: _Term(axes, kept, self._order, first)
            for (number, axes), kept, first in zip(self._axes.items(), self._kept, firsts, strict=False)
        }
        self._split_features()
        precisions = self._to_grid(1 / self.noise)
        gram = np.zeros((self._rest.shape[1],) * 2)
        for lead, (start, stop) in enumerate(itertools.pairwise(self._starts)):
            mixed = (precisions.T * self._leads[:, lead]) @ self._leads[:, : lead + 1]
            gram[start:stop, :stop] = self._rest[:, start:stop].T @ (
                mixed[:, self._owners[:stop]] * self._rest[:, :stop]
            )
        gram.flat[:: len(gram) + 1] += 1
        self._upper, failed = lapack.dpotrf(gram.T, overwrite_a=True)
        if failed or not math.isfinite(self._upper.trace()):
            raise NotPositiveDefinite
        self._shifted, self._roots = self._upper + np.eye(len(gram)).T, np.sqrt(self.noise)
        self.pivots = np.concatenate([self.noise, self._upper.diagonal() ** 2])

    def _split_features(self) -> None:
        """A feature is one of `_leads` on the longest axis, shared by a run of them, times its `_rest`."""
        longest, *others = self._order
        leads, rests, starts = [], [], []
        for term in self._terms.values():
            firsts = np.unique(term.picks[longest], return_index=True)[1]
            leads.append(term.along(longest)[:, firsts])
            starts += (term.span.start + firsts).tolist()
            rest = term.along(others[0])
            for column in others[1:]:
                rest = (rest[:, None] * term.along(column)).reshape(len(rest) * self._sizes[column], -1)
            rests.append(rest)
        self._leads, self._rest = np.hstack(leads), np.hstack(rests)
        self._starts = [*starts, self._rest.shape[1]]
        self._owners = np.repeat(np.arange(len(starts)), np.diff(self._starts))
        places = np.unravel_index(self._cells, self._sizes)
        self._cells = np.ravel_multi_index(
            [places[j] for j in self._order], [self._sizes[j] for j in self._order]
        )

    def _summed(self, vector: Floats) -> Floats:
        return np.asarray(np.bincount(self._cells, vector, math.prod(self._sizes)), float)

    def _to_grid(self, vector: Floats) -> Floats:
        return self._summed(vector).reshape(len(self._leads), -1)

    def _project(self, vectors: Floats) -> Floats:
        """F' vectors."""
        mixed = ((self._to_grid(vector).T @ self._leads)[:, self._owners] for vector in vectors)
        return np.array([np.einsum("ij,ij->j", part, self._rest) for part in mixed])

    def _expand(self, weights: Floats) -> Floats:
        """F weights."""
        mixed = (np.add.reduceat(self._rest * row, self._starts[:-1], axis=1) for row in weights)
        return np.array([(self._leads @ part.T).ravel()[self._cells] for part in mixed])

    def _diagonal(self, inner: Floats) -> Floats:
        """Of F inner F', for a symmetric `inner`."""
        total = np.zeros((len(self._leads), len(self._rest)))
        for lead, (start, stop) in enumerate(itertools.pairwise(self._starts)):
            mixed = (self._rest[:, start:stop] @ inner[start:stop, :stop]) * self._rest[:, :stop]
            mixed = np.add.reduceat(mixed, self._starts[: lead + 1], axis=1)
            mixed[:, :lead] *= 2
            total += (self._leads[:, : lead + 1] @ mixed.T) * self._leads[:, [lead]]
        return total.ravel()[self._cells]

    # With S = L L' and A = F / sqrt(noise), a square root of I + A A' is I + A (L + I)^-1 A' (Andrews 1968).
    def whiten(self, vectors: Floats) -> Floats:
        inner = blas.dtrsm(1.0, self._upper, self._project(vectors / self.noise).T, trans_a=1)
        return (vectors - self._expand(blas.dtrsm(1.0, self._shifted, inner).T)) / self._roots

    def finish_solve(self, whitened: Floats) -> Floats:
        inner = blas.dtrsm(1.0, self._shifted, self._project(whitened / self._roots).T, trans_a=1)
        return whitened / self._roots - self._expand(blas.dtrsm(1.0, self._upper, inner).T) / self.noise

    def colour(self, whitened: Floats) -> Floats:
        inner = blas.dtrsm(1.0, self._shifted, self._project(whitened / self._roots).T, trans_a=1)
        return whitened * self._roots + self._expand(inner.T)

    def _selected(self, masks: Floats) -> Floats:
        return np.repeat(masks[:, list(self._terms)], [len(kept) for kept in self._kept], axis=1)

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        return self._expand(self._project(vectors) * self._selected(masks))

    @cached_property
    def _posterior(self) -> Floats:
        """S^-1: the covariance of the features' weights, given the data."""
        lower = inverse_of(self._upper)
        return lower + np.tril(lower, -1).T

    def inverse_diagonal(self) -> Floats:
        return (1 - self._diagonal(self._posterior) / self.noise) / self.noise

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        weights, count = self._project(alpha[None])[0], len(self.covariance.theta)
        traces, changes = np.zeros(count), np.zeros((count, len(weights)))
        for number, term in self._terms.items():
            own = weights[term.span]
            learned = np.eye(len(own)) - self._posterior[term.span, term.span]
            scales = np.flatnonzero(self.covariance.layout.scale_powers[number])
            traces[scales] += 2 * learned.trace()
            changes[scales, term.span] += 2 * own
            for column, axis in enumerate(term.axes):
                if not (slopes := list(axis.slopes(self.covariance))):
                    continue
                # A change on one axis mixes only features that agree on all the others.
                others: Any = np.ravel_multi_index(
                    np.delete(term.picks, column, 0), np.delete(self._sizes, column)
                )
                first, second = np.nonzero(others[:, None] == others)
                (values, vectors), picks = axis.eigen, term.picks[column]
                for at, slope in slopes:
                    mixing = (vectors.T @ slope @ vectors)[picks[first], picks[second]]
                    mixing /= np.sqrt(values[picks[first]] * values[picks[second]])
                    traces[at] += mixing @ learned[first, second]
                    changes[at, term.span] += np.bincount(first, mixing * own[second], len(own))
        products, free = np.zeros((count, self.problem.n)), self.covariance.layout.free
        products[free] = self._expand(changes[free])
        distinct, places = np.unique(masks, axis=0, return_inverse=True)
        sums = [
            self._diagonal(self._posterior * np.add.outer(row, row)) / 2 for row in self._selected(distinct)
        ]
        row_sums = np.reshape(sums, (-1, self.problem.n))[places] / self.noise
        return Slopes(traces, products, row_sums, self.inverse_diagonal())

    def _features(self, x: Floats, terms: Sequence[int]) -> Floats:
        features = np.zeros((len(x), len(self._upper)))
        for term in (self._terms[number] for number in terms):
            features[:, term.span] = math.prod(
                term.along(column, x[:, column]) for column in range(x.shape[1])
            )
        return features

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        weights = lapack.dpotrs(self._upper, self._project(vectors / self.noise).T)[0]
        means, variances = np.empty((len(vectors), len(x))), self.kernel_of(terms).diagonal(x)
        for start in range(0, len(x), _QUERY_ROWS):
            part = slice(start, start + _QUERY_ROWS)
            features = self._features(x[part], terms)
            means[:, part] = (features @ weights).T
            unsure = blas.dtrsm(1.0, self._upper, features.T, trans_a=1)
            variances[part] += (unsure**2).sum(axis=0) - (features**2).sum(axis=1)
        return means, variances

    def deviations(self, x: Floats, terms: Sequence[int], count: int, rng: np.random.Generator) -> Floats:
        check_joint_size(x)
        features = self._features(x, terms)
        learned = features @ (features - features @ self._posterior).T
        return draws(self.kernel_of(terms)(x, x) - learned, count, rng)


def _strengths(axes: list[Axis], precisions: Floats) -> Floats:
    """The ratio of signal to noise in each of a term's eigenvectors."""
    spectra = [values * (values > 1e-14 * values[-1]) for values, _ in (axis.eigen for axis in axes)]
    return outer_product(spectra) * along_axes([axis.eigen[1].T ** 2 for axis in axes], precisions)
