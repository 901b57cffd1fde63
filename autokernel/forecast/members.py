"""Which models a forecast averages, and their weights."""

from typing import NamedTuple

import numpy as np

from autokernel.inference import Model
from autokernel.search import Outcome


class Member(NamedTuple):
    model: Model
    weight: float


def choose(outcome: Outcome) -> list[Member]:
    ranking = outcome.ranking[: 12 if outcome.best.problem.n <= 1000 else 2]
    scores = np.array([ranked.score for ranked in ranking])
    weights = np.exp((scores.min() - scores) / 8)
    return [Member(r.model, w) for r, w in zip(ranking, (weights / weights.sum()).tolist(), strict=True)]
