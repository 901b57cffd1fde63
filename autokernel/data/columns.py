"""Choosing each column's role and reading it, once for all the series in a table."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Bools, Floats
from autokernel.data.cells import GAP, as_text
from autokernel.data.dataset import Column, Role
from autokernel.data.dates import ORDERS, DateColumn
from autokernel.data.numbers import read_numbers
from autokernel.data.options import ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.data.sources import read_table
from autokernel.data.table import Table, select_rows
from autokernel.data.time_column import TimeColumns, find_time, read_time, repeats_time
from autokernel.data.times import Times, in_zone
from autokernel.data.wide import lengthen
from autokernel.errors import InputError

ROW_NUMBER = "row"
_VALUE_NAMES = ("y", "value", "obs_value", "valor", "valeur", "wert")
_ERROR_NAME = r"(?i)(e_{0}|{0}[ _]?(err|error|sigma|unc|uncertainty))"


@dataclass(frozen=True)
class Cells:
    """A column as numbers: NaN at gaps, and infinite where a cell cannot be read."""

    place: int
    values: Floats
    categories: tuple[str, ...] | None = None


@dataclass
class Columns:
    """`times` is None for a table, and for a series that has only the order of its rows."""

    table: Table
    value: Cells
    unit: str = ""
    times: Times | None = None
    time_name: str | None = None
    coarse: Bools | None = None
    error: Cells | None = None
    exposure: Cells | None = None
    features: list[tuple[Column, Cells]] = field(default_factory=list)
    id: int | None = None
    unused: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    habits: dict[str, str] = field(default_factory=dict)


def _with_arrays(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Make columns of the times and errors that were given as arrays."""
    for role in ("time", "error"):
        given: Any = getattr(options, role)
        if given is None or isinstance(given, str | int | np.integer):
            continue
        given = given.to_pandas() if hasattr(given, "to_pandas") else given
        given = np.ravel(given) if np.ndim(given) == 2 and np.shape(given)[1] == 1 else given
        if role == "error" and np.ndim(given) == 0:
            given = np.full(len(table.rows), given)
        if np.shape(given) != table.rows.shape:
            raise InputError(
                f"There are {len(table.rows):,} values, but `{role}` has the shape {np.shape(given)}."
            )
        name = getattr(given, "name", None) or ("times" if role == "time" else role)
        table = replace(table, names=[*table.names, str(name)], columns=[*table.columns, pd.Series(given)])
        position: Any = len(table.names)
        options = replace(options, **{role: position})
    return table, options


def read_columns(table: Table, options: ReadOptions) -> Columns:
    table, options = _with_arrays(lengthen(table, options), options)
    whole = table
    table = select_rows(table, options)
    if not len(table.rows):
        raise InputError("The data has no rows.")
    value, error, exposure, key = (
        None if given is None else table.find(given)
        for given in (options.value, options.error, options.exposure, options.id)
    )
    roles: list[tuple[Role, int]] = [("regressor", table.find(name)) for name in options.regressors]
    roles += [("input", table.find(name)) for name in options.inputs]
    taken = [place for place in (value, error, exposure, key, *(p for _, p in roles)) if place is not None]
    is_table = bool(options.inputs) and options.time is None
    time = {} if is_table else find_time(table, options, set(taken))
    taken += [place for part, place in time.items() if part == "whole" or place not in taken]
    if twice := [table.names[place] for place in taken if taken.count(place) > 1]:
        raise InputError(f"Column {quoted(twice[0])} is given two roles.")
    free = [place for place in range(len(table.names)) if place not in taken]
    if value is None:
        value = _find_value(table, free, bool(time))
    if error is None and options.value is None:
        error = next((p for p in free if _is_error_of(table, p, value)), None)
    notes, habits = list(table.notes), {}

    def read(place: int, may_be_text: bool = False) -> tuple[Cells, str]:
        if may_be_text and _is_text(table, place, place == value):
            return read_labels(table, place), ""
        if table.kinds[place] not in ("number", "gap") and (may_be_text or table.kinds[place] != "word"):
            raise InputError(f"Column {quoted(table.names[place])} holds times, not numbers.")
        numbers = read_numbers(table, place, options.decimal)
        if not np.isfinite(numbers.values).any() and table.kinds[place] == "word":
            raise InputError(f"{table.cell(place, 0)}, and that column has no numbers.")
        notes.extend(numbers.notes)
        if numbers.decimal == ",":
            habits["decimal"] = ","
        return Cells(place, numbers.values), numbers.unit

    cells, unit = read(value, bool(options.inputs))
    named_unit = re.search(r"[(\[]([^()\[\]]{1,12})[)\]]$", table.names[value])
    found = Columns(
        table,
        cells,
        unit or (named_unit[1] if named_unit and ": (" not in table.names[value] else ""),
        id=key,
    )
    found.error, found.exposure = (None if place is None else read(place)[0] for place in (error, exposure))
    for role, place in roles:
        cells = read(place, True)[0]
        found.features.append((Column(table.names[place], role, cells.categories), cells))
    found.unused = [place for place in free if place not in (value, error)]
    found.time_name = (
        None if is_table else " + ".join(table.names[place] for place in time.values()) or ROW_NUMBER
    )
    if time:
        dates = _read_zoned(table, time, options)
        found.times, found.coarse = dates.times, dates.coarse
        notes += dates.notes
        if dates.order in (*ORDERS, "number") or options.date_format:
            habits["date_format"] = options.date_format or dates.order or ""
    named = {"value": value, "error": error, "exposure": exposure}
    habits |= {role: table.names[place] for role, place in named.items() if place is not None}
    habits |= {"time": "+".join(table.names[place] for place in time.values())} if time else {}
    if len(whole.rows) > len(table.rows):
        found.unused = [place for place in found.unused if table.columns[place].nunique() > 1]
    found.notes, found.habits = notes, habits
    return found


