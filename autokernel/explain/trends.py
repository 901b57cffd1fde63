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


def describe_level(part: Part, baseline: Floats, aside: str) -> Account:
    """`baseline` is the level with its steps, and `aside` names those steps, if there are any."""
    fit = part.fit
    if not np.ptp(fit.dataset.y):
        value = fit.voice.with_unit(f"{fit.dataset.y[0]:,.12g}")
        return Account(f"The series is constant: every value is {value}.", "The value stays the same.")
    if part.group.edges:
        return describe_trend(part, aside)
    level, about = capital(fit.voice.of("level", "of")), fit.voice.level(baseline[0], part.sd(0))
    headline = f"{level} is about {about}, with no trend."
    if aside:
        headline = f"{level} starts at about {about}, and has no trend apart from {aside}."
    return Account(headline, "The level stays where it is.")


def describe_step(part: Part, baseline: Floats, variation: Floats) -> Account:
    """Levels are quoted only where the `variation` around the baseline is too small to belie them."""
    fit, voice, edges = part.fit, part.fit.voice, part.group.edges
    size, sd = _jump(part, edges[0])
    if len(part.terms) == 1:
        # A constant behind gates: the row where they are most open gives its size and its exact error.
        _, sizes, sds = part.at(fit.dataset.x[[part.terms[0].openness(fit.dataset.x).argmax()]])
        size, sd = float(-sizes[0] if part.spells[0].is_active else sizes[0]), float(sds[0])
    amount, sized = voice.size(size, sd), f"Its size has a 95% interval of {voice.interval(size, sd)}."
    if len(edges) == 1:
        verb = "rises" if size > 0 else "drops"
        row = fit.row_after(edges[0].time)
        before, after = baseline[row - 1], baseline[row]
        is_seen = abs(variation[max(row - 5, 0) : row + 5].mean()) < 0.25 * abs(size)
        is_all = abs(after - before - size) < 0.03 * abs(size)  # The trend may move at the same time.
        ends = f", from {voice.level(before, sd)} to {voice.level(after, sd)}" if is_all and is_seen else ""
        headline = f"The level {verb} by about {amount} {fit.when(edges[0])}{ends}. The change lasts."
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
    """With steps `aside`, the trend's own values are not the series' level, so only its moves are given."""
    fit, values = part.fit, part.values
    turns, last = turning_points(values), len(values) - 1
    opening = capital((f"apart from {aside}, " if aside else "") + fit.voice.of("trend", "in"))
    low, high, details = int(values.argmin()), int(values.argmax()), []

    net = float(values[-1] - values[0])

    def leg(start: int, end: int) -> str:
        change = values[end] - values[start]
        if aside:
            return f"{_verb(change)} by about {fit.voice.size(change)} up to {part.fit.rough_date(end)}"
        return f"{_verb(change)} to {_point(part, end)}"

    if np.ptp(values) <= min(Z95 * float(part.probed.sd.min()), 0.5 * fit.values.std()):
        near = "" if aside else f", and stays near {fit.voice.level(values.mean(), part.sd(last))}"
        return Account(f"{opening} has no clear direction{near}.", _outlook(part), part.dating(), net)
    if len(turns) == 2:
        ends = "" if aside else f", from {_point(part, 0)} to {_point(part, last)}"
        headline, details = f"{opening} {_one_way(part, bool(ends))}{ends}.", _pace(part)
    elif len(turns) <= 4:
        legs = ([] if aside else [f"starts at about {_point(part, 0)}"]) + [
            leg(*ends) for ends in pairwise(turns)
        ]
        headline = f"{opening} {join(legs)}."
    elif aside:
        top, bottom = (at(fit.rough_date(row)) for row in (high, low))
        gap = f"Its high {top} is about {fit.voice.size(values[high] - values[low])} above its low {bottom}."
        headline = f"{opening} wanders up and down. {gap}"
    else:
        between = f"a low of about {_point(part, low)} and a high of {_point(part, high)}"
        headline = f"{opening} wanders up and down, between {between}."
        details = [f"It ends at about {_point(part, last)}."] if last not in (low, high) else []
    jumps = [edge for edge in part.group.edges if _is_jump(part, edge)]
    if largest := sorted(jumps, key=lambda edge: abs(_jump(part, edge)[0]))[-2:]:
        headline += f" It {join(_jump_words(part, edge) for edge in jumps if edge in largest)}."
    if others := [part.fit.when(edge) for edge in part.group.edges if edge not in largest]:
        details.append(f"Its behaviour {'also ' if jumps else ''}changes {join(others)}.")
    details += _courses(part) + part.dating()
    return Account(headline, _outlook(part), details, net)


