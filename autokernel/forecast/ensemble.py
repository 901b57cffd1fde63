"""Several models, forecasting as one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from autokernel.arrays import Floats
from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.forecast.members import Member, choose
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import parse_kernel
from autokernel.search import Outcome


@dataclass(frozen=True)
class Ensemble:
    """Each quantile is the weighted mean of the members' quantiles, in the user's units."""

    members: list[Member]
    dataset: Dataset

    @classmethod
    def of(cls, outcome: Outcome, dataset: Dataset) -> Ensemble:
        return cls(choose(outcome), dataset)

    @classmethod
    def alone(cls, model: Model, dataset: Dataset) -> Ensemble:
        return cls([Member(model, 1.0)], dataset)

    def refitted(self, outcome: Outcome, dataset: Dataset) -> Ensemble:
        return self.of(outcome, dataset)

    @property
    def has_floor(self) -> bool:
        return bool(self.dataset.y.min() >= 0)

    def quantiles(self, x: Floats, probabilities: ArrayLike, *, allow_negative: bool = False) -> Floats:
        return self._values(x, ndtri(np.asarray(probabilities, float))[:, None], allow_negative)

    def _values(self, x: Floats, scores: Floats, allow_negative: bool) -> Floats:
        total = np.zeros((len(scores), len(x)))
        with one_thread():
            for model, weight in self.members:
                mean, variance = model.predict(x, noise=True)
                total += weight * model.transform.inverse(mean + np.sqrt(variance) * scores)
        return np.maximum(total, 0.0) if self.has_floor and not allow_negative else total

    def sample(self, x: Floats, count: int, seed: int = 0, *, allow_negative: bool = False) -> Floats:
        rng, scores = np.random.default_rng(seed), []
        shares = rng.multinomial(count, [member.weight for member in self.members])
        with one_thread():
            for (model, _), share in zip(self.members, shares.tolist(), strict=True):
                if share:
                    mean, variance = model.predict(x, noise=True)
                    scores.append((model.sample(x, share, rng, noise=True) - mean) / np.sqrt(variance))
        return self._values(x, rng.permutation(np.concatenate(scores)), allow_negative)

    def to_dict(self) -> dict[str, Any]:
        return {
            "members": [
                {
                    "scaled_kernel": str(model.scaled_kernel),
                    "transform": model.transform.value,
                    "weight": weight,
                }
                for model, weight in self.members
            ]
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], outcome: Outcome, dataset: Dataset) -> Ensemble:
        try:
            members = [
                Member(
                    Model(
                        parse_kernel(m["scaled_kernel"]), outcome.space.problems[Transform(m["transform"])]
                    ),
                    float(m["weight"]),
                )
                for m in data["members"]
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The saved forecast is damaged ({type(error).__name__}: {error}).") from error
        return cls(members, dataset)
