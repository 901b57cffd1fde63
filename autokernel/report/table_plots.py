"""The figures of a table's report: curves for single inputs, and heat maps for pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes

from autokernel.arrays import Floats
from autokernel.explain.tables.explanation import Effect
from autokernel.explain.tables.fit import Response, TableFit
from autokernel.explain.words import Z95, figure, join, rounded_to
from autokernel.report.plots import Plot, is_narrow, label
from autokernel.report.strokes import legend, number_axis
from autokernel.report.style import AMBER, BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, AMBER, SKY)
_CELLS = 48
_MAP_CELLS = 110
_DOTS = 600


class TablePlots:
    def __init__(self, fit: TableFit) -> None:
        self.fit, self._rows = fit, fit.sample[:: -(-len(fit.sample) // _DOTS)]

    def input_axis(self, axis: Any, column: int) -> None:
        fit = self.fit
        axis.set_label_text(label(fit.names[column]))
        if labels := fit.labels(column):
            codes = fit.points(column)
            names = [label(labels[int(code)], max(36 // len(codes), 3)) for code in codes]
            axis.set_ticks(np.arange(len(codes)), names, fontsize=min(9.5, 110 / len(codes)))
            return
        is_date = fit.is_time(column) and fit.dataset.axis and fit.dataset.axis.is_dates
        axis.set_major_locator(ticker.MaxNLocator(2 if is_date else 4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(
            ticker.FuncFormatter(lambda x, _: fit.show(column, x) if is_date else f"{x:.12g}")
        )

    def value_axis(self, ax: Axes) -> None:
        """For values in the user's units. Those that span decades get a log axis."""
        low, high = ax.dataLim.intervaly
        number_axis(ax, "rate" if self.fit.is_rate else self.fit.dataset.value_name)
        if self.fit.voice.is_log and high > 30 * low > 0:
            ax.set_yscale("log")
            ax.yaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: figure(value)))
            ax.yaxis.set_minor_locator(ticker.NullLocator())

    def response(self, response: Response, alt: str) -> Plot:
        fit, column, inverse = self.fit, response.column, self.fit.model.transform.inverse
        sd = fit.draws(response).std(axis=0)
        low, mean, high = (inverse(response.mean + score * sd) for score in (-Z95, 0, Z95))

        def draw(ax: Axes) -> None:
            x = np.arange(len(mean)) if fit.labels(column) else response.x
            if response.dependent_variance > 1e-6 * response.variance:
                ax.plot(x, inverse(response.traces.T), color=GREY, lw=0.5, alpha=0.55)
            if fit.labels(column) or len(x) == 2:
                ax.errorbar(x, mean, [mean - low, high - mean], fmt="o", color=BLUE, capsize=3, zorder=3)
                ax.margins(x=0.15)
            else:
                ax.fill_between(x, low, high, color=BLUE, alpha=0.2, lw=0)
                ax.plot(x, mean, color=BLUE, lw=2)
                marks = np.unique(
                    np.quantile(fit.known(column), np.linspace(0.02, 0.98, 49), method="nearest")
                )
                ax.plot(
                    marks,
                    np.full(len(marks), 0.015),
                    "|",
                    color=INK,
                    ms=5,
                    mew=0.5,
                    transform=ax.get_xaxis_transform(),
                )
            self.input_axis(ax.xaxis, column)
            self.value_axis(ax)

        return Plot(f"input {column + 1} {fit.names[column]}", alt, draw, title=alt)

    def held_out(self, alt: str) -> Plot:
        held = self.fit.held_out

        def draw(ax: Axes) -> None:
            actual, predicted = held.actual[self._rows], held.predicted[self._rows]
            ends = [actual.min(), actual.max()]
            ax.plot(ends, ends, color=GREY, lw=0.9)
            ax.plot(predicted, actual, "o", color=BLUE, ms=3, mew=0, alpha=0.7)
            self.value_axis(ax)
            ax.set_xscale(ax.get_yscale())
            ax.xaxis.set_minor_locator(ticker.NullLocator())
            ax.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: figure(value, digits=4)))
            ax.set_xlabel("Predicted from the other rows")

        return Plot("held out", alt, draw, title="Each value against its prediction", height=3.2)

    def importance(self, responses: Sequence[Response]) -> Plot:
        shown = responses[:12]

        def draw(ax: Axes) -> None:
            rows, whole = -np.arange(len(shown)), np.sqrt([response.variance for response in shown])
            alone = np.array([response.mean.std() for response in shown])
            ax.barh(rows, whole, 0.7, color=SKY, label="With interactions")
            ax.barh(rows, alone, 0.7, color=BLUE, label="Averaged")
            ax.set_yticks(rows, [label(self.fit.names[response.column], 18) for response in shown])
            ax.grid(False)
            ax.xaxis.set_major_locator(ticker.MaxNLocator(4))
            ax.set_xlabel("Standard deviation of the " + ("log" if self.fit.voice.is_log else "fit"))
            legend(ax)

        alt = f"The inputs by importance: {', '.join(self.fit.names[r.column] for r in shown)}."
        return Plot("importance", alt, draw, title="How far each input moves the fit", height=3.2)

    def interaction(self, effect: Effect, number: int, alt: str) -> Plot:
        """Of the two inputs that interact most. With a text input, there is a curve for each category."""
        fit, ranked = self.fit, sorted(effect.responses, key=lambda response: -response.dependent_variance)
        first, second = sorted(
            (r.column for r in ranked[:2]), key=lambda column: (bool(fit.labels(column)), column)
        )
        x, y = fit.points(first, _CELLS), fit.points(second, _CELLS)
        cells = fit.mean(fit.across((first, x), (second, y)), effect.terms).reshape(len(y), len(x))
        cells -= cells.mean()
        unit = "the log" if fit.voice.is_log else fit.subject
        held = [f"{fit.names[r.column]} is {fit.show(r.column, fit.typical[r.column])}" for r in ranked[2:]]
        where = f" where {join(held)}" if len(held) < 4 else ", with its other inputs at typical values"
        title = f"What it adds to {unit}" + where * bool(held)

        def draw(ax: Axes) -> None:
            if fit.labels(second) and len(y) <= len(COLOURS):
                for row, code, colour in zip(cells, y, COLOURS, strict=False):
                    places, style = (np.arange(len(x)), "o:") if fit.labels(first) else (x, "-")
                    ax.plot(
                        places,
                        row,
                        style,
                        color=colour,
                        label=" " + label(fit.show(second, code), 36 // len(y)),
                    )
                self.input_axis(ax.xaxis, first)
                number_axis(ax, "")
                legend(ax)
            else:
                limit = float(np.abs(cells).max()) or 1.0
                self._heat(ax, (first, x), (second, y), cells, "RdBu_r", colors.Normalize(-limit, limit))

        return Plot(f"interaction {number} {effect.name}", alt, draw, title=title, height=3.2)

    def surface(self, first: int, second: int) -> list[Plot]:
        """Where the model has just two inputs: its map, and how sure that is."""
        fit, is_grid = self.fit, self.fit.model.problem.inputs.is_grid
        x, y = (
            fit.points(j, _MAP_CELLS)
            if is_grid
            else np.linspace(fit.known(j).min(), fit.known(j).max(), _MAP_CELLS)
            for j in (first, second)
        )
        mean, variance = (
            part.reshape(len(y), len(x)) for part in fit.model.predict(fit.across((first, x), (second, y)))
        )
        scale = colors.LogNorm if fit.voice.is_log else colors.Normalize

        def plot(name: str, title: str, cells: Floats, palette: str, norm: type[colors.Normalize]) -> Plot:
            def draw(ax: Axes) -> None:
                self._heat(ax, (first, x), (second, y), cells, palette, norm())

            return Plot(
                name,
                f"{title}, by {fit.names[first]} and {fit.names[second]}.",
                draw,
                title=title,
                height=3.4,
            )

        unsure = "Its standard deviation" + ", on the log scale" * fit.voice.is_log
        return [
            plot("surface", f"The fit to {fit.subject}", fit.model.transform.inverse(mean), "viridis", scale),
            plot("surface uncertainty", unsure, np.sqrt(variance), "Oranges", colors.Normalize),
        ]

    def _heat(
        self,
        ax: Axes,
        first: tuple[int, Floats],
        second: tuple[int, Floats],
        cells: Floats,
        palette: str,
        norm: Any,
    ) -> None:
        fit = self.fit
        x, y = (
            np.arange(len(points)) if fit.labels(column) else points for column, points in (first, second)
        )
        mesh = ax.pcolormesh(x, y, cells, cmap=palette, norm=norm, shading="nearest", rasterized=True)
        limits = ax.get_xlim(), ax.get_ylim()
        is_full = fit.model.problem.inputs.is_grid or fit.dataset.n > 10 * _DOTS
        if not (is_full or fit.labels(first[0]) or fit.labels(second[0])):
            rows = fit.dataset.x[self._rows]
            ax.plot(
                rows[:, first[0]],
                rows[:, second[0]],
                "o",
                color=INK,
                ms=1.8,
                mew=0,
            )
        ax.set(xlim=limits[0], ylim=limits[1])
        self.input_axis(ax.xaxis, first[0])
        self.input_axis(ax.yaxis, second[0])
        ax.grid(False)
        bar = ax.figure.colorbar(
            mesh, cax=ax.inset_axes((0.45, 1.015, 0.55, 0.025)), orientation="horizontal", ticklocation="top"
        )
        ticks = [float(norm.inverse(share)) for share in (0.05, 0.5, 0.95)]
        steps = ticks if isinstance(norm, colors.LogNorm) else [ticks[2] - ticks[0]] * 3
        bar.set_ticks(
            ticks, labels=[rounded_to(t, step / 10) for t, step in zip(ticks, steps, strict=True)], fontsize=8
        )
        bar.ax.tick_params(length=0, pad=1)
        bar.minorticks_off()
        bar.outline.set_visible(False)
        ax.legend([], [])  # This makes room above the axes.

    def projection(self, x: Floats, bounds: Floats, chosen: Sequence[Floats]) -> Plot:
        """The past and future of `chosen` combinations of inputs. `bounds` are low, median, high."""
        fit = self.fit
        given = [j for j, column in enumerate(fit.dataset.columns) if column.role == "input"]
        actual = fit.dataset.y if fit.dataset.exposure is None else fit.dataset.y / fit.dataset.exposure
        varying = [place for place, values in enumerate(np.transpose(chosen)) if np.ptp(values)]

        def draw(ax: Axes) -> None:
            for inputs, colour in zip(chosen, COLOURS, strict=False):
                past, ahead = ((rows[:, given] == inputs).all(axis=1) for rows in (fit.dataset.x, x))
                past &= (actual > 0) | (not fit.voice.is_log)
                name = ", ".join(fit.show(given[place], inputs[place]) for place in varying)
                ax.plot(
                    fit.dataset.x[past, 0][-_DOTS:], actual[past][-_DOTS:], "o", color=colour, ms=2.6, mew=0
                )
                ax.fill_between(
                    x[ahead, 0], bounds[0, ahead], bounds[2, ahead], color=colour, alpha=0.2, lw=0
                )
                ax.plot(
                    x[ahead, 0],
                    bounds[1, ahead],
                    color=colour,
                    label=" " + label(name, (30 if is_narrow(ax) else 90) // len(chosen)),
                )
            self.input_axis(ax.xaxis, 0)
            self.value_axis(ax)
            if varying:
                legend(ax)

        by = " and ".join(fit.names[given[place]] for place in varying)
        fixed = [
            f"{fit.names[j]} is {fit.show(j, chosen[0][p])}" for p, j in enumerate(given) if p not in varying
        ]
        title = (
            "The projection and its 95% band"
            + f", by {by}" * bool(by)
            + f", where {' and '.join(fixed)}" * bool(fixed)
        )
        return Plot("projection", title, draw, wide=True, title=title, height=3.4)
