"""A fitted kernel with its data: scores, posteriors and samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data.transform import Transform
from autokernel.inference.covariance import covariance_of
from autokernel.inference.dense import MAX_ROWS, Dense
from autokernel.inference.layout import layout_of
from autokernel.inference.likelihood import FINE, SOLVERS, Likelihood, evaluate
from autokernel.inference.problem import Problem
from autokernel.inference.scattered import Scattered
from autokernel.inference.semiseparable import Semiseparable
from autokernel.kernels import POSITIONS, Kernel, Role, Term, normal_form

EXACT_ROWS = 1200
_KEPT_ROWS = 20_000


def count_parameters(kernel: Kernel, problem: Problem) -> int:
    return len(layout_of(kernel).free) + problem.extra_parameters


def bic(nll: float, kernel: Kernel, problem: Problem) -> float:
    return 2 * nll + count_parameters(kernel, problem) * math.log(problem.n)


class Model:
    """Inputs `x` are in the user's units. Values are in the user's units too, after `transform`.

    `terms` arguments are positions in `model.terms`. None means every term, and the constant mean.
    """

    def __init__(self, scaled_kernel: Kernel, problem: Problem, nll: float | None = None) -> None:
        self.scaled_kernel, self.problem = scaled_kernel, problem
        if nll is not None:
            self.nll = nll

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_likelihood"}

    @property
    def likelihood(self) -> Likelihood:
        likelihood = vars(self).get("_likelihood") or evaluate(self.scaled_kernel, self.problem)
        if self.problem.n <= _KEPT_ROWS:  # Longer factorisations are too large to keep for every model.
            self._likelihood = likelihood
        return likelihood

    @cached_property
    def nll(self) -> float:
        solvers = (Dense, Scattered) if self.problem.n <= EXACT_ROWS else SOLVERS
        return evaluate(self.scaled_kernel, self.problem, FINE, solvers).nll

    @cached_property
    def kernel(self) -> Kernel:
        return self.problem.to_user(self.scaled_kernel)

    @cached_property
    def terms(self) -> list[Term]:
        return normal_form(self.kernel)

    @property
    def transform(self) -> Transform:
        return self.problem.transform

    @property
    def n_parameters(self) -> int:
        return count_parameters(self.scaled_kernel, self.problem)

    @property
    def bic(self) -> float:
        return bic(self.nll, self.scaled_kernel, self.problem)

    @cached_property
    def mean(self) -> float:
        """The fitted constant mean, or 0."""
        return self.problem.centre + self.problem.spread * self.likelihood.mean

    def given(self, rows: Ints | slice) -> Model:
        """The same kernel and values, conditioned on only some rows."""
        return Model(self.scaled_kernel, self.problem.take(rows))

    def _signal(self, terms: Sequence[int] | None) -> list[int]:
        return [term for term in layout_of(self.scaled_kernel).signal_terms if terms is None or term in terms]

    def predict(
        self, x: Floats, terms: Sequence[int] | None = None, *, level: bool = False, noise: bool = False
    ) -> tuple[Floats, Floats]:
        """The posterior mean and variance of the sum of `terms`, with the constant mean if `level`.

        `noise` adds the noise among those terms, as a new observation would have it.
        """
        return self._posterior(self.likelihood, x, terms, level, noise)[:2]

    def _posterior(
        self, likelihood: Likelihood, x: Floats, terms: Sequence[int] | None, level: bool, noise: bool
    ) -> tuple[Floats, Floats, Floats]:
        """The mean, the variance, and the standard deviation that the constant mean's own error adds."""
        problem, level = self.problem, level or terms is None
        means, variance = np.zeros((2, len(x))), np.zeros(len(x))
        if len(x) and (signal := self._signal(terms)):
            means, variance = likelihood.solver.condition(problem.inputs.scaled(x), signal, problem.targets)
        share = level - means[1]
        mean = problem.spread * (means[0] + likelihood.mean * share) + level * problem.centre
        from_mean = problem.spread * math.sqrt(likelihood.mean_variance) * share
        variance = problem.spread**2 * np.maximum(variance, 0.0) + from_mean**2
        return mean, variance + self.noise_variance(x, terms) if noise else variance, from_mean

    def noise_variance(self, x: Floats, terms: Sequence[int] | None = None) -> Floats:
        """The variance of the noise on a new row. With every term, it has the typical error bar too."""
        layout, problem = layout_of(self.scaled_kernel), self.problem
        chosen = [number for number in layout.noise_terms if terms is None or number in terms]
        if terms is not None and not chosen:
            return np.zeros(len(x))
        variance = covariance_of(self.scaled_kernel, problem.inputs.scaled(x)).noise(chosen)
        known = float(np.median(problem.known_noise)) if terms is None and problem.errors_recur else 0.0
        return problem.spread**2 * (variance + known)

    def sample(
        self,
        x: Floats,
        count: int,
        rng: np.random.Generator,
        terms: Sequence[int] | None = None,
        *,
        level: bool = False,
        noise: bool = False,
    ) -> Floats:
        """Joint draws, as (count, len(x)), from the posterior that `predict` summarises."""
        likelihood, problem = self.likelihood, self.problem
        if len(x) > MAX_ROWS and type(likelihood.solver) is Dense:  # Its draws need a full matrix on `x`.
            likelihood = evaluate(self.scaled_kernel, problem, FINE, (Semiseparable,))
        mean, _, from_mean = self._posterior(likelihood, x, terms, level, noise=False)
        draws = mean + rng.standard_normal((count, 1)) * from_mean
        if len(x) and (signal := self._signal(terms)):
            draws += problem.spread * likelihood.solver.deviations(
                problem.inputs.scaled(x), signal, count, rng
            )
        if noise:
            draws += rng.standard_normal(draws.shape) * np.sqrt(self.noise_variance(x, terms))
        return draws

    @cached_property
    def parts(self) -> Floats:
        """Each term's posterior mean at the data, noise terms included, as (terms, rows).

        With `mean` they add up to the values, but for the share of known error bars and of the noise floor.
        """
        likelihood = self.likelihood
        layout, alpha = likelihood.covariance.layout, likelihood.alpha
        parts = likelihood.solver.multiply(np.eye(len(layout.terms)), np.tile(alpha, (len(layout.terms), 1)))
        for number in layout.noise_terms:
            parts[number] = likelihood.covariance.diagonal(number) * alpha
        return self.problem.spread * parts

    def innovations(self) -> tuple[Floats, Floats]:
        """Each row's error when predicted from earlier rows, in standard deviations, and that deviation."""
        likelihood = self.likelihood
        return likelihood.innovations, self.problem.spread * np.sqrt(likelihood.solver.pivots)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Each row's error when predicted from all the others, and its standard deviation."""
        likelihood = self.likelihood
        precision = likelihood.solver.inverse_diagonal()
        return self.problem.spread * likelihood.alpha / precision, self.problem.spread / np.sqrt(precision)

    def simulate(self, count: int, rng: np.random.Generator) -> Floats:
        """New values at the same rows, drawn from the prior, as (count, rows)."""
        white = rng.standard_normal((count, self.problem.n))
        return self.mean + self.problem.spread * self.likelihood.solver.colour(white)

    @cached_property
    def standard_errors(self) -> list[dict[str, float]]:
        """For each node of `kernel.walk()`: its free values' errors, from the information matrix.

        Scales and the crossings of lines are left out. So, in effect, is the date of an abrupt change.
        """
        layout = layout_of(self.scaled_kernel)
        information = self.likelihood.derivatives()[1]
        sizes = np.sqrt(information.diagonal() + 1e-6)
        inverse = np.linalg.inv(information / np.outer(sizes, sizes) + np.diag(1e-6 / sizes**2 + 1e-12))
        errors = dict(zip(layout.free.tolist(), (np.sqrt(inverse.diagonal()) / sizes).tolist(), strict=True))
        return [
            {
                parameter.name: errors[at]
                * (float(self.problem.inputs.stretches[node.input]) if parameter.role in POSITIONS else value)
                for at, (parameter, value) in enumerate(zip(node.parameters, node.values, strict=True), first)
                if at in errors and parameter.role not in (Role.SCALE, Role.CROSSING)
            }
            for first, node in zip(layout.first, self.kernel.walk(), strict=False)
        ]
