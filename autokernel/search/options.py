"""What a user can ask of a search, and what each level of effort means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from autokernel.errors import InputError
from autokernel.kernels import BASE_KERNELS

SERIES_KERNELS = ("WN", "C", "Lin", "SE", "Per", "Matern12", "RW", "Outliers")
TABLE_KERNELS = ("WN", "C", "Lin", "SE", "RQ", "Matern32", "Matern12", "Per", "RW", "Cat", "Mix")
EFFORTS = ("quick", "default", "thorough")


@dataclass(frozen=True)
class SearchOptions:
    """Everything here but `time_limit` decides the result. `period_range` is in the time axis's numbers."""

    kernels: Sequence[str] | None = None
    mean: str = "constant"
    transform: str = "auto"
    effort: str = "default"
    seed: int = 0
    period_range: Sequence[float] | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        choices = {"mean": ("constant", "zero"), "transform": ("auto", "none", "log"), "effort": EFFORTS}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}.")
        if self.kernels is not None:
            object.__setattr__(self, "kernels", _known_kernels(self.kernels))
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and self.time_limit > 0):
            raise InputError(f"The time limit must be a positive number of seconds, not {self.time_limit!r}.")
        if self.period_range is not None:
            object.__setattr__(self, "period_range", _checked_range(self.period_range))


def _known_kernels(names: Sequence[str]) -> tuple[str, ...]:
    known = {name.lower(): name for name in BASE_KERNELS}
    given = [names] if isinstance(names, str) else list(names)
    for name in given or [""]:
        if str(name).lower() not in known:
            raise InputError(f"{name!r} is not a base kernel. Choose from {', '.join(BASE_KERNELS)}.")
    return tuple(name for key, name in known.items() if key in map(str.lower, given))


def _checked_range(limits: Sequence[float]) -> tuple[float, float]:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < low < high < math.inf:
        raise InputError(f"The period range must be two positive numbers, the smaller first, not {limits!r}.")
    return low, high
