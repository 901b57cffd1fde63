"""Choosing each column's role and reading it, once for all the series in a table."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Bools
from autokernel.data.cells import GAP, as_text
from autokernel.data.class_column import with_class_inputs
from autokernel.data.dataset import Column, Role
from autokernel.data.dates import DateColumn
from autokernel.data.numbers import Cells, read_numbers
from autokernel.data.options import ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.data.sources import read_table
from autokernel.data.table import Table, conditions, select_rows
from autokernel.data.time_column import TimeColumns, find_time, read_time, repeats_time
from autokernel.data.times import Times, in_zone
from autokernel.data.wide import lengthen
from autokernel.errors import InputError

ROW_NUMBER = "row"
_VALUE_NAMES = ("y", "value", "obs_value", "valor", "valeur", "wert")
_ERROR_NAME = r"(?i)(e_{0}|{0}[ _]?(err|error|sigma|unc|uncertainty))"


@dataclass
class Columns:
    """`times` is None for a table, and for a series that has only the order of its rows."""

    table: Table
    value: Cells
    error: Cells | None
    exposure: Cells | None
    id: int | None
    times: Times | None = None
    time_name: str | None = None
    coarse: Bools | None = None
    features: list[tuple[Column, Cells]] = field(default_factory=list)
    unused: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)

    def for_id(self, name: str | None) -> "Columns":
        """These columns, remembering which series to pick from a later table of many."""
        if self.id is None:
            return self
        where = [*self.habits["where"], [self.table.names[self.id], name]]
        return replace(self, habits=self.habits | {"where": where})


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
        name = getattr(given, "name", None) or role
        table = replace(table, names=[*table.names, str(name)], columns=[*table.columns, pd.Series(given)])
        position: Any = len(table.names)
        options = replace(options, **{role: position})
    return table, options


def read_columns(table: Table, options: ReadOptions) -> Columns:
    table, options = _with_arrays(lengthen(table, options), options)
    where = conditions(table, options)
    table = select_rows(table, where)
    if not len(table.rows):
        raise InputError("The data has no rows.")
    options = with_class_inputs(table, options)
    keys = {
        role: key
        for role in ("value", "error", "exposure", "id")
        if (key := getattr(options, role)) is not None
    }
    named = {role: table.find(key) for role, key in keys.items()}
    features: list[tuple[Role, int]] = [("regressor", table.find(key)) for key in options.regressors]
    features += [("input", table.find(key)) for key in options.inputs]
    joined = named.pop("id") if options.joint else None
    features += [] if joined is None else [("input", joined)]
    taken = [*named.values(), *(place for _, place in features)]
    is_table = bool(options.inputs) and options.time is None
    time = {} if is_table else find_time(table, options, set(taken))
    taken += time.values()
    if twice := [table.names[place] for place in taken if taken.count(place) > 1]:
        raise InputError(f"Column {quoted(twice[0])} is given two roles.")
    free = [place for place in range(len(table.names)) if place not in taken]
    if "value" not in named:
        selectors = {table.find(name) for name, _ in where}
        named["value"] = _find_value(table, [place for place in free if place not in selectors], bool(time))
        for place in free:
            if _is_error_of(table, place, named["value"]):
                named.setdefault("error", place)

    cells = {
        role: _read(table, place, options, role == "value" and bool(options.inputs))
        for role, place in named.items()
        if role != "id"
    }
    found = Columns(table, cells["value"], cells.get("error"), cells.get("exposure"), named.get("id"))
    for role, place in features:
        feature = read_labels(table, place) if place == joined else _read(table, place, options, True)
        found.features.append((Column(table.names[place], role, feature.categories), feature))
    every = [*cells.values(), *(feature for _, feature in found.features)]
    found.notes = [*table.notes, *(note for read in every for note in read.notes)]
    found.unused = [
        p for p in free if p not in named.values() and not (where and table.columns[p].nunique() == 1)
    ]
    habits = {role: table.names[read.place] for role, read in cells.items()} | {
        "decimal": "," if any(read.decimal == "," for read in every) else options.decimal,
        "time": "+".join(table.names[place] for place in time.values()),
        "timezone": options.timezone,
        "sheet": table.sheet,
    }
    found.time_name = None if is_table else habits["time"] or ROW_NUMBER
    if time:
        dates = read_zoned(table, time, options)
        found.times, found.coarse = dates.times, dates.coarse
        found.notes += dates.notes
        habits["date_format"] = options.date_format or (dates.order if dates.order != "utc" else None)
    found.habits = {"where": where} | {name: habit for name, habit in habits.items() if habit}
    found.habits |= {"classify": True} if options.classify else {}
    return found


def _read(table: Table, place: int, options: ReadOptions, may_be_text: bool) -> Cells:
    kind, dtype = table.kinds[place], table.columns[place].dtype
    is_class = (dtype.kind == "b" or options.classify) and place == table.position(options.value or "")
    if may_be_text and (kind == "word" or isinstance(dtype, pd.CategoricalDtype) or is_class):
        return read_labels(table, place)
    if kind in ("date", "clock"):
        raise InputError(f"Column {quoted(table.names[place])} holds times, not numbers.")
    numbers = read_numbers(table, place, options.decimal)
    if kind == "word" and not np.isfinite(numbers.values).any():
        raise InputError(f"{table.cell(place, 0)}, and that column has no numbers.")
    return numbers


def read_zoned(table: Table, time: TimeColumns, options: ReadOptions) -> DateColumn:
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
    numeric = [place for place in free if table.kinds[place] == "number" and place != table.index]
    named = [place for place in free if table.names[place].casefold() in _VALUE_NAMES]
    is_map = (
        any(table.names[place].casefold() == "x" for place in range(len(table.names))) and len(numeric) > 1
    )
    if len(named) == 1 and not is_map:
        return named[0]
    if len(free) > 1:
        numeric = [p for p in numeric if not (has_time and repeats_time(table, p))]
        numeric = [p for p in numeric if not any(_is_error_of(table, p, other) for other in numeric[:50])]
    if len(numeric) == 1:
        return numeric[0]
    if numeric:
        names = listing(table.names[place] for place in numeric)
        raise InputError(f"Several columns could be the value: {names}. Add --value COLUMN.")
    raise InputError(
        f"There is no column of numbers to use as the value. The columns are {listing(table.names)}."
    )


def read_labels(table: Table, place: int) -> Cells:
    codes, labels = pd.factorize(as_text(table.columns[place]), sort=True)
    # A dash or a star can be a label.
    kept = np.array([not GAP.fullmatch(label) or label in ("-", "*") for label in labels.tolist()], bool)
    values = np.where(kept, np.cumsum(kept) - 1, np.nan)[codes]
    return Cells(place, values, categories=tuple(labels[kept].tolist()))


def open_columns(source: Any, options: ReadOptions) -> Columns:
    return read_columns(read_table(source, options.sheet), options)
