"""Finding the column or columns that hold the time, and reading them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.cells import as_text, month_number, plain, sample
from autokernel.data.dates import DateColumn, UnreadableDate, iso_weeks, read_dates
from autokernel.data.numbers import read_numbers
from autokernel.data.numeric_times import interpret_numbers, words_of
from autokernel.data.options import ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.data.table import Table
from autokernel.data.times import INSTANT, Times, from_index, from_parts
from autokernel.errors import InputError

_PARTS = {
    "year": r"year|yr|yyyy|ano|anno|annee|an|jahr|jaar|ar|rok|год|年",
    "quarter": r"quarter|qtr|q|quartal|trimestre",
    "month": r"month|mo|mon|mm|mes|mese|mois|monat|maand|месяц|月",
    "week": r"week|wk|woche|kw|semana|semaine",
    "day": r"day|dy|dd|dia|jour|tag|giorno|dag|день|日",
    "hour": r"hour|hr|hh|hora|heure|stunde",
    "minute": r"minute|min",
    "second": r"second|sec",
}
_RANGES = {"year": (1, 9999), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
_RANGES |= {"hour": (0, 24), "minute": (0, 59), "second": (0, 60)}
_MAIN_NAMES = {"ds", "date", "time", "datetime", "timestamp", "datum", "fecha", "data", "zeit", "period"}
_WEAK_NAMES = {"t", "x", "age", "index", "step", "mjd", "jd", "hjd", "bjd", "epoch", "ts", "seconds", "days"}

# The columns that make up the time: one "whole" column with perhaps a "clock" or "hour", or named parts.
TimeColumns = dict[str, int]


def find_time(table: Table, options: ReadOptions, taken: set[int]) -> TimeColumns:
    """The time's columns, or none if only the order of the rows can say."""
    free = [place for place in range(len(table.names)) if place not in taken and table.kinds[place] != "gap"]
    if options.time is not None:
        keys = [options.time] if table.position(options.time) is not None else str(options.time).split("+")
        first, *others = map(table.find, keys)
        parts = _parts(table, [first, *others] if others else sorted({first, *free}))
        if parts.get("year") == first and len(parts) > 1 and (others or _repeats(table, first)):
            return parts
        found = _with_clock(table, first, others or free)
        if not set(others) <= set(found.values()):
            raise InputError(f"Cannot join {listing(keys)} into one time. Give a year first, or a date.")
        return found
    dates = [place for place in free if table.kinds[place] == "date"]
    if len(dates) > 1:
        dates = [place for place in dates if table.columns[place].nunique() > 1] or dates
    if table.index in dates or len(dates) == 1:
        return _with_clock(table, dates[0] if len(dates) == 1 else table.index or 0, free)
    if dates:
        return _with_clock(table, _one_of(table, dates), free)
    parts = _parts(table, free)
    if "year" in parts and len(parts) > 1:
        return parts
    numeric = [place for place in free if table.kinds[place] == "number"]
    names = {place: words_of(table.names[place]) for place in numeric}
    for named in (
        [place for place in numeric if set(names[place]) <= _MAIN_NAMES | {"unix", "stamp"} and names[place]],
        [place for place in numeric if _part_name(table.names[place]) == "year"],
        [place for place in numeric if place == table.index],
        [
            place
            for place in numeric
            if _part_name(table.names[place]) or " ".join(names[place]) in _WEAK_NAMES
        ],
        [place for place in numeric if names[place][:1] and names[place][0] in _MAIN_NAMES - {"data"}],
    ):
        is_only_value = len(numeric) == 1 and options.value is None and len(table.names) == 1
        if named and not is_only_value:
            return {"whole": _one_of(table, named)}
    spare = len(numeric) - (options.value is None)
    if spare > 0 and numeric[0] == free[0]:
        steps = np.diff(read_numbers(table, numeric[0], options.decimal).values)
        steps = steps[np.isfinite(steps)]
        if ((steps >= 0).all() or (steps <= 0).all()) and np.count_nonzero(steps) >= len(steps) / 2:
            return {"whole": numeric[0]}
    unread = [
        p for p in free if p not in numeric and re.search(r"\d[-/:.]\w", str(sample(table.columns[p], 5)))
    ]
    if spare > 0 or unread:
        raise InputError(
            f"Cannot tell which column is the time. The columns are {listing(table.names)}. "
            "Add --time COLUMN (with --date-format for unusual dates), or --input COLUMN for a table."
        )
    return {}


