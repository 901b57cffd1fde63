"""A stationary kernel on several inputs at once, as kriging uses."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from autokernel.arrays import Floats
from autokernel.kernels.bases import Stationary
from autokernel.kernels.parameters import LENGTHSCALE, SD
from autokernel.kernels.tree import Base


class Group(Base, abstract=True):
    """`kind` at the distance sqrt(sum of (d / lengthscale)^2) over `columns`.

    With one lengthscale, each column's is that times its `aspect`, which is 1 in the user's units.
    With a sequence of them, each column has its own, and `aspect` is None.
    """

    rank = 50
    kind: type[Stationary]
    aspect: tuple[float, ...] | None
    _columns: tuple[int, ...]

    def __init__(
        self,
        kind: type[Stationary],
        columns: Sequence[int],
        lengthscale: float | Sequence[float] = math.nan,
        *,
        aspect: Sequence[float] | None = None,
        fixed: Iterable[str] = (),
        **values: Any,
    ) -> None:
        held = set(fixed)
        if isinstance(lengthscale, Sequence):
            lengths = [replace(LENGTHSCALE, name=f"lengthscale{column}", column=column) for column in columns]
            values |= {length.name: value for length, value in zip(lengths, lengthscale, strict=True)}
            aspect = None
        else:
            lengths, values["lengthscale"] = [LENGTHSCALE], lengthscale
            aspect = tuple(aspect or [1.0] * len(columns))
        parameters = (SD, *lengths, *kind.parameters[2:])
        vars(self).update(kind=kind, _columns=tuple(columns), aspect=aspect, parameters=parameters)
        super().__init__(input=columns[0], fixed=held, **values)

    def evolve(self, **fields: Any) -> Self:
        own = {name: vars(self)[name] for name in ("kind", "_columns", "aspect", "parameters")}
        return super().evolve(**own | fields)

    @property
    def columns(self) -> tuple[int, ...]:
        return self._columns

    @property
    def name(self) -> str:
        return self.kind.__name__

    def split(self, shape: Sequence[float]) -> tuple[list[float], list[float]]:
        """From the values after `sd`: each column's lengthscale, and the values of `kind` after its own."""
        if self.aspect:
            return [shape[0] * ratio for ratio in self.aspect], list(shape[1:])
        return list(shape[: len(self.columns)]), list(shape[len(self.columns) :])

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        lengths, rest = self.split(self.values[1:])
        pairs = zip(self.columns, lengths, strict=True)
        squares = sum(((x1[..., column] - x2[..., column]) / length) ** 2 for column, length in pairs)
        return self.values[0] ** 2 * self.kind.radial(np.asarray(squares), *rest)

    def _arguments(self, spec: str) -> list[str]:
        if self.aspect:
            ratios = ", ".join(format(ratio, spec) for ratio in self.aspect)
            return super()._arguments(spec) + [f"aspect=[{ratios}]"] * (set(self.aspect) != {1.0})
        shown = self._shown(spec)
        lengths = [shown.pop(parameter.name, "") for parameter in self.parameters[1 : len(self.columns) + 1]]
        arguments = [f"{name}={text}" for name, text in shown.items()]
        arguments.insert("sd" in shown, f"lengthscale=[{', '.join(lengths)}]" if all(lengths) else _EACH)
        return arguments

    def _join(self, parts: list[str]) -> str:
        if not self.aspect and not any(part.startswith("lengthscale=") for part in parts):
            parts = [_EACH, *parts]
        return super()._join(parts)


_EACH = "lengthscale=each"
