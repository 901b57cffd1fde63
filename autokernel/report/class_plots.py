"""The plots of a table whose value is a class."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb

from autokernel.arrays import Floats
from autokernel.explain.classes import ClassExplanation, Trial
from autokernel.report.plots import Plot, is_narrow, label
from autokernel.report.style import AMBER, BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, AMBER, SKY, INK)
_MARKERS = "o^sDv"
_DOTS = 900
_CELLS = 90
_BARS = 12


class ClassPlots:
    def __init__(self, explanation: ClassExplanation) -> None:
        self.explanation, self.dataset = explanation, explanation.dataset
        count = len(explanation.classes)
        palette: Any = _COLOURS if count <= len(_COLOURS) else colormaps["tab10"].colors  # type: ignore[attr-defined]
        self._colours = np.array([to_rgb(palette[code % len(palette)]) for code in range(count)])
        self._rng = np.random.default_rng(0)
        self._rows = np.sort(self._rng.permutation(self.dataset.n)[:_DOTS])

    def _span(self, column: int, count: int) -> Floats:
        values = self.dataset.x[:, column]
        low, high = np.nanmin(values), np.nanmax(values)
        margin = 0.499 if self.dataset.columns[column].categories else 0.04 * (high - low) or 0.5
        return np.linspace(low - margin, high + margin, count)

    def _rows_at(self, values: dict[int, Floats]) -> Floats:
        """Rows for a model that has only these inputs."""
        x = np.full((next(iter(values.values())).size, len(self.dataset.columns)), np.nan)
        for column, cells in values.items():
            x[:, column] = (np.rint(cells) if self.dataset.columns[column].categories else cells).ravel()
        return x

    def _places(self, column: int) -> Floats:
        """Where the dots go. Those of one category are spread out."""
        jitter = np.random.default_rng(column).uniform(-0.35, 0.35, len(self._rows))
        return self.dataset.x[self._rows, column] + jitter * bool(self.dataset.columns[column].categories)

    def _name_axis(self, axis: Axis, column: int) -> None:
        axis.set_label_text(label(self.explanation.names[column]))
        if labels := self.dataset.columns[column].categories:
            shown = range(0, len(labels), math.ceil(len(labels) / 5))
            axis.set_ticks(list(shown), [label(labels[code], 11) for code in shown])
        else:
            axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))

    def _dots(self, ax: Axes, across: Floats, up: Floats) -> None:
        """The legend has one line above the plot. Where the names need more, each is written on its class."""
        names = [label(name, 16) for name in self.explanation.classes]
        fits = sum(len(name) + 4 for name in names) < (52 if is_narrow(ax) else 110)
        lines = []
        for code, name in enumerate(names):
            own = (self.dataset.y[self._rows] == code) & np.isfinite(across + up)
            marker = _MARKERS[code % len(_MARKERS)]
            lines += ax.plot(
                across[own], up[own], marker, color=self._colours[code], ms=3.6, mew=0, alpha=0.85
            )
            if not fits and own.any():
                box = {"fc": "white", "ec": self._colours[code], "pad": 1.5, "alpha": 0.85}
                ax.text(np.median(across[own]), np.median(up[own]), name, ha="center", va="center", bbox=box)
        if fits:
            ax.legend(
                lines,
                names,
                loc="lower right",
                bbox_to_anchor=(1, 1),
                ncols=len(names),
                fontsize=8.5,
                markerscale=1.6,
                handlelength=0.8,
            )

    def _score(self, trial: Trial) -> str:
        return f"{trial.score}{' in a sample' * (len(trial.codes) < self.dataset.n)}"

    def boundary(self, columns: tuple[int, int], trial: Trial) -> Plot:
        across, up = (self._span(column, _CELLS) for column in columns)
        rows = self._rows_at(dict(zip(columns, np.meshgrid(across, up), strict=True)))
        log_odds = trial.posterior.log_odds(rows).T.reshape(-1, _CELLS, _CELLS)
        first, second = (self.explanation.names[column] for column in columns)

        def draw(ax: Axes) -> None:
            for code, colour in enumerate(self._colours):
                lead = log_odds[code] - np.delete(log_odds, code, axis=0).max(axis=0)
                if lead.max() > 0:
                    tints = [1 - share * (1 - colour) for share in (0.07, 0.18)]
                    ax.contourf(across, up, lead, [0, math.log(9), lead.max() + 3], colors=tints)
                if lead.max() > 0 > lead.min():
                    ax.contour(across, up, lead, [0], colors=INK, linewidths=0.8)
            self._dots(ax, *map(self._places, columns))
            self._name_axis(ax.xaxis, columns[0])
            self._name_axis(ax.yaxis, columns[1])
            ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
            ax.grid(False)

        which = (
            "The boundary"
            if trial is self.explanation.winner
            else f"A model with only {first} and {second} gets {self._score(trial)}. Its boundary"
        )
        title = (
            f"{which} is the dark line. In the deeper shades, a class is over 9 times as likely as the next."
        )
        return Plot("boundary", f"The classes over {first} and {second}.", draw, True, title, height=3.8)

    def alone(self, column: int, trial: Trial) -> Plot:
        grid, name = self._span(column, 160), self.explanation.names[column]
        probabilities = trial.posterior.probabilities(self._rows_at({column: grid}))
        count = len(self._colours)

        def draw(ax: Axes) -> None:
            for curve, colour in zip(probabilities.T, self._colours, strict=True):
                ax.plot(grid, curve, color=colour)
            self._dots(
                ax, self._places(column), -0.03 - 0.3 * (self.dataset.y[self._rows] + 0.5) / max(count, 5)
            )
            self._name_axis(ax.xaxis, column)
            ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
            ax.set(ylabel="probability", ylim=(-0.08 - 0.3 * min(count / 5, 1), 1.05))

        title = f"With only {name}: {self._score(trial)}"
        return Plot(f"input {column} {name}", f"Each class's probability along {name}.", draw, title=title)

    def evidence(self) -> Plot:
        roles = self.explanation.roles[:_BARS][::-1]

        def draw(ax: Axes) -> None:
            colours = [BLUE if role.is_needed else GREY for role in roles]
            ax.barh(range(len(roles)), [role.evidence for role in roles], 0.6, color=colours)
            ax.set_yticks(range(len(roles)), [label(role.name, 20) for role in roles])
            ax.set_xlabel("BIC lost without it")
            ax.grid(False, axis="y")
            ax.grid(True, axis="x")

        which = "those in blue" if roles[-1].is_needed else "none"
        title = f"The evidence for each input. It is strong for {which}."
        return Plot("evidence", title, draw, True, title, height=0.9 + 0.24 * len(roles))
