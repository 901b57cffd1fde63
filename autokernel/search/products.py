"""Editing one product term of a table's kernel, an input at a time. Each result keeps the term's size."""

import math
from collections.abc import Mapping

from autokernel.inference.pairs import kind_of
from autokernel.kernels import SE, Base, C, Group, Kernel, Lin, Stationary, factors, product_of, simplify


def columns_of(term: Kernel) -> list[int]:
    """The inputs that a product depends on."""
    acting = [part for part in factors(term) if len(part.values) > 1 or part.at]
    return sorted({column for part in acting for column in part.columns})


def is_radial(part: Kernel) -> bool:
    return isinstance(part, Group) or (isinstance(part, Stationary) and part.has_lengthscale())


def lengths_of(part: Kernel) -> dict[int, float]:
    """A radial factor's lengthscale on each of its inputs."""
    lengths = part.split(part.values[1:])[0] if isinstance(part, Group) else part.values[1:2]
    return dict(zip(part.columns, lengths, strict=True))


def shape_of(part: Kernel) -> dict[str, float]:
    return {parameter.name: part[parameter.name] for parameter in kind_of(part).parameters[2:]}


def radial(kind: type[Stationary], lengths: Mapping[int, float], **shape: float) -> Kernel:
    """`kind` with a lengthscale for each input, and a scale of 1."""
    values = {parameter.name: 1.0 for parameter in kind.parameters if parameter.name != "lengthscale"} | shape
    columns = sorted(lengths)
    if kind is SE or len(columns) == 1:
        return product_of(kind(input=column, lengthscale=lengths[column], **values) for column in columns)  # type: ignore[arg-type]
    return Group(kind, columns, [lengths[column] for column in columns], **values)  # type: ignore[arg-type]


def size_of(part: Kernel) -> float:
    """A factor's typical standard deviation."""
    return part["sd"] * (math.hypot(part["location"], 0.5) if isinstance(part, Lin) else 1.0)


def off_grid(part: Kernel) -> Kernel:
    """A grid's solvers lose the slope by a line's zero if it lies exactly on a level, so none starts so."""
    is_free_line = isinstance(part, Lin) and "location" not in part.fixed
    return part.with_values(location=part["location"] + 1e-6) if is_free_line else part


def replaced(term: Kernel, old: list[Kernel], *new: Kernel) -> Kernel:
    """`term` with `new` factors, of size 1, in place of `old` ones."""
    kept = [part for part in factors(term) if part not in old]
    return simplify(product_of([C(sd=math.prod(map(size_of, old))), *kept, *new]))


def widened(term: Kernel, factor: Base, is_separable: bool) -> Kernel:
    """`term` times `factor`. Unless it must be separable, an SE joins a rougher factor as another input."""
    rough = [part for part in factors(term) if is_radial(part) and kind_of(part) is not SE]
    if is_separable or not rough or not isinstance(factor, SE):
        return term * factor
    lengths = lengths_of(rough[0]) | lengths_of(factor)
    return replaced(term, rough[:1], radial(kind_of(rough[0]), lengths, **shape_of(rough[0])))


def narrowed(term: Kernel, *columns: int) -> Kernel:
    """`term` without some inputs."""
    old = [part for part in factors(term) if set(columns_of(part)) & set(columns)]
    rests = [
        radial(part.kind, lengths, **shape_of(part))
        for part in old
        if isinstance(part, Group)
        and (lengths := {j: length for j, length in lengths_of(part).items() if j not in columns})
    ]
    return replaced(term, old, *rests)
