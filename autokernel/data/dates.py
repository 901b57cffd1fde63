"""Dates written as text, read with one format for the whole column."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from autokernel.arrays import Bools, Ints
from autokernel.data.cells import RESTAMPS, SHAPES, STAMP, ZONE_HOURS, date_tokens, sample, tidy
from autokernel.data.reading import quoted
from autokernel.data.times import DAY, INSTANT, Stamps, Times, from_parts
from autokernel.errors import InputError

ORDERS = {"day-first": "d", "month-first": "m", "year-first": "y"}
_NO_TIME = re.compile(r"\D*|.*\b((sub)?total|sum|average|mean|annual)\b.*", re.I | re.S)
_SHARED_ZONES = ("ast", "cst", "ist")
"""Arabia, China and India use these too, so they give an offset only beside another zone's name."""
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}


class UnreadableDate(Exception):
    """The position of a cell that does not fit the column's format, and the position of one that does."""


@dataclass(frozen=True)
class DateColumn:
    """`coarse` marks the totals for longer periods that are stacked among the rows."""

    times: Times
    order: str | None = None
    coarse: Bools | None = None
    notes: list[str] = field(default_factory=list)


def read_dates(text: pd.Series, date_format: str | None) -> DateColumn:
    """Read trimmed text. Cells with no digits, and totals, have no time."""
    if date_format and date_format not in (*ORDERS, "number"):
        return DateColumn(_with_format(text, date_format))
    cells = pa.array(text)
    if len(text) and re.match(r"\d{4}-\d\d-\d\d", text.iloc[0]):
        with suppress(pa.ArrowInvalid):
            return DateColumn(Times(np.asarray(cells.cast(pa.timestamp("us")))))
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pa.array([tidy(cell) for cell in text.tolist()], pa.string())
    some = [tidy(cell)[:100] for cell in sample(text)]
    for pattern, standard in RESTAMPS:
        if any(re.match(pattern, cell) for cell in some):
            cells = pc.replace_substring_regex(cells, pattern, standard)
    parts = pc.extract_regex(pc.replace_substring(cells, "\n", " "), STAMP)
    clock, offset = _read_clock(parts)
    codes, distinct = pd.factorize(pc.struct_field(parts, "date").to_pandas())
    days = _read_days(distinct.tolist(), codes, len(np.unique(clock)) > 1, date_format)
    wall = days.times.values[codes]
    known = ~np.isnat(wall)
    odd = known & (clock < 0)
    if offset is not None:
        odd |= known & ~(np.abs(offset) <= 14 * 3600)  # 15:00-16:00 is a span of time, not an offset.
    if odd.any():
        raise UnreadableDate(odd.argmax(), (known & ~odd).argmax())
    if wall.dtype.kind == "M":
        wall = wall + clock.astype("m8[us]")
    seconds = None if offset is None else np.nan_to_num(offset).astype(np.int64)
    return replace(
        days, times=Times(wall, seconds), coarse=None if days.coarse is None else days.coarse[codes]
    )


def _with_format(text: pd.Series, date_format: str) -> Times:
    zoned = "%z" in date_format
    try:
        if "%" not in date_format:
            raise ValueError("write it like %d/%m/%Y, or as day-first, month-first, year-first or number")
        stamps = pd.to_datetime(text, format=date_format, errors="coerce", utc=zoned)
        local = pd.to_datetime(text, format=date_format.replace("%z", ""), errors="coerce", exact=False)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {quoted(date_format)} is not a format: {error}.") from error
    for cell in text[stamps.isna()]:
        if not _NO_TIME.fullmatch(cell):
            raise InputError(f"The time {quoted(cell)} does not fit --date-format {quoted(date_format)}.")
    if not zoned:
        return Times(stamps.to_numpy(INSTANT))
    offset = (local - stamps.dt.tz_localize(None)).dt.total_seconds().fillna(0)
    return Times(local.to_numpy(INSTANT), offset.to_numpy(np.int64))


def _read_clock(parts: pa.StructArray) -> tuple[Ints, NDArray[Any] | None]:
    """Microseconds since midnight (-1 if impossible), and seconds ahead of UTC (NaN if not given)."""

    def field(name: str, convert: Any) -> NDArray[Any]:
        codes, distinct = pd.factorize(pc.struct_field(parts, name).to_pandas())
        return np.array([convert(cell.lower()) for cell in distinct.tolist()], np.float64)[codes]

    def ahead(cell: str) -> float:
        digits = cell[1:].replace(":", "").ljust(4, "0")
        return float(cell[0] + "1") * (int(digits[:2]) * 3600 + int(digits[2:]) * 60) if cell else np.nan

    hour, minute, second = (
        field(n, lambda c: c.replace(",", ".") or 0) for n in ("hour", "minute", "second")
    )
    half = sum(field(name, lambda cell: {"a": 1, "p": 2}.get(cell[:1], 0)) for name in ("half", "bare_half"))
    possible = (hour <= np.where(half, 12, 24)) & (minute < 60) & (second < 61)
    hour = np.where(half, hour % 12 + 12 * (half - 1), hour)
    clock = np.where(possible, np.round((hour * 3600 + minute * 60 + second) * 1e6), -1).astype(np.int64)
    offset = field("offset", ahead)
    zones = {name.lower() for name in pc.struct_field(parts, "zone").unique().to_pylist() if name}
    if len(zones) > 1 or zones.difference(_SHARED_ZONES):
        named = 3600 * field("zone", lambda name: ZONE_HOURS.get(name, np.nan))
        offset = np.where(np.isnan(offset), named, offset)
    return clock, None if np.isnan(offset).all() else offset


