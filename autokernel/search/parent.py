"""A fitted candidate as moves see it: its terms, and the hints in its residuals."""

from functools import cached_property

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference import COARSE, Likelihood, evaluate
from autokernel.kernels import Cos, Kernel, Per, sum_of, summands
from autokernel.search import periodogram, scans
from autokernel.search.candidates import Candidate
from autokernel.search.space import Space


class Parent:
    """`kernel` leaves out the effects that every model has. `is_wide` asks moves for their long shots too."""

    def __init__(self, candidate: Candidate, space: Space, is_wide: bool) -> None:
        self.candidate, self.space, self.is_wide = candidate, space, is_wide
        self.problem = space.problems[candidate.transform]
        effects = {effect.signature for effect in space.effects}
        self.kernel = sum_of(term for term in summands(candidate.kernel) if term.signature not in effects)

    @cached_property
    def likelihood(self) -> Likelihood:
        return evaluate(self.candidate.kernel, self.problem, COARSE)

    @cached_property
    def surprise(self) -> float:
        """The typical error of a prediction one row ahead."""
        return float(np.sqrt(np.median(self.likelihood.solver.pivots)))

    @cached_property
    def log_n(self) -> float:
        return float(np.log(self.problem.n))

    @cached_property
    def cycles(self) -> list[Kernel]:
        return [node for node in self.kernel.walk() if isinstance(node, Per | Cos)]

    @cached_property
    def waves(self) -> list[periodogram.Wave]:
        return periodogram.missed_waves(self.likelihood, self.space, 4 if self.space.is_even else 12)

    @cached_property
    def level_shifts(self) -> tuple[list[scans.Shift], list[scans.Shift]]:
        return scans.level_shifts(self.likelihood)

    @cached_property
    def variance_shifts(self) -> list[scans.Shift]:
        return scans.variance_shifts(self.likelihood)

    def part(self, node: Kernel) -> Floats:
        """The posterior mean of the terms that have the stationary factor `node`."""
        covariance = self.likelihood.covariance
        mask = [
            any(covariance.nodes[at] is node for at in term.stationary) for term in covariance.layout.terms
        ]
        return self.likelihood.solver.multiply(np.array([mask], float), self.likelihood.alpha[None])[0]

    def has_period(self, period: float) -> bool:
        return any(abs(2 / node["period"] - 2 / period) < 0.5 for node in self.cycles)

    def promising(self, gain: float, parameters: float) -> bool:
        """Whether a hint is worth a fit. It understates the gain, since the parent has made do without it."""
        return gain > parameters * self.log_n * (0.3 if self.is_wide else 0.5)
