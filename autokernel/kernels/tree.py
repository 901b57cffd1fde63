"""The immutable expression tree: any node, base kernels as leaves, sums and products."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from autokernel.arrays import Floats
from autokernel.errors import InputError
from autokernel.extras import require_sklearn
from autokernel.kernels.parameters import SD, Parameter


class Kernel:
    """A covariance function. A value that was not given is NaN until a fit supplies it.

    `input` is the column of x that the node acts on. `fixed` names the values that a fit must hold.
    """

    parameters: ClassVar[tuple[Parameter, ...]] = ()
    rank: ClassVar[int] = 0
    """Place in the canonical order of terms and factors."""

    children: tuple[Kernel, ...]
    values: tuple[float, ...]
    input: int
    fixed: frozenset[str]
    at: tuple[float, ...]
    """The positions that the node is tied to, if it acts only at some."""

    def __init__(
        self,
        *children: Kernel,
        input: int = 0,
        fixed: Iterable[str] = (),
        at: Iterable[float] = (),
        **values: float,
    ) -> None:
        ordered = tuple([float(values.pop(parameter.name, math.nan)) for parameter in self.parameters])
        if values:
            raise TypeError(f"{self.name} has no parameter {next(iter(values))}")
        vars(self).update(
            children=children, values=ordered, input=input, fixed=frozenset(fixed), at=tuple(at)
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("kernels are immutable")

    def evolve(self, **fields: Any) -> Self:
        """A copy with other `children`, `values`, `input`, `fixed` or `at`."""
        copy = object.__new__(type(self))
        vars(copy).update(
            {"children": self.children, "values": self.values, "input": self.input, "fixed": self.fixed},
            at=self.at,
        )
        vars(copy).update(fields)
        return copy

    def with_values(self, **values: float) -> Self:
        pairs = zip(self.parameters, self.values, strict=True)
        return self.evolve(values=tuple([values.get(parameter.name, old) for parameter, old in pairs]))

    def __getitem__(self, name: str) -> float:
        for parameter, value in zip(self.parameters, self.values, strict=True):
            if parameter.name == name:
                return value
        raise KeyError(name)

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def columns(self) -> tuple[int, ...]:
        """Every input that the node itself acts on."""
        return (self.input,)

    def walk(self) -> Iterator[Kernel]:
        """Every node, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def __call__(self, x1: ArrayLike, x2: ArrayLike | None = None) -> Floats:
        """The covariance matrix. Noise is on the diagonal of `kernel(x)` and absent from `kernel(x1, x2)`."""
        self.check_values()
        rows = as_rows(x1)
        columns = rows if x2 is None else as_rows(x2)
        same_row = np.eye(len(rows)) if x2 is None else 0.0
        matrix = self.covariance(rows[:, None], columns[None], same_row)
        return np.array(np.broadcast_to(matrix, (len(rows), len(columns))))

    def check_values(self) -> None:
        if any(math.isnan(value) for node in self.walk() for value in node.values):
            raise InputError(f"The kernel {self} has parameters without values. Give them, or fit it first.")

    def to_sklearn(self) -> Any:
        """A scikit-learn `Kernel`, for SVC, SVR, KernelRidge, KernelPCA or GaussianProcessRegressor."""
        require_sklearn("to_sklearn")
        from autokernel.kernels.for_sklearn import SklearnKernel

        self.check_values()
        return SklearnKernel(str(self))

    def diagonal(self, x: ArrayLike) -> Floats:
        """The diagonal of `kernel(x)`."""
        rows = as_rows(x)
        return np.zeros(len(rows)) + self.covariance(rows, rows, 1.0)

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats | float:
        """k(x1, x2) for points that broadcast, with the inputs on their last axis."""
        raise NotImplementedError

    @cached_property
    def has_free_scale(self) -> bool:
        """Whether a fit can multiply the whole node by any factor."""
        return all(child.has_free_scale for child in self.children)

    def times(self, factor: float) -> Kernel:
        """The node with its standard deviation multiplied by `factor`."""
        return self.evolve(children=tuple([child.times(factor) for child in self.children]))

    def __add__(self, other: Kernel) -> Kernel:
        return Sum(*summands(self), *summands(other))

    def __mul__(self, other: Kernel) -> Kernel:
        return Product(*factors(self), *factors(other))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        """The text form. It is exact unless `spec`, such as ".3g", rounds the values."""
        return self._join([format(child, spec) for child in self.children] + self._arguments(spec))

    def _shown(self, spec: str) -> dict[str, str]:
        return {
            parameter.name: f"fixed({value:{spec}})" if parameter.name in self.fixed else f"{value:{spec}}"
            for parameter, value in zip(self.parameters, self.values, strict=True)
            if not math.isnan(value)
        }

    def _arguments(self, spec: str) -> list[str]:
        arguments = [f"{name}={text}" for name, text in self._shown(spec).items()]
        if self.at:
            arguments.append(f"at=[{', '.join(format(position, spec) for position in self.at)}]")
        return arguments

    @cached_property
    def structure(self) -> str:
        """The text form without values, such as "SE * Per + WN"."""
        return self._join([child.structure for child in self.children])

    @cached_property
    def signature(self) -> str:
        """The structure and what is fixed in it. Kernels that share it differ only in their values."""
        return self._join([child.signature for child in self.children] + sorted(self.fixed))

    def _join(self, parts: list[str]) -> str:
        head = self.name if self.columns == (0,) else f"{self.name}[{', '.join(map(str, self.columns))}]"
        return f"{head}({', '.join(parts)})" if parts else head


