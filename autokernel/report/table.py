"""The report on one table. It answers to the same names as the report on a series."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from autokernel.arrays import Floats
from autokernel.data import describe_reading, safe_cell
from autokernel.explain import comparison_text
from autokernel.explain.route import route
from autokernel.explain.tables import TableExplanation
from autokernel.forecast import Ensemble
from autokernel.forecast.frames import DEFAULT_LEVELS
from autokernel.forecast.projections import labelled_rows, projected_rows, projection_frame, recurring_inputs
from autokernel.inference.threads import one_thread
from autokernel.report.check_plots import route_plot
from autokernel.report.pages import data_address, render
from autokernel.report.plots import Plot, save_plots, stacked
from autokernel.report.table_plots import COLOURS, TablePlots
from autokernel.search import Outcome, Ranked, SearchOptions

_MOST_CURVES = 16
_DOWNLOAD_ROWS = 10_000


class TableReport:
    def __init__(
        self,
        outcome: Outcome,
        ensemble: Ensemble,
        explanation: TableExplanation,
        options: SearchOptions,
        horizon: int | None = None,
        future: Any = None,
        compared: Ranked | None = None,
        command: str | None = None,
    ) -> None:
        self.outcome, self.ensemble, self.explanation, self.options = outcome, ensemble, explanation, options
        self.fit, self.compared, self.command = explanation.fit, compared, command
        self.dataset, self._draw = self.fit.dataset, TablePlots(self.fit)
        self._recurring = None if future is not None else recurring_inputs(self.dataset)
        if horizon is None and self._recurring is not None and len(self._recurring) <= _DOWNLOAD_ROWS:
            horizon = max(
                min(len(np.unique(self.dataset.x[:, 0])) // 5, _DOWNLOAD_ROWS // len(self._recurring)), 1
            )
        is_asked = horizon is not None or future is not None
        self.future_x = projected_rows(self.dataset, horizon, future) if is_asked else None

    @cached_property
    def overview(self) -> list[Plot]:
        explanation, used = self.explanation, self.explanation.used
        if explanation.is_surface:
            return self._draw.surface(*used)
        return [self._draw.importance(explanation.responses)] * (len(used) > 1) + [self.held_out]

    @cached_property
    def held_out(self) -> Plot:
        return self._draw.held_out(self.explanation.findings[-1])

    @cached_property
    def curves(self) -> list[Plot]:
        responses = self.explanation.responses[:_MOST_CURVES]
        return [self._draw.response(response, self.explanation.course(response)) for response in responses]

    @cached_property
    def interactions(self) -> dict[str, Plot]:
        pairs = enumerate(zip(self.explanation.effects, self.explanation.components, strict=True))
        return {
            e.name: self._draw.interaction(e, at, c.headline) for at, (e, c) in pairs if len(e.columns) > 1
        }

    @cached_property
    def projection(self) -> Plot | None:
        if self.future_x is None or self._recurring is None:
            return None
        chosen = _spread_out(self._recurring[~np.isnan(self._recurring).any(axis=1)])
        given = [column.role == "input" for column in self.dataset.columns]
        x = self.future_x[(self.future_x[:, None, given] == chosen).all(axis=2).any(axis=1)]
        return (
            self._draw.projection(x, self.ensemble.quantiles(x, [0.025, 0.5, 0.975]), list(chosen))
            if len(x)
            else None
        )

    @cached_property
    def search(self) -> Plot | None:
        return route_plot(route(self.outcome)) if self.outcome.edges else None

    def _download(self) -> str | None:
        if self.future_x is None:
            return None
        x = self.future_x[:_DOWNLOAD_ROWS]
        frame, inputs = (
            projection_frame(self.ensemble, x, DEFAULT_LEVELS),
            labelled_rows(self.dataset, x, True),
        )
        frame[frame.columns[: inputs.shape[1]]] = inputs
        text = frame.rename(columns=safe_cell).to_csv(index=False, lineterminator="\n", float_format="%.8g")
        return data_address(text.encode(), "text/csv")

    def html(self) -> str:
        with one_thread():
            return render(
                "table.html.j2",
                report=self,
                reading=describe_reading(self.dataset),
                comparison=self.compared and comparison_text(self.outcome.ranking[0], self.compared),
                download=self._download(),
                download_rows=_DOWNLOAD_ROWS,
            )

    def notebook_html(self) -> str:
        with one_thread():
            return render("table_notebook.html.j2", report=self)

    def plot(self) -> Figure:
        with one_thread():
            return stacked([self.projection] if self.projection else self.overview)

    def plot_components(self) -> Figure:
        with one_thread():
            return stacked([*self.curves, *self.interactions.values()] or self.overview)

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        with one_thread():
            plots = [
                *self.overview,
                self.held_out,
                *self.curves,
                *self.interactions.values(),
                self.projection,
                self.search,
            ]
            return save_plots({plot.name: plot for plot in plots if plot}.values(), folder)


def _spread_out(combinations: Floats) -> Floats:
    """A few combinations of the inputs, from across the one that has the most values."""
    if len(combinations) <= len(COLOURS):
        return combinations
    widest = max(range(combinations.shape[1]), key=lambda place: len(np.unique(combinations[:, place])))
    others = np.delete(combinations, widest, axis=1)
    alike = combinations[(others == others[0]).all(axis=1)]
    alike = alike if len(alike) > 1 else combinations
    return alike[np.unique(np.rint(np.linspace(0, len(alike) - 1, len(COLOURS))).astype(int))]
