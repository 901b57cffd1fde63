"""A kernel's normal form as indices into one flat vector of values.

The vector, theta, holds every value in the order of `kernel.walk()`. Positive values are logs. A free Lin is
held as a log amplitude and an angle a, with the envelope cos a + x sin a, so it can become a constant.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from autokernel.arrays import Floats
from autokernel.kernels import (
    RW,
    SIGNED,
    Base,
    Change,
    Group,
    Kernel,
    Lin,
    Mix,
    Outliers,
    Stationary,
    free_values,
    multiply_out,
)

Slot = tuple[int, int]
"""A factor of an envelope, as (place of its node, side)."""


@dataclass(frozen=True)
class TermLayout:
    """Places in `kernel.walk()` of a term's stationary factors and random walks, and its envelope."""

    stationary: tuple[int, ...]
    walks: tuple[int, ...]
    envelope: int
    is_noise: bool


class Layout:
    """Shared by all kernels of one signature. Envelope 0 is the constant 1."""

    def __init__(self, kernel: Kernel) -> None:
        self.nodes = nodes = list(kernel.walk())
        self.first = [0, *itertools.accumulate(len(node.values) for node in nodes)]
        self.parameters = [(node, parameter) for node in nodes for parameter in node.parameters]
        self.is_free = free_values(kernel)
        self.free = np.flatnonzero(self.is_free)
        self.is_log = np.array([parameter.role not in SIGNED for _, parameter in self.parameters])
        self.angles = {
            self.first[p] + 1 for p, node in enumerate(nodes) if isinstance(node, Lin) and not node.fixed
        }
        self.solver_notes: dict[str, Any] = {}
        """Whatever a solver wants to work out once for each structure."""

        products = multiply_out(kernel)
        self.scale_powers = np.zeros((len(products), self.first[-1]))
        envelopes: dict[tuple[Slot, ...], int] = {(): 0}
        self.slots: dict[Slot, Floats] = {}
        """For each slot, 1 for each term that has it."""
        self.terms = []
        for number, picks in enumerate(products):
            slots = tuple(
                [pick for pick in picks if isinstance(nodes[pick[0]], Lin | Change | Outliers | Mix)]
            )
            for slot in slots:
                self.slots.setdefault(slot, np.zeros(len(products)))[number] = 1
            bases = [(place, node) for place, _ in picks if isinstance(node := nodes[place], Base)]
            for place, _ in bases:
                self.scale_powers[number, self.first[place]] = 2
            self.terms.append(
                TermLayout(
                    tuple([place for place, node in bases if isinstance(node, Stationary | Group)]),
                    tuple([place for place, node in bases if isinstance(node, RW)]),
                    envelopes.setdefault(slots, len(envelopes)),
                    any(node.is_noise for _, node in bases),
                )
            )
        self.envelopes = list(envelopes)
        self.noise_terms = [number for number, term in enumerate(self.terms) if term.is_noise]
        self.signal_terms = [number for number, term in enumerate(self.terms) if not term.is_noise]

    def theta(self, kernel: Kernel) -> Floats:
        values = [value for node in kernel.walk() for value in node.values]
        for at in self.angles:
            values[at - 1] *= math.hypot(1, values[at])
            values[at] = math.atan2(1, -values[at])
        theta = np.array(values)
        return np.log(np.maximum(theta, 1e-300), out=theta, where=self.is_log)

    def kernel(self, template: Kernel, theta: Floats) -> Kernel:
        """`template` with the values of `theta`."""
        values = np.exp(theta, out=theta.copy(), where=self.is_log).tolist()
        for at in self.angles:
            sine = math.sin(values[at])
            sine = math.copysign(max(abs(sine), 1e-9), sine)
            values[at - 1] *= abs(sine)
            values[at] = -math.cos(values[at]) / sine
        return _refilled(template, iter(values))


def _refilled(node: Kernel, values: Iterator[float]) -> Kernel:
    own = tuple(itertools.islice(values, len(node.values)))
    return node.evolve(values=own, children=tuple([_refilled(child, values) for child in node.children]))


@dataclass(frozen=True)
class _BySignature:
    signature: str
    kernel: Kernel = field(compare=False)


@lru_cache(maxsize=2048)
def _cached(key: _BySignature) -> Layout:
    return Layout(key.kernel)


def layout_of(kernel: Kernel) -> Layout:
    return _cached(_BySignature(kernel.signature, kernel))
