"""The record of how data was read, and the small phrases that its messages share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Reading:
    """`left_out` counts rows by reason. `habits` holds what later rows need to be read the same way."""

    notes: tuple[str, ...] = ()
    left_out: dict[str, int] = field(default_factory=dict)
    habits: dict[str, Any] = field(default_factory=dict)

    def lines(self) -> list[str]:
        counts = (f"Left out {count_of(count, 'row')} {reason}." for reason, count in self.left_out.items())
        return [*self.notes, *counts]


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A user's text, short and on one line."""
    line = " ".join(str(text).split())
    return repr(line if len(line) <= 60 else line[:57] + "...")


def listing(items: Iterable[object], most: int = 12) -> str:
    every = list(items)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(quoted(item) for item in every[:most]) + more
