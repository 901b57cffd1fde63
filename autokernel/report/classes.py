"""The report on a table whose value is a class. It answers to the same names as the other reports."""

import os
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from autokernel.arrays import Floats
from autokernel.data import describe_reading, safe_cell
from autokernel.errors import InputError
from autokernel.explain import comparison_text
from autokernel.explain.classes import ClassExplanation
from autokernel.explain.route import route
from autokernel.forecast.class_ensemble import ClassEnsemble, class_frame
from autokernel.forecast.projections import labelled_rows
from autokernel.inference.threads import one_thread
from autokernel.report.check_plots import route_plot
from autokernel.report.class_plots import ClassPlots
from autokernel.report.pages import data_address, render
from autokernel.report.plots import Plot, save_plots, stacked
from autokernel.search import Outcome, Ranked, SearchOptions

_DOWNLOAD_ROWS = 10_000


class ClassReport:
    def __init__(
        self,
        outcome: Outcome,
        ensemble: ClassEnsemble,
        explanation: ClassExplanation,
        options: SearchOptions,
        future_x: Floats | None = None,
        compared: Ranked | None = None,
        command: str | None = None,
        name: str | None = None,
    ) -> None:
        self.outcome, self.ensemble, self.explanation, self.options = outcome, ensemble, explanation, options
        self.future_x, self.compared, self.command, self.name = future_x, compared, command, name
        self.dataset, self._draw = explanation.dataset, ClassPlots(explanation)

    @cached_property
    def curves(self) -> list[Plot]:
        with one_thread():
            return [self._draw.alone(*pair) for pair in self.explanation.alone.items()]

    @cached_property
    def overview(self) -> Plot | None:
        """With one input, its curves show the boundary."""
        plane = self.explanation.plane
        with one_thread():
            return self._draw.boundary(*plane) if plane else next(iter(self.curves), None)

    @cached_property
    def evidence(self) -> Plot | None:
        return self._draw.evidence() if len(self.explanation.used) > 1 else None

    @cached_property
    def search(self) -> Plot | None:
        return route_plot(route(self.outcome)) if self.outcome.edges else None

    def _download(self) -> str | None:
        if self.future_x is None:
            return None
        x = self.future_x[:_DOWNLOAD_ROWS]
        frames = [
            labelled_rows(self.dataset, x, True),
            class_frame(self.dataset, self.ensemble.probabilities(x), True),
        ]
        frame = pd.concat(frames, axis=1).rename(columns=safe_cell)
        return data_address(frame.to_csv(index=False, lineterminator="\n").encode(), "text/csv")

    def html(self) -> str:
        return render(
            "classes.html.j2",
            report=self,
            reading=describe_reading(self.dataset),
            comparison=self.compared and comparison_text(self.outcome.ranking[0], self.compared),
            download=self._download(),
            download_rows=_DOWNLOAD_ROWS,
        )

    def notebook_html(self) -> str:
        return render("classes_notebook.html.j2", report=self)

    def plot(self) -> Figure:
        return _figure([self.overview] if self.overview else [])

    def plot_components(self) -> Figure:
        return _figure(self.curves)

    def save_figures(self, folder: str | os.PathLike[str]) -> list[Path]:
        plots = [self.overview, self.evidence, *self.curves, self.search]
        return save_plots({plot.name: plot for plot in plots if plot}.values(), folder)


def _figure(plots: list[Plot]) -> Figure:
    if not plots:
        raise InputError("No input tells the classes apart, so there is nothing to draw.")
    return stacked(plots)
