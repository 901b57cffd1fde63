"""Sentences for cycles."""

import math

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.explain.folding import fold, phase_name
from autokernel.explain.grouping import calendar_name, degree, has, is_open, memory_of
from autokernel.explain.part import Part
from autokernel.explain.records import Account, Profile
from autokernel.explain.voice import at
from autokernel.explain.words import Z95, join
from autokernel.kernels import RW, Cos, Per
from autokernel.search import Alias

_MOST_NESTED = 12
_LEVEL = 0.06
"""Days within this share of the swing from a weekly high or low are named with it."""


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


def describe_cycle(part: Part, baseline: Floats, base: str, aliases: list[Alias]) -> Account:
    """`baseline` is the trend with its steps, and `base` names what the cycle is added to."""
    fit, (period, *longer) = part.fit, part.group.periods
    error = period_error(part)
    account = _nested(part) if longer else _single(part, baseline, base, error)
    account.headline = f"{account.headline} {part.presence()}".strip()
    if error is not None and Z95 * error < period / 2:
        low, high = (fit.duration(period + side * Z95 * error, error) for side in (-1, 1))
        account.details.append(f"The period has a 95% interval of {low} to {high}.")
    elif error is not None:
        account.details.append("The data say little about the period.")
    if aliases:
        others = join(fit.duration(a.period, (error or 0) * (a.period / period) ** 2) for a in aliases)
        periods = f"periods of {others} fit" if len(aliases) > 1 else f"a period of {others} fits"
        account.headline += f" Because of when the data were taken, {periods} nearly as well."
    account.details += part.dating()
    if fit.span < 2.9 * period:
        account.details.append("The data hold fewer than three passes, so the shape is uncertain.")
    return account


def _single(part: Part, baseline: Floats, base: str, error: float | None) -> Account:
    fit, profile = part.fit, fold(part, part.group.periods[0])
    times, mean, sds = profile.curve
    calendar, sd = calendar_name(fit.dataset, profile.period), float(np.median(sds))
    has_names = fit.axis.is_dates or (fit.axis.is_years and calendar == "year")
    length = fit.duration(profile.period, error) if error else fit.axis.format_duration(profile.period)
    cycle, details = f"A {part.group.name}" if calendar else f"A cycle of about {length}", []
    if calendar and has_names and profile.keeps_shape:
        top, bottom = float(np.nanmax(mean)), float(np.nanmin(mean))
        peak, trough = (_extreme(part, profile, side, calendar) for side in (1, -1))
        headline = (
            f"{cycle} peaks {peak}, about {_offset(part, top, sd)} {base}, "
            f"and is lowest {trough}, {_offset(part, bottom, sd)} it."
        )
        if calendar == "week" and fit.axis.step < 0.5:
            details.append(_over_whole(part, profile, "days"))
        if calendar == "year" and any(_is_spike(part, profile, side) for side in (1, -1)):
            details.append(_over_whole(part, profile, "months"))
    else:
        top, bottom = (float(np.median(end(profile.passes, axis=1))) for end in (np.nanmax, np.nanmin))
        swing = f"from {_offset(part, bottom, sd)} {base} to {_offset(part, top, sd)} it"
        headline = f"{cycle} typically swings {swing}."
        if profile.period > 2 * fit.axis.step:
            latest = profile.starts[-1] + times[np.nanargmax(profile.passes[-1])] - times[0]
            details.append(f"Its last whole pass peaks {at(fit.axis.format_time(latest))}.")
    headline = f"{headline} {_growth(part, profile, baseline)}".strip()
    if not profile.keeps_shape:
        details.append("Its timing and size vary a good deal over time.")
    elif any(math.isfinite(memory_of(term)) or has(term, RW) for term in part.terms):
        moved = np.nanstd(profile.passes - mean) / max(float(np.nanstd(profile.passes)), 1e-300)
        details.append(f"Its shape changes {'only a little' if moved < 0.25 else 'noticeably'} over time.")
    elif not part.group.edges and not any(map(degree, part.terms)):
        details.append("It repeats with the same shape each time.")
    return Account(headline, _outlook(part), details + part.switches(), (top - bottom) / 2, profile)


