"""The interface that every solver has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.covariance import Covariance, Tilt
from autokernel.inference.problem import Problem
from autokernel.kernels import Kernel, normal_form, sum_of

COARSE = 0.3
FINE = 0.003
"""Tolerances, in NLL: for comparing candidates, and for figures that are reported."""


class NotPositiveDefinite(ArithmeticError):
    """Rounding has swamped the noise, so the covariance has no Cholesky factor."""


class Slopes(NamedTuple):
    """With dK the derivative by each value at fixed envelopes and noise: tr(K^-1 dK), and dK alpha.

    `row_sums` has, for each mask of terms asked for, the row sums of K^-1 times those terms, elementwise.
    """

    traces: Floats
    products: Floats
    row_sums: Floats
    inverse_diagonal: Floats


class Solver:
    """One covariance matrix K, in scaled units. Making one only plans the work; `factorise` does it.

    Vectors come stacked as rows. `tolerance` is about the error in the NLL that an approximation may cause.
    """

    cost: float
    """Estimated nanoseconds for a likelihood and its gradient. Infinite if the solver cannot do the job."""
    pivots: Floats
    """Each row's variance, given the rows before it."""

    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        self.problem, self.covariance, self.noise, self.tolerance = problem, covariance, noise, tolerance

    def factorise(self) -> None:
        raise NotImplementedError

    def log_determinant(self) -> float:
        return float(np.log(self.pivots).sum())

    def whiten(self, vectors: Floats) -> Floats:
        """L^-1 vectors, where K = L L'."""
        raise NotImplementedError

    def finish_solve(self, whitened: Floats) -> Floats:
        """L'^-1 whitened, so that `finish_solve(whiten(vectors))` is K^-1 vectors."""
        raise NotImplementedError

    def colour(self, whitened: Floats) -> Floats:
        """L whitened."""
        raise NotImplementedError

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        """For each r, the terms in masks[r], noise aside, times vectors[r]."""
        raise NotImplementedError

    def inverse_diagonal(self) -> Floats:
        raise NotImplementedError

    def extra_tilts(self) -> list[Tilt]:
        """Tilts of envelopes that the solver itself brought in."""
        return []

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        raise NotImplementedError

    def kernel_of(self, terms: Sequence[int]) -> Kernel:
        every = normal_form(self.covariance.kernel)
        return sum_of(every[number].kernel for number in terms)

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        """The posterior of `terms` at `x`: its mean if each vector were the data, and its variance."""
        raise NotImplementedError

    def deviations(self, x: Floats, terms: Sequence[int], count: int, rng: np.random.Generator) -> Floats:
        """Joint draws from that posterior, less its mean."""
        raise NotImplementedError
