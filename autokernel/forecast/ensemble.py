"""Several models, forecasting as one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from autokernel.arrays import Floats
from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.forecast.members import Member, choose, stretch_of
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import parse_kernel
from autokernel.search import Outcome

_FREEDOM = 8
"""Of the Student t that gives a series' bands their tails. It is scaled to a variance of 1."""
_BLOCK_CELLS = 1 << 20

Moments = tuple[Floats, Floats]
"""One member's means and standard deviations, on its own scale."""


@dataclass(frozen=True)
class Ensemble:
    """Each quantile is the weighted mean of the members' quantiles, in the user's units.

    With a `stretch`, members have heavier tails than a Gaussian's, and their spread after the data ends is
    multiplied by it. Without one, each is its exact posterior.
    """

    members: list[Member]
    dataset: Dataset
    stretch: float | None = None

    @classmethod
    def of(cls, outcome: Outcome, dataset: Dataset, earlier: Sequence[Member] = ()) -> Ensemble:
        """For a series, this fits the structural models."""
        with one_thread():
            members = choose(outcome, dataset, earlier)
            return cls(members, dataset, stretch_of(members) if outcome.space.inputs.is_series else None)

    @classmethod
    def alone(cls, model: Model, dataset: Dataset) -> Ensemble:
        return cls([Member(model, 1.0)], dataset)

    def refitted(self, outcome: Outcome, dataset: Dataset) -> Ensemble:
        """The ensemble for a search that was carried over to more rows. Fits start from this one's values."""
        return self.of(outcome, dataset, self.members)

    @property
    def has_floor(self) -> bool:
        """Whether values are kept at zero or above, as they are if none in the data was negative."""
        return bool(self.dataset.y.min() >= 0)

    def quantiles(self, x: Floats, probabilities: ArrayLike, *, allow_negative: bool = False) -> Floats:
        """Of a new observation at each row of `x`, as (probabilities, rows)."""
        asked = np.asarray(probabilities, float)
        scores = stdtrit(_FREEDOM, asked) * math.sqrt(1 - 2 / _FREEDOM) if self.stretch else ndtri(asked)
        return self._values(x, self._moments(x), np.repeat(scores[:, None], len(x), axis=1), allow_negative)

    def sample(self, x: Floats, count: int, seed: int = 0, *, allow_negative: bool = False) -> Floats:
        """Joint paths of new observations, as (count, rows), with the same quantiles as `quantiles` gives.

        Each path takes its shape from one member, chosen by weight.
        """
        rng, moments, scores = np.random.default_rng(seed), self._moments(x), np.empty((count, len(x)))
        sources = rng.choice(len(self.members), count, p=[member.weight for member in self.members])
        with one_thread():
            for source in np.unique(sources):
                (mean, sd), paths = moments[source], np.flatnonzero(sources == source)
                scores[paths] = (
                    self.members[source].model.sample(x, len(paths), rng, noise=True) - mean
                ) / sd
        if self.stretch:
            scores *= np.sqrt((_FREEDOM - 2) / rng.chisquare(_FREEDOM, (count, 1)))
        return self._values(x, moments, scores, allow_negative)

    def _moments(self, x: Floats) -> list[Moments]:
        with one_thread():
            posteriors = [model.predict(x, noise=True) for model, _ in self.members]
        return [(mean, np.sqrt(variance)) for mean, variance in posteriors]

    def _values(self, x: Floats, moments: list[Moments], scores: Floats, allow_negative: bool) -> Floats:
        """Overwrites `scores`, which are in standard deviations, with the values that they stand for."""
        if self.stretch:
            scores[:, x[:, 0] > self.dataset.x[-1, 0]] *= self.stretch
        for block in np.array_split(scores, 1 + scores.size // _BLOCK_CELLS):
            block[:] = sum(
                weight * model.transform.inverse(mean + sd * block)
                for (model, weight), (mean, sd) in zip(self.members, moments, strict=True)
            )
        return np.maximum(scores, 0.0, out=scores) if self.has_floor and not allow_negative else scores

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. The kernels are in scaled units, so that they come back to the last digit."""
        members = [
            {"scaled_kernel": str(model.scaled_kernel), "transform": model.transform.value, "weight": weight}
            for model, weight in self.members
        ]
        return {"members": members, "stretch": self.stretch}

    @classmethod
    def from_dict(cls, data: dict[str, Any], outcome: Outcome, dataset: Dataset) -> Ensemble:
        try:
            members = [_restored(saved, outcome) for saved in data["members"]]
            stretch = None if data["stretch"] is None else float(data["stretch"])
            weights = [member.weight for member in members]
            if not (math.isclose(sum(weights), 1) and min(weights) > 0 and 0 < (stretch or 1) < math.inf):
                raise ValueError("a weight or the stretch is out of range")
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The saved forecast is damaged ({type(error).__name__}: {error}).") from error
        return cls(members, dataset, stretch)


def _restored(saved: dict[str, Any], outcome: Outcome) -> Member:
    problem = outcome.space.problems[Transform(saved["transform"])]
    return Member(Model(parse_kernel(saved["scaled_kernel"]), problem), float(saved["weight"]))
