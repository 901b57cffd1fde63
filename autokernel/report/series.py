"""The report on one series."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from autokernel.arrays import Floats
from autokernel.data import Dataset, describe_reading
from autokernel.explain import Explanation, comparison_text, validation
from autokernel.explain.checks import Check, check_model
from autokernel.explain.prospect import Prospect, Trial, quick_trial, usual_horizon
from autokernel.explain.rivals import Rival, close_rivals, difference
from autokernel.explain.route import route
from autokernel.forecast import Ensemble
from autokernel.inference.threads import one_thread
from autokernel.report.check_plots import check_plot, route_plot
from autokernel.report.pages import data_address, render
from autokernel.report.part_plots import PartPlots
from autokernel.report.plots import Plot, save_plots, stacked
from autokernel.report.sections import Section, sections
from autokernel.report.series_plots import SeriesPlots
from autokernel.search import Outcome, Ranked, SearchOptions

_TABLE_ROWS = 12
_DOWNLOAD_ROWS = 5000


class Report:
    """Each piece is worked out when first needed, and shared by the page, the figures and the notebook."""

    def __init__(
        self,
        dataset: Dataset,
        outcome: Outcome,
        ensemble: Ensemble,
        options: SearchOptions | None = None,
        explanation: Explanation | None = None,
        horizon: int | None = None,
        future: Any = None,
        compared: Ranked | None = None,
        command: str | None = None,
        backtest: bool = True,
        name: str | None = None,
    ) -> None:
        self.dataset, self.outcome, self.options = dataset, outcome, options or SearchOptions()
        self.explanation = explanation or Explanation(dataset, outcome.best, outcome.space)
        self.fit, self.compared, self.command = self.explanation.fit, compared, command
        self._wants_backtest, self.name = backtest, name
        if horizon is None:
            horizon = len(future) if hasattr(future, "columns") else usual_horizon(self.fit)
        self.horizon = horizon
        regressors = [column.name for column in dataset.columns if column.role == "regressor"]
        self.awaited = regressors if future is None else []
        self.prospect = None if self.awaited else Prospect(self.fit, ensemble, horizon, future)

    @property
    def future_x(self) -> Floats | None:
        return self.prospect.x if self.prospect else None

    @cached_property
    def _series(self) -> SeriesPlots:
        return SeriesPlots(self.explanation)

    @cached_property
    def sections(self) -> list[Section]:
        return sections(self.explanation, PartPlots(self._series, self.future_x))

    @cached_property
    def checks(self) -> list[Check]:
        return check_model(self.fit)

    @cached_property
    def trial(self) -> Trial | None:
        if not self._wants_backtest or self.explanation.is_constant:
            return None
        return quick_trial(self.fit, self.outcome, self.options, self.horizon)

    @cached_property
    def rivals(self) -> list[Rival]:
        return close_rivals(self.dataset, self.outcome.ranking)

    @cached_property
    def plots(self) -> dict[str, Plot]:
        """Those that belong to no component."""
        series, prospect = self._series, self.prospect
        plots = [series.overview(prospect), *(check_plot(check, self.fit.axis) for check in self.checks)]
        others = {"ABCD"[place]: rival.ranked.model for place, rival in enumerate(self.rivals)}
        others |= {"Yours": self.compared.model} if self.compared else {}
        if prospect:
            plots += [series.forecast(prospect), *([series.rivals(others, prospect)] if others else [])]
        if self.trial:
            plots.append(series.backtest(self.trial))
        if self.outcome.edges:
            plots.append(route_plot(route(self.outcome)))
        return {plot.name: plot for plot in plots}

    def html(self) -> str:
        winner = self.outcome.ranking[0]
        with one_thread():
            steps = [section.parts_so_far for section in self.sections if not section.is_noise]
            return render(
                "series.html.j2",
                report=self,
                reading=describe_reading(self.dataset),
                block_errors=validation.block_errors(self.fit, steps).tolist() if steps else [],
                validation=validation,
                comparison=self.compared and comparison_text(winner, self.compared),
                compared_difference=self.compared and difference(self.dataset, winner, self.compared),
                **self._forecast_table(),
            )

    def _forecast_table(self) -> dict[str, Any]:
        if not self.prospect:
            return {}
        frame = self.prospect.frame.head(_DOWNLOAD_ROWS)
        text = frame.assign(ds=self.fit.axis.read(self.prospect.index[:_DOWNLOAD_ROWS]).to_text())
        return {
            "table": [self.prospect.figures(row) for row in range(min(len(frame), _TABLE_ROWS))],
            "download": data_address(text.to_csv(index=False, lineterminator="\n").encode(), "text/csv"),
            "download_rows": len(frame),
        }

    def notebook_html(self) -> str:
        """The first screen alone, as a fragment that brings no styles into the notebook."""
        with one_thread():
            return render("notebook.html.j2", report=self, overview=self._series.overview(self.prospect))

    def plot(self) -> Figure:
        with one_thread():
            return stacked([self._series.overview(self.prospect)])

    def plot_components(self) -> Figure:
        with one_thread():
            return stacked([replace(section.plots[0], title=section.title) for section in self.sections])

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        with one_thread():
            own = [plot for section in self.sections for plot in section.plots]
            return save_plots([*self.plots.values(), *own], folder)
