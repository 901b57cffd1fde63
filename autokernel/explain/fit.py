"""A model together with its series, and the words for that series' times."""

from functools import cached_property

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data import Dataset
from autokernel.data.times import UNIT_DAYS
from autokernel.explain.grouping import Edge, line_of
from autokernel.explain.voice import Voice, at
from autokernel.explain.words import counted, rounded_to
from autokernel.inference import Model
from autokernel.search import Space, date_intervals
from autokernel.search.space import rough_grid

_PROBES = 300


class Fit:
    """A model with the series that it was fitted to."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        assert dataset.axis
        self.dataset, self.model, self.space, self.axis = dataset, model, space, dataset.axis
        self.times: Floats = np.ascontiguousarray(dataset.x[:, 0])
        self.span = float(self.times[-1] - self.times[0])
        self.values = model.transform.forward(dataset.y)
        self.voice = Voice(dataset, model)

    @cached_property
    def date_intervals(self) -> dict[float, tuple[float, float]]:
        return date_intervals(self.model)

    @cached_property
    def grid(self) -> float:
        """The step of the grid that the rows lie on, gaps allowed, or 0 if they are scattered."""
        return rough_grid(self.times / self.axis.step, 1.0) * self.axis.step if self.space.is_even else 0.0

    @cached_property
    def probes(self) -> Ints:
        """Rows spread over the data, few enough to give each a standard deviation."""
        return np.unique(np.linspace(0, self.dataset.n - 1, _PROBES).round().astype(np.int64))

    @cached_property
    def slopes(self) -> dict[int, tuple[float, float]]:
        """For each term that is a line in a regressor: its slope and the slope's error, all from one pass."""
        lines = {number: line for number, term in enumerate(self.model.terms) if (line := line_of(term))}
        likelihood, spread, found = self.model.likelihood, self.model.problem.spread, {}
        for number, line in lines.items():
            feature = (self.dataset.x[:, line.input] - line["location"]) * (line["sd"] / spread)
            whitened = likelihood.whiten(feature[None])[0]
            error = np.sqrt(max(1 - whitened @ whitened, 1e-16))
            found[number] = line["sd"] * float(feature @ likelihood.alpha), line["sd"] * float(error)
        return found

    @cached_property
    def usual(self) -> Floats:
        """The mean of each column of x."""
        return self.dataset.x.mean(axis=0)

    def rows_at(self, times: Floats) -> Floats:
        """Rows of x with every regressor at its mean."""
        x = np.tile(self.usual, (len(times), 1))
        x[:, 0] = times
        return x

    def row_after(self, time: float) -> int:
        return min(int(np.searchsorted(self.times, time, "right")), self.dataset.n - 1)

    def date(self, row: int) -> str:
        return self.axis.format_time(float(self.times[row]))

    def rough_date(self, row: int) -> str:
        """For things that move slowly. In a long series it leaves out the hour, the day or the month."""
        is_long = self.span > 1000 * self.axis.step
        return self.axis.format_time(float(self.times[row]), self.span / 60 if is_long else 0)

    def duration(self, length: float, error: float | None = None) -> str:
        """A length of time with the digits that `error` supports, or two if it is not known."""
        unit = self.axis.format_duration(abs(length)).split(" ", 1)[1].removesuffix("s")
        size = UNIT_DAYS[unit] / UNIT_DAYS[self.axis.unit] if self.axis.unit else 1.0
        precision = min(max(error or length, length * 1e-7), length / 10)
        number = rounded_to(length / size, precision / size).removesuffix("" if error else ".0")
        return counted(number, unit)

    def is_gradual(self, edge: Edge) -> bool:
        return edge.ramp > 2 * self.axis.step

    def edge_date(self, edge: Edge, is_end: bool = False) -> str:
        """The first row after an edge, or the last one before it."""
        if self.is_gradual(edge):
            return f"about {self.axis.format_time(edge.time, edge.ramp / 4)}"
        return self.date(self.row_after(edge.time) - is_end)

    def start_of(self, edge: Edge) -> float:
        """The time that a sentence gives for an edge."""
        return edge.time if self.is_gradual(edge) else float(self.times[self.row_after(edge.time)])

    def interval_of(self, edge: Edge) -> tuple[float, float] | None:
        """The earliest and latest rows at which the change could first show, at 95% confidence."""
        ends = self.date_intervals.get(edge.time)
        return ends and (float(self.times[self.row_after(ends[0] + 1e-9 * self.axis.step)]), ends[1])

    def when(self, edge: Edge) -> str:
        date = self.edge_date(edge)
        return date.replace("about", "around") if self.is_gradual(edge) else at(date)