def _extreme(part: Part, profile: Profile, side: int, calendar: str) -> str:
    """When in its period a cycle is highest (`side` 1) or lowest (-1)."""
    fit, times, heights = part.fit, profile.curve.x, side * profile.curve.mean
    place = int(np.nanargmax(heights))
    if calendar == "year" and _is_spike(part, profile, side):
        stamp = fit.axis.decode(times[place])
        return f"around {stamp.day} {stamp.month_name()}"
    if calendar == "week" and fit.axis.step == 1:
        is_level = heights > heights[place] - _LEVEL * (heights[place] - np.nanmin(heights))
        days = sorted({(stamp.weekday(), stamp.day_name()) for stamp in fit.axis.decode(times[is_level])})
        if len(days) > 2 and days[-1][0] - days[0][0] == len(days) - 1:
            return f"from {days[0][1]} to {days[-1][1]}"
        if days:
            return f"on {join(name for _, name in days)}"
    return phase_name(fit, times[place], calendar)


def _means_by(part: Part, profile: Profile, unit: str) -> pd.Series:
    """The cycle's average over each of the week's "days" or the year's "months"."""
    stamps = part.fit.axis.decode(profile.curve.x)
    names = stamps.day_name() if unit == "days" else stamps.month_name()
    return pd.Series(profile.curve.mean).groupby(names.to_numpy()).mean()


def _is_spike(part: Part, profile: Profile, side: int) -> bool:
    """Whether a yearly high or low is too brief for its month to stand for it."""
    axis, (times, mean, _) = part.fit.axis, profile.curve
    if not axis.is_dates or axis.step > 7:
        return False
    place = np.nanargmax(side * mean)
    month = _means_by(part, profile, "months")[axis.decode(times[place]).month_name()]
    return bool(abs(mean[place] - month) > 0.15 * (np.nanmax(mean) - np.nanmin(mean)))


def _over_whole(part: Part, profile: Profile, unit: str) -> str:
    means = _means_by(part, profile, unit)
    high, low = (
        f"{at(name)} ({_offset(part, means[name], 0.0)})" for name in (means.idxmax(), means.idxmin())
    )
    return f"Over whole {unit}, it is highest {high} and lowest {low}."


def _offset(part: Part, value: float, sd: float) -> str:
    return f"{part.fit.voice.size(value, min(sd, abs(value) / 10))} {'above' if value > 0 else 'below'}"


def _growth(part: Part, profile: Profile, baseline: Floats) -> str:
    """How the swing, in the user's units, differs between the first passes and the last."""
    fit, count = part.fit, max(len(profile.starts) // 10, 1)
    levels = np.interp(profile.starts + profile.period / 2, fit.times, baseline)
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
        f"Its swing {'grows' if last > first else 'shrinks'}{' with the trend' if moved else ''}, "
        f"from about {fit.voice.amount(first)} to {fit.voice.amount(last)} between trough and peak."
    )


def _nested(part: Part) -> Account:
    """A product of cycles: the shortest one's shape depends on where the others stand."""
    fit, periods = part.fit, part.group.periods
    cycle, through = part.group.name.split(" through ")
    amplitude = float(np.ptp(part.values)) / 2
    typical = fit.voice.either_way(float(part.values[part.active_rows].std()))
    headline = (
        f"The {cycle} takes different shapes through {through}, which typically moves values by {typical}."
    )
    profile = fold(part, periods[-1]) if periods[-1] < _MOST_NESTED * periods[0] else None
    return Account(headline, _outlook(part), part.switches(), amplitude, profile)


def _outlook(part: Part) -> str:
    live = [term for term in part.terms if is_open(term, part.fit.times[-1])]
    if not live:
        return "The cycle has stopped, and does not come back."
    memories = [memory_of(term) for term in live]
    said = "The cycle goes on repeating."
    if math.isfinite(min(memories)) and min(memories) < part.fit.span:
        memory = part.fit.duration(min(memories))
        rest = "settles to its usual shape" if math.isinf(max(memories)) else "becomes less predictable"
        said = f"The cycle goes on from its recent shape, and {rest} over about {memory}."
    return said + (" Its size keeps changing as it has been." if any(map(degree, live)) else "")