def _read_days(cells: list[str], codes: Ints, intraday: bool, order: str | None) -> DateColumn:
    """Read the distinct dates of a column. `codes` says which of them each row holds."""
    tokens = [date_tokens(cell) for cell in cells]
    shapes = np.array([shape for shape, _ in tokens], str)
    present = pd.Series(shapes[shapes != ""]).value_counts().index.tolist()
    if not present:
        raise UnreadableDate(0, 0)
    shape = present[0]
    if all(_months_in(other) for other in present):
        shape = min(present, key=_months_in)
    fits = shapes == shape
    coarse = np.isin(shapes, [other for other in present if _months_in(other) > _months_in(shape) > 0])

    def refuse(wrong: Bools) -> UnreadableDate:
        return UnreadableDate(wrong[codes].argmax(), (fits & ~wrong)[codes].argmax())

    stray = ~fits & ~coarse
    stray[stray] = [not _NO_TIME.fullmatch(cells[i]) for i in np.flatnonzero(stray)]
    if stray.any():
        raise refuse(stray)
    numbers = np.array([tokens[i][1] for i in np.flatnonzero(fits)])
    layouts = SHAPES[shape]
    if shape == "Yn" and len(numbers) > 1 and (numbers[:, 1] == (numbers[:, 0] + 1) % 100).all():
        layouts = ("Y-",)  # Seasons and financial years, as in 2019/20.
    if shape in ("bn", "nb") and np.sum(np.diff(numbers[:, shape.index("b")]) == 0) >= len(numbers) / 2:
        raise InputError(
            f"Dates like {quoted(cells[fits.argmax()])} seem to have no year. Add --date-format."
        )
    layouts = tuple(layout for layout in layouts if layout[0] == ORDERS.get(order or "")) or layouts
    readings = {layout: _assemble(layout, numbers) for layout in layouts}
    valid = {layout: days for layout, days in readings.items() if not np.isnat(days).any()}
    if not valid:
        wrong = fits.copy()
        wrong[fits] = min((np.isnat(days) for days in readings.values()), key=np.count_nonzero)
        raise refuse(wrong)
    layout = _choose(valid, intraday, [cells[i] for i in np.flatnonzero(fits)])
    days = np.full(len(cells), np.datetime64("NaT"), INSTANT)
    days[fits] = valid[layout]
    order = next(name for name in ORDERS if name[0] == layout[0]) if len(SHAPES[shape]) > 1 else None
    last = np.flatnonzero(fits)[-1]
    notes = [
        f"{quoted(cells[last])} is read as {days[last].astype('M8[D]')}{f' ({order})' if order else ''}."
    ]
    return DateColumn(Times(days), order, coarse if coarse.any() else None, notes * (shape != "Ynn"))


def _months_in(shape: str) -> int:
    """The length of the period that a shape names, or 0 for days and weeks."""
    if len(shape) == 3 or "w" in shape:
        return 0
    return 3 if "q" in shape else 6 if "h" in shape else 12 if set(shape) == {"Y"} else 1


def _assemble(layout: str, numbers: Ints) -> Stamps:
    part = dict(zip(layout, numbers.T, strict=True))
    year = part["Y"] if "Y" in part else _full_years(part["y"])
    if "w" in part:
        return iso_weeks(year, part["w"])
    month = next(((part[key] - 1) * size + 1 for key, size in _MONTHS_IN.items() if key in part), 1)
    return from_parts(year, month, part.get("d", 1))


def iso_weeks(year: NDArray[Any], week: NDArray[Any]) -> Stamps:
    """The Monday of each ISO week, or NaT where the year has no such week."""
    fourth = from_parts(year, 1, 4)
    monday = fourth + (7 * (week - 1) - (fourth.astype(np.int64) // DAY + 3) % 7).astype("m8[D]")
    same_year = (monday + np.timedelta64(3, "D")).astype("M8[Y]") == fourth.astype("M8[Y]")
    return np.where(same_year, monday, np.datetime64("NaT"))


def _full_years(short: Ints) -> Ints:
    """Two-digit years as one unbroken run that ends no more than 15 years from now."""
    seen = np.unique(short)
    last = seen[np.diff(seen, append=seen[0] + 100).argmax()]
    latest = datetime.date.today().year + 15
    end = latest - (latest - last) % 100
    return end - (end - short) % 100


def _choose(readings: dict[str, Stamps], intraday: bool, cells: list[str]) -> str:
    """The one reading with an even step."""
    first, *others = readings.values()
    if all((days == first).all() for days in others):
        return next(iter(readings))
    even = [layout for layout, days in readings.items() if _is_even(days, intraday)]
    if len(even) == 1:
        return even[0]
    one, other = [*even, *(layout for layout in readings if layout not in even)][:2]
    row = int((readings[one] != readings[other]).argmax())

    shown = [
        f"{readings[layout][row].astype('M8[D]')} (--date-format {name})"
        for layout in (one, other)
        for name in ORDERS
        if name[0] == layout[0]
    ]
    raise InputError(f"The date {quoted(cells[row])} could be {shown[0]} or {shown[1]}.")


def _is_even(stamps: Stamps, intraday: bool) -> bool:
    """Whether the dates fill most of a grid of days or months. Weekdays alone fill five sevenths."""
    days = np.unique(stamps.astype("M8[D]").astype(np.int64))
    steps = np.diff(days)
    if not len(steps):
        return True
    usual = 1 if intraday else np.sort(steps)[(len(steps) - 1) // 2]
    on_grid = np.abs(steps / usual - np.round(steps / usual)) < 0.15
    return bool(len(steps) * usual >= 0.55 * steps.sum() and on_grid.mean() > 0.9)
