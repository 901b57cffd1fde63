"""The marginal likelihood, its gradient and its average information, from whichever solver costs least."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from autokernel.arrays import Floats
from autokernel.errors import InputError
from autokernel.inference.covariance import Covariance, covariance_of
from autokernel.inference.dense import MAX_ROWS, Dense
from autokernel.inference.grid_basis import GridBasis
from autokernel.inference.kronecker import Kronecker
from autokernel.inference.problem import Problem
from autokernel.inference.scattered import Scattered
from autokernel.inference.semiseparable import Semiseparable
from autokernel.inference.solver import FINE, Solver
from autokernel.inference.vecchia import Vecchia
from autokernel.kernels import Kernel

SOLVERS: tuple[type[Solver], ...] = (Semiseparable, Dense, Scattered)
TABLE_SOLVERS: tuple[type[Solver], ...] = (Scattered, Kronecker, GridBasis, Vecchia)


class Likelihood:
    """`nll` is for the values in the user's units. The constant mean takes its best value, `mean`."""

    def __init__(
        self,
        problem: Problem,
        covariance: Covariance,
        tolerance: float = FINE,
        solvers: Sequence[type[Solver]] = SOLVERS,
    ) -> None:
        noise = covariance.noise() + problem.known_noise
        if solvers is SOLVERS and not problem.inputs.is_series:
            solvers = TABLE_SOLVERS
        plans = [solver(problem, covariance, noise, tolerance) for solver in solvers]
        self.problem, self.covariance = problem, covariance
        self.solver = min(plans, key=lambda plan: plan.cost)
        if math.isinf(self.solver.cost):
            raise InputError(
                f"The kernel {covariance.nodes[0].structure} needs a full matrix, which is limited to "
                f"{MAX_ROWS:,} rows. On longer series, give each product at most one of SE, Matern32 "
                "and Matern52, and leave out RQ, Matern and PowerExp."
            )
        self.solver.factorise()
        whitened = self.solver.whiten(problem.targets)
        self._ones = whitened[1]
        self.mean_variance = 1 / float(self._ones @ self._ones) if problem.has_mean else 0.0
        self.mean = float(whitened[0] @ self._ones) * self.mean_variance
        self.innovations: Floats = whitened[0] - self.mean * self._ones
        misfit = float(self.innovations @ self.innovations)
        self.nll = (misfit + self.solver.log_determinant()) / 2 + problem.nll_offset

    @cached_property
    def alpha(self) -> Floats:
        """K^-1 (y - mean)."""
        return self.solver.finish_solve(self.innovations[None])[0]

    def whiten(self, vectors: Floats) -> Floats:
        """Whitened vectors, less what the constant mean can explain of them."""
        whitened = self.solver.whiten(vectors)
        return whitened - (whitened @ self._ones * self.mean_variance)[:, None] * self._ones

    def derivatives(self) -> tuple[Floats, Floats]:
        """The gradient of `nll` by the free values, and (dK_i alpha)' K^-1 (dK_j alpha) / 2."""
        covariance, solver, alpha = self.covariance, self.solver, self.alpha
        if isinstance(solver, Vecchia):
            return solver.derivatives(self.problem.y - self.mean)
        layout = covariance.layout
        every_tilt = covariance.tilts() + solver.extra_tilts()
        tilts = [tilt for tilt in every_tilt if tilt.terms.take(layout.signal_terms).any()]
        masks = np.array([tilt.terms for tilt in tilts]).reshape(len(tilts), len(layout.terms))
        traces, products, row_sums, inverse_diagonal = solver.slopes(alpha, masks)
        if tilts:
            vectors = np.array([alpha] * len(tilts) + [tilt.slope * alpha for tilt in tilts])
            applied = solver.multiply(np.concatenate([masks, masks]), vectors)
            for row, (at, _, slope) in enumerate(tilts):
                traces[at] += 2 * (slope @ row_sums[row])
                products[at] += slope * applied[row] + applied[len(tilts) + row]
        noise_slopes = covariance.noise_slopes(every_tilt)
        traces += noise_slopes @ inverse_diagonal
        noise_slopes *= alpha
        products += noise_slopes
        products = products.take(layout.free, axis=0)
        whitened = self.whiten(products)
        return (traces.take(layout.free) - products @ alpha) / 2, whitened @ whitened.T / 2


def likelihood_of(
    problem: Problem, covariance: Covariance, tolerance: float, solvers: Sequence[type[Solver]] = SOLVERS
) -> Likelihood:
    own = problem.own_likelihood
    return own(covariance) if own else Likelihood(problem, covariance, tolerance, solvers)


def evaluate(
    kernel: Kernel, problem: Problem, tolerance: float = FINE, solvers: Sequence[type[Solver]] = SOLVERS
) -> Likelihood:
    """The likelihood of a kernel in scaled units, at the values that it has."""
    return likelihood_of(problem, covariance_of(kernel, problem.x), tolerance, solvers)
