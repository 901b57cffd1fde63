"""Plots of the model checks, and of the search's route."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from autokernel.data import TimeAxis
from autokernel.explain.checks import Check, Trace, Witness
from autokernel.explain.route import Stop
from autokernel.report.plots import Plot, label
from autokernel.report.strokes import Strokes, bars, envelope, number_axis
from autokernel.report.style import BLUE, GREY, ORANGE

_DIVERGING = LinearSegmentedColormap.from_list("excess", [BLUE, "white", ORANGE])


def check_plot(check: Check, axis: TimeAxis) -> Plot:
    def draw(ax: Axes) -> None:
        if isinstance(check.picture, Witness):
            _witness(ax, check.picture, axis)
        elif check.name == "Periodogram":
            _periodogram(ax, check.picture, axis)
        else:
            (_correlations if check.name == "Autocorrelation" else _quantiles)(ax, check.picture)

    titles = {
        "Autocorrelation": "Autocorrelation: bars should stay in the grey band",
        "Periodogram": "Periodogram: peaks should stay in the grey band",
        "QQ plot": "QQ plot: dots should stay in the grey band",
        "MMD": "MMD: orange marks too many errors, blue too few",
    }
    return Plot(f"check {check.name}", f"{check.name}. {check.verdict}", draw, title=titles[check.name])


def _correlations(ax: Axes, trace: Trace) -> None:
    ax.fill_between(trace.x, trace.low, trace.high, color=GREY, alpha=0.25, lw=0)
    width = float(np.clip(80 / len(trace.x), 0.6, 3))
    ax.plot(*bars(trace.x, 0 * trace.y, trace.y), color=BLUE, lw=width, solid_capstyle="butt")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    ax.set_xlabel("Rows apart")
    number_axis(ax, "Correlation")


def _periodogram(ax: Axes, trace: Trace, axis: TimeAxis) -> None:
    unit, length = axis.natural_unit(float(np.sqrt(trace.x[0] * trace.x[-1])) * 2)
    logs, power = np.log10(trace.x[::-1] / length), trace.y[::-1]
    if len(logs) > 1500:
        logs, _, power = envelope(logs, power, power, np.ptp(logs) / 400)
    ax.axhspan(0, float(np.max(trace.high)), color=GREY, alpha=0.25, lw=0)
    ax.plot(logs[np.isfinite(power)], power[np.isfinite(power)], color=BLUE, lw=0.9)
    steps = (1, 2, 5) if np.ptp(logs) < 2.5 else (1,)
    marks = [step * 10.0**order for order in range(int(logs[0]) - 1, int(logs[-1]) + 1) for step in steps]
    marks = [mark for mark in marks if logs[0] - 1e-2 <= np.log10(mark) <= logs[-1]]
    ax.set_xticks(np.log10(marks), [f"{mark:g}" for mark in marks])
    ax.set_xlabel(f"Period ({unit}s)")
    number_axis(ax, "Power")


def _quantiles(ax: Axes, trace: Trace) -> None:
    ax.fill_between(trace.x, trace.low, trace.high, color=GREY, alpha=0.25, lw=0)
    ax.plot(trace.x, trace.y, "o", color=BLUE, ms=3, mew=0)
    ax.set_xlabel("Expected error (standard deviations)")
    number_axis(ax, "Actual error")


def _witness(ax: Axes, witness: Witness, axis: TimeAxis) -> None:
    edges, reach = Strokes(ax, axis).place(witness.time_edges), max(0.5, float(np.abs(witness.excess).max()))
    across, up = (edges[1:] + edges[:-1]) / 2, (witness.error_edges[1:] + witness.error_edges[:-1]) / 2
    across[[0, -1]] = edges[[0, -1]]
    ax.contourf(across, up, witness.excess, np.linspace(-reach, reach, 12), cmap=_DIVERGING)
    number_axis(ax, "Error (standard deviations)")


def route_plot(stops: list[Stop]) -> Plot:
    def draw(ax: Axes) -> None:
        rows = -np.arange(len(stops))
        others = [(score, row) for row, stop in zip(rows, stops, strict=True) for score in stop.passed_over]
        others = [
            (score, row) for score, row in others if score < max(10 * max(stop.behind for stop in stops), 300)
        ]
        if others:
            scores, places = np.array(others).T
            ax.plot(np.log10(1 + scores), places, "|", color=GREY, ms=7, mew=0.8)
        behind = np.log10([1 + stop.behind for stop in stops])
        ax.plot(behind[is_sampled], rows[is_sampled], "o--", color=BLUE, ms=6, mfc="white")
        ax.plot(behind[~is_sampled], rows[~is_sampled], "o-", color=BLUE, ms=6)
        ax.set_yticks(rows, [label(stop.move, 22) for stop in stops])
        ax.set_ylim(rows[-1] - 0.6, 0.6)
        marks = [0, *(10**order for order in range(1, int(ax.get_xlim()[1]) + 1))]
        ax.set_xticks(np.log10(np.add(marks, 1)), [f"{mark:,}" for mark in marks])
        ax.margins(x=0.03)
        ax.invert_xaxis()
        ax.set_xlabel("How far behind the winner (BIC)")

    title = "Each move on the way to the winner. Grey marks are other moves tried at that point."
    is_sampled = np.array([stop.is_sampled for stop in stops])
    if is_sampled.any():
        title += " Hollow dots were scored on a sample of the rows, against the best on that sample."
    alt = f"The search's route: {', '.join(stop.move for stop in stops)}."
    return Plot("search", alt, draw, wide=True, title=title, height=0.9 + 0.24 * len(stops))
