"""A kernel at one set of values, on given rows: each term's variance and envelope, and the noise."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.layout import Layout, Slot, layout_of
from autokernel.inference.problem import NOISE_FLOOR
from autokernel.kernels import CW, Kernel, Lin, Mix, Outliers

_TINY = 1e-30  # Envelopes stop here: logs need them nonzero, and denormal products are slow.


class Tilt(NamedTuple):
    """A parameter that changes the log envelope of some `terms` (a 0/1 mask) by `slope` at each row."""

    parameter: int
    terms: Floats
    slope: Floats


class Covariance:
    """K = the sum over terms of variance * envelope(x) envelope(x') * its other factors, plus noise."""

    def __init__(self, layout: Layout, nodes: Sequence[Kernel], theta: Floats, x: Floats) -> None:
        self.layout, self.nodes, self.theta, self.x = layout, nodes, theta, x
        self.values = np.exp(theta, out=theta.copy(), where=layout.is_log)
        self.variances: Floats = np.exp(layout.scale_powers @ theta)
        self._sigmoids: dict[int, tuple[Floats, Floats, Floats]] = {}
        self._slots = {slot: self._weight(slot) for slot in layout.slots}
        self.envelopes = np.empty((len(layout.envelopes), len(x)))
        self.envelopes[0] = 1
        for row, slots in zip(self.envelopes[1:], layout.envelopes[1:], strict=True):
            row[:] = self._slots[slots[0]]
            for slot in slots[1:]:
                row *= self._slots[slot]
            if len(slots) > 1:
                row[np.abs(row) < _TINY] = _TINY

    def on(self, x: Floats) -> Covariance:
        return Covariance(self.layout, self.nodes, self.theta, x)

    @property
    def kernel(self) -> Kernel:
        return self.layout.kernel(self.nodes[0], self.theta)

    def shape(self, place: int) -> list[float]:
        """The values of a base kernel after its scale."""
        return self.values[self.layout.first[place] + 1 : self.layout.first[place + 1]].tolist()

    def walked(self, place: int, positions: Floats | None = None) -> Floats:
        """How far a random walk has come from its origin at each row, or at `positions`."""
        column = self.x[:, self.nodes[place].input] if positions is None else positions
        return np.maximum(column - self.shape(place)[0], 0.0)

    def diagonal(self, number: int) -> Floats:
        """The prior variance of one term at each row."""
        term = self.layout.terms[number]
        variance = self.variances[number] * self.envelopes[term.envelope]
        if term.envelope:
            variance *= self.envelopes[term.envelope]
        for place in term.walks:
            variance *= self.walked(place)
        return variance

    def noise(self, terms: Iterable[int] | None = None) -> Floats:
        """The variance of the noise at each row, which never falls below the floor."""
        parts = [self.diagonal(number) for number in (self.layout.noise_terms if terms is None else terms)]
        return np.maximum(sum(parts[1:], parts[0]) if parts else np.zeros(len(self.x)), NOISE_FLOOR)

    def noise_slopes(self, tilts: Sequence[Tilt]) -> Floats:
        """The derivative of `noise` by each value, as (values, rows)."""
        terms = self.layout.noise_terms
        parts = np.array([self.diagonal(number) for number in terms]).reshape(len(terms), len(self.x))
        parts *= parts.sum(axis=0) >= NOISE_FLOOR
        slopes = self.layout.scale_powers.take(terms, axis=0).T @ parts
        for tilt in tilts:
            if (shares := tilt.terms.take(terms)).any():
                slopes[tilt.parameter] += 2 * tilt.slope * (shares @ parts)
        return slopes

    def tilts(self) -> list[Tilt]:
        """Every way in which a free parameter moves an envelope."""
        return [
            Tilt(at, terms, self._log_slope(slot, at))
            for slot, terms in self.layout.slots.items()
            for at in range(self.layout.first[slot[0]], self.layout.first[slot[0] + 1])
            if self.layout.is_free[at] and self.layout.parameters[at][1].name != "sd"
        ]

    def _weight(self, slot: Slot) -> Floats:
        place, side = slot
        node, at = self.nodes[place], self.layout.first[place] + 1
        column = self.x[:, node.input]
        if isinstance(node, Outliers):
            return node.marks(column)
        if isinstance(node, Mix):
            return node.weights_at(
                column, np.array([weight or 1e-14 for weight in (1.0, *self.shape(place))])
            )
        if isinstance(node, Lin):
            value = self.values[at]
            line = column * math.sin(value) + math.cos(value) if at in self.layout.angles else column - value
            return line + 1e-14 * (line == 0)
        if place not in self._sigmoids:
            self._sigmoids[place] = self._edges(place, column)
        _, inside, outside = self._sigmoids[place]
        if len(inside) == 1:
            return inside[0] if side else outside[0]
        return inside[0] * inside[1] + _TINY if side else outside[0] + inside[0] * outside[1]

    def _edges(self, place: int, column: Floats) -> tuple[Floats, Floats, Floats]:
        """For each edge of a change: the sigmoid's argument, the sigmoid, and 1 less the sigmoid."""
        location, *width, steepness = self.values[self.layout.first[place] : self.layout.first[place + 1]]
        offsets = column - location
        distances = np.array([offsets, -offsets]) + width[0] / 2 if width else offsets[None]
        arguments = np.minimum(np.maximum(distances * (2 * steepness), -69.0), 69.0)
        odds = np.exp(arguments)
        outside = 1 / (1 + odds)
        return arguments, odds * outside, outside

    def _log_slope(self, slot: Slot, at: int) -> Floats:
        place, side = slot
        node, value = self.nodes[place], self.values[at]
        if isinstance(node, Mix):
            return (node.places(self.x[:, node.input]) == at - self.layout.first[place]) / self._slots[slot]
        if isinstance(node, Lin):
            is_angle = at in self.layout.angles
            change = self.x[:, node.input] * math.cos(value) - math.sin(value) if is_angle else -1.0
            return change / self._slots[slot]
        arguments, inside, outside = self._sigmoids[place]
        steepness = self.values[self.layout.first[place + 1] - 1]
        match self.layout.parameters[at][1].name:
            case "location":
                slope = 2 * steepness * (outside[1] - outside[0] if isinstance(node, CW) else -outside[0])
            case "width":
                slope = steepness * value * (outside[0] + outside[1])
            case _:
                slope = (arguments * outside).sum(axis=0)
        return slope if side else -slope * inside.prod(axis=0) / self._slots[slot]


def covariance_of(kernel: Kernel, x: Floats) -> Covariance:
    layout = layout_of(kernel)
    return Covariance(layout, list(kernel.walk()), layout.theta(kernel), x)
