"""Restating a kernel in other units."""

import math
from collections.abc import Sequence

from autokernel.kernels.groups import Group
from autokernel.kernels.parameters import POSITIONS, Parameter
from autokernel.kernels.tree import Base, Kernel, Product


def restate(kernel: Kernel, shifts: Sequence[float], stretches: Sequence[float]) -> Kernel:
    """The same covariance, for inputs that are now measured as shift + stretch * x."""
    shift, stretch = shifts[kernel.input], stretches[kernel.input]

    def convert(parameter: Parameter, value: float) -> float:
        if parameter.role in POSITIONS:
            return shift + stretch * value
        own = stretch if parameter.column is None else stretches[parameter.column]
        return value * own**parameter.input_power

    if isinstance(kernel, Group) and kernel.aspect:
        pairs = zip(kernel.columns, kernel.aspect, strict=True)
        ratios = [ratio * stretches[column] / stretch for column, ratio in pairs]
        kernel = kernel.evolve(aspect=tuple([1.0 if abs(ratio - 1) < 1e-14 else ratio for ratio in ratios]))
    return kernel.evolve(
        children=tuple([restate(child, shifts, stretches) for child in kernel.children]),
        values=tuple(map(convert, kernel.parameters, kernel.values)),
        at=tuple([shift + stretch * position for position in kernel.at]),
    )


def tidy(kernel: Kernel, stretches: Sequence[float]) -> Kernel:
    """For reading: redundant scales become 1, and fixed values lose the rounding error of `restate`."""

    def rounded(parameter: Parameter, value: float) -> float:
        if parameter.name not in kernel.fixed:
            return value
        is_zero = parameter.role in POSITIONS and abs(value) < 1e-13 * stretches[kernel.input]
        short = float(f"{value:.12g}")
        return 0.0 if is_zero else short if abs(short - value) <= 8 * math.ulp(value) else value

    children = [tidy(child, stretches) for child in kernel.children]
    if isinstance(kernel, Product):
        for index, child in enumerate(children):
            if index != kernel.carrier and isinstance(child, Base) and child.has_free_scale:
                children[kernel.carrier] = children[kernel.carrier].times(child["sd"])
                children[index] = child.with_values(sd=1.0)
    return kernel.evolve(
        children=tuple(children), values=tuple(map(rounded, kernel.parameters, kernel.values))
    )
