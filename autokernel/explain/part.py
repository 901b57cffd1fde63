"""The posterior of one group of terms, with the words for its dates."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data import Dataset
from autokernel.explain.grouping import Edge, Group, is_open
from autokernel.explain.records import Curve
from autokernel.explain.voice import Voice, at
from autokernel.explain.words import join
from autokernel.inference import Model
from autokernel.search import Space, date_intervals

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
    def probes(self) -> Ints:
        """Rows spread over the data, few enough to give each a standard deviation."""
        return np.unique(np.linspace(0, self.dataset.n - 1, _PROBES).round().astype(np.int64))

    def rows_at(self, times: Floats) -> Floats:
        """Rows of x for a part that depends on time alone."""
        x = np.tile(self.dataset.x[-1], (len(times), 1))
        x[:, 0] = times
        return x

    def row_after(self, time: float) -> int:
        return min(int(np.searchsorted(self.times, time, "right")), self.dataset.n - 1)

    def date(self, row: int, uncertainty: float = 0.0) -> str:
        return self.axis.format_time(float(self.times[row]), uncertainty)

    def is_gradual(self, edge: Edge) -> bool:
        return edge.ramp > 2 * self.axis.step

    def edge_date(self, edge: Edge, is_end: bool = False) -> str:
        """The first row after an edge, or the last one before it."""
        if self.is_gradual(edge):
            return f"about {self.axis.format_time(edge.time, edge.ramp / 4)}"
        return self.date(self.row_after(edge.time) - is_end)

    def when(self, edge: Edge) -> str:
        date = self.edge_date(edge)
        return date.replace("about", "around") if self.is_gradual(edge) else at(date)


class Spell(NamedTuple):
    """A stretch between edges, the rows in it, and whether any of the part's terms applies there."""

    start: Edge | None
    end: Edge | None
    rows: slice
    is_active: bool


class Part:
    def __init__(self, fit: Fit, group: Group) -> None:
        self.fit, self.group = fit, group
        self.terms = [fit.model.terms[number] for number in group.terms]
        self.is_noise = group.kind in ("noise", "outliers")

    @cached_property
    def values(self) -> Floats:
        """The posterior mean at each row."""
        model = self.fit.model
        return model.parts[list(self.group.terms)].sum(axis=0) + self.group.has_level * model.mean

    def at(self, x: Floats) -> Curve:
        """The posterior at any rows. Noise is that of a new observation, so its mean is zero."""
        mean, variance = self.fit.model.predict(
            x, self.group.terms, level=self.group.has_level, noise=self.is_noise
        )
        return Curve(x[:, 0], mean, np.sqrt(variance))

    @cached_property
    def probed(self) -> Curve:
        return self.at(self.fit.dataset.x[self.fit.probes])

    def sd(self, rows: int | Ints) -> Floats:
        """The standard deviation at some rows, interpolated between probes."""
        return np.interp(rows, self.fit.probes, self.probed.sd)

    @cached_property
    def spells(self) -> list[Spell]:
        fit, edges = self.fit, self.group.edges
        cuts = [0, *(fit.row_after(edge.time) for edge in edges), fit.dataset.n]
        return [
            Spell(start, end, slice(low, high), any(is_open(term, fit.times[low]) for term in self.terms))
            for (start, end), (low, high) in zip(pairwise([None, *edges, None]), pairwise(cuts), strict=True)
            if high > low
        ]

    @cached_property
    def active_rows(self) -> Ints:
        rows = [np.arange(spell.rows.start, spell.rows.stop) for spell in self.spells if spell.is_active]
        return np.concatenate(rows) if rows else np.arange(self.fit.dataset.n)

    @property
    def has_ended(self) -> bool:
        return not self.spells[-1].is_active

    def during(self, spell: Spell) -> str:
        start = f"from {self.fit.edge_date(spell.start)}" if spell.start else ""
        if not spell.end:
            return f"{start} on" if start else "throughout"
        end = self.fit.edge_date(spell.end, is_end=True)
        if start == f"from {end}":
            return at(end.removeprefix("about "))
        return f"{start} to {end}" if start else f"up to {end}"

    def presence(self) -> str:
        """When the part applies, as a sentence, or nothing if it always does."""
        on, off = ([s for s in self._merged_spells() if s.is_active == state] for state in (True, False))
        if not off:
            return ""
        if on and len(on) <= len(off):
            return f"It is present only {join(map(self.during, on))}."
        return f"It is absent {join(map(self.during, off))}."

    def _merged_spells(self) -> list[Spell]:
        merged = self.spells[:1]
        for spell in self.spells[1:]:
            if spell.is_active == merged[-1].is_active:
                merged[-1] = merged[-1]._replace(end=spell.end)
            else:
                merged.append(spell)
        return merged

    def dating(self) -> list[str]:
        """How sure each date is, and how long a gradual change takes."""
        fit, said = self.fit, []
        for edge in self.group.edges:
            facts = []
            if fit.is_gradual(edge):
                facts.append(f"takes about {fit.axis.format_duration(float(f'{edge.ramp:.2g}'))}")
            if interval := fit.date_intervals.get(edge.time):
                early, late = fit.date(fit.row_after(interval[0])), fit.axis.format_time(interval[1])
                between = f"could date from {early} to {late} (95% interval)"
                facts.append("is dated to the exact row" if early == late else between)
            if facts:
                which = "" if len(self.group.edges) == 1 else f" {fit.when(edge)}"
                said.append(f"The change{which} {join(facts)}.")
        return said
