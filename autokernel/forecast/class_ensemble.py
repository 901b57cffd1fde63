"""Several models of a class, predicting as one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.inference.class_posterior import ClassPosterior
from autokernel.inference.threads import one_thread
from autokernel.search import Ranked

_TEMPERING = 8.0
"""BIC weights would give nearly all to the winner, whose lead on a few hundred rows is often chance."""
_LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class ClassEnsemble:
    posteriors: list[ClassPosterior]
    weights: Floats

    @classmethod
    def of(cls, ranking: Sequence[Ranked]) -> ClassEnsemble:
        scores = np.array([ranked.score for ranked in ranking])
        weights = np.exp((scores.min() - scores) / _TEMPERING)
        kept = np.flatnonzero(weights >= _LEAST_WEIGHT).tolist()
        posteriors = [ClassPosterior.of(ranking[place].model) for place in kept]
        return cls(posteriors, weights[kept] / weights[kept].sum())

    def probabilities(self, x: Floats) -> Floats:
        with one_thread():
            return np.tensordot(self.weights, [each.probabilities(x) for each in self.posteriors], 1)

    def to_dict(self) -> dict[str, Any]:
        """There is nothing to save, since it all follows from the ranking."""
        return {}


def class_frame(dataset: Dataset, probabilities: Floats, as_text: bool = False) -> pd.DataFrame:
    """The likeliest class as yhat, and then p(NAME) for each. `as_text` suits it to a CSV file."""
    names = dataset.value_categories or ()
    frame = pd.DataFrame(probabilities, columns=[f"p({name})" for name in names])
    labels = np.array([safe_cell(name) if as_text else name for name in names], object)
    frame.insert(0, "yhat", labels[probabilities.argmax(axis=1)])
    return frame
