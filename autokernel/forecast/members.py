"""Which models a forecast averages, with what weights, and how far their recent errors widen its bands."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from autokernel.data import Dataset
from autokernel.forecast.broad import broad_member
from autokernel.forecast.structural import FITTED_ROWS, Structural, is_allowed
from autokernel.inference import Model, NotPositiveDefinite
from autokernel.search import Outcome

_FEW, _CHEAP_ROWS = 3, 1000
_SEARCHED_TEMPER, _STRUCTURAL_TEMPER = 8.0, 10.0
"""The BIC, and the NLL, that cut a weight by a factor of e. Bayes's rule has 2 and 1, and is too sure."""
_LEAST_SHARE = 0.05
"""Of its own group. A lighter member adds nothing but its cost, or a wild quantile of a logarithm."""


class Member(NamedTuple):
    model: Model
    weight: float


def choose(outcome: Outcome, dataset: Dataset, earlier: Sequence[Member] = ()) -> list[Member]:
    """The structural model on each scale, then the best of the search. Fits start from `earlier` members."""
    structural = _structural(outcome, dataset, earlier)
    ranking = outcome.ranking[: _FEW if structural or dataset.n > _CHEAP_ROWS else None]
    searched = _weighted([r.model for r in ranking], [r.score / _SEARCHED_TEMPER for r in ranking])
    if broad := broad_member(outcome.best, outcome.space):
        return [*(Member(model, weight * (1 - broad[1])) for model, weight in searched), Member(*broad)]
    if not structural:
        return searched
    share = _searched_share(outcome.best, max(structural, key=lambda member: member.weight).model)
    groups = ((structural, 1 - share), (searched, share))
    return [Member(model, weight * part) for group, part in groups for model, weight in group]


def _structural(outcome: Outcome, dataset: Dataset, earlier: Sequence[Member]) -> list[Member]:
    if not dataset.axis or not is_allowed(outcome.space):
        return []
    family, fits = Structural(outcome.best, outcome.space, dataset.axis), []
    # A long series leaves no doubt about its scale.
    for transform in outcome.space.problems if dataset.n <= FITTED_ROWS else [outcome.best.transform]:
        start = next((model for model, _ in earlier if model.transform is transform), None)
        with suppress(NotPositiveDefinite):
            fits.append(family.fit(transform, start))
    return (
        _weighted([fit.model for fit in fits], [fit.misfit / _STRUCTURAL_TEMPER for fit in fits])
        if fits
        else []
    )


def _weighted(models: list[Model], costs: ArrayLike) -> list[Member]:
    weights = softmax(np.negative(costs))
    weights[weights < _LEAST_SHARE] = 0
    pairs = zip(models, (weights / weights.sum()).tolist(), strict=True)
    return [Member(model, weight) for model, weight in pairs if weight]


def _searched_share(winner: Model, structural: Model) -> float:
    """A tenth on a short series and half on a long one. More if the winner's errors are far the smaller."""
    theirs, ours = (_typical_error(model) for model in (winner, structural))
    by_length = 0.5 / (1 + (250 / winner.problem.n) ** 2)
    far = 2 + 100 / winner.problem.n  # On few rows, a winner can have small errors by overfitting.
    return float(np.clip(max(by_length, 1 - far * theirs / ours if ours else 0.0), 0.1, 1 - 1e-9))


def _recent(model: Model) -> Model:
    return model.given(slice(-FITTED_ROWS, None)) if model.problem.n > FITTED_ROWS else model


def _typical_error(model: Model) -> float:
    """The mean one-step error in the user's units, once half of the rows have been seen."""
    model = _recent(model)
    errors, deviations = model.innovations()
    sizes = np.abs(errors) * deviations * np.exp(-model.problem.log_slopes) / model.problem.spread
    return float(sizes[len(sizes) // 2 :].mean())


def stretch_of(members: Sequence[Member]) -> float:
    """The factor on every member's standard deviation, after the data ends.

    It follows the latest one-step errors part of the way, and allows for values fitted to few rows.
    """
    errors = np.array([_recent(model).innovations()[0] for model, _ in members])
    squares = np.array([weight for _, weight in members]) @ np.minimum(errors**2, 25)
    n = len(squares)
    latest = np.average(squares, weights=0.5 ** (np.arange(n)[::-1] / max(n / 12, 8)))
    return 1.04 * (1 + 4 / n) * max(float(latest), 0.25) ** 0.35
