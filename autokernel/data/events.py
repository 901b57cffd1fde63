"""Named events and public holidays, as columns that are 1 in the period that holds them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.axis import TimeAxis
from autokernel.data.cells import as_text
from autokernel.data.numbers import read_numbers
from autokernel.data.options import MAX_ROWS, ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.data.schedule import weekdays
from autokernel.data.sources import read_table
from autokernel.data.time_column import read_time
from autokernel.data.times import DAY, INSTANT, MONTH_DAYS, Times
from autokernel.errors import InputError


def read_events(options: ReadOptions) -> Mapping[str, Any]:
    """The times of each event, from a mapping, or from a table of names, dates and perhaps last dates."""
    if options.events is None or isinstance(options.events, Mapping):
        return options.events or {}
    table = read_table(options.events)
    windows = [table.position(name) for name in ("lower_window", "upper_window")]
    dates, numbers, words = (
        [place for place, found in enumerate(table.kinds) if found == kind and place not in windows]
        for kind in ("date", "number", "word")
    )
    dates = dates or numbers[:1]
    words = [p for p in words if table.names[p].casefold() in ("event", "name", "holiday")] or words
    if len(dates) not in (1, 2) or len(words) > 1:
        raise InputError(f"The events need the columns 'event' and 'date', and have {listing(table.names)}.")
    how = ReadOptions(date_format=options.date_format)
    times, last = (read_time(table, {"whole": place}, how).times for place in (dates[0], dates[-1]))
    if (missing := pd.isna(times.values)).any():
        raise InputError(f"{table.cell(dates[0], int(missing.argmax()))} of the events, which is not a date.")
    rows = np.arange(len(table.rows))
    if times.is_dates:
        before, after = (
            np.zeros(len(rows)) if place is None else np.nan_to_num(read_numbers(table, place, None).values)
            for place in windows
        )
        days = np.nan_to_num((last.values - times.values) / np.timedelta64(1, "D")) + after - before + 1
        if (wrong := (days < 1) | (np.cumsum(days) > MAX_ROWS)).any():
            raise InputError(f"The event in row {table.rows[wrong.argmax()]} has an impossible end.")
        rows = np.repeat(rows, days.astype(np.int64))
        shift = np.arange(len(rows)) - np.searchsorted(rows, rows) + before[rows]
        times = replace(times.take(rows), values=times.values[rows] + shift.astype("m8[D]"))
    names = as_text(table.columns[words[0]]).to_numpy(str)[rows] if words else np.full(len(rows), "event")
    return {str(name) or "event": times.take(names == name) for name in dict.fromkeys(names)}


@lru_cache(maxsize=256)
def _holidays(region: str, first_year: int, last_year: int) -> dict[str, np.ndarray]:
    import holidays

    country, _, part = region.strip().upper().replace("_", "-").partition("-")
    try:
        calendar = holidays.country_holidays(country, subdiv=part or None)
    except NotImplementedError as error:
        parts = holidays.list_supported_countries().get(country)
        hint = (
            f"The regions of {country} are {listing(parts, 60)}" if parts else "Use a code like US or AU-VIC"
        )
        raise InputError(f"No holidays are known for {quoted(region)}. {hint}.") from error
    # Names otherwise follow the machine's locale, and a saved model finds its holidays by name.
    language = "en_US" if "en_US" in calendar.supported_languages else calendar.default_language
    years = range(first_year, last_year + 1)
    calendar = holidays.country_holidays(country, subdiv=part or None, years=years, language=language)
    days: dict[str, list[Any]] = {}
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            days.setdefault(re.sub(r" \((observed|estimated|substituted).*\)$", "", name), []).append(day)
    return {name: np.array(dates, INSTANT) for name, dates in days.items()}


def holiday_dates(region: str, times: Times) -> dict[str, np.ndarray]:
    """The holidays in the years of `times`, and in those on either side, which a week can reach into."""
    if not times.is_dates:
        raise InputError("Holidays need dates, and the times are plain numbers.")
    years = times.values.astype("M8[Y]").astype(np.int64) + 1970
    return _holidays(str(region), max(int(years.min()) - 1, 1), int(years.max()) + 1) if len(years) else {}


def period_rule(axis: TimeAxis) -> str:
    """Whether a row's time is the "start" or the "end" of the period that it stands for."""
    if axis.anchor:
        return "end" if axis.anchor.day > 25 else "start"
    is_weeks = axis.is_dates and axis.step % 7 == 0
    return "end" if is_weeks and weekdays(axis.times.values[-1:].astype(np.int64) // DAY)[0] else "start"


def indicator(axis: TimeAxis, times: Times, events: np.ndarray) -> Floats:
    """1 for each time whose period holds one of the events. An event with no time of day lasts all day."""
    events = np.sort(events)
    if not axis.is_dates:
        start, length = times.values - 1e-6 * axis.step, axis.step
    elif axis.anchor:
        start, length = times.values.astype("M8[M]"), round(axis.step / MONTH_DAYS)
    elif axis.step >= 1 or not (events.astype(np.int64) % DAY).any():
        start, length = times.values.astype("M8[D]"), max(round(axis.step), 1)
    else:
        start, length = times.values, round(axis.step * DAY)
    if period_rule(axis) == "end":
        start = start - (length - 1)
    first, beyond = (np.searchsorted(events, edge.astype(events.dtype)) for edge in (start, start + length))
    return (beyond > first).astype(np.float64)
