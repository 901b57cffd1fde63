"""Numbers and lists as a sentence would give them."""

import math
from collections.abc import Iterable

Z95 = 1.959964
"""Standard deviations on each side of a 95% interval."""


def _place(number: float) -> int:
    return math.floor(math.log10(abs(number)) + 1e-9)


def rounded_to(number: float, precision: float) -> str:
    """`number` down to the decimal place of the first digit of `precision`."""
    if not math.isfinite(number) or not 0 < precision < math.inf:
        return f"{number:g}"
    place = _place(precision)
    if not (number := round(float(number), -place)):
        return "0"
    if not 1e-5 <= abs(number) < 1e15:
        return f"{number:.{min(max(_place(number) - place, 0), 14)}e}"
    if abs(number) >= 1e9 and place >= 6:
        power, word = (12, "trillion") if abs(number) >= 1e12 and place >= 9 else (9, "billion")
        return f"{number / 10**power:,.{max(power - place, 0)}f} {word}"
    return f"{number:,.{max(-place, 0)}f}"


def figure(number: float, sd: float = 0.0, digits: int = 2) -> str:
    """At most `digits` significant figures, and fewer where `sd` leaves them in doubt."""
    if not number:
        return "0"
    text = rounded_to(number, min(max(sd, abs(number) / 10 ** (digits - 1)), abs(number)))
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def percent(share: float, sd: float = 0.0) -> str:
    """A share that falls short of the whole never reads as 100%."""
    if 0.9995 <= share < 1:
        return "over 99.9%"
    if 0.99 < share < 1:
        return f"{figure(100 * share, digits=3)}%"
    return f"{figure(100 * share, min(100 * sd, 1.0) if 0.9 < share < 1 else 100 * sd)}%"


def share_of(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent(share, 0.001)


def join(items: Iterable[str], most: int | None = None) -> str:
    """Gives "a, b and c", or past `most` items "a, b and 3 more"."""
    every = list(items)
    if most is not None and len(every) > most + 1:
        every = [*every[:most], f"{len(every) - most:,} more"]
    return " and ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def counted(number: str, noun: str) -> str:
    return f"{number} {noun}" if number == "1" else f"{number} {noun}s"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def heading(name: str) -> str:
    """A user's name for something, capitalised only if it is plain lower-case words: "pH" stays."""
    return capital(name) if name.partition(" ")[0].isalpha() and name.partition(" ")[0].islower() else name


def strength(bic: float) -> str:
    """Evidence in words, on the scale of Kass and Raftery (1995)."""
    grades = ((10, "very strong"), (6, "strong"), (2, "moderate"), (0, "weak"))
    return next((word for least, word in grades if bic > least), "none")
