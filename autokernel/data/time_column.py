"""Finding the column or columns that hold the time, and reading them."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.cells import as_text, month_number, plain, sample
from autokernel.data.dates import DateColumn, UnreadableDate, iso_weeks, read_dates
from autokernel.data.numbers import read_numbers
from autokernel.data.numeric_times import interpret_numbers, words_of
from autokernel.data.options import ColumnKey, ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.data.table import Table
from autokernel.data.times import Times, from_index, from_parts
from autokernel.errors import InputError

_PARTS = {
    "year": r"year|yr|yyyy|ano|anno|annee|an|jahr|jaar|ar|rok|год|年",
    "quarter": r"quarter|qtr|q|quartal|trimestre",
    "month": r"month|mo|mon|mm|mes|mese|mois|monat|maand|месяц|月",
    "week": r"week|wk|woche|kw|semana|semaine",
    "day": r"day|dy|dd|dia|jour|tag|giorno|dag|день|日",
    "day of year": r"doy|day ?of ?year|yday|jday",
    "hour": r"hour|hr|hh|hora|heure|stunde",
    "minute": r"minute|min",
    "second": r"second|sec",
}
_RANGES = {"year": (1000, 9999), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
_RANGES |= {"day of year": (1, 366), "hour": (0, 24), "minute": (0, 59), "second": (0, 60)}
# What may follow a year, finest first. The first two parts of a chain are needed, and the rest are optional.
_CHAINS = (
    ("month", "day", "hour", "minute", "second"), ("day of year", "hour", "minute"), ("day of year",),
    ("week",), ("month",), ("quarter",),
)  # fmt: skip
_MAIN_NAMES = r"ds|date|time|date ?time|timestamp|datum|fecha|zeit"
_OTHER_NAMES = r"t|x|age|period|step|[mhb]?jd|epoch|ts|seconds|days"

# The columns that make up the time: one "whole" column with perhaps a "clock" or "hour", or named parts.
TimeColumns = dict[str, int]


def find_time(table: Table, options: ReadOptions, taken: set[int]) -> TimeColumns:
    """The time's columns, or none if only the order of the rows can say."""
    free = [place for place in range(len(table.names)) if place not in taken and table.kinds[place] != "gap"]
    if options.time is not None:
        return _given_time(table, options.time, free)
    dates = [place for place in free if table.kinds[place] == "date"]
    varying = dates if len(free) < 3 else [p for p in dates if len(set(sample(table.columns[p]))) > 1]
    if varying:
        return _with_clock(table, table.index if table.index in varying else _one_of(table, varying), free)
    parts = _parts(table, free)
    if "year" in parts and len(parts) > 1:
        return parts
    if dates:  # One date for every row is the time only if nothing else is.
        return _with_clock(table, dates[0], free)
    numeric = [place for place in free if table.kinds[place] == "number"]
    spare = len(numeric) - (options.value is None)
    if spare > 0 and (place := _numeric_time(table, numeric, spare, options)) is not None:
        return {"whole": place}
    for place in free:
        is_named = re.fullmatch(_MAIN_NAMES, plain(table.names[place])) and re.search(
            r"\d", str(sample(table.columns[place]))
        )
        if place not in numeric and (is_named or table.kinds[place] == "clock"):
            return {"whole": place}
    texts = {place: str(sample(table.columns[place], 5)) for place in free if place not in numeric}
    if spare > 0 or any(re.search(r"\d[-/:. ]\w|\d{4}", text) for text in texts.values()):
        raise InputError(
            f"Cannot tell which column is the time. The columns are {listing(table.names)}. "
            "Add --time COLUMN (with --date-format for unusual dates), or --input COLUMN for a table."
        )
    if options.value is None and len(table.names) > 1 and numeric and repeats_time(table, numeric[0]):
        return {"whole": numeric[0]}  # The values are missing, and the years must not stand in for them.
    return {}


