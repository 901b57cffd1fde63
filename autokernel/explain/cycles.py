"""Sentences for cycles."""

import math
from itertools import pairwise

import numpy as np

from autokernel.data.times import UNIT_DAYS
from autokernel.explain.folding import fold
from autokernel.explain.grouping import calendar_name, degree, has, is_open, memory_of
from autokernel.explain.part import Part
from autokernel.explain.records import Account, Profile
from autokernel.explain.voice import at
from autokernel.explain.words import Z95, join, rounded_to
from autokernel.kernels import RW, Cos, Per
from autokernel.search import Alias

_KEEPS_SHAPE = 0.6
"""The average pass stands for them all if it keeps this share of their typical swing."""
_MOST_NESTED = 12


def period_error(part: Part) -> float | None:
    """The standard error of the part's shortest period. None if it was held fixed."""
    model = part.fit.model
    for place, node in enumerate(model.kernel.walk()):
        if (
            isinstance(node, Per | Cos)
            and node["period"] == part.group.periods[0]
            and "period" not in node.fixed
        ):
            return model.standard_errors[place].get("period")
    return None


def describe_cycle(part: Part, trend: Part | None, aliases: list[Alias]) -> Account:
    fit, (period, *longer) = part.fit, part.group.periods
    error = period_error(part)
    account = _nested(part) if longer else _single(part, fold(part, period), trend, error)
    account.headline = f"{account.headline} {part.presence()}".strip()
    if error is not None:
        low, high = (_length(part, period + side * Z95 * error, error) for side in (-1, 1))
        if Z95 * error < period / 2:
            account.details.append(f"The period has a 95% interval of {low} to {high}.")
        else:
            account.details.append("The data say little about the period.")
    if aliases:
        others = join(
            _length(part, alias.period, (error or 0) * (alias.period / period) ** 2) for alias in aliases
        )
        periods = f"periods of {others} fit" if len(aliases) > 1 else f"a period of {others} fits"
        account.headline += f" Because of when the data were taken, {periods} nearly as well."
    account.details += part.dating()
    if fit.span < 3 * period:
        account.details.append("The data hold fewer than three passes, so the shape is uncertain.")
    return account


def _length(part: Part, period: float, error: float | None) -> str:
    """A period with as many digits as its error supports."""
    axis = part.fit.axis
    text = axis.format_duration(abs(period))
    if not error:
        return text
    unit = text.split(" ", 1)[1].removesuffix("s")
    length = UNIT_DAYS[unit] / UNIT_DAYS[axis.unit] if axis.unit else 1.0
    number = rounded_to(period / length, min(max(error, period * 1e-7), period / 10) / length)
    return f"{number} {unit}{'s' * (number != '1')}"


def _single(part: Part, profile: Profile, trend: Part | None, error: float | None) -> Account:
    fit, voice, (times, mean, sds) = part.fit, part.fit.voice, profile.curve
    calendar, sd = calendar_name(fit.dataset, profile.period), float(np.median(sds))
    tops, bottoms = np.nanmax(profile.passes, axis=1), np.nanmin(profile.passes, axis=1)
    keeps_shape = np.nanmax(mean) - np.nanmin(mean) >= _KEEPS_SHAPE * np.median(tops - bottoms)
    has_names = fit.axis.is_dates or (fit.axis.is_years and calendar == "year")
    base = "the trend" if trend and trend.group.kind == "trend" else "the usual level"
    cycle = f"A {part.group.name}" if calendar else f"A cycle of about {_length(part, profile.period, error)}"
    details = []
    if calendar and has_names and keeps_shape:
        top, bottom = float(np.nanmax(mean)), float(np.nanmin(mean))
        peak, trough = (
            at(fit.axis.phase_label(times[place], fit.axis.calendar_periods()[calendar]))
            for place in (np.nanargmax(mean), np.nanargmin(mean))
        )
        headline = (
            f"{cycle} peaks {peak}, about {_offset(part, top, sd)} {base}, "
            f"and is lowest {trough}, {_offset(part, bottom, sd)} it."
        )
    else:
        top, bottom = float(np.median(tops)), float(np.median(bottoms))
        headline = f"{cycle} typically swings from {_offset(part, bottom, sd)} {base} to {_offset(part, top, sd)} it."
        if keeps_shape or not calendar:
            latest = profile.starts[-1] + times[np.nanargmax(profile.passes[-1])] - times[0]
            is_named = profile.period > 2 * fit.axis.step
            details += [f"Its last whole pass peaks {at(fit.axis.format_time(latest))}."] * is_named
    growth = _growth(part, profile, trend)
    headline = f"{headline} {growth}".strip()
    if any(math.isfinite(memory_of(term)) or has(term, RW) for term in part.terms):
        moved = np.nanstd(profile.passes - mean) / max(float(np.nanstd(profile.passes)), 1e-300)
        manner = "only a little" if moved < 0.25 else "noticeably" if keeps_shape else "a great deal"
        details.append(f"Its shape changes {manner} over time.")
    elif not part.group.edges and not any(map(degree, part.terms)):
        details.append("It repeats with the same shape each time.")
    details += _switches(part)
    return Account(headline, _outlook(part), details, (top - bottom) / 2, profile)


