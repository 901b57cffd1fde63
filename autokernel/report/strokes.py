"""Marks along a time axis. Very many points become an envelope, so a plot's size is bounded."""

from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes

from autokernel.arrays import Floats
from autokernel.data import TimeAxis
from autokernel.explain.curves import MANY_ROWS
from autokernel.report.plots import is_narrow, label
from autokernel.report.style import BLUE, GREY, INK

_BINS = 360
_LEGIBLE_DOTS = 700


def envelope(x: Floats, low: Floats, high: Floats, width: float) -> tuple[Floats, Floats, Floats]:
    """The least `low` and the greatest `high` in each stretch of sorted `x`. A gap is NaN."""
    edges = x[0] + width * np.arange(max(round((x[-1] - x[0]) / width), 2))
    starts = np.searchsorted(x, edges)
    is_filled = np.diff(np.r_[starts, len(x)]) > 0
    lows, highs = np.full((2, len(edges)), np.nan)
    lows[is_filled] = np.minimum.reduceat(low, starts[is_filled])
    highs[is_filled] = np.maximum.reduceat(high, starts[is_filled])
    middles = np.r_[x[0], edges[1:-1] + width / 2, x[-1]]
    # A stretch with a gap on both sides needs two ends of its own, or it would have no area.
    is_alone = is_filled & ~np.r_[False, is_filled[:-1]] & ~np.r_[is_filled[1:], False]
    places = np.repeat(np.arange(len(edges)), 1 + is_alone)
    shifts = np.where(is_alone[places], np.where(np.r_[False, places[1:] == places[:-1]], 0.5, -0.5), 0.0)
    return middles[places] + shifts * width, lows[places], highs[places]


def bars(x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Upright strokes as one broken line, which is far lighter than a line for each."""
    return np.repeat(x, 3), np.c_[low, high, np.full(len(x), np.nan)].ravel()


def number_axis(ax: Axes, title: str, is_percent: bool = False) -> None:
    def written(value: float, _: int) -> str:
        if is_percent:
            return f"{value:+,.6g}%".replace("-", "−") if abs(value) > 1e-12 else "0"
        low, high = ax.get_ylim()
        value = 0.0 if abs(value) < 1e-9 * abs(high - low) else value
        return (f"{value:,.12g}" if abs(value) < 1e12 else f"{value:.6g}").replace("-", "−")

    ax.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(ticker.FuncFormatter(written))
    ax.set_ylabel(label(title, 28))


def legend(ax: Axes) -> None:
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=8, fontsize=8.5 if is_narrow(ax) else None)


class _DateLocator(dates.AutoDateLocator):
    def __call__(self) -> Any:
        """Without a tick on the 29th or 31st, whose label would run into that of the 1st."""
        ticks = np.asarray(super().__call__())
        gaps = np.diff(ticks)
        return ticks[np.r_[gaps > 0.6 * np.median(gaps), True]] if len(gaps) else ticks


class Strokes:
    """Draws at times in the axis's numbers. Dates become matplotlib's dates, on the local clock."""

    def __init__(self, ax: Axes, axis: TimeAxis, is_joined: bool = True) -> None:
        """Where a line would hide a faster cycle, `is_joined` is false: dots and bars stand in."""
        self.ax, self.axis, self.is_joined = ax, axis, is_joined
        most = 6 if is_narrow(ax) else 11
        if axis.is_dates:
            locator = _DateLocator(minticks=2, maxticks=most)
            locator.maxticks[dates.MONTHLY] = max(most * 3 // 4, 5)  # These labels are the longest.
            formats = ["%Y", "%b %Y", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
            firsts = ["%Y", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
            ax.xaxis_date()
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(
                dates.ConciseDateFormatter(locator, None, formats, None, firsts, False)
            )
        else:
            most = most * 2 // 3 if axis.is_years and axis.step < 1 / 400 else most
            ax.xaxis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.is_years))
            ax.xaxis.set_major_formatter(ticker.FuncFormatter(self._written))
            ax.set_xlabel("" if axis.is_years else label(axis.name))

    def _written(self, time: float, _: int) -> str:
        low, high = self.ax.get_xlim()
        if not self.axis.is_years or high - low > 2 or not 1000 < time < 3000:
            return f"{time:.12g}"
        # A year with decimals means little to a reader.
        words = self.axis.format_time(time).split()
        return " ".join(
            word[:3] if word.isalpha() else word
            for word in (words[-2:] if high - low > 0.9 else words[-3:-1])
        )

    def _envelope(self, x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
        """Stretches of whole days, weeks or years keep a cycle from beating against them."""
        width = float(x[-1] - x[0]) / (_BINS // 2 if is_narrow(self.ax) else _BINS)
        for period in sorted(self.axis.calendar_periods().values(), reverse=True):
            if width > period / 3:
                return envelope(x, low, high, max(round(width / period), 1) * period)
        return envelope(x, low, high, width)

    def keep_in_view(self, low: float, high: float) -> None:
        """Stop a band that grows without limit from flattening what lies between `low` and `high`."""
        bottom, top = self.ax.get_ylim()
        if high > low:
            self.ax.set_ylim(max(bottom, low - 1.5 * (high - low)), min(top, high + 1.5 * (high - low)))

    def place(self, x: Any) -> Floats:
        return dates.date2num(self.axis.times_at(x).values) if self.axis.is_dates else np.atleast_1d(x)

    def dots(self, x: Floats, y: Floats, colour: str = INK, **style: Any) -> None:
        if len(x) > MANY_ROWS:
            self.band(x, y, y, GREY if colour == INK else colour, 0.5, **style)
        else:
            size = 3.6 if len(x) < 200 else 2.8 if len(x) < _LEGIBLE_DOTS else 2.0
            size *= 0.8 if is_narrow(self.ax) else 1.0
            self.ax.plot(self.place(x), y, "o", color=colour, ms=size, mew=0, zorder=2.2, **style)

    def line(self, x: Floats, y: Floats, colour: str = BLUE, **style: Any) -> None:
        if len(x) > MANY_ROWS:
            x, low, high = self._envelope(x, y, y)
            name = style.get("label")
            self.ax.fill_between(self.place(x), low, high, color=colour, alpha=0.6, lw=0.7, label=name)
        elif not self.is_joined:
            self.dots(x, y, colour, label=style.get("label"))
        else:
            width = 1.4 if len(x) < 400 else 0.9
            usual: dict[str, Any] = {"lw": width, "marker": "o" * (len(x) == 1)}
            self.ax.plot(self.place(x), y, color=colour, **usual | style)

    def band(self, x: Floats, low: Floats, high: Floats, colour: str, alpha: float, **style: Any) -> None:
        if len(x) > MANY_ROWS:
            x, low, high = self._envelope(x, low, high)
        elif not self.is_joined:
            self.ax.plot(
                *bars(self.place(x), low, high), color=colour, alpha=2 * alpha, lw=2.5, solid_capstyle="butt"
            )
            return
        elif len(x) == 1:
            x, low, high = x + np.array([-0.3, 0.3]) * self.axis.step, np.repeat(low, 2), np.repeat(high, 2)
        self.ax.fill_between(self.place(x), low, high, color=colour, alpha=alpha, lw=0, **style)

    def mark(self, time: float, interval: tuple[float, float] | None = None) -> None:
        self.ax.axvline(self.place(time)[0], color=GREY, lw=0.9, ls=(0, (3, 2)))
        if interval:
            self.ax.axvspan(*self.place(np.array(interval)), color=GREY, alpha=0.2, lw=0)
