"""Rows of x for the times and inputs at which to predict."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.columns import read_labels, read_zoned
from autokernel.data.dataset import Column, Dataset
from autokernel.data.habits import given_columns, recode, reopen
from autokernel.data.numbers import read_numbers
from autokernel.data.options import ReadOptions
from autokernel.data.reading import count_of, listing, quoted
from autokernel.data.sources import read_table
from autokernel.data.table import Table, conditions, groups, select_rows
from autokernel.data.time_column import find_time
from autokernel.data.times import Times
from autokernel.errors import InputError


def future_by_id(source: Any, options: ReadOptions) -> Callable[[str], Table | None]:
    """Each series' part of one table of future values. A table with no id column serves them all."""
    table = read_table(source)
    place = None if options.id is None else table.position(options.id)
    if place is None:
        return lambda name: table
    rows = dict(groups(table, place))

    def part(name: str) -> Table | None:
        found = rows.get(name, rows.get(name.partition("/")[2]))  # Series from several files are file/id.
        return None if found is None else table.take(found)

    return part


def _cells(table: Table, place: int, column: Column, decimal: str | None) -> Floats:
    if column.categories is None:
        values = read_numbers(table, place, decimal).values
        wrong, why = np.isinf(values), "which is not a finite number"
    else:
        cells = read_labels(table, place)
        values = recode(cells.values, cells.categories or (), column.categories)
        # An input's new label gets a code that no row has. A regressor's effect must be known.
        is_new = np.isnan(values) & ~np.isnan(cells.values)
        values[is_new] = len(column.categories)
        wrong = is_new & (column.role == "regressor")
        why = f"and the data has only {listing(column.categories)}"
    if wrong.any():
        raise InputError(f"{table.cell(place, int(wrong.argmax()))}, {why}.")
    return values


def _read_given(dataset: Dataset, source: Any) -> tuple[Times | None, dict[int, Floats]]:
    """The times, if there are any, and the regressors and inputs in a table."""
    table, options = reopen(dataset, source)
    table, given, axis = select_rows(table, conditions(table, options)), given_columns(dataset), dataset.axis
    names = [column.name for column in given.values()]
    if table.names[:1] in (["column 1"], ["value"]) and not set(names) & set(table.names):
        width = len(table.names) - (table.index is not None)  # An array's columns go by position.
        if axis and width > len(names):
            names, options = [axis.name, *names], replace(options, time=1)
        if width != len(names):
            raise InputError(f"Expected the columns {listing(names)}, but there are {width}.")
        table = replace(table, names=[*names, *table.names[width:]])
    if missing := [name for name in names if table.position(name) is None]:
        raise InputError(f"The new rows have no column {listing(missing)}, only {listing(table.names)}.")
    places = {place: table.find(column.name) for place, column in given.items()}
    cells = {place: _cells(table, places[place], column, options.decimal) for place, column in given.items()}
    # No column is the value here, so none is held back from being the time.
    time = find_time(table, replace(options, value=""), set(places.values())) if axis else {}
    is_row_labels = table.index is not None and time == {"whole": table.index} and table.kinds[-1] == "number"
    if axis is None or not time or (axis.is_dates and is_row_labels):
        return None, cells
    times = read_zoned(table, time, options).times
    known = ~pd.isna(times.values)
    return axis.read(times.take(known)), {place: values[known] for place, values in cells.items()}


def design(dataset: Dataset, asked: Any, future: Any) -> Floats:
    axis, given = dataset.axis, given_columns(dataset)
    if axis is None:
        return np.column_stack(list(_read_given(dataset, asked)[1].values()))
    if isinstance(asked, np.ndarray) and asked.shape[1:] == (1,):
        asked = asked[:, 0]
    if isinstance(asked, Mapping | Table) or len(getattr(asked, "shape", ())) == 2:
        times, cells = _read_given(dataset, asked)
        if times is None:
            raise InputError(f"The new rows have no column {quoted(axis.name)}.")
    else:
        times = axis.read(asked)
        cells = _look_up(dataset, times, future) if given else {}
    for place, column in given.items():
        missing = np.isnan(cells[place])
        if missing.any() and (column.role == "regressor" or (future is None and missing.all())):
            when = times.take(missing).to_text()[0]
            raise InputError(f"{quoted(column.name)} has no value for {when}. Give its values with --future.")
    found = dataset.calendar_columns(times) | cells
    return np.column_stack([found[place] for place in range(len(dataset.columns))])


def _look_up(dataset: Dataset, times: Times, future: Any) -> dict[int, Floats]:
    """Values at `times`: from `future` where it has them, and otherwise from the data."""
    assert dataset.axis
    axis, given = dataset.axis, given_columns(dataset)

    def keys(of: Times) -> np.ndarray:
        if axis.anchor:  # Any day of a month stands for that month.
            return of.values.astype("M8[M]").astype(np.int64)
        return of.instants.astype(np.int64) if of.is_dates else np.round(of.values / axis.step, 4)

    known = pd.DataFrame({place: dataset.x[:, place] for place in given}, keys(axis.times))
    if future is not None:
        stamps, cells = _read_given(dataset, future)
        if stamps is None:
            if (count := len(next(iter(cells.values())))) != len(times.values):
                raise InputError(
                    f"The future values have {count_of(count, 'undated row')} for {len(times.values)} times."
                )
            return cells
        new = pd.DataFrame(cells, keys(stamps))
        clash = (new.groupby(level=0).transform("nunique") > 1).any(axis=1).to_numpy()
        if clash.any():
            raise InputError(
                f"The future values have rows that disagree for {stamps.take(clash).to_text()[0]}."
            )
        known = pd.concat([known, new])
    found = known.groupby(level=0).last().reindex(keys(times))
    return {place: found[place].to_numpy() for place in given}
