"""Rows that come after a dataset was made: the places to predict at, and more data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.columns import ROW_NUMBER, read_columns, read_labels
from autokernel.data.dataset import Column, Dataset
from autokernel.data.loading import assemble
from autokernel.data.numbers import read_numbers
from autokernel.data.options import ReadOptions
from autokernel.data.reading import Reading, count_of, listing, quoted
from autokernel.data.sources import is_path, read_table
from autokernel.data.table import Table
from autokernel.data.time_column import find_time, read_time
from autokernel.data.times import MONTH_DAYS, Times
from autokernel.errors import InputError


def _given(dataset: Dataset) -> dict[int, Column]:
    return {place: c for place, c in enumerate(dataset.columns) if c.role in ("regressor", "input")}


def _same_way(dataset: Dataset, table: Table) -> ReadOptions:
    """Options that read `table` as the dataset was read, as far as it has the same columns."""
    habits: dict[str, Any] = dict(dataset.reading.habits)
    for role, standard in (("time", "ds"), ("value", "y"), ("error", "error"), ("exposure", "exposure")):
        name = habits.get(role)
        if name and not all(
            part in table.names for part in (name.split("+") if name not in table.names else [name])
        ):
            habits[role] = standard if standard in table.names or role in ("error", "exposure") else None
    return ReadOptions(**habits)


def _recode(codes: Floats, labels: tuple[str, ...], known: tuple[str, ...]) -> Floats:
    """Positions in `known` for positions in `labels`, with NaN for those that it lacks."""
    places = np.append(pd.Index(known, dtype=object).get_indexer(list(labels)), -1)
    return np.where(places < 0, np.nan, places)[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def _cells(table: Table, place: int, column: Column, decimal: str | None) -> Floats:
    if column.categories is None:
        values = read_numbers(table, place, decimal).values
        wrong, why = np.isinf(values), "which is not a finite number"
    else:
        cells = read_labels(table, place)
        values = _recode(cells.values, cells.categories or (), column.categories)
        # An input's new label is like a missing cell. A regressor's effect must be known.
        wrong = np.isnan(values) & ~np.isnan(cells.values) & (column.role == "regressor")
        why = f"and the data has only {listing(column.categories)}"
    if wrong.any():
        raise InputError(f"{table.cell(place, int(wrong.argmax()))}, {why}.")
    return values


def _read_given(dataset: Dataset, source: Any) -> tuple[Times | None, dict[int, Floats]]:
    """The times, if there are any, and the regressors and inputs in a table."""
    table, given, axis = read_table(source), _given(dataset), dataset.axis
    options = _same_way(dataset, table)
    if table.names[0:1] in (["column 1"], ["value"]) and not any(
        c.name in table.names for c in given.values()
    ):
        names = [column.name for column in given.values()]
        names = (
            [axis.name, *names] if axis and len(table.names) > len(names) and table.index is None else names
        )
        if len(table.names) - (table.index is not None) != len(names):
            raise InputError(f"Expected the columns {listing(names)}, but there are {len(table.names)}.")
        table = replace(table, names=[*names, *table.names[len(names) :]])
        options = _same_way(dataset, table)
    if missing := [column.name for column in given.values() if table.position(column.name) is None]:
        raise InputError(f"The new rows have no column {listing(missing)}. They have {listing(table.names)}.")
    places = {place: table.find(column.name) for place, column in given.items()}
    cells = {place: _cells(table, places[place], column, options.decimal) for place, column in given.items()}
    if axis is None:
        return None, cells
    others = set(range(len(table.names))) - set(places.values())
    time = find_time(table, replace(options, value=""), set(places.values())) if others else {}
    if not time or (
        axis.is_dates and table.index in time.values() and table.kinds[table.index or 0] == "number"
    ):
        return None, cells
    times = read_time(table, time, options).times
    known = ~pd.isna(times.values)
    return axis.read(times.take(known)), {place: values[known] for place, values in cells.items()}


def design(dataset: Dataset, asked: Any, future: Any) -> Floats:
    axis, given = dataset.axis, _given(dataset)
    if axis is None:
        return np.column_stack(list(_read_given(dataset, asked)[1].values()))
    if (
        isinstance(asked, Mapping)
        or len(getattr(asked, "shape", ())) == 2
        and (given or not isinstance(asked, np.ndarray))
    ):
        times, cells = _read_given(dataset, asked)
        if times is None:
            raise InputError(f"The new rows have no column {quoted(axis.name)}.")
    else:
        times = axis.read(asked[:, 0] if isinstance(asked, np.ndarray) and asked.shape[1:] == (1,) else asked)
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
    axis, given = dataset.axis, _given(dataset)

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
                    f"The future values have no times, and {count_of(count, 'row')} for {len(times.values):,} times."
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


def _read_more(old: Dataset, source: Any) -> Dataset:
    table, given = read_table(source), _given(old).values()
    options = _same_way(old, table)
    if (
        old.axis
        and old.axis.name != ROW_NUMBER
        and options.time is None
        and any(c.role == "input" for c in given)
    ):
        options = replace(options, time=old.axis.name)
    regressors, inputs = ([c.name for c in given if c.role == role] for role in ("regressor", "input"))
    columns = read_columns(table, options := replace(options, regressors=regressors, inputs=inputs))
    named = table.names[columns.value.place] if columns.value.place < len(table.names) else "value"
    if (
        is_path(source)
        and named.casefold() not in (old.value_name.casefold(), "y", "value")
        and old.value_name not in ("y", "value")
        and not named.startswith("column ")
    ):
        raise InputError(
            f"The new rows have no column {quoted(old.value_name)}. They have {listing(table.names)}."
        )
    return assemble(columns, np.arange(len(columns.table.rows)), options, {}, 1)


def _merged(
    codes: Floats, labels: tuple[str, ...] | None, known: tuple[str, ...] | None, name: str
) -> tuple[Floats, tuple[str, ...] | None]:
    if (labels is None) != (known is None):
        raise InputError(
            f"Column {quoted(name)} holds {'text' if labels else 'numbers'} in the new rows only."
        )
    if labels is None or known is None:
        return codes, None
    every = tuple(dict.fromkeys(known + labels))
    return _recode(codes, labels, every), every


def extend(old: Dataset, source: Any) -> Dataset:
    new = source if isinstance(source, Dataset) else _read_more(old, source)
    for part in ("axis", "error", "exposure"):
        if (getattr(old, part) is None) != (getattr(new, part) is None):
            raise InputError(
                f"Only one of the old and the new rows has {'a time' if part == 'axis' else 'an ' + part}."
            )
    x, columns = np.empty((new.n, len(old.columns))), list(old.columns)
    by_name = {column.name.casefold(): (place, column) for place, column in _given(new).items()}
    for place, column in _given(old).items():
        if column.name.casefold() not in by_name:
            raise InputError(f"The new rows have no column {quoted(column.name)}.")
        source_place, theirs = by_name[column.name.casefold()]
        x[:, place], categories = _merged(
            new.x[:, source_place], theirs.categories, column.categories, column.name
        )
        columns[place] = replace(column, categories=categories)
    y, classes = _merged(new.y, new.value_categories, old.value_categories, old.value_name)
    axis, kept = old.axis, np.arange(old.n)
    if axis and new.axis:
        times = _new_times(old, new)
        for place, values in old.calendar_columns(times).items():
            x[:, place] = values
        inputs = [place for place, column in enumerate(columns) if column.role == "input"]
        before, after = (
            pd.MultiIndex.from_arrays([cells[:, 0] if axis.anchor else stamps.instants, *cells[:, inputs].T])
            for stamps, cells in ((axis.times, old.x), (times, x))
        )
        kept = np.flatnonzero(~before.isin(after))
        axis = replace(axis, times=axis.times.take(kept).joined(times))
    error, exposure = (
        None if getattr(old, part) is None else np.r_[getattr(old, part)[kept], getattr(new, part)]
        for part in ("error", "exposure")
    )
    left_out = dict(old.reading.left_out)
    for reason, count in new.reading.left_out.items():
        left_out[reason] = left_out.get(reason, 0) + count
    note = f"The last update added {count_of(new.n, 'row')}, in place of {old.n - len(kept):,}."
    notes = (*(line for line in old.reading.notes if not line.startswith("The last update")), note)
    both = replace(
        old,
        x=np.vstack([old.x[kept], x]),
        y=np.r_[old.y[kept], y],
        axis=axis,
        columns=tuple(columns),
        error=error,
        exposure=exposure,
        value_categories=classes,
        reading=Reading(notes, left_out, old.reading.habits),
    )
    return both.reordered(np.lexsort((both.y, both.x[:, 0]))) if axis else both


def _new_times(old: Dataset, new: Dataset) -> Times:
    assert old.axis and new.axis
    if new.axis.name == ROW_NUMBER and "time" not in new.reading.habits:
        if old.axis.name != ROW_NUMBER:
            raise InputError(f"The new rows have no column {quoted(old.axis.name)}.")
        return Times(new.axis.times.values + old.x[-1, 0] + 1)
    times = old.axis.read(new.axis.times)
    if old.axis.anchor and (off := old.axis.numbers(times) / MONTH_DAYS % 1 != 0).any():
        raise InputError(
            f"The new time {times.take(off).to_text()[0]} is not on the same day of the month as "
            f"{old.axis.times.take(slice(-1, None)).to_text()[0]}."
        )
    return times
