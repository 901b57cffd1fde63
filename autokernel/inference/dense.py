"""The exact solver for series: LAPACK's Cholesky factor of the whole matrix.

Each factor is evaluated once for each distinct lag. Only the lower triangle of a matrix is ever filled,
which LAPACK sees as the upper triangle of its transpose.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from autokernel.arrays import Floats
from autokernel.errors import InputError
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense_loops import add_gathered, contract, multiply_gathered, symmetric_row_sums
from autokernel.inference.lanes import padded
from autokernel.inference.layout import Layout
from autokernel.inference.problem import Problem
from autokernel.inference.solver import NotPositiveDefinite, Slopes, Solver
from autokernel.kernels import Group, Stationary

MAX_ROWS = 4000
_MOST_DRAWN = 10_000
_QUERY_CELLS = 1 << 20

Way = tuple[str, Any]
"""What a factor depends on: the "lags" or the "minima" of an input."""


class _Factor(NamedTuple):
    place: int
    table: Floats


def has_group(layout: Layout) -> bool:
    return any(isinstance(node, Group) for node in layout.nodes)


def inverse_of(upper: Floats) -> Floats:
    """The lower triangle of (U' U)^-1."""
    return lapack.dlauum(_inverted(upper), overwrite_c=True)[0].T


def _inverted(upper: Floats) -> Floats:
    """The inverse of a triangle. By halves it is about twice as fast as OpenBLAS's own routine."""
    if (n := len(upper)) <= 80:
        return lapack.dtrtri(upper)[0]
    half, inverse = n // 2, np.zeros((n, n), order="F")
    inverse[:half, :half] = first = _inverted(upper[:half, :half])
    inverse[half:, half:] = last = _inverted(upper[half:, half:])
    corner = blas.dtrmm(1.0, first, upper[:half, half:])
    inverse[:half, half:] = blas.dtrmm(-1.0, last, corner, side=1, overwrite_b=True)
    return inverse


class Dense(Solver):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        super().__init__(problem, covariance, noise, tolerance)
        n, layout = problem.n, covariance.layout
        self.cost = math.inf
        if has_group(layout) or not problem.inputs.is_series:
            return
        lags = min(2 / problem.inputs.step, n * n / 2) if problem.inputs.step else n * n / 4
        factors = sum(len(term.stationary) for term in layout.terms)
        cost = 0.025 * n**3 + (6 + 4 * len(layout.envelopes)) * n * n + (40 * lags + 4e4) * factors + 5e4
        self.cost = cost if n <= MAX_ROWS else math.inf

    def factorise(self) -> None:
        covariance, n = self.covariance, self.problem.n
        self._factors = {number: self._tabulate(number) for number in covariance.layout.signal_terms}
        blocks = defaultdict(list)
        for number, ways in self._factors.items():
            # Terms that share an envelope and their one way add up as tables, before they become a matrix.
            blocks[covariance.layout.terms[number].envelope, *ways, number * (len(ways) > 1)].append(number)
        self._blocks = [tuple(terms) for terms in blocks.values()]
        self._matrices: dict[tuple[int, ...], Floats] = {}
        whole = np.zeros((n, n))
        for terms in self._blocks:
            if len(self._factors[terms[0]]) > 1:
                whole += self._matrix(terms)
            else:
                self._add(whole, terms)
        whole.flat[:: n + 1] += self.noise
        self._decompose(whole.T)

    def _decompose(self, matrix: Floats) -> None:
        self._upper, failed = lapack.dpotrf(matrix, overwrite_a=True, clean=False)
        self.pivots = self._upper.diagonal() ** 2
        if failed or not math.isfinite(self.pivots.sum()):
            raise NotPositiveDefinite

    def _pairs(self, way: Way) -> tuple[Any, Floats]:
        return getattr(self.problem.inputs, way[0])(way[1])

    def _tabulate(self, number: int) -> dict[Way, list[_Factor]]:
        covariance, term = self.covariance, self.covariance.layout.terms[number]
        ways: dict[Way, list[_Factor]] = defaultdict(list)
        for place in (*term.stationary, *term.walks):
            node = covariance.nodes[place]
            if isinstance(node, Stationary):
                way = "lags", node.input
                table = node.correlation(self._pairs(way)[1], *covariance.shape(place))
            else:
                way = "minima", node.input
                table = covariance.walked(place, self._pairs(way)[1])
            ways[way].append(_Factor(place, table))
        return ways or {("lags", 0): []}

    def _table(self, number: int, way: Way, scale: float, without: int = -1) -> Floats:
        tables = [factor.table for factor in self._factors[number][way] if factor.place != without]
        return (
            math.prod(tables[1:], start=scale * tables[0])
            if tables
            else np.full(len(self._pairs(way)[1]), scale)
        )

    def _envelope(self, number: int) -> Floats:
        return self.covariance.envelopes[self.covariance.layout.terms[number].envelope]

    def _add(self, matrix: Floats, terms: tuple[int, ...]) -> None:
        way = next(iter(self._factors[terms[0]]))
        table = sum(self._table(number, way, self.covariance.variances[number]) for number in terms)
        add_gathered(matrix, self._pairs(way)[0], table, self._envelope(terms[0]))

    def _matrix(self, terms: tuple[int, ...]) -> Floats:
        """The sum of some terms of one block."""
        if terms not in self._matrices:
            matrix = self._matrices[terms] = np.zeros((self.problem.n,) * 2)
            self._add(matrix, terms)
            for way in list(self._factors[terms[0]])[1:]:
                multiply_gathered(matrix, self._pairs(way)[0], self._table(terms[0], way, 1.0))
        return self._matrices[terms]

    def whiten(self, vectors: Floats) -> Floats:
        return blas.dtrsm(1.0, self._upper, vectors.T, trans_a=1).T

    def finish_solve(self, whitened: Floats) -> Floats:
        return blas.dtrsm(1.0, self._upper, whitened.T).T

    def colour(self, whitened: Floats) -> Floats:
        return blas.dtrmm(1.0, self._upper, whitened.T, trans_a=1).T

    def _selections(self, masks: Floats) -> dict[tuple[int, ...], list[int]]:
        """The masks that select each set of terms within a block."""
        selections = defaultdict(list)
        for row, mask in enumerate(masks.tolist()):
            for block in self._blocks:
                if terms := tuple([number for number in block if mask[number]]):
                    selections[terms].append(row)
        return selections

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        out = np.zeros(vectors.shape)
        for terms, rows in self._selections(masks).items():
            out[rows] += blas.dsymm(1.0, self._matrix(terms).T, vectors[rows].T).T
        return out

    def _inverse(self) -> Floats:
        return inverse_of(self._upper)

    def inverse_diagonal(self) -> Floats:
        return self._inverse().diagonal().copy()

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        n, inverse = self.problem.n, self._inverse()
        traces, products = np.zeros(len(self.covariance.theta)), np.zeros((len(self.covariance.theta), n))
        for terms in self._blocks:
            ways = self._factors[terms[0]]
            for position, way in enumerate(ways):
                tables = self._slope_tables(terms, way, with_scales=position == 0)
                if not tables:
                    continue
                stacked = np.zeros((len(self._pairs(way)[1]), padded(len(tables))))
                for column, table in enumerate(tables.values()):
                    stacked[:, column] = table
                weights, envelope = self.covariance.envelopes[:1], self._envelope(terms[0])
                if len(ways) > 1:
                    # The term's own matrix weighs derivatives of its log, which saves a matrix for each way.
                    own = self._table(terms[0], way, self.covariance.variances[terms[0]])
                    stacked /= np.where(own == 0, 1.0, own)[:, None]
                    weights, envelope = self._matrix(terms), weights[0]
                sums, applied = contract(inverse, weights, envelope, self._pairs(way)[0], stacked, alpha)
                traces[list(tables)] += sums[: len(tables)]
                products[list(tables)] += applied.T[: len(tables)]
        row_sums = np.zeros((len(masks), n))
        for terms, rows in self._selections(masks).items():
            row_sums[rows] += symmetric_row_sums(inverse, self._matrix(terms))
        return Slopes(traces, products, row_sums, inverse.diagonal())

    def _slope_tables(self, terms: tuple[int, ...], way: Way, with_scales: bool) -> dict[int, Any]:
        """The derivative of the terms' table by each free value that it depends on."""
        covariance, layout = self.covariance, self.covariance.layout
        tables: dict[int, Any] = defaultdict(float)
        for number in terms:
            variance = covariance.variances[number]
            for at in np.flatnonzero(layout.scale_powers[number]).tolist() if with_scales else ():
                if layout.is_free[at]:
                    tables[at] += self._table(number, way, 2 * variance)
            for place, table in self._factors[number][way]:
                if isinstance(node := covariance.nodes[place], Stationary):
                    others = self._table(number, way, variance, without=place)
                    slopes = node.slopes(self._pairs(way)[1], table, *covariance.shape(place))
                    for at, slope in enumerate(slopes, layout.first[place] + 1):
                        if layout.is_free[at]:
                            tables[at] += others * slope
        return tables

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        kernel, whitened = self.kernel_of(terms), self.whiten(vectors)
        means, variances = np.empty((len(vectors), len(x))), kernel.diagonal(x)
        size = max(1, _QUERY_CELLS // self.problem.n)
        for start in range(0, len(x), size):
            cross = self.whiten(kernel(x[start : start + size], self.problem.x))
            means[:, start : start + size] = whitened @ cross.T
            variances[start : start + size] -= np.einsum("ij,ij->i", cross, cross)
        return means, variances

    def deviations(self, x: Floats, terms: Sequence[int], count: int, rng: np.random.Generator) -> Floats:
        check_joint_size(x)
        kernel = self.kernel_of(terms)
        cross = self.whiten(kernel(x, self.problem.x))
        return draws(kernel(x, x) - cross @ cross.T, count, rng)


def check_joint_size(x: Floats) -> None:
    if len(x) > _MOST_DRAWN:
        raise InputError(
            f"Joint draws from this model are limited to {_MOST_DRAWN:,} points, not {len(x):,}."
        )


def draws(covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    # Pivoting copes with a posterior that is singular, as that of a line or a cycle is.
    upper, order, rank, _ = lapack.dpstrf(covariance)
    return (rng.standard_normal((count, rank)) @ np.triu(upper[:rank]))[:, np.argsort(order)]
