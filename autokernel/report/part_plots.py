"""Plots of one component: alone, in the running sum, over one period or against its regressor."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes

from autokernel.arrays import Floats
from autokernel.explain import Component
from autokernel.explain.curves import MANY_ROWS, is_traceable, part_curve
from autokernel.explain.folding import phase_marks
from autokernel.explain.part import Part
from autokernel.explain.records import Curve, Profile
from autokernel.explain.responses import Line, Response
from autokernel.explain.variation import NEGLIGIBLE
from autokernel.explain.words import Z95
from autokernel.report.plots import Plot, label
from autokernel.report.series_plots import SeriesPlots
from autokernel.report.strokes import Strokes, bars, number_axis
from autokernel.report.style import BLUE, GREY, INK, ORANGE, PURPLE, SKY

_PASSES_SHOWN = 12
_CLOSE_UP_PASSES = 4
_BLURRED_PASSES = 60


def _varies(profile: Profile) -> bool:
    return bool(np.nanstd(profile.passes - profile.curve.mean) > 0.05 * np.nanstd(profile.passes))


class PartPlots:
    """On the log scale, the level is in the user's units and every other part is a percentage of it."""

    def __init__(self, series: SeriesPlots, future: Floats | None) -> None:
        self.series, self.fit, self.future = series, series.fit, future
        self.is_log = self.fit.voice.is_log

    def _relative(self, values: Floats) -> Floats:
        return 100 * np.expm1(np.minimum(values, 50)) if self.is_log else values

    def _relative_axis(self, ax: Axes) -> None:
        number_axis(ax, "" if self.is_log else self.fit.dataset.value_name, self.is_log)
        ax.axhline(0, color=GREY, lw=0.8)

    def _band(self, ax: Axes, curve: Curve) -> None:
        low, high = (self._relative(curve.mean + side * Z95 * curve.sd) for side in (-1, 1))
        ax.fill_between(curve.x, low, high, color=BLUE, alpha=0.18, lw=0)
        ax.plot(curve.x, self._relative(curve.mean), color=BLUE, lw=1.8, zorder=3)

    def _others_removed(self, part: Part) -> Floats:
        """The values less every other part that is not noise."""
        others = (
            p.values for p in self.series.explanation.parts if p is not part and p.group.kind != "noise"
        )
        return self.fit.values - sum(others, np.zeros(self.fit.dataset.n))

    def alone(self, part: Part, component: Component, name: str) -> Plot:
        def draw(ax: Axes) -> None:
            strokes = Strokes(ax, self.fit.axis, is_traceable(self.fit, list(part.group.periods)))
            shown = self.series.restore if part.group.has_level else self._relative
            for colour, (x, mean, sd) in curves().items():
                strokes.band(x, shown(mean - Z95 * sd), shown(mean + Z95 * sd), colour, 0.18)
                if not part.is_noise:
                    strokes.line(x, shown(mean), colour)
            if part.is_noise:
                strokes.dots(self.fit.times, shown(part.values))
            if part.group.kind == "trend":
                seen = np.concatenate(
                    [self.fit.dataset.y[~self.series.is_outlier], *(shown(c.mean) for c in curves().values())]
                )
                strokes.keep_in_view(seen.min(), seen.max())
            for edge in part.group.edges:
                strokes.mark(edge.time, self.fit.date_intervals.get(edge.time))
            if part.group.has_level:
                number_axis(ax, self.fit.dataset.value_name)
            else:
                self._relative_axis(ax)

        @cache
        def curves() -> dict[str, Curve]:
            return {BLUE: part_curve(part)} | ({} if self.future is None else {ORANGE: part.at(self.future)})

        title = "The noise, and the range that should hold 95% of it" if part.is_noise else "This part alone"
        return Plot(name, f"{component.title} over time. {component.headline}", draw, title=title)

    def outliers(self, component: Component, name: str) -> Plot:
        def draw(ax: Axes) -> None:
            strokes, rows = self.series.data(ax, colour=GREY), self.series.is_outlier
            ax.plot(strokes.place(self.fit.times[rows]), self.fit.dataset.y[rows], "x", color=PURPLE, mew=1.6)

        return Plot(name, component.headline, draw, title="The outliers among the data")

    def running_sum(self, parts: Sequence[Part], name: str) -> list[Plot]:
        """The sum of `parts` against the data, and what it leaves."""
        times, rows = self.fit.times, ~self.series.is_outlier

        def total() -> Floats:
            return sum((part.values for part in parts), np.zeros(len(times)))

        def draw_sum(ax: Axes) -> None:
            strokes = self.series.data(ax, colour=GREY)
            strokes.is_joined = is_traceable(
                self.fit, [period for part in parts for period in part.group.periods]
            )
            strokes.line(times, self.series.restore(total()), zorder=3)

        def draw_left(ax: Axes) -> None:
            Strokes(ax, self.fit.axis).dots(times[rows], self._relative(self.fit.values - total())[rows])
            self._relative_axis(ax)

        names, title = ", ".join(part.group.name for part in parts), "The parts so far, against the data"
        plots = [Plot(f"{name} sum", f"The data against these parts: {names}.", draw_sum, title=title)]
        if np.abs(self.fit.values - total())[rows].max() > NEGLIGIBLE * self.fit.model.problem.spread:
            alt = f"What is left of the data after: {names}."
            plots.append(Plot(f"{name} left", alt, draw_left, title="What is left"))
        return plots

    def cycle(self, part: Part, component: Component, profile: Profile | None, name: str) -> list[Plot]:
        fit, period, plots = self.fit, part.group.periods[0], []
        if profile:
            draw, title = self._one_period, "One period: the average, with single passes in pale blue"
            if not fit.space.is_even:
                draw, title = self._folded, "The data folded at this period"
            elif not profile.keeps_shape:
                title = "One period: the last whole pass, with others in pale blue"
            elif not _varies(profile):
                title = "One period"
            alt = f"{title}. {component.headline}"
            plots.append(Plot(f"{name} period", alt, lambda ax: draw(ax, part, profile), title=title))
        is_blurred = fit.span > _BLURRED_PASSES * period or fit.dataset.n > MANY_ROWS
        if is_blurred and is_traceable(fit, [period]) and fit.span > _CLOSE_UP_PASSES * period:
            alt = f"The data and the fit over the last {_CLOSE_UP_PASSES} passes of the {component.name}."
            title = "Close-up of the data and the whole fit"
            plots.append(Plot(f"{name} close-up", alt, lambda ax: self._close_up(ax, part), title=title))
        return plots

    def _phases(self, ax: Axes, profile: Profile, times: Floats) -> Floats:
        """Label one period, and give the share of it at which each time falls."""
        start, places, names, title = phase_marks(self.fit, profile.period)
        ax.set_xticks(places, names)
        ax.set_xlim(-0.02, 1.01)
        ax.set_xlabel(title)
        return ((times - start) / profile.period + 1e-6) % 1

    def _close_up(self, ax: Axes, part: Part) -> None:
        end = float(self.fit.times[part.active_rows[-1]])
        start = end - _CLOSE_UP_PASSES * part.group.periods[0]
        self.series.model(self.series.data(ax, start, end), start, end)

    def _one_period(self, ax: Axes, part: Part, profile: Profile) -> None:
        phases = self._phases(ax, profile, profile.curve.x)
        order, count = np.argsort(phases), len(profile.passes)
        chosen = np.unique(np.linspace(0, count - 1, _PASSES_SHOWN).round().astype(int))
        if _varies(profile):
            passes = self._relative(profile.passes[chosen][:, order].T)
            ax.plot(phases[order], passes, color=SKY, lw=0.5, alpha=0.7)
        main = profile.curve.mean if profile.keeps_shape else profile.passes[-1]
        self._band(ax, Curve(phases[order], main[order], profile.curve.sd[order]))
        self._relative_axis(ax)

    def _folded(self, ax: Axes, part: Part, profile: Profile) -> None:
        fit, rows = self.fit, part.active_rows[:: -(-len(part.active_rows) // MANY_ROWS)]
        phases, values = self._phases(ax, profile, fit.times[rows]), self._others_removed(part)[rows]
        if fit.dataset.error is not None:
            errors = (fit.dataset.error * fit.model.transform.slope(fit.dataset.y))[rows]
            ax.plot(
                *bars(phases, self._relative(values - errors), self._relative(values + errors)),
                color=INK,
                lw=0.6,
            )
        ax.plot(phases, self._relative(values), "o", color=INK, ms=2.8, mew=0, zorder=4)
        around = self._phases(ax, profile, profile.curve.x)
        order = np.argsort(around)
        self._band(ax, Curve(around[order], profile.curve.mean[order], profile.curve.sd[order]))
        self._relative_axis(ax)

    def response(self, part: Response, component: Component, name: str) -> Plot:
        def draw(ax: Axes) -> None:
            rows = slice(None, None, -(-self.fit.dataset.n // 700))
            observed = part.observed[rows]
            ax.plot(
                observed, self._relative(self._others_removed(part)[rows]), "o", color=GREY, ms=2.5, mew=0
            )
            self._band(ax, part.response)
            ax.set_xlabel(label(component.name))
            self._relative_axis(ax)

        return Plot(
            f"{name} effect", component.headline, draw, title="The effect, with the other parts taken out"
        )

    def dated_effects(self, effects: list[Line], name: str) -> Plot:
        def draw(ax: Axes) -> None:
            sizes, sds = np.array([(line.slope, line.error) for line in effects]).T
            places = -np.argsort(np.argsort(sizes))
            ax.hlines(places, self._relative(sizes - Z95 * sds), self._relative(sizes + Z95 * sds), BLUE)
            ax.plot(self._relative(sizes), places, "o", color=BLUE, ms=5)
            ax.axvline(0, color=GREY, lw=0.8)
            ax.set_yticks(places, [label(line.group.name, 22) for line in effects], parse_math=False)
            ax.set_ylim(places.min() - 0.6, 0.6)
            ax.set_xlabel("Effect (%)" if self.is_log else label(f"Effect on {self.fit.dataset.value_name}"))

        title = "Each effect, with its 95% interval"
        height = 0.9 + 0.22 * len(effects)
        return Plot(
            name,
            f"{title}: {', '.join(line.group.name for line in effects)}.",
            draw,
            wide=True,
            title=title,
            height=height,
        )
