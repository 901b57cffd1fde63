"""What `search`, `fit` and `load` return for a table whose value is a class."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NoReturn

import pandas as pd

from autokernel.api import storage
from autokernel.api.fitted_model import Comparison, FittedModel
from autokernel.api.result import SearchResult
from autokernel.data import Dataset
from autokernel.errors import InputError
from autokernel.explain.classes import ClassExplanation
from autokernel.forecast.class_ensemble import ClassEnsemble, class_frame
from autokernel.forecast.projections import labelled_rows, projected_rows
from autokernel.inference.threads import one_thread
from autokernel.search import Outcome, Ranked, SearchOptions, Space, refitting


class _Classifying:
    """Takes the place of what `Forecaster` does with numbers."""

    dataset: Dataset
    ensemble: Any

    def predict(self, rows: Any) -> pd.DataFrame:
        """For each of `rows`: the likeliest class as yhat, and each class's probability as p(NAME)."""
        return class_frame(self.dataset, self.ensemble.probabilities(self.dataset.design(rows)))

    def forecast(
        self, horizon: int | None = None, level: Any = None, *, future: Any = None, **_: Any
    ) -> pd.DataFrame:
        """`predict` for the rows of `future`, after their inputs."""
        x = projected_rows(self.dataset, horizon, future)
        frames = [labelled_rows(self.dataset, x), class_frame(self.dataset, self.ensemble.probabilities(x))]
        frame = pd.concat(frames, axis=1)
        frame.attrs["notes"] = []
        return frame

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("That needs a value that is a number. For classes, use predict.")

    sample = decompose = _refuse


class ClassModel(_Classifying, FittedModel):  # type: ignore[misc]
    """`kernel` is the prior on each class's log odds, and `nll` is from the Laplace approximation."""

    def __init__(self, ranked: Ranked, dataset: Dataset, space: Space) -> None:
        super().__init__(ranked, dataset, space)
        self.ensemble = ClassEnsemble.of([ranked])

    @property
    def mean(self) -> float:
        """Each class's own level is averaged over, under a vague prior about 0."""
        return 0.0

    @cached_property
    def explanation(self) -> Any:
        return ClassExplanation(self.dataset, self.model, self.space)


class ClassResult(_Classifying, SearchResult):  # type: ignore[misc]
    """The winner explains which inputs separate the classes. Predictions average over the best models."""

    def __init__(
        self, dataset: Dataset, outcome: Outcome, options: SearchOptions, was_searched: bool = True
    ) -> None:
        super().__init__(dataset, outcome, options, was_searched)
        self.models = [ClassModel(ranked, dataset, outcome.space) for ranked in outcome.ranking]
        self.ensemble = ClassEnsemble.of(outcome.ranking)

    def summary(self) -> dict[str, Any]:
        explanation: Any = self.explanation
        return super().summary() | storage.plain(explanation.class_summary())

    def compare(self, kernel: Any) -> Comparison:
        theirs = super().compare(kernel).model
        return Comparison(ClassModel(theirs.ranked, self.dataset, theirs.space), self.best)

    def page(
        self,
        horizon: int | None = None,
        future: Any = None,
        compared: Comparison | None = None,
        command: str | None = None,
        name: str | None = None,
    ) -> Any:
        from autokernel.report.classes import ClassReport

        x = None if horizon is None and future is None else projected_rows(self.dataset, horizon, future)
        explanation: Any = self.explanation
        theirs = compared.model.ranked if compared else None
        return ClassReport(self.outcome, self.ensemble, explanation, self.options, x, theirs, command, name)

    def refitted(self, dataset: Dataset) -> SearchResult:
        if dataset is self.dataset:
            return self
        with one_thread():
            outcome = refitting.refit(self.outcome, Space.of(dataset, self.options))
        return self._followed_by(dataset, outcome, None) if outcome else self._started_again(dataset)
