"""The exact solver for tables. Their lags seldom repeat, so it evaluates each term on every pair of rows."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from autokernel.arrays import Floats
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import MAX_ROWS, Dense, has_group
from autokernel.inference.pairs import ProductOnPairs
from autokernel.inference.problem import Problem
from autokernel.inference.solver import Slopes, Solver
from autokernel.inference.triangle import Triangle


class Scattered(Dense):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        Solver.__init__(self, problem, covariance, noise, tolerance)
        n, layout = problem.n, covariance.layout
        self.cost = math.inf
        if n <= MAX_ROWS and (not problem.inputs.is_series or has_group(layout)):
            self.cost = 0.025 * n**3 + (5 + 4 * len(layout.signal_terms)) * n * n

    def factorise(self) -> None:
        covariance, self.pairs = self.covariance, Triangle(self.problem.x)
        self.terms = {
            number: ProductOnPairs.of_term(covariance, number, self.pairs)
            for number in covariance.layout.signal_terms
        }
        whole = np.zeros(self.pairs.size)
        for number, term in self.terms.items():
            blas.daxpy(term.values, whole, a=covariance.variances[number])
        whole[self.pairs.diagonal] += self.noise
        self._decompose(lapack.dtpttr(self.pairs.n, whole)[0])

    @cached_property
    def inverse(self) -> Floats:
        """K^-1 on the pairs."""
        return lapack.dtrttp(self._inverse().T)[0]

    def inverse_diagonal(self) -> Floats:
        return self.inverse[self.pairs.diagonal]

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        out = np.zeros(vectors.shape)
        for number, term in self.terms.items():
            for row in np.flatnonzero(masks[:, number]).tolist():
                out[row] += self.covariance.variances[number] * self.pairs.apply(term.values, vectors[row])
        return out

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        covariance, layout, pairs, inverse = self.covariance, self.covariance.layout, self.pairs, self.inverse
        traces, products = np.zeros(len(covariance.theta)), np.zeros((len(covariance.theta), pairs.n))
        row_sums = np.zeros((len(masks), pairs.n))
        for number, term in self.terms.items():
            variance, scales = covariance.variances[number], np.flatnonzero(layout.scale_powers[number])
            traces[scales] += 2 * variance * pairs.trace(term.values, inverse)
            products[scales] += 2 * variance * pairs.apply(term.values, alpha)
            for cells, shares in term.slopes(layout.is_free):
                if shares[0].column < 0:
                    sums, applied = np.array([pairs.trace(cells, inverse)]), pairs.apply(cells, alpha)[None]
                else:
                    sums, applied = pairs.contract(cells, [share.column for share in shares], inverse, alpha)
                for (at, _, weight), trace, product in zip(shares, sums.tolist(), applied, strict=True):
                    traces[at] += variance * weight * trace
                    products[at] += variance * weight * product
            if masks[:, number].any():
                row_sums += np.outer(
                    variance * masks[:, number], pairs.apply(term.values * inverse, np.ones(pairs.n))
                )
        return Slopes(traces, products, row_sums, self.inverse_diagonal())
