"""Multiplying a kernel out into a sum of products."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autokernel.arrays import Floats
from autokernel.kernels.changes import Change
from autokernel.kernels.simplify import simplify
from autokernel.kernels.tree import Base, Kernel, Product, Zero, factors, product_of

Picks = tuple[tuple[int, int], ...]
"""The nodes in one product, each as (place in `kernel.walk()`, side). Only a change has a side."""


@dataclass(frozen=True)
class Gate:
    """One side of a change: before (0) or after (1) a changepoint, outside (0) or inside (1) a window."""

    change: Change
    side: int


@dataclass(frozen=True)
class Term:
    """A product of base kernels, which applies where all of its gates are open."""

    factors: tuple[Base, ...]
    gates: tuple[Gate, ...]

    @property
    def kernel(self) -> Kernel:
        kernel = product_of(self.factors)
        for gate in self.gates:
            kernel = gate.change.evolve(children=(Zero(), kernel) if gate.side else (kernel, Zero()))
        return kernel

    @property
    def is_noise(self) -> bool:
        return any(factor.is_noise for factor in self.factors)

    def openness(self, x: Floats) -> Floats:
        """The product of the gates' weights at each row of `x`, from 0 to 1."""
        weights = (gate.change.weight(x[:, gate.change.input], gate.side) for gate in self.gates)
        return math.prod(weights, start=np.ones(len(x)))


def normal_form(kernel: Kernel) -> list[Term]:
    """The terms that add up to `kernel`, in the order of `multiply_out`."""
    nodes = list(kernel.walk())
    terms = []
    for picks in multiply_out(kernel):
        picked = [(nodes[place], side) for place, side in picks]
        product = simplify(product_of(node for node, _ in picked if isinstance(node, Base)))
        gates = tuple(Gate(node, side) for node, side in picked if isinstance(node, Change))
        terms.append(Term(tuple(node for node in factors(product) if isinstance(node, Base)), gates))
    return terms


def multiply_out(kernel: Kernel) -> list[Picks]:
    return _multiply_out(kernel, itertools.count())


def _multiply_out(kernel: Kernel, places: Iterator[int]) -> list[Picks]:
    place = next(places)
    if isinstance(kernel, Base):
        return [((place, 0),)]
    parts = [_multiply_out(child, places) for child in kernel.children]
    if isinstance(kernel, Product):
        return [sum(choice, ()) for choice in itertools.product(*parts)]
    if isinstance(kernel, Change):
        return [(*picks, (place, side)) for side, part in enumerate(parts) for picks in part]
    return [picks for part in parts for picks in part]


def count_terms(kernel: Kernel) -> int:
    """The length of the normal form, without building it."""
    if isinstance(kernel, Base):
        return 1
    counts = [count_terms(child) for child in kernel.children]
    return math.prod(counts) if isinstance(kernel, Product) else sum(counts)
