"""Kernels on an input whose values are labels, coded as numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.kernels.bases import Stationary
from autokernel.kernels.parameters import SD, Parameter, Role
from autokernel.kernels.tree import Base

UNRELATED = 30.0
"""The contrast at which categories share nothing."""


class Cat(Stationary):
    """1 within a category, and exp(-contrast) between any two."""

    parameters = (SD, Parameter("contrast", Role.SHAPE, limits=(1e-5, UNRELATED)))

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        return np.where(lags > 1e-9, math.exp(-min(shape[0], 100.0)), 1.0)

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        return [np.where(lags > 1e-9, -shape[0] * correlation, 0.0)]


class Mix(Base):
    """w(x) w(x'), with a weight w for each of the codes `at`. The first weight is 1.

    Times another kernel, it is one latent function that each category takes its own multiple of.
    """

    def __init__(
        self,
        *,
        input: int = 0,
        weights: Sequence[float] = (1.0, 1.0),
        at: Iterable[float] = (),
        fixed: Iterable[str] = (),
        sd: float = math.nan,
    ) -> None:
        named = {f"weight{place}": weight / weights[0] for place, weight in enumerate(weights) if place}
        vars(self)["parameters"] = (SD, *(Parameter(name, Role.WEIGHT) for name in named))
        codes = tuple(at) or tuple(map(float, range(len(weights))))
        super().__init__(input=input, fixed=fixed, at=codes, sd=sd * abs(weights[0]), **named)

    def evolve(self, **fields: Any) -> Self:
        return super().evolve(parameters=self.parameters, **fields)

    @property
    def weights(self) -> Floats:
        return np.array([1.0, *self.values[1:]])

    def places(self, x: Floats) -> Ints:
        """The position in `at` of the code nearest to each of `x`."""
        codes = np.array(self.at)
        return np.searchsorted((codes[1:] + codes[:-1]) / 2, x)

    def weights_at(self, x: Floats, weights: Floats) -> Floats:
        """A code that is not in `at` gets the mean of `weights`."""
        places = self.places(x)
        return np.where(np.abs(np.take(self.at, places) - x) < 1e-9, weights[places], weights.mean())

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        first, second = (self.weights_at(x[..., self.input], self.weights) for x in (x1, x2))
        return self.values[0] ** 2 * first * second

    @cached_property
    def signature(self) -> str:
        return self._join([str(len(self.at)), *sorted(self.fixed)])

    def _arguments(self, spec: str) -> list[str]:
        shown = self._shown(spec)
        scale = [f"sd={shown.pop('sd')}"] if "sd" in shown else []
        codes = ", ".join(format(code, spec) for code in self.at)
        return [*scale, f"weights=[{', '.join(['1', *shown.values()])}]", f"at=[{codes}]"]
