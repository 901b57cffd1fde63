"""What `search`, `fit` and `load` return."""

from __future__ import annotations

import os
import warnings
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from autokernel.api import storage
from autokernel.api.fitted_model import Comparison, FittedModel, read_kernel
from autokernel.api.forecaster import Forecaster, check_forecast, report_horizon
from autokernel.api.settings import Settings
from autokernel.data import Dataset, TimeAxis
from autokernel.errors import InputError
from autokernel.explain import Explanation
from autokernel.explain.tables import TableExplanation
from autokernel.files import write_whole
from autokernel.forecast import Ensemble
from autokernel.inference.threads import one_thread
from autokernel.kernels import Kernel
from autokernel.search import Outcome, SearchOptions, Space, compare, fit_kernel, refitting, search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from autokernel.report import Report, TableReport


class MisfitWarning(UserWarning):
    """After an update: the new rows do not follow the saved structure."""


def check_report(
    dataset: Dataset, horizon: int | None = None, future: Any = None, compare: str | None = None
) -> None:
    """Raise what `report` would, before any time is spent on a search."""
    if (horizon := report_horizon(horizon, future)) is not None:
        check_forecast(dataset, horizon, future=future)
    if compare is not None:
        read_kernel(compare, dataset)


class SearchResult(Forecaster):
    """The winner (`best`) explains the data. A search's forecasts average over several models.

    `models` is the ranking. It starts with the lowest BIC after the price of searched periods and dates, and
    includes the lowest plain BIC. `misfit` is None, or says how new rows departed from the winner.
    """

    def __new__(cls, dataset: Dataset | None = None, *_: Any, **__: Any) -> SearchResult:
        """A table whose value is a class gets a `ClassResult`."""
        from autokernel.api.class_result import ClassResult

        return super().__new__(ClassResult if dataset and dataset.value_categories else cls)

    def __init__(
        self, dataset: Dataset, outcome: Outcome, options: SearchOptions, was_searched: bool = True
    ) -> None:
        self.dataset, self.outcome, self.options, self.was_searched = dataset, outcome, options, was_searched
        self.models = [FittedModel(ranked, dataset, outcome.space) for ranked in outcome.ranking]
        self.misfit: str | None = None
        self._searched_until = float(dataset.x[-1, 0]) if dataset.axis else None

    def __repr__(self) -> str:
        return f"<SearchResult of {self.dataset.n:,} rows: {self.best!r}>"

    def _repr_html_(self) -> str:
        return self.page().notebook_html()

    @property
    def best(self) -> FittedModel:
        return self.models[0]

    @property
    def graph(self) -> Any:
        """A networkx DiGraph of the structures tried, with the `move` on each edge."""
        return self.outcome.graph

    @property
    def axis(self) -> TimeAxis | None:
        """`axis.encode(times)` gives the numbers that kernels take."""
        return self.dataset.axis

    @property
    def explanation(self) -> Explanation | TableExplanation:
        return self.best.explanation

    @cached_property
    def ensemble(self) -> Ensemble:  # type: ignore[override]
        with one_thread():
            return Ensemble.of(self.outcome, self.dataset) if self.was_searched else self.best.ensemble

    @property
    def findings(self) -> list[str]:
        """The few sentences that matter most."""
        return self.explanation.findings

    @property
    def notes(self) -> list[str]:
        """Reasons to trust this result less."""
        cause = {"interrupt": "was interrupted", "time limit": "reached its time limit"}
        stopped = self.outcome.stopped
        early = stopped and f"The search {cause[stopped]}, so this is the best model found until then."
        return [note for note in (early, self.misfit) if note]

    def describe(self) -> str:
        """Each of the winner's components in plain English."""
        return "\n".join([self.best.describe(), *self.notes])

    def summary(self) -> dict[str, Any]:
        """The winner and its components, as plain JSON."""
        best = self.best
        summary = {
            "n": self.dataset.n,
            "kernel": str(best.kernel),
            "structure": best.kernel.structure,
            "transform": best.transform,
            "nll": best.nll,
            "n_parameters": best.n_parameters,
            "bic": best.bic,
            "candidates": len(self.outcome.steps),
            "seconds": self.outcome.seconds,
            "stopped": self.outcome.stopped,
            "findings": self.findings,
            "components": self.explanation.summary(),
            "reading": self.dataset.reading.lines(),
            "notes": self.notes,
        }
        if isinstance(self.explanation, TableExplanation):
            summary |= self.explanation.table_summary()
        return storage.plain(summary)

    def decompose(self, times: Any = None, *, horizon: int | None = None, future: Any = None) -> pd.DataFrame:
        """The winner's components. See `FittedModel.decompose`."""
        return self.best.decompose(times, horizon=horizon, future=future)

    def compare(self, kernel: str | Kernel) -> Comparison:
        """Fit `kernel` and set it beside the winner, which pays for having been searched."""
        theirs = compare(self.outcome, read_kernel(kernel, self.dataset))
        return Comparison(FittedModel(theirs, self.dataset, self.outcome.space), self.best)

    def page(
        self,
        horizon: int | None = None,
        future: Any = None,
        compared: Comparison | None = None,
        command: str | None = None,
        name: str | None = None,
    ) -> Report | TableReport:
        """The report, before it is written. `command` makes it again, and `name` is its heading."""
        from autokernel.report import Report, TableReport

        if isinstance(self.explanation, TableExplanation):
            theirs = compared.model.ranked if compared else None
            return TableReport(
                self.outcome, self.ensemble, self.explanation, self.options, horizon, future, theirs, command
            )
        return Report(
            self.dataset,
            self.outcome,
            self.ensemble,
            options=self.options,
            explanation=self.explanation,
            horizon=report_horizon(horizon, future),
            future=future,
            compared=compared.model.ranked if compared else None,
            command=command,
            name=name,
        )

    def report(
        self,
        path: str | os.PathLike[str] = "report.html",
        *,
        horizon: int | None = None,
        future: Any = None,
        compare: str | Kernel | None = None,
        figures: str | os.PathLike[str] | None = None,
    ) -> Path:
        """Write one self-contained HTML file. `figures` is a folder for each plot as PDF and SVG."""
        page = self.page(horizon, future, None if compare is None else self.compare(compare))
        write_whole(path, page.html())
        if figures is not None:
            page.save_figures(Path(figures).expanduser())
        return Path(path)

    def plot(self, horizon: int | None = None, *, future: Any = None) -> Figure:
        """The data, the fit and the forecast."""
        return self.page(horizon, future).plot()

    def plot_components(self, horizon: int | None = None, *, future: Any = None) -> Figure:
        return self.page(horizon, future).plot_components()

    def update(self, new_rows: Any, **reading: Any) -> SearchResult:
        """A new result with more rows, refitted from the fitted values. This one is left as it is.

        New rows replace old ones at the same time. They are read as the first rows were, but for any
        `reading` options. Gives a MisfitWarning if they do not follow the winner.
        """
        settings = Settings.of(reading)
        if others := [name for name in reading if not hasattr(settings.read, name)]:
            raise InputError(f"An update keeps the options of its search, so it takes no {others[0]!r}.")
        updated = self.refitted(self.dataset.extended(new_rows, settings.read))
        if updated.misfit:
            warnings.warn(updated.misfit, MisfitWarning, stacklevel=2)
        return updated

    def refitted(self, dataset: Dataset) -> SearchResult:
        """`update`, for this result's dataset once it has been extended."""
        old = self.dataset
        if all(
            np.array_equal(getattr(old, part), getattr(dataset, part))
            for part in ("x", "y", "error", "exposure")
        ):
            same = self._followed_by(dataset, self.outcome, self.misfit)
            same.ensemble = replace(self.ensemble, dataset=dataset)
            return same
        space = Space.of(dataset, self.options)
        with one_thread():
            if (outcome := refitting.refit(self.outcome, space)) is None:
                return self._started_again(dataset)
            groups = [refitting.new_rows(old, dataset)]
            groups += [] if self._searched_until is None else [dataset.x[:, 0] > self._searched_until]
            how = refitting.misfit(self.outcome, space, *groups)
            misfit = how and f"The saved structure no longer fits: the new rows {how}. Search again."
            updated = self._followed_by(dataset, outcome, misfit)
            if self.was_searched:
                updated.ensemble = self.ensemble.refitted(outcome, dataset)
        return updated

    def _followed_by(self, dataset: Dataset, outcome: Outcome, misfit: str | None) -> SearchResult:
        later = SearchResult(dataset, outcome, self.options, self.was_searched)
        later.misfit, later._searched_until = misfit, self._searched_until
        return later

    def _started_again(self, dataset: Dataset) -> SearchResult:
        if not self.was_searched:
            return SearchResult(
                dataset, fit_kernel(dataset, self.best.kernel, self.options), self.options, False
            )
        is_log = self.best.transform == "log" and dataset.y.min() <= 0
        why = "it is of logarithms, and a new value is not positive" if is_log else "it cannot be refitted"
        fresh = SearchResult(dataset, search(dataset, self.options), self.options)
        fresh.misfit = f"The saved structure no longer fits: {why}. A new search has replaced it."
        return fresh

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the models and their data as JSON, for `load`."""
        write_whole(path, self.to_json())
        return Path(path)

    def to_json(self, name: str | None = None) -> str:
        """What `save` writes. `name` is that of the series, if it is one of many."""
        return storage.seal(
            {
                "name": name,
                "options": storage.plain(asdict(self.options)),
                "was_searched": self.was_searched,
                "searched_until": self._searched_until,
                "misfit": self.misfit,
                "outcome": storage.outcome_to_dict(self.outcome),
                "ensemble": self.ensemble.to_dict() if self.was_searched else None,
                "data": self.dataset.to_dict(),
            }
        )

    @classmethod
    def from_json(cls, text: str | bytes, source: object = "The text") -> SearchResult:
        with storage.unsealed(text, source) as body:
            dataset, options = Dataset.from_dict(body["data"]), SearchOptions(**body["options"])
            outcome = storage.outcome_from_dict(body["outcome"], Space.of(dataset, options))
            result = cls(dataset, outcome, options, body["was_searched"])
            result.misfit, result._searched_until = body["misfit"], body["searched_until"]
            if body["ensemble"]:
                result.ensemble = Ensemble.from_dict(body["ensemble"], outcome, dataset)
            return result