def _given_time(table: Table, key: ColumnKey, free: list[int]) -> TimeColumns:
    keys = [key] if table.position(key) is not None else str(key).split("+")
    first, *others = map(table.find, keys)
    parts = _parts(table, [first, *others] if others else sorted({first, *free}))
    if "year" in parts and first in parts.values() and len(parts) > 1 and (others or _repeats(table, first)):
        return parts
    if others and table.kinds[others[0]] == "clock":
        return {"whole": first, "clock": others[0]}
    found = _with_clock(table, first, others or free)
    if not set(others) <= set(found.values()):
        raise InputError(f"Cannot join {listing(keys)} into one time. Give a year first, or a date.")
    return found


def _numeric_time(table: Table, numeric: list[int], spare: int, options: ReadOptions) -> int | None:
    """A column with a time's name, then a frame's index, then a first column that is in order."""

    def in_order(place: int) -> bool:
        values = read_numbers(table, place, options.decimal).values
        steps = np.diff(values[np.isfinite(values)])
        return bool(((steps >= 0).all() or (steps <= 0).all()) and np.count_nonzero(steps) >= len(steps) / 2)

    names = {p: " ".join(words_of(table.names[p])) for p in numeric if not re.search(r"\d", table.names[p])}
    values = [place for place in numeric if not repeats_time(table, place)]
    if options.value is None and len(values) == 1 and names.get(values[0]) in ("x", "age"):
        del names[values[0]]  # The only measurement is the value.
    for is_time in (
        lambda place: re.fullmatch(f"(unix )?({_MAIN_NAMES})( stamp)?", names[place]),
        lambda place: _part_name(names[place]) == "year",
        lambda place: (
            re.fullmatch(f"(date|time) .*|{_OTHER_NAMES}", names[place]) or _part_name(names[place])
        ),
    ):
        found = [place for place in names if is_time(place) and place != table.index]
        if len(found) > 1:
            found = [place for place in found if in_order(place)] or found
        # An age or an x among other measurements is more likely an input.
        if found and (spare == 1 or names[found[0]] not in ("age", "x") or in_order(found[0])):
            return _one_of(table, found)
    if table.index in numeric:
        return table.index
    return 0 if numeric[0] == 0 and in_order(0) else None


def _one_of(table: Table, places: list[int]) -> int:
    main = [place for place in places if re.fullmatch(_MAIN_NAMES, plain(table.names[place]))]
    if len(places) > 1 and len(main) != 1:
        names = listing(table.names[place] for place in places)
        raise InputError(f"Several columns could be the time: {names}. Add --time COLUMN.")
    return (main or places)[0]


def _repeats(table: Table, place: int) -> bool:
    return table.columns[place].nunique() < 0.9 * len(table.rows)


