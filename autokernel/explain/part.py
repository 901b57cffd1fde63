"""The posterior of one group of terms, and the stretches of time in which it applies."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.explain.fit import Fit
from autokernel.explain.grouping import Edge, Group, is_open
from autokernel.explain.records import Curve
from autokernel.explain.voice import at
from autokernel.explain.words import join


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
        self.borrowed: list[Part] = []
        """Parts whose `offset` counts towards this one."""
        self.offset = 0.0
        """What the part hands over to the level."""
        self.followers: list[Part] = []
        """Parts that only change in size along with this one, which tells the change for them all."""
        self.is_follower = False

    @property
    def shift(self) -> float:
        """The constant by which the part differs from the sum of its own terms."""
        return sum(part.offset for part in self.borrowed) - self.offset

    @cached_property
    def values(self) -> Floats:
        """The posterior mean at each row."""
        model = self.fit.model
        constant = self.group.has_level * model.mean + self.shift
        return sum((model.parts[number] for number in self.group.terms), np.full(model.problem.n, constant))

    def at(self, x: Floats) -> Curve:
        """The posterior at any rows. Noise is that of a new observation, so its mean is zero."""
        terms = [number for part in (self, *self.borrowed) for number in part.group.terms]
        rows = self.fit.rows_at(x[:, 0]) if self.borrowed else x
        mean, variance = self.fit.model.predict(rows, terms, level=self.group.has_level, noise=self.is_noise)
        return Curve(x[:, 0], mean, np.sqrt(variance))

    @cached_property
    def probed(self) -> Curve:
        return self.at(self.fit.dataset.x[self.fit.probes])

    def sd(self, row: int) -> float:
        """The standard deviation at a row, interpolated between probes."""
        return float(np.interp(row, self.fit.probes, self.probed.sd))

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
        end = end.removeprefix("about ") if "about" in start else end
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

    def switches(self) -> list[str]:
        """Edges at which one form of the part gives way to another."""
        if self.is_follower:
            return ["The size changes along with the noise."]
        when, ranges = [], []
        for before, after in pairwise(self.spells):
            if before.is_active and after.is_active and after.start:
                when.append(self.fit.when(after.start))
                ranges.append(
                    [self.fit.voice.size(np.ptp(self.values[spell.rows])) for spell in (before, after)]
                )
        if len(when) > 2:
            return [f"The pattern changes {join(when)}."]
        sizes = [f": its range from low to high goes from {a} to {b}" if a != b else "" for a, b in ranges]
        return [f"The pattern changes {date}{size}." for date, size in zip(when, sizes, strict=True)]

    def dating(self) -> list[str]:
        """How sure each date is, and how long a gradual change takes."""
        fit, edges, said = self.fit, () if self.is_follower else self.group.edges, []
        ramps = {fit.duration(edge.ramp) for edge in edges if fit.is_gradual(edge)}
        if len(ramps) == 1 and all(map(fit.is_gradual, edges)):
            said.append(f"{'Each' if len(edges) > 1 else 'The'} change takes about {ramps.pop()}.")
        else:
            gradual = filter(fit.is_gradual, edges)
            said += [
                f"The change {fit.when(edge)} takes about {fit.duration(edge.ramp)}." for edge in gradual
            ]
        spans = [tuple(map(fit.axis.format_time, ends)) for ends in map(fit.interval_of, edges) if ends]
        dates = "dates" if len(edges) > 1 else "date"
        if len(spans) == len(edges) > 0 and all(early == late for early, late in spans):
            said.append(f"No neighbouring {dates} fit{'s' if len(edges) == 1 else ''} nearly as well.")
        elif spans:
            ranges = join(
                f"{early} alone" if early == late else f"{early} to {late}" for early, late in spans
            )
            opening = "dates have 95% intervals" if len(spans) > 1 else "date has a 95% interval"
            said.append(f"The {opening} of {ranges}.")
        return said
