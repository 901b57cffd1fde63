"""Levels, sizes and times in the user's own units."""

import math
import re

from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.explain.words import Z95, counted, figure, percent, rounded_to
from autokernel.inference import Model

_MULTIPLES = ("thousands", "millions", "billions")


class Voice:
    """Values come in on the model's scale. Under the log transform, differences go out as percentages."""

    def __init__(self, dataset: Dataset, model: Model) -> None:
        self.transform, self.is_log = model.transform, model.transform is Transform.LOG
        self._unit, self._spread = dataset.value_unit, model.problem.spread
        name = dataset.value_name.removesuffix(f"({self._unit})").removesuffix(f"[{self._unit}]").strip()
        # A placeholder, or a title with its own punctuation, would only clutter a sentence.
        is_plain = len(name) <= 30 and not re.search(r"^(y|values?|(column )?\d+)$|[:,;]", name.lower())
        self.is_named, self._subject = bool(name) and (is_plain or len(name) > 10), name * is_plain

    def of(self, noun: str, link: str) -> str:
        """Gives "the trend in sales", or just "the trend" where the values have no name."""
        return f"the {noun} {link} {self._subject}" if self._subject else f"the {noun}"

    def with_unit(self, number: str, is_difference: bool = False) -> str:
        if self._unit == "%":
            return counted(number, "percentage point") if is_difference else f"{number}%"
        unit = self._unit.removesuffix("s") if self._unit.lower() in _MULTIPLES else self._unit
        return f"{number} {unit}".strip()

    def level(self, value: float, sd: float = 0.0) -> str:
        precision = min(max(sd, self._spread / 30), self._spread / 3)
        if self.is_log:
            value = math.exp(min(value, 700))
            precision = value * min(precision, 0.1)
        return self.with_unit(rounded_to(value, precision))

    def amount(self, difference: float) -> str:
        """A difference that is already in the user's units."""
        return self.with_unit(figure(abs(difference)), is_difference=True)

    def error_change(self, before: float, after: float) -> str:
        if abs(after - before) <= 0.01 * before or not before:
            return f"Stays at {self.amount(after)}"
        direction = "down" if after < before else "up"
        return f"{figure(before)} → {self.amount(after)}, {direction} {percent(abs(after / before - 1))}"

    def size(self, difference: float, sd: float = 0.0) -> str:
        """How far a value moves, without its sign. The log's sign matters: up 100% undoes down 50%."""
        if self.is_log:
            factor = math.exp(min(difference, 700))
            return percent(abs(factor - 1), factor * sd)
        return self.with_unit(figure(abs(difference), sd), is_difference=True)

    def either_way(self, sd: float, beside: float = 0.0) -> str:
        """The size of a spread to both sides. A wide one is lopsided in percent, so it is a factor.

        So is one that is to be compared with a wide one `beside` it.
        """
        if self.is_log and max(sd, beside) > 0.25:
            return f"a factor of {figure(math.exp(min(sd, 700)), digits=2 if sd > 0.25 else 3)}"
        return percent(sd) if self.is_log else self.size(sd)

    def interval(self, difference: float, sd: float) -> str:
        """The 95% interval of a difference, with signs."""
        ends, suffix = [difference - Z95 * sd, difference + Z95 * sd], "%" if self.is_log else ""
        if self.is_log:
            ends = [100 * math.expm1(min(end, 700)) for end in ends]
        precision = max((ends[1] - ends[0]) / 4, abs(ends[1]) * 1e-5)
        # An end near zero keeps a digit, so that its side of zero shows.
        figures = (rounded_to(end, min(precision, abs(end) or precision)) for end in ends)
        return " to ".join(f"{'' if text[0] == '-' else '+'}{text}{suffix}" for text in figures)


def at(time: str) -> str:
    """A time or a place in a cycle, with the preposition that it takes."""
    first, *rest = time.split()
    if ":" in first or (rest and not first[0].isdigit() and not _is_month(first) and ":" not in time):
        return f"at {time}"
    if first.endswith("day") or len(rest) == 2:
        return f"on {first} at {rest[0]}" if len(rest) == 1 else f"on {time}"
    return f"in {time}"


def _is_month(word: str) -> bool:
    months = "January February March April May June July August September October November December"
    return word in months.split()