def _one_of(table: Table, places: list[int]) -> int:
    main = [place for place in places if plain(table.names[place]) in _MAIN_NAMES]
    if len(places) > 1 and len(main) != 1:
        names = listing(table.names[place] for place in places)
        raise InputError(f"Several columns could be the time: {names}. Add --time COLUMN.")
    return (main or places)[0]


def _repeats(table: Table, place: int) -> bool:
    return table.columns[place].nunique() < 0.9 * len(table.rows)


def _with_clock(table: Table, place: int, free: list[int]) -> TimeColumns:
    """A date, with the time of day from another column if there is one."""
    clocks = [other for other in free if table.kinds[other] == "clock" and other != place]
    if clocks and not re.search(r"(?!00:00)\b\d\d?:\d\d", str(sample(as_text(table.columns[place])))):
        return {"whole": place, "clock": clocks[0]}
    hours = [other for other in free if other != place and _part_name(table.names[other]) == "hour"]
    if hours and table.kinds[place] == "date" and _repeats(table, place):
        parts = _parts(table, free)
        if not re.search(r"(?!00:00)\b\d\d?:\d\d", str(sample(as_text(table.columns[place])))):
            return {"whole": place} | {part: parts[part] for part in ("hour", "minute") if part in parts}
    return {"whole": place}


def _part_name(name: str) -> str | None:
    words = [
        word for word in words_of(name) if word not in ("calendar", "fiscal", "decimal", "name", "number")
    ]
    return next((part for part, names in _PARTS.items() if re.fullmatch(names, " ".join(words))), None)


def _part_values(column: pd.Series) -> Floats:
    """Numbers from cells like 3, "Mar", "M03" or "Q1", with NaN for a blank and 0 or less for the rest."""
    codes, cells = pd.factorize(as_text(column))
    found = [(cell, re.fullmatch(r"(?i)(?:[qmwt]|qtr ?)?(\d{1,4})", cell)) for cell in cells.tolist()]
    return np.array([float(m[1]) if m else month_number(c) or (-1 if c else np.nan) for c, m in found])[codes]


def _parts(table: Table, places: list[int]) -> TimeColumns:
    """The columns that hold a year, a month and so on: by name, by month names, or by place if unnamed."""
    parts: TimeColumns = {}
    for place in places:
        name, cells = table.names[place], sample(table.columns[place], 12)
        guesses = [_part_name(name)]
        if table.kinds[place] == "word":
            months = sum(bool(month_number(str(cell)) or re.fullmatch(r"M\d\d", str(cell))) for cell in cells)
            quarters = sum(bool(re.fullmatch("Q[1-4]", str(cell))) for cell in cells)
            guesses += ["month"] * (2 * months > len(cells)) + ["quarter"] * (2 * quarters > len(cells))
        elif name == f"column {place + 1}" and place < 4 and len(parts) == place < len(table.names) - 1:
            so_far = pd.DataFrame({part: table.columns[other].array for part, other in parts.items()})
            if not parts or so_far.duplicated().mean() > 0.3:
                guesses.append(("year", "month", "day", "hour")[place])
        for part in (guess for guess in guesses if guess and guess not in parts):
            values, (low, high) = _part_values(table.columns[place]), _RANGES[part]
            values = values[~np.isnan(values)]
            if (
                len(values)
                and np.mean((values >= (1000 if part == "year" else low)) & (values <= high)) > 0.7
            ):
                parts[part] = place
                break
    if "year" in parts:
        chains = (("month", "day", "hour", "minute", "second"), ("quarter",), ("week",))
        chain = max(chains, key=lambda c: (c[0] in parts) * (1 + (c[0] == "week" and "day" not in parts)))
        depth = next((i for i, part in enumerate(chain) if part not in parts), len(chain))
        return {part: parts[part] for part in ("year", *chain[:depth])}
    return parts


def read_time(table: Table, columns: TimeColumns, options: ReadOptions) -> DateColumn:
    if "whole" not in columns:
        return _read_parts(table, columns)
    place = columns["whole"]
    column = table.columns[place]
    if column.dtype == object:
        column = column.infer_objects()
    if "clock" in columns:
        days = as_text(column).str.replace(r"[ T]00:00:00$", "", regex=True)
        column = days + " " + as_text(table.columns[columns["clock"]])
    read = _read_whole(table, place, column, options)
    if "hour" in columns:
        read = replace(read, times=replace(read.times, values=read.times.values + _clock(table, columns)))
    return read