def _verb(change: float) -> str:
    return "rises" if change > 0 else "falls"


def _point(part: Part, row: int) -> str:
    return f"{part.fit.voice.level(part.values[row], part.sd(row))} {at(part.fit.rough_date(row))}"


def _rate(part: Part, first: int, last: int) -> tuple[float, str]:
    """The average change between two rows for each natural unit of time, and its size in words."""
    fit = part.fit
    unit, length = fit.axis.natural_unit(fit.span)
    units = max(fit.times[last] - fit.times[first], fit.axis.step) / length
    rate = float(part.values[last] - part.values[first]) / units
    sd = math.hypot(part.sd(first), part.sd(last)) / units
    return rate, f"{fit.voice.size(rate, sd)} {'an' if unit == 'hour' else 'a'} {unit}"


def _one_way(part: Part, has_ends: bool) -> str:
    fit, values = part.fit, part.values
    rate, pace = _rate(part, 0, len(values) - 1)
    where, probed = (fit.times[fit.probes] - fit.times[0]) / fit.span, values[fit.probes]
    off_line, off_curve = (
        np.abs(probed - basis @ np.linalg.lstsq(basis, probed)[0]).max() / np.ptp(values)
        for basis in (np.vander(where, 2), np.vander(where, 4))
    )
    if any(_is_jump(part, edge) for edge in part.group.edges):
        total = "" if has_ends else f" by about {fit.voice.size(values[-1] - values[0])}"
        return f"{_verb(rate)}{total} overall"
    if off_line < 1e-3:
        return f"{_verb(rate)} {'steadily' if fit.voice.is_log else 'linearly'} by about {pace}"
    manner = " smoothly," if off_curve < 0.04 else " unevenly," if off_curve > 0.1 else ""
    return f"{_verb(rate)}{manner} by about {pace} on average"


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


def _jump_words(part: Part, edge: Edge) -> str:
    fit, (size, _) = part.fit, _jump(part, edge)
    if fit.is_gradual(edge):
        stretch = f"in the {fit.duration(2 * edge.ramp)} {fit.when(edge)}".replace("the 1 ", "the ")
        return f"{_verb(size)} by about {fit.voice.size(size)} {stretch}"
    return f"{'jumps' if size > 0 else 'drops'} by about {fit.voice.size(size)} {fit.when(edge)}"


def _courses(part: Part) -> list[str]:
    """What the trend does between its edges, unless that would make a long list."""

    def course(spell: Spell) -> str:
        first, last = spell.rows.start, spell.rows.stop - 1
        # A gradual change belongs to neither side.
        inner = (
            part.fit.row_after(spell.start.time + spell.start.ramp) if spell.start else first,
            part.fit.row_after(spell.end.time - spell.end.ramp) - 1 if spell.end else last,
        )
        first, last = inner if inner[0] < inner[1] else (first, last)
        values, (rate, pace) = part.values[first : last + 1], _rate(part, first, last)
        if abs(values[-1] - values[0]) > max(0.03 * np.ptp(part.values), 0.2 * np.ptp(values)):
            return f"{_verb(rate)} by {pace}"
        return "hardly moves" if np.ptp(values) <= 0.1 * np.ptp(part.values) else "has no steady direction"

    if not 2 <= len(part.spells) <= 4:
        return []
    return [f"On balance, it {join(f'{course(spell)} {part.during(spell)}' for spell in part.spells)}."]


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
        memory = part.fit.duration(max(map(memory_of, fading)))
        said.append(f"The slow movements carry on at first, and fade over about {memory}.")
    return " ".join(said) or "The level stays where it ended."
