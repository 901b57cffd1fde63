"""What the grammar for tables knows of each input, and of a fitted candidate."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autokernel.inference import Inputs, Problem
from autokernel.inference.classes import Classes
from autokernel.kernels import RW, SE, Base, Cat, Kernel, Lin, Matern12, Stationary, summands
from autokernel.search.candidates import Candidate
from autokernel.search.class_screening import ClassScreen
from autokernel.search.moves.terms import decays
from autokernel.search.products import radial
from autokernel.search.rewriting import is_noise
from autokernel.search.sampling import sample_rows
from autokernel.search.screening import Screen
from autokernel.search.space import Space

SCREENED_ROWS = 800
FEW_ROWS = 320
"""Below this, fits are so cheap that more children get one."""


@dataclass(frozen=True)
class Table:
    space: Space

    @property
    def inputs(self) -> Inputs:
        return self.space.inputs

    @cached_property
    def varying(self) -> list[int]:
        return [column for column, levels in enumerate(self.inputs.levels) if len(levels) > 1]

    @cached_property
    def numeric(self) -> list[int]:
        return [column for column in self.varying if column not in self.inputs.labelled]

    @cached_property
    def kinds(self) -> list[type[Stationary]]:
        """The kernels with a lengthscale that the search may use."""
        return [
            kind for kind in decays(self.space) if issubclass(kind, Stationary) and kind.has_lengthscale()
        ]

    def is_projected(self, column: int) -> bool:
        """Whether it is the time of a grid, along which forecasts run far past the data."""
        return self.space.has_time and not column and self.inputs.is_grid

    def kinds_on(self, column: int) -> list[type[Stationary]]:
        """A smoother kernel in time would carry the last wiggle on, and then swing back."""
        return [Matern12] if self.is_projected(column) and Matern12 in self.kinds else self.kinds

    def walks(self, column: int) -> list[RW]:
        return [self.space.walk(1.0)] * (self.space.has_time and not column and self.space.allows(RW))

    def count(self, column: int) -> int:
        return len(self.inputs.levels[column])

    def factor(self, column: int, reach: float) -> Base | None:
        """A factor of size 1 that forgets over `reach` standard deviations of the input."""
        if column in self.inputs.labelled:
            return Cat(input=column, sd=1.0, contrast=reach**-2) if self.space.allows(Cat) else None
        if not (kinds := self.kinds_on(column)):
            return None
        kind = SE if SE in kinds else kinds[0]
        return radial(kind, {column: reach * self.inputs.deviations[column]})  # type: ignore[return-value]

    def line(self, column: int, through: float | None = None) -> Lin:
        """A line of size 1 whose zero is held, by default at the input's mean."""
        values = self.inputs.x[:, column]
        location = float(values.mean()) if through is None else through
        size = math.sqrt(float(np.mean((values - location) ** 2)))
        return Lin(input=column, sd=1 / size, location=location, fixed=["location"])


class TableParent:
    """Its kernel is a flat sum of products. A long table is screened on a sample of its rows."""

    def __init__(self, candidate: Candidate, space: Space, is_wide: bool) -> None:
        self.kernel, self.space, self.is_wide = candidate.kernel, space, is_wide
        self.table, self.problem = Table(space), space.problems[candidate.transform]
        self.terms = summands(self.kernel)
        self.signal = [term for term in self.terms if not is_noise(term)]
        self.noise = [term for term in self.terms if is_noise(term)]
        self.breadth = (1 + is_wide) * (3 if self.problem.n < FEW_ROWS else 1)
        self.log_n = math.log(self.problem.n)

    @cached_property
    def sample(self) -> Problem:
        n = self.problem.n
        return (
            self.problem.take(sample_rows(self.problem.inputs, SCREENED_ROWS, self.space.seed))
            if n > SCREENED_ROWS
            else self.problem
        )

    @cached_property
    def screen(self) -> Screen:
        rows = self.sample
        return ClassScreen(self.kernel, rows) if isinstance(rows, Classes) else Screen(self.kernel, rows)

    def others(self, *terms: Kernel) -> list[Kernel]:
        return [term for term in self.terms if all(term is not other for other in terms)]
