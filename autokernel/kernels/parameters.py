"""What a kernel's parameters mean, which decides how each is rescaled, bounded and fitted."""

from dataclasses import dataclass
from enum import Enum, auto


class Role(Enum):
    SCALE = auto()
    LENGTH = auto()
    PERIOD = auto()
    SHAPE = auto()
    """Has no unit."""
    CROSSING = auto()
    """Where a line is zero. It may lie anywhere."""
    DATE = auto()
    """Where a change happens. It lies within the data."""
    WIDTH = auto()
    STEEPNESS = auto()
    WEIGHT = auto()
    """Has no unit, and either sign."""
    ORIGIN = auto()
    """Stored, but never fitted or counted."""


POSITIONS = frozenset({Role.CROSSING, Role.DATE, Role.ORIGIN})
SIGNED = POSITIONS | {Role.WEIGHT}


@dataclass(frozen=True)
class Parameter:
    """`input_power` is the power of the input's unit in the parameter's. `limits` bound a shape.

    `column` is the input that it belongs to, where its kernel has one such parameter for each.
    """

    name: str
    role: Role
    input_power: float = 0.0
    limits: tuple[float, float] = (0.0, float("inf"))
    column: int | None = None


SD = Parameter("sd", Role.SCALE)
LENGTHSCALE = Parameter("lengthscale", Role.LENGTH, 1)
PERIOD = Parameter("period", Role.PERIOD, 1)