def _read_whole(table: Table, place: int, column: pd.Series, options: ReadOptions) -> DateColumn:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        return DateColumn(from_index(pd.DatetimeIndex(column)))
    if column.dtype.kind == "m":
        seconds = column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        return DateColumn(Times(seconds / 86_400, unit="day"))
    has_format = "%" in (options.date_format or "")
    if column.dtype.kind not in "iufb" and table.kinds[place] == "number":
        # 03.2024 is a month, and bare years may be stacked on a few quarters.
        text = as_text(column)
        has_format |= bool(text.str.fullmatch(r"(0[1-9]|1[0-2])\.(19|20)\d\d").all())
        has_format |= bool(text.str.fullmatch(r"\d{4}\W?([QM]\d\d?|[A-Za-z]{3})").any())
    if table.kinds[place] == "number" and not has_format:
        numbers = read_numbers(table, place, options.decimal).values
        if np.isinf(numbers).any():
            raise InputError(f"{table.cell(place, int(np.isinf(numbers).argmax()))}, which is not a time.")
        return interpret_numbers(numbers, table.names[place], options.date_format == "number")
    try:
        return read_dates(as_text(column), options.date_format)
    except UnreadableDate as error:
        row, good = error.args
        like = f"a date like {quoted(column.iloc[good])}" if good != row else "a date in a known format"
        raise InputError(
            f"{table.cell(place, row)}, which is not {like}. Fix it, or add --date-format."
        ) from None


def _clock(table: Table, columns: TimeColumns) -> Any:
    sizes = {"hour": 3600, "minute": 60, "second": 1}
    seconds = np.zeros(len(table.rows))
    for part in sizes.keys() & columns.keys():
        values = _part_values(table.columns[columns[part]])
        wrong = (values < 0) | (values > _RANGES[part][1])
        if wrong.any():
            raise InputError(f"{table.cell(columns[part], int(wrong.argmax()))}, which is no {part}.")
        seconds += values * sizes[part]
    return seconds.astype("m8[s]")


def _read_parts(table: Table, columns: TimeColumns) -> DateColumn:
    part = {name: _part_values(table.columns[place]) for name, place in columns.items()}
    year = part["year"]
    if np.isnan(year).mean() > 0.5:  # The year is written once, at the top of its block.
        year = pd.Series(year).ffill().to_numpy()
    within = next(name for name in ("month", "quarter", "week") if name in part)
    if within == "month" and "day" not in part:
        steps = np.diff(part["month"])[np.diff(year) == 0]
        if np.mean(steps == 1) > 0.7 and (steps == -11).any():
            raise InputError("The months wrap past December within one year, so give calendar years instead.")
    # Rows of totals say so in words, or give a thirteenth month.
    known = (year > 0) & (part[within] > 0) & ((part[within] != 13) | (within != "month"))
    known &= ~np.isnan(part.get("day", year))
    year, inner, day = (
        np.where(known, values, 1).astype(np.int64) for values in (year, part[within], part.get("day", 1))
    )
    if within == "week":
        days = iso_weeks(year, inner)
    else:
        days = from_parts(year, inner * 3 - 2 if within == "quarter" else inner, day)
    if (wrong := np.isnat(days) & known).any():
        row = int(wrong.argmax())
        cells = listing(table.columns[place].iloc[row] for place in columns.values())
        raise InputError(f"Row {table.rows[row]} has the time {cells}, which is not a date.")
    return DateColumn(
        Times(np.where(known, days + _clock(table, columns), np.datetime64("NaT")).astype(INSTANT))
    )


def repeats_time(table: Table, place: int) -> bool:
    """Whether a column of numbers only numbers the rows, or says the time again."""
    name = table.names[place]
    if _part_name(name) in ("year", "quarter", "month", "week", "day", "hour"):
        return True
    if set(words_of(name)) & {"timestamp", "unix", "epoch", "weekday", "date"}:
        return True
    if re.fullmatch(r"(?i)column 1|unnamed: 0|index|id|no\.?|#|row(names)?", name):
        steps = np.diff(_part_values(table.columns[place].iloc[:1000]))
        return bool(len(steps) and ((steps > 0).all() or (steps < 0).all()) and np.median(np.abs(steps)) == 1)
    return False