def _read_zoned(table: Table, time: TimeColumns, options: ReadOptions) -> DateColumn:
    dates = read_time(table, time, options)
    times = dates.times
    if options.timezone:
        times = (
            replace(times, offset=np.zeros(len(times.values), np.int64)) if dates.order == "utc" else times
        )
        return replace(dates, times=in_zone(times, options.timezone))
    if times.offset is not None and not times.zone and np.ptp(times.offset):
        note = (
            "The clock changes in the data. Forecasts keep its last offset unless --timezone names the zone."
        )
        return replace(dates, notes=[*dates.notes, note])
    return dates


def _is_error_of(table: Table, place: int, value: int) -> bool:
    return bool(re.fullmatch(_ERROR_NAME.format(re.escape(table.names[value])), table.names[place]))


def _find_value(table: Table, free: list[int], has_time: bool) -> int:
    numeric = [place for place in free if table.kinds[place] == "number"]
    named = [place for place in free if table.names[place].casefold() in _VALUE_NAMES]
    is_map = (
        any(table.names[place].casefold() == "x" for place in range(len(table.names))) and len(numeric) > 1
    )
    if len(named) == 1 and not is_map:
        return named[0]
    if len(numeric) > 1:
        numeric = [p for p in numeric if not (has_time and repeats_time(table, p))] or numeric
        numeric = [p for p in numeric if not any(_is_error_of(table, p, other) for other in numeric[:50])]
    if len(numeric) == 1:
        return numeric[0]
    if numeric:
        names = listing(table.names[place] for place in numeric)
        raise InputError(f"Several columns could be the value: {names}. Add --value COLUMN.")
    raise InputError(
        f"There is no column of numbers to use as the value. The columns are {listing(table.names)}."
    )


def _is_text(table: Table, place: int, is_value: bool) -> bool:
    dtype = table.columns[place].dtype
    return (
        table.kinds[place] == "word"
        or isinstance(dtype, pd.CategoricalDtype)
        or (is_value and dtype.kind == "b")
    )


def read_labels(table: Table, place: int) -> Cells:
    codes, labels = pd.factorize(as_text(table.columns[place]), sort=True)
    # A dash or a star can be a label.
    kept = np.array([not GAP.fullmatch(label) or label in ("-", "*") for label in labels.tolist()], bool)
    values = np.where(kept, np.cumsum(kept) - 1, np.nan)[codes]
    return Cells(place, values, tuple(labels[kept].tolist()))


def open_columns(source: Any, options: ReadOptions) -> Columns:
    return read_columns(read_table(source, options.sheet), options)
