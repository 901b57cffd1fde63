"""A kernel's terms on any set of pairs of rows. The solvers for tables differ only in which pairs they need.

All the SE factors of a term share one distance, and so one exponential for each pair.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.compiled import compiled
from autokernel.inference.covariance import Covariance
from autokernel.inference.lanes import WIDTH, exp, load, store
from autokernel.kernels import RW, SE, Group, Stationary


class Pairs(Protocol):
    """Each method gives one number for each pair of rows."""

    def squares(self, columns: Sequence[int], weights: Sequence[float]) -> Floats:
        """The weighted sum of the squared differences in `columns`."""

    def outer(self, values: Floats) -> Floats:
        """The product of the two rows' `values`."""

    def minima(self, values: Floats) -> Floats:
        """The smaller of the two rows' `values`."""


class Share(NamedTuple):
    """The derivative by value `at` gains `weight` times the squared lag in `column`, if that is not -1."""

    at: int
    column: int = -1
    weight: float = 1.0


Slope = tuple[Floats, list[Share]]
"""Numbers on the pairs, and the derivatives that they are a factor of."""


class Factor:
    """A factor of a term, on the pairs."""

    values: Floats

    def slopes(self) -> Iterator[Slope]:
        return iter(())


class _Walk(Factor):
    def __init__(self, covariance: Covariance, place: int, pairs: Pairs) -> None:
        self.values = pairs.minima(covariance.walked(place))


def _exp(values: Floats) -> Floats:
    return _exponentiate(values.reshape(-1)).reshape(values.shape)


@compiled
def _exponentiate(values: Floats) -> Floats:
    """In place. Without AVX-512, numpy takes one float at a time, which is a fifth of a table's search."""
    whole = len(values) - len(values) % WIDTH
    for at in range(0, whole, WIDTH):
        store(values, at, exp(load(values, at)))
    for at in range(whole, len(values)):
        values[at] = np.exp(values[at])
    return values


class _Radial(Factor):
    def __init__(self, covariance: Covariance, places: Sequence[int], pairs: Pairs) -> None:
        self._shares = []
        for place in places:
            node, at, shape = (
                covariance.nodes[place],
                covariance.layout.first[place] + 1,
                covariance.shape(place),
            )
            lengths, self._rest = node.split(shape) if isinstance(node, Group) else (shape[:1], shape[1:])
            is_tied = len(shape) - len(self._rest) == 1
            for offset, (column, length) in enumerate(zip(node.columns, lengths, strict=True)):
                self._shares.append(Share(at if is_tied else at + offset, column, length**-2))
        self._rest_at, self._kind = at + len(shape) - len(self._rest), kind_of(node)
        _, columns, weights = zip(*self._shares, strict=True)
        self._squares = pairs.squares(columns, weights)
        self.values = self._kind.radial(self._squares, *self._rest, exp=_exp)
        if self._kind is SE:
            self._squares = self.values  # Its slopes do not need them.

    def slopes(self) -> Iterator[Slope]:
        by_length, *others = self._kind.radial_slopes(self._squares, self.values, *self._rest, exp=_exp)
        yield by_length, self._shares
        yield from ((slope, [Share(at)]) for at, slope in enumerate(others, self._rest_at))


class _Lagged(Factor):
    def __init__(self, covariance: Covariance, place: int, pairs: Pairs) -> None:
        node = covariance.nodes[place]
        self._kind, self._shape, self._at = (
            kind_of(node),
            covariance.shape(place),
            covariance.layout.first[place],
        )
        self._lags = np.sqrt(pairs.squares([node.input], [1.0]))
        self.values = self._kind.correlation(self._lags, *self._shape)

    def slopes(self) -> Iterator[Slope]:
        slopes = self._kind.slopes(self._lags, self.values, *self._shape)
        return ((slope, [Share(at)]) for at, slope in enumerate(slopes, self._at + 1))


def kind_of(node: object) -> type[Stationary]:
    return node.kind if isinstance(node, Group) else type(node)  # type: ignore[return-value]


def factors_on(covariance: Covariance, places: Iterable[int], pairs: Pairs) -> list[Factor]:
    """The stationary factors and random walks at `places`."""
    factors: list[Factor] = []
    smooth = []
    for place in places:
        node = covariance.nodes[place]
        if isinstance(node, RW):
            factors.append(_Walk(covariance, place, pairs))
        elif kind_of(node) is SE:
            smooth.append(place)
        elif kind_of(node).has_lengthscale():
            factors.append(_Radial(covariance, [place], pairs))
        else:
            factors.append(_Lagged(covariance, place, pairs))
    return [_Radial(covariance, smooth, pairs), *factors] if smooth else factors


class ProductOnPairs:
    """`values` is the product of some factors and of an envelope. It leaves out the term's variance."""

    def __init__(self, factors: list[Factor], envelope: Floats | None, pairs: Pairs) -> None:
        self._factors = factors
        self._parts = [factor.values for factor in factors] + (
            [] if envelope is None else [pairs.outer(envelope)]
        )
        self.values: Floats = functools.reduce(np.multiply, self._parts)

    @classmethod
    def of_term(cls, covariance: Covariance, number: int, pairs: Pairs) -> "ProductOnPairs":
        term = covariance.layout.terms[number]
        factors = factors_on(covariance, (*term.stationary, *term.walks), pairs)
        return cls(
            factors, covariance.envelopes[term.envelope] if term.envelope or not factors else None, pairs
        )

    def slopes(self, is_free: Sequence[bool]) -> Iterator[Slope]:
        """The derivatives of `values` by the factors' free values."""
        for position, factor in enumerate(self._factors):
            others = self._parts[:position] + self._parts[position + 1 :]
            for slope, shares in factor.slopes():
                if free := [share for share in shares if is_free[share.at]]:
                    yield (
                        self.values
                        if slope is factor.values
                        else functools.reduce(np.multiply, others, slope),
                        free,
                    )
