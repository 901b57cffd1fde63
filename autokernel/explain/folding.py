"""Folding a cycle: its shape in each pass, and on average."""

import math

import numpy as np
import pandas as pd

from autokernel.arrays import Floats, Ints
from autokernel.explain.fit import Fit
from autokernel.explain.grouping import calendar_name
from autokernel.explain.part import Part
from autokernel.explain.records import Curve, Profile
from autokernel.explain.voice import at

_MOST_PHASES = 366
_FREE_PHASES = 64
_FREE_PASSES = 16


def fold(part: Part, period: float) -> Profile:
    """From the rows where they trace each pass. Otherwise from the posterior between them."""
    per_pass = period / part.fit.grid if part.fit.grid else 0.0
    # Rows that fall on the same few phases in every pass say nothing of the phases between.
    is_locked = per_pass > 1.5 and abs(per_pass - round(per_pass)) <= 0.02
    count = min(round(per_pass), _MOST_PHASES)
    from_rows = _from_rows(part, period, count) if is_locked or count >= 20 else None
    return from_rows or _from_grid(
        part, period, count if is_locked and count < _FREE_PHASES else _FREE_PHASES
    )


def _from_rows(part: Part, period: float, count: int) -> Profile | None:
    fit, rows = part.fit, part.active_rows
    cells = np.rint((fit.times[rows] - fit.times[0]) * (count / period)).astype(np.int64)
    numbers, which = np.unique(cells // count, return_inverse=True)
    if len(numbers) * count > 10 * len(rows):
        return None
    phases = cells % count
    passes = _means(which * count + phases, part.values[rows], len(numbers) * count).reshape(-1, count)
    seen = np.isfinite(passes)
    is_whole = seen.sum(axis=1) >= 0.9 * seen.any(axis=0).sum()
    if is_whole.mean() < 0.25:
        return None
    starts = fit.times[0] + numbers[is_whole] * period
    # Part passes would bend the average of a cycle that grows, so they fill only what whole ones miss.
    whole = _means(phases[is_whole[which]], part.values[rows][is_whole[which]], count)
    mean = np.where(np.isnan(whole), _means(phases, part.values[rows], count), whole)
    times = fit.times[0] + np.arange(count) * (period / count)
    probed = np.isin(fit.probes, rows)
    sd = np.full(count, np.median(part.probed.sd[probed] if probed.any() else part.probed.sd))
    return Profile(period, Curve(times, mean, sd), passes[is_whole], starts)


def _means(cells: Ints, values: Floats, count: int) -> Floats:
    sizes = np.bincount(cells, minlength=count)
    return np.bincount(cells, values, count) / np.where(sizes, sizes, math.nan)


def _from_grid(part: Part, period: float, count: int) -> Profile:
    fit = part.fit
    numbers = np.unique((fit.times[part.active_rows] - fit.times[0]) // period)
    within = numbers[(numbers + 1) * period <= fit.span + fit.axis.step]
    numbers = within if len(within) else numbers
    numbers = numbers[np.unique(np.linspace(0, len(numbers) - 1, _FREE_PASSES).round().astype(int))]
    starts, offsets = fit.times[0] + numbers * period, np.arange(count) * (period / count)
    _, means, sds = part.at(fit.rows_at((starts[:, None] + offsets).ravel()))
    passes = means.reshape(len(starts), -1)
    curve = Curve(fit.times[0] + offsets, passes.mean(axis=0), np.median(sds.reshape(passes.shape), axis=0))
    return Profile(period, curve, passes, starts)


def phase_name(fit: Fit, time: float, calendar: str) -> str:
    """Gives "in July", "on Monday" or "at 08:00". A quarter's row stands for three months."""
    period = fit.axis.calendar_periods()[calendar]
    if calendar == "year" and round(period / fit.axis.step) == 4:
        quarter = fit.axis.period_labels(fit.axis.times_at(time), "quarter")[0][-1]
        return f"in the {('first', 'second', 'third', 'fourth')[int(quarter) - 1]} quarter"
    return at(fit.axis.phase_label(time, period))


def phase_marks(fit: Fit, period: float) -> tuple[float, list[float], list[str], str]:
    """For a plot of one pass: the time at which it starts, places from 0 to 1, their labels, and a title."""
    axis, first, name = fit.axis, float(fit.times[0]), calendar_name(fit.dataset, period)
    months = [month / 12 for month in range(12)], list("JFMAMJJASOND")
    if name == "year" and axis.is_years:
        return math.floor(first) - 0.01 * (axis.step > 0.07), *months, "Month"
    if not name or not axis.is_dates:
        shares = [0, 0.25, 0.5, 0.75, 1]
        return first, shares, [f"{share:g}" for share in shares], "Share of the period"
    stamp = pd.Timestamp(axis.times.values[0])
    into_day = (stamp - stamp.normalize()) / pd.Timedelta(days=1)
    if name == "day":
        return (
            first - into_day,
            [0, 0.25, 0.5, 0.75, 1],
            [f"{hour:02}:00" for hour in range(0, 25, 6)],
            "Time of day",
        )
    if name == "week":
        # A day of many rows is labelled at its middle.
        places = [(day + (0.5 if axis.step < 1 else into_day)) / 7 for day in range(7)]
        return (
            first - into_day - stamp.weekday(),
            places,
            ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
            "Day of the week",
        )
    into_year = (stamp.month - 1) / 12 * period if axis.anchor else stamp.dayofyear - 1 + into_day
    return first - into_year, *months, "Month"