def _offset(part: Part, value: float, sd: float) -> str:
    return f"{part.fit.voice.size(value, min(sd, abs(value) / 10))} {'above' if value > 0 else 'below'}"


def _growth(part: Part, profile: Profile, trend: Part | None) -> str:
    """How the swing, in the user's units, differs between the first passes and the last."""
    fit, count = part.fit, max(len(profile.starts) // 10, 1)
    levels = np.zeros(len(profile.starts))
    if trend:
        levels = np.interp(profile.starts + profile.period / 2, fit.times, trend.values)
    restored = fit.model.transform.inverse(profile.passes + levels[:, None])
    swings = np.nanmax(restored, axis=1) - np.nanmin(restored, axis=1)
    first, last = float(swings[:count].mean()), float(swings[-count:].mean())
    if part.group.edges or min(first, last) >= max(first, last) / 1.4:
        return ""
    # Only a steady change is summed up by its two ends.
    if np.corrcoef(profile.starts, swings)[0, 1] * np.sign(last - first) < 0.7:
        return ""
    moved = (levels[-1] - levels[0]) * (last - first) > 0 and np.corrcoef(levels, swings)[0, 1] > 0.9
    return (
        f"Its swing {'grows' if last > first else 'shrinks'}{' with the trend' * bool(moved)}, "
        f"from about {fit.voice.amount(first)} to {fit.voice.amount(last)} between trough and peak."
    )


def _switches(part: Part) -> list[str]:
    """Edges at which one form of the cycle gives way to another."""
    said = []
    for before, after in pairwise(part.spells):
        if before.is_active and after.is_active and after.start:
            old, new = (part.fit.voice.either_way(np.ptp(part.values[s.rows]) / 2) for s in (before, after))
            sizes = f": it reaches {old} either way before, and {new} after" * (old != new)
            said.append(f"Its pattern changes {part.fit.when(after.start)}{sizes}.")
    return said


def _nested(part: Part) -> Account:
    """A product of cycles: the shortest one's shape depends on where the others stand."""
    fit, periods = part.fit, part.group.periods
    cycle, through = part.group.name.split(" through ")
    amplitude = float(np.ptp(part.values)) / 2
    typical = fit.voice.either_way(float(part.values[part.active_rows].std()))
    headline = f"The shape of a {cycle} varies through {through}, which typically moves values by {typical}."
    profile = fold(part, periods[-1]) if periods[-1] < _MOST_NESTED * periods[0] else None
    return Account(headline, _outlook(part), _switches(part), amplitude, profile)


def _outlook(part: Part) -> str:
    live = [term for term in part.terms if is_open(term, part.fit.times[-1])]
    if not live:
        return "The cycle has stopped, and does not come back."
    memories = [memory_of(term) for term in live]
    said = "The cycle goes on repeating."
    if math.isfinite(min(memories)) and min(memories) < 3 * part.fit.span:
        memory = part.fit.axis.format_duration(float(f"{min(memories):.2g}"))
        rest = "settles to its usual shape" if math.isinf(max(memories)) else "becomes less predictable"
        said = f"The cycle goes on from its recent shape, and {rest} over about {memory}."
    return said + " Its size keeps changing as it has been." * any(map(degree, live))
