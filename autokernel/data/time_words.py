"""Times and lengths of time, as a sentence would give them."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from autokernel.data.schedule import weekdays
from autokernel.data.times import DAY, INSTANT, UNIT_DAYS, Times
from autokernel.errors import InputError

if TYPE_CHECKING:
    from autokernel.data.axis import TimeAxis

_SPOKEN = [unit for unit in UNIT_DAYS if unit != "quarter"]


def _figure(number: float, digits: int = 3) -> str:
    """`digits` significant figures, but never rounding the whole part."""
    if not number or not math.isfinite(number) or not 1e-4 <= abs(number) < 1e15:
        return f"{number:.{digits}g}"
    text = f"{number:,.{max(digits - 1 - math.floor(math.log10(abs(number))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _year_stamps(years: np.ndarray) -> np.ndarray:
    start = (np.floor(years) - 1970).astype("M8[Y]")
    length = ((start + 1).astype(INSTANT) - start.astype(INSTANT)).astype(np.int64)
    return start.astype(INSTANT) + np.round(years % 1 * length, -7).astype("m8[us]")


def _calendar_stamps(axis: "TimeAxis", times: Times) -> np.ndarray:
    """Dates to name times by. Twelfths of a year miss the starts of real months by up to two days."""
    return times.values if times.is_dates else _year_stamps(times.values + (axis.step > 0.07) * 0.01)


def _stamp(axis: "TimeAxis", number: float) -> pd.Timestamp:
    if (
        axis.is_dates and axis.step >= 1
    ):  # The nearest row names the time, wherever in its period it is stamped.
        grain = axis.step if axis.anchor else 1
        number = round(number / grain) * grain
    return pd.Timestamp(_calendar_stamps(axis, axis.times_at(number))[0])


def format_time(axis: "TimeAxis", number: float, grain: float) -> str:
    if not axis.is_dates and not (axis.is_years and grain < 0.75):
        places = max(0, -math.floor(math.log10(grain) + 1e-9))
        if axis.is_years:
            return str(round(number - axis.x[0] % 1 if axis.step >= 0.75 else math.floor(number)))
        label = axis.name if axis.name.isalpha() and len(axis.name) > 1 else "time"
        return f"{label} {number:.{places}f}"
    stamp, days = _stamp(axis, number), grain * UNIT_DAYS[axis.unit or "day"]
    if days >= 300:
        return str(stamp.year)
    month = f"{stamp.month_name()} {stamp.year}"
    if days >= 25:
        return month
    if days >= 0.95:
        return f"{stamp.day} {month}"
    if days * 1440 >= 0.99:
        stamp = stamp.round("min")
        clock = f"{stamp:%H:%M}"
    else:
        places = min(max(-math.floor(math.log10(days * 86_400) + 0.005), 0), 6)
        stamp = stamp.round(f"{10 ** (6 - places)}us")
        clock = f"{stamp:%H:%M:%S.%f}"[: 9 + places].removesuffix(".")
    return f"{clock} on {stamp.day} {stamp.month_name()} {stamp.year}"


def format_duration(axis: "TimeAxis", length: float) -> str:
    if axis.unit is None:
        size, unit = length, "step" if axis.step == 1 else "time unit"
    else:
        days = length * UNIT_DAYS[axis.unit]
        monthly = axis.step * UNIT_DAYS[axis.unit] > 27
        # The shortest length, in days, that is given in each unit.
        floors = {
            "year": 355,
            "month": 27 if monthly else 90,
            "day": 0.99 if axis.step * UNIT_DAYS[axis.unit] > 0.99 else 1.97,
            "hour": 1 / 24.2,
            "minute": 1 / 1450,
        }
        floors |= {"second": 1 / 86_400, "millisecond": 0}
        unit = next((unit for unit, floor in floors.items() if abs(days) >= floor), "year")
        if not axis.is_dates and axis.unit != "year" and 0.1 <= length < 200:
            unit = axis.unit
        size = days / UNIT_DAYS[unit]
    figure = _figure(size)
    return f"{figure} {unit}{'' if figure == '1' else 's'}"


def natural_unit(axis: "TimeAxis", span: float) -> tuple[str, float]:
    if axis.unit is None:
        return "step" if axis.step == 1 else "time unit", 1.0
    lengths = {unit: UNIT_DAYS[unit] / UNIT_DAYS[axis.unit] for unit in _SPOKEN}
    usable = [unit for unit, length in lengths.items() if length >= 0.9 * axis.step] or ["year"]
    unit = next((unit for unit in usable if span >= 2 * lengths[unit]), usable[-1])
    return unit, lengths[unit]


def phase_label(axis: "TimeAxis", number: float, period: float) -> str:
    if axis.is_dates or axis.is_years:
        stamp, days = _stamp(axis, number).round("min"), period * UNIT_DAYS[axis.unit or "day"]
        hourly = axis.step * UNIT_DAYS[axis.unit or "day"] < 0.95
        if abs(days / 365.25 - 1) < 0.02:
            return stamp.month_name()
        # Decimal years slip by a day at each leap year, so they cannot name a weekday.
        if abs(days / 7 - 1) < 0.01 and axis.is_dates:
            return stamp.day_name() + (f" {stamp:%H:%M}" if hourly else "")
        if abs(days - 1) < 0.01 and axis.is_dates:
            return f"{stamp:%H:%M}"
    return format_time(axis, number, min(axis.step, period / 4))


def period_labels(axis: "TimeAxis", times: Times, unit: str) -> list[str]:
    units = ("day", "week", "month", "quarter", "year")
    if unit not in units:
        raise InputError(f"A total is by {', '.join(units[:-1])} or year, not {unit!r}.")
    if not axis.is_dates and not axis.is_years:
        raise InputError(f"A total by {unit} needs dates, and the times are plain numbers.")
    if axis.step * UNIT_DAYS[axis.unit or "day"] > 1.05 * UNIT_DAYS[unit]:
        raise InputError(
            f"The rows are {axis.format_duration(axis.step)} apart, too far for a total by {unit}."
        )
    stamps = _calendar_stamps(axis, times)
    if unit == "quarter":
        return [
            f"{1970 + m // 12}-Q{m % 12 // 3 + 1}" for m in stamps.astype("M8[M]").astype(np.int64).tolist()
        ]
    if unit == "week":
        stamps = stamps - weekdays(stamps.astype(np.int64) // DAY).astype("m8[D]")
    return stamps.astype({"month": "M8[M]", "year": "M8[Y]"}.get(unit, "M8[D]")).astype(str).tolist()
