"""What a new term would gain, estimated from a fitted kernel without another factorisation.

A term M, whitened by K, is treated as r directions of equal variance. Three numbers fix that picture:
tr(K^-1 M), alpha' M alpha, and the average information that the kernel's own values leave to M.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference import Likelihood, Problem, evaluate
from autokernel.inference.covariance import covariance_of
from autokernel.inference.pairs import ProductOnPairs
from autokernel.inference.scattered import Scattered
from autokernel.kernels import Kernel

_KEPT_CELLS = 30_000_000


class Hint(NamedTuple):
    """The fall in twice the NLL, and the multiple of the term's standard deviation that would bring it."""

    gain: float
    scale: float


class Screen:
    def __init__(self, kernel: Kernel, problem: Problem) -> None:
        self.likelihood: Likelihood = evaluate(kernel, problem, solvers=[Scattered])
        assert isinstance(self.likelihood.solver, Scattered)
        self._solver, self._x = self.likelihood.solver, problem.x
        self._cells: dict[Kernel, Floats] = {}
        alpha, covariance = self.likelihood.alpha, self.likelihood.covariance
        own = self._solver.slopes(alpha, np.zeros((0, len(covariance.layout.terms)))).products
        own = self.likelihood.whiten((own + covariance.noise_slopes([]) * alpha)[covariance.layout.free])
        _, sizes, directions = np.linalg.svd(own, full_matrices=False)
        self._explained = directions[sizes > 1e-2]

    def cells(self, factor: Kernel) -> Floats:
        """A product of base kernels on every pair of rows."""
        if (cells := self._cells.get(factor)) is None:
            covariance, pairs = covariance_of(factor, self._x), self._solver.pairs
            if covariance.layout.noise_terms:
                cells = np.zeros(pairs.size)
                cells[pairs.diagonal] = covariance.diagonal(0)
            else:
                cells = ProductOnPairs.of_term(covariance, 0, pairs).values * covariance.variances[0]
            if len(self._cells) * pairs.size < _KEPT_CELLS:
                self._cells[factor] = cells
        return cells

    def hints(self, terms: Sequence[Sequence[Kernel]]) -> list[Hint]:
        """For each term, given as factors. Those that recur are evaluated once."""
        pairs, alpha = self._solver.pairs, self.likelihood.alpha
        traces, products = [], np.empty((len(terms), pairs.n))
        for product, factors in zip(products, terms, strict=True):
            cells = functools.reduce(np.multiply, map(self.cells, factors))
            traces.append(pairs.trace(cells, self._solver.inverse))
            product[:] = pairs.apply(cells, alpha)
        whitened = self.likelihood.whiten(products) if len(terms) else products
        whole = (whitened**2).sum(axis=1)
        left = np.maximum(whole - ((whitened @ self._explained.T) ** 2).sum(axis=1), 0.01 * whole)
        return list(map(hint_of, traces, (products @ alpha).tolist(), left.tolist()))

    def residuals(self, term: Kernel | None) -> Floats:
        """Each row's residual over its noise, with the fit of `term`, one of the kernel's, put back."""
        alpha = self.likelihood.alpha
        return alpha + self._fit_of(term) / self._solver.noise if term else alpha

    def _fit_of(self, term: Kernel) -> Floats:
        return self._solver.pairs.apply(self.cells(term), self.likelihood.alpha)

    def explained(self, term: Kernel) -> float:
        """How much the fit of `term`, one of the kernel's, varies: its sum of squares over the noise."""
        fit = self._fit_of(term)
        return float(np.sum((fit - fit.mean()) ** 2 / self._solver.noise))

    def power(self, envelope: Sequence[Kernel], values: Floats, column: int, periods: Floats) -> Floats:
        """How strongly `values` repeat along `column` at each period, in rows that `envelope` calls alike."""
        # Single precision is ample for finding a peak, and its sines are ten times as fast.
        angles = np.outer(math.tau / periods, self._x[:, column]).astype(np.float32)
        waves = np.concatenate([np.cos(angles), np.sin(angles)]) * values
        if envelope:
            cells = functools.reduce(np.multiply, map(self.cells, envelope))
            power = np.array([wave @ self._solver.pairs.apply(cells, wave) for wave in waves])
        else:
            power = waves.sum(axis=1) ** 2
        return power.reshape(2, -1).sum(axis=0)


def hint_of(trace: float, misfit: float, information: float) -> Hint:
    if not (misfit > trace > 0 and information > 0):
        return Hint(0.0, 0.0)
    ratio, variance = misfit / trace, information / misfit
    return Hint(trace / variance * (ratio - 1 - math.log(ratio)), math.sqrt((ratio - 1) / variance))
