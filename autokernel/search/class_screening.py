"""`Screen`'s estimates of what a new term would gain, summed over the latent functions of classes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.classes import Classes
from autokernel.inference.covariance import covariance_of
from autokernel.kernels import Kernel
from autokernel.search.screening import Hint, Screen, hint_of


class ClassScreen(Screen):
    def __init__(self, kernel: Kernel, problem: Classes) -> None:
        self.likelihood: Any = problem.own_likelihood(covariance_of(kernel, problem.x))
        self._solver: Any = self.likelihood
        self._x, self._cells = problem.x, {}

    def hints(self, terms: Sequence[Sequence[Kernel]]) -> list[Hint]:
        if not terms:
            return []
        laplace = self.likelihood
        responses = (laplace.response(functools.reduce(np.multiply, map(self.cells, term))) for term in terms)
        traces, misfits, products = map(np.array, zip(*responses, strict=True))
        solved = laplace.solver.solve(products)
        whole, shared = (
            (solved * products).sum(axis=(1, 2)),
            np.tensordot(solved, laplace.slopes[1], ((1, 2), (1, 2))),
        )
        own = 2 * laplace.derivatives()[1]
        explained = (shared @ np.linalg.inv(own + 1e-4 * np.eye(len(own))) * shared).sum(axis=1)
        return list(map(hint_of, traces, misfits, np.maximum(whole - explained, 0.01 * whole)))

    def residuals(self, term: Kernel | None) -> Floats:
        laplace = self.likelihood
        return laplace.alpha + (laplace.apply(self.cells(term)) * laplace.solver.diagonal if term else 0.0)

    def power(self, envelope: Sequence[Kernel], values: Floats, column: int, periods: Floats) -> Floats:
        return np.sum([Screen.power(self, envelope, row, column, periods) for row in values], axis=0)