def _with_clock(table: Table, place: int, free: list[int]) -> TimeColumns:
    """A date, with the time of day from other columns if it has none of its own."""
    others = [other for other in free if other != place]
    clocks = [other for other in others if table.kinds[other] == "clock"]
    hours = [other for other in others if _part_name(table.names[other]) in ("hour", "minute")]
    if not (clocks or hours) or re.search(r"[ T](?!00:00)\d\d?:\d\d", str(sample(table.columns[place]))):
        return {"whole": place}
    if not _repeats(table, place):  # With one row a day, a time may be that of sunrise, and hours a value.
        clocks = [p for p in clocks if re.match(r"(?i)time|(uhr)?zeit|heure|hora|column", table.names[p])]
        hours = hours if len(table.rows) == 1 else []
    if clocks:
        return {"whole": place, "clock": clocks[0]}
    parts = _parts(table, hours)
    return {"whole": place} | (parts if "hour" in parts and table.kinds[place] == "date" else {})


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
        name = table.names[place]
        guesses = [_part_name(name)]
        if table.kinds[place] == "word":
            cells = [str(cell).strip() for cell in sample(table.columns[place], 12)]
            months = sum(bool(month_number(cell) or re.fullmatch(r"M\d\d", cell)) for cell in cells)
            quarters = sum(bool(re.fullmatch("Q[1-4]", cell)) for cell in cells)
            guesses += ["month"] * (2 * months > len(cells)) + ["quarter"] * (2 * quarters > len(cells))
        elif name == f"column {place + 1}" and len(parts) == place < min(len(table.names) - 1, 4):
            so_far = pd.DataFrame({part: table.columns[other].array for part, other in parts.items()})
            if not parts or so_far.duplicated().mean() > 0.3:
                guesses.append(("year", "month", "day", "hour")[place])
        for part in (guess for guess in guesses if guess and guess not in parts):
            values, (low, high) = _part_values(table.columns[place]), _RANGES[part]
            values = values[~np.isnan(values)]
            if len(values) and np.mean((values >= low) & (values <= high)) > 0.7:
                parts[part] = place
                break
    if "year" not in parts:
        return parts
    chain = next((chain for chain in _CHAINS if all(part in parts for part in chain[:2])), ())
    return {part: parts[part] for part in takewhile(parts.__contains__, ("year", *chain))}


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
    if table.kinds[place] == "clock" and not options.date_format:
        column = pd.to_timedelta(as_text(column), errors="coerce")
        if column.isna().any() or not column.is_monotonic_increasing:
            name = quoted(table.names[place])
            raise InputError(f"Column {name} has no dates, and is not elapsed time in order as hh:mm:ss.")
    if column.dtype.kind == "m":
        seconds = column.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
        unit, length = ("second", 1) if np.nan_to_num(seconds % 86_400).any() else ("day", 86_400)
        return DateColumn(Times(seconds / length, unit=unit))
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
    if np.isnan(part["year"]).mean() > 0.5:  # The year is written once, at the top of its block.
        part["year"] = pd.Series(part["year"]).ffill().to_numpy()
    within = list(columns)[1]
    if list(columns) == ["year", "month"]:
        steps = np.diff(part["month"])[np.diff(part["year"]) == 0]
        if (steps == -11).any() and np.mean(steps == 1) > 0.7 and (np.diff(part["year"]) == 1).any():
            raise InputError("The months wrap past December within one year. Give calendar years instead.")
    # Rows of totals say so in words, or give a thirteenth month.
    known = np.all([values > 0 for name, values in part.items() if _RANGES[name][0]], axis=0)
    known &= part.get("month", 0) != 13
    year, inner, day = (
        np.where(known, part.get(name, 1), 1).astype(np.int64) for name in ("year", within, "day")
    )
    if within == "week":
        days = iso_weeks(year, inner)
    elif within == "day of year":
        days = from_parts(year, 1, 1) + (inner - 1).astype("m8[D]")
    else:
        days = from_parts(year, inner * 3 - 2 if within == "quarter" else inner, day)
    if (wrong := np.isnat(days) & known).any():
        row = int(wrong.argmax())
        cells = listing(table.columns[place].iloc[row] for place in columns.values())
        raise InputError(f"Row {table.rows[row]} has the time {cells}, which is not a date.")
    return DateColumn(Times(np.where(known, days + _clock(table, columns), np.datetime64("NaT"))))


def repeats_time(table: Table, place: int) -> bool:
    """Whether a column of numbers only numbers the rows, or says the time again."""
    name = table.names[place]
    if _part_name(name) not in (None, "minute", "second"):
        return True
    if re.fullmatch(r"(unix|epoch|date|time|stamp|decimal|weekday|dayofweek)+", "".join(words_of(name))):
        return True
    if re.fullmatch(r"(?i)column 1|unnamed: 0|index|id|no\.?|#|row(names)?", name):
        steps = np.diff(_part_values(table.columns[place].iloc[:1000]))
        return bool(len(steps) and ((steps > 0).all() or (steps < 0).all()) and np.median(np.abs(steps)) == 1)
    return False
