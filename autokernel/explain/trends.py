"""Sentences for the level, the trend, and steps in them."""

import math
from itertools import pairwise

import numpy as np

from autokernel.arrays import Floats
from autokernel.explain.grouping import Edge, degree, has, is_open, memory_of
from autokernel.explain.part import Part, Spell
from autokernel.explain.records import Account
from autokernel.explain.voice import at
from autokernel.explain.words import Z95, capital, join
from autokernel.kernels import RW

_TURN = 0.25
"""A reversal counts if it undoes this share of the whole range."""


def turning_points(values: Floats) -> list[int]:
    """The first row, each clear peak or trough, and the last row."""
    least = _TURN * float(np.ptp(values))
    turns = [0]
    while least:
        rest = values[turns[-1] :]
        rises, falls = rest - np.minimum.accumulate(rest) > least, np.maximum.accumulate(rest) - rest > least
        rise, fall = (int(found.argmax()) if found.any() else len(rest) for found in (rises, falls))
        if (reversal := max(rise, fall)) == len(rest):
            break
        turns.append(turns[-1] + int(rest[:reversal].argmax() if rise < fall else rest[:reversal].argmin()))
    return [*turns, len(values) - 1]


def describe_level(part: Part, aside: str) -> Account:
    fit, level = part.fit, float(part.values[-1])
    if not np.ptp(fit.dataset.y):
        value = fit.voice.with_unit(f"{fit.dataset.y[0]:,.12g}")
        return Account(f"The series is constant: every value is {value}.", "The value stays the same.")
    if part.group.edges:
        return describe_trend(part, aside)
    about = fit.voice.level(level, float(part.sd(0)))
    headline = capital(f"{aside}the level of {fit.voice.subject} is steady, at about {about}.")
    return Account(headline, "The level stays where it is.")


def describe_step(part: Part) -> Account:
    fit, voice, edges = part.fit, part.fit.voice, part.group.edges
    size, sd = _jump(part, edges[0])
    if len(part.terms) == 1:
        # A constant behind gates: the row where they are most open gives its size and its exact error.
        _, sizes, sds = part.at(fit.dataset.x[[part.terms[0].openness(fit.dataset.x).argmax()]])
        size, sd = float(-sizes[0] if part.spells[0].is_active else sizes[0]), float(sds[0])
    amount, sized = voice.size(size, sd), f"Its size has a 95% interval of {voice.interval(size, sd)}."
    if len(edges) == 1:
        verb = "rises" if size > 0 else "drops"
        headline = f"The level {verb} by about {amount} {fit.when(edges[0])}, and the change lasts."
        return Account(headline, "The new level is kept.", [sized, *part.dating()], size)
    spells = join(part.during(spell) for spell in part.spells[1::2])
    ending = ", and then returns" if len(edges) == 2 else ""
    headline = f"The level is about {amount} {'higher' if size > 0 else 'lower'} {spells}{ending}."
    outlook = "The last shift is kept." if len(edges) % 2 else "The shift is over, and is not repeated."
    return Account(headline, outlook, [sized, *part.dating()], size)


def _jump(part: Part, edge: Edge) -> tuple[float, float]:
    """The change across an edge, and a rough standard deviation for it."""
    fit = part.fit
    reach = edge.ramp * fit.is_gradual(edge)
    before, after = max(fit.row_after(edge.time - reach) - 1, 0), fit.row_after(edge.time + reach)
    return float(part.values[after] - part.values[before]), math.hypot(part.sd(before), part.sd(after))


def describe_trend(part: Part, aside: str) -> Account:
    fit, values = part.fit, part.values
    turns, last = turning_points(values), len(values) - 1
    opening = capital(f"{aside}the trend in {fit.voice.subject}")
    details = []
    if np.ptp(values) < Z95 * float(part.probed.sd.min()) and np.ptp(values) < 0.5 * fit.values.std():
        headline = f"{opening} has no clear direction, and stays near {fit.voice.level(values.mean())}."
    elif len(turns) == 2:
        headline = f"{opening} {_one_way(part)}."
        details += _pace(part)
    elif len(turns) <= 4:
        legs = [f"{_verb(values[b] - values[a])} to {_point(part, b)}" for a, b in pairwise(turns)]
        headline = f"{opening} starts at about {_point(part, 0)}, {join(legs)}."
    else:
        low, high = (_point(part, int(row)) for row in (values.argmin(), values.argmax()))
        headline = f"{opening} wanders up and down, between a low of about {low} and a high of {high}."
        details.append(f"It ends at about {_point(part, last)}.")
    changes = [_change(part, before, after) for before, after in pairwise(part.spells)]
    if len(turns) == 2 and (jumps := [text for text in changes if text.startswith(("It jumps", "It drops"))]):
        headline, changes = f"{headline} {jumps[0]}", [text for text in changes if text != jumps[0]]
    return Account(headline, _outlook(part), details + changes + part.dating(), float(values[-1] - values[0]))


