"""Plots of the series itself: with its fit, its forecast, a backtest or other models."""

from functools import cached_property

import numpy as np
from matplotlib.axes import Axes

from autokernel.arrays import Bools, Floats
from autokernel.explain import Explanation
from autokernel.explain.curves import fitted_curve, is_traceable
from autokernel.explain.prospect import Prospect, Trial
from autokernel.explain.records import Curve
from autokernel.explain.variation import outlier_rows
from autokernel.explain.words import Z95
from autokernel.inference import Model
from autokernel.report.plots import Plot
from autokernel.report.strokes import Strokes, legend, number_axis
from autokernel.report.style import AMBER, BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY

_RIVAL_STYLES = ((ORANGE, "--"), (GREEN, "-."), (PURPLE, ":"), (AMBER, (0, (5, 1))), (SKY, (0, (1, 2))))


class SeriesPlots:
    def __init__(self, explanation: Explanation) -> None:
        self.explanation, self.fit = explanation, explanation.fit
        self.dataset, self.restore = self.fit.dataset, self.fit.model.transform.inverse
        self.is_traceable = is_traceable(
            self.fit, [p for part in explanation.parts for p in part.group.periods]
        )

    @cached_property
    def is_outlier(self) -> Bools:
        marks = np.zeros(self.dataset.n, bool)
        for part in self.explanation.parts:
            if part.group.kind == "outliers":
                marks[outlier_rows(part)] = True
        return marks

    @cached_property
    def fitted(self) -> Curve:
        return fitted_curve(self.explanation.parts)

    def data(self, ax: Axes, start: float = -np.inf, end: float = np.inf, colour: str = INK) -> Strokes:
        """The rows in a stretch of time, outliers aside."""
        strokes, times = Strokes(ax, self.fit.axis, self.is_traceable), self.fit.times
        rows = (times >= start) & (times <= end) & ~self.is_outlier
        strokes.dots(times[rows], self.dataset.y[rows], colour, label="Data" if colour == INK else None)
        number_axis(ax, self.dataset.value_name)
        return strokes

    def outliers(self, strokes: Strokes, start: float = -np.inf) -> None:
        """One that would flatten the rest of the plot sits at its edge, as an arrowhead."""
        rows = self.is_outlier & (self.fit.times >= start)
        low, high = strokes.ax.get_ylim()
        reach = 0.3 * (high - low)
        x, y = strokes.place(self.fit.times[rows]), self.dataset.y[rows]
        sides = (y > high + reach).astype(int) - (y < low - reach)
        for number, side in enumerate(np.unique(sides).tolist()):
            shown = np.clip(y, low, high) if side else y
            name = "Outlier" if number == 0 else None
            strokes.ax.plot(
                x[sides == side],
                shown[sides == side],
                "x^v"[side],
                color=PURPLE,
                mew=1.6,
                label=name,
                clip_on=False,
            )

    def model(self, strokes: Strokes, start: float = -np.inf, end: float = np.inf) -> None:
        x, mean, sd = (values[(self.fitted.x >= start) & (self.fitted.x <= end)] for values in self.fitted)
        if sd.any():
            strokes.band(x, self.restore(mean - Z95 * sd), self.restore(mean + Z95 * sd), BLUE, 0.18)
        strokes.line(x, self.restore(mean), BLUE, label="Fit")

    def _forecast(self, strokes: Strokes, prospect: Prospect) -> None:
        x, frame = prospect.x[:, 0], prospect.frame
        for level, alpha in ((95, 0.14), (80, 0.2)):
            strokes.band(x, frame[f"lo-{level}"].to_numpy(), frame[f"hi-{level}"].to_numpy(), ORANGE, alpha)
        strokes.line(x, frame["yhat"].to_numpy(), ORANGE, label="Forecast")
        seen = np.r_[self.dataset.y[~self.is_outlier], frame["yhat"]]
        strokes.keep_in_view(seen.min(), seen.max())

    def overview(self, prospect: Prospect | None) -> Plot:
        def draw(ax: Axes) -> None:
            strokes = self.data(ax)
            self.model(strokes)
            if prospect:
                self._forecast(strokes, prospect)
            self.outliers(strokes)
            legend(ax)

        shown = "the fitted model and the forecast" if prospect else "the fitted model"
        alt = f"{self.dataset.value_name} over time, with {shown}. {self.explanation.findings[0]}"
        return Plot("overview", alt, draw, wide=True, height=3.0)

    def _recent(self, ahead: Floats) -> float:
        """Where a plot starts if the times `ahead` are to fill about a third of it."""
        return min(self.fit.times[-1] - 2 * float(ahead[-1] - self.fit.times[-1]), self.fit.times[-5:][0])

    def forecast(self, prospect: Prospect) -> Plot:
        def draw(ax: Axes) -> None:
            start = self._recent(prospect.x[:, 0])
            strokes = self.data(ax, start)
            self.model(strokes, start)
            self._forecast(strokes, prospect)
            for number, path in enumerate(prospect.paths):
                name = None if number else "Paths"
                strokes.line(prospect.x[:, 0], path, GREY, lw=0.7, zorder=1.5, label=name)
            legend(ax)

        alt = f"The latest data, the forecast with its bands, and three possible paths. {prospect.headline}"
        return Plot("forecast", alt, draw, wide=True, height=2.8)

    def backtest(self, trial: Trial) -> Plot:
        def draw(ax: Axes) -> None:
            rows = trial.result.forecasts
            x = self.fit.axis.encode(rows["ds"])
            strokes = self.data(ax, x.min() - (x.max() - x.min()) / 3)
            for number, (_, window) in enumerate(rows.assign(x=x).groupby("cutoff")):
                at, low, high, median, naive = window[["x", "lo-95", "hi-95", "yhat", "naive"]].to_numpy().T
                strokes.band(at, low, high, ORANGE, 0.14)
                strokes.line(at, median, ORANGE, label=None if number else "Forecast")
                strokes.line(
                    at, naive, GREEN, lw=1, ls="--", zorder=1.5, label=None if number else "Repeating"
                )
                strokes.mark(at[0] - self.fit.axis.step / 2)
            legend(ax)

        alt = f"Forecasts from earlier dates against what happened. {trial.verdict}"
        return Plot("backtest", alt, draw, wide=True)

    def rivals(self, others: dict[str, Model], prospect: Prospect) -> Plot:
        def draw(ax: Axes) -> None:
            x = prospect.x
            strokes = self.data(ax, min(2 * self.fit.times[-1] - x[-1, 0], self.fit.times[-3]), colour=GREY)
            strokes.line(x[:, 0], medians[0], BLUE, lw=1.8, label="Best")
            for name, median, (colour, dashes) in zip(others, medians[1:], _RIVAL_STYLES, strict=False):
                strokes.line(x[:, 0], median, colour, lw=1.1, ls=dashes, label=name)
            legend(ax)

        floor = 0.0 if prospect.ensemble.has_floor else -np.inf
        medians = [
            np.maximum(model.transform.inverse(model.predict(prospect.x)[0]), floor)
            for model in (self.fit.model, *others.values())
        ]
        title = "What each of these models would forecast alone"
        return Plot("rivals", f"{title}: one line for each.", draw, wide=True, title=title)