BASE_KERNELS: dict[str, type[Base]] = {}


class Base(Kernel):
    """A leaf. Its first parameter is its scale, `sd`. A subclass is known to the parser by its name."""

    parameters: ClassVar[tuple[Parameter, ...]] = (SD,)
    is_noise: ClassVar[bool] = False

    def __init_subclass__(cls, abstract: bool = False) -> None:
        if not abstract:
            cls.rank = len(BASE_KERNELS)
            BASE_KERNELS[cls.__name__] = cls

    @cached_property
    def has_free_scale(self) -> bool:
        return "sd" not in self.fixed

    def times(self, factor: float) -> Kernel:
        return self.evolve(values=(self.values[0] * factor, *self.values[1:]))


class Zero(Kernel):
    """The empty side of a change, written 0."""

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> float:
        return 0.0

    def _join(self, parts: list[str]) -> str:
        return "0"


class Sum(Kernel):
    rank = 101

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats | float:
        return sum(child.covariance(x1, x2, same_row) for child in self.children)

    def _join(self, parts: list[str]) -> str:
        return " + ".join(parts)


class Product(Kernel):
    rank = 100

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats | float:
        return math.prod(child.covariance(x1, x2, same_row) for child in self.children)

    @cached_property
    def has_free_scale(self) -> bool:
        return any(child.has_free_scale for child in self.children)

    @cached_property
    def carrier(self) -> int:
        """The factor that carries the product's scale. The other factors' scales are redundant."""
        preference = [(not child.has_free_scale, not child.children) for child in self.children]
        return preference.index(min(preference))

    def times(self, factor: float) -> Kernel:
        children = list(self.children)
        children[self.carrier] = children[self.carrier].times(factor)
        return self.evolve(children=tuple(children))

    def _join(self, parts: list[str]) -> str:
        pairs = zip(self.children, parts, strict=True)
        return " * ".join([f"({part})" if isinstance(child, Sum) else part for child, part in pairs])


def summands(kernel: Kernel) -> tuple[Kernel, ...]:
    if isinstance(kernel, Zero):
        return ()
    return kernel.children if isinstance(kernel, Sum) else (kernel,)


def factors(kernel: Kernel) -> tuple[Kernel, ...]:
    return kernel.children if isinstance(kernel, Product) else (kernel,)


def sum_of(kernels: Iterable[Kernel]) -> Kernel:
    terms = [term for kernel in kernels for term in summands(kernel)]
    return Zero() if not terms else terms[0] if len(terms) == 1 else Sum(*terms)


def product_of(kernels: Iterable[Kernel]) -> Kernel:
    parts = [factor for kernel in kernels for factor in factors(kernel)]
    return parts[0] if len(parts) == 1 else Product(*parts)


def as_rows(x: ArrayLike) -> Floats:
    points = np.atleast_1d(np.asarray(x, dtype=float))
    return points[:, None] if points.ndim == 1 else points