def _verb(change: float) -> str:
    return "rises" if change > 0 else "falls"


def _point(part: Part, row: int) -> str:
    level = part.fit.voice.level(part.values[row], float(part.sd(row)))
    is_end = row in (0, len(part.values) - 1)
    return (
        f"{level} {at(part.fit.date(row, 0 if is_end and part.fit.dataset.n < 400 else part.fit.span / 400))}"
    )


def _rate(part: Part, first: int, last: int) -> tuple[float, str]:
    """The average change between two rows for each natural unit of time, and its size in words."""
    fit = part.fit
    unit, length = fit.axis.natural_unit(fit.span)
    units = max(fit.times[last] - fit.times[first], fit.axis.step) / length
    rate = float(part.values[last] - part.values[first]) / units
    sd = math.hypot(part.sd(first), part.sd(last)) / units
    return rate, f"{fit.voice.size(rate, sd)} {'an' if unit == 'hour' else 'a'} {unit}"


def _one_way(part: Part) -> str:
    fit, values = part.fit, part.values
    rate, pace = _rate(part, 0, len(values) - 1)
    ends = f"from {_point(part, 0)} to {_point(part, len(values) - 1)}"
    where, probed = (fit.times[fit.probes] - fit.times[0]) / fit.span, values[fit.probes]
    line, curve = (
        np.abs(probed - np.polynomial.Polynomial.fit(where, probed, order)(where)).max() / np.ptp(values)
        for order in (1, min(3, len(np.unique(where)) - 1))
    )
    if line < 1e-3:
        return f"{_verb(rate)} {'steadily' if fit.voice.is_log else 'linearly'}, by about {pace}, {ends}"
    manner = "smoothly" if curve < 0.04 else "unevenly" if curve > 0.1 else ""
    if any(_is_jump(part, edge) for edge in part.group.edges):
        return f"{_verb(rate)} overall, {ends}"
    return f"{_verb(rate)} {manner}".strip() + f", by about {pace} on average, {ends}"


def _pace(part: Part) -> list[str]:
    fit = part.fit
    early, late = (fit.row_after(fit.times[0] + share * fit.span) for share in (1 / 3, 2 / 3))
    (first, first_words), (last, last_words) = _rate(part, 0, early), _rate(part, late, fit.dataset.n - 1)
    if part.group.edges or first * last <= 0 or 0.67 < last / first < 1.5:
        return []
    verb = "quickens" if last / first > 1 else "slows"
    return [
        f"The pace {verb}, from {first_words} in the first third of the data to {last_words} in the last."
    ]


def _is_jump(part: Part, edge: Edge) -> bool:
    """Whether the change across an edge stands out from the trend's usual movement."""
    size, _ = _jump(part, edge)
    rows = 1 + 2 * edge.ramp * part.fit.is_gradual(edge) / part.fit.span * part.fit.dataset.n
    usual = float(np.median(np.abs(np.diff(part.values)))) * rows
    return abs(size) > max(0.05 * np.ptp(part.values), 4 * usual)


def _change(part: Part, before: Spell, after: Spell) -> str:
    fit, edge = part.fit, after.start
    assert edge
    if _is_jump(part, edge):
        size, _ = _jump(part, edge)
        return f"It {'jumps' if size > 0 else 'drops'} by about {fit.voice.size(size)} {fit.when(edge)}."
    courses = []
    for spell in (before, after):
        rate, pace = _rate(part, spell.rows.start, spell.rows.stop - 1)
        is_flat = np.ptp(part.values[spell.rows]) <= 0.01 * np.ptp(part.values)
        courses.append("is nearly flat" if is_flat else f"{_verb(rate)} by {pace} on average")
    return f"Its course changes {fit.when(edge)}: it {courses[0]} before, and {courses[1]} after."


def _outlook(part: Part) -> str:
    live = [term for term in part.terms if is_open(term, part.fit.times[-1])]
    fading = [term for term in live if math.isfinite(memory_of(term))]
    walks = [term for term in live if has(term, RW)]
    order = max((degree(term) for term in live if term not in fading + walks), default=0)
    course = "at a constant percentage rate" if part.fit.voice.is_log else "along a straight line"
    said = [f"The trend goes on {course if order == 1 else 'along the same curve'}."] if order else []
    if walks:
        start = "It also wanders" if said else "The trend wanders on from its last level"
        said.append(f"{start} like a random walk, so the further ahead, the less certain it is.")
    if fading:
        memory = part.fit.axis.format_duration(float(f"{max(map(memory_of, fading)):.2g}"))
        said.append(f"The slow movements carry on at first, and fade over about {memory}.")
    return " ".join(said) or "The level stays where it ended."
