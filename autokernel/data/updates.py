"""Adding rows to a dataset."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.columns import ROW_NUMBER, read_columns
from autokernel.data.dataset import Dataset
from autokernel.data.events import read_events
from autokernel.data.habits import given_columns, recode, reopen
from autokernel.data.loading import assemble
from autokernel.data.options import ReadOptions
from autokernel.data.reading import Reading, count_of, listing, quoted
from autokernel.data.times import MONTH_DAYS, Times
from autokernel.errors import InputError


def _read_more(old: Dataset, source: Any, asked: ReadOptions | None) -> Dataset:
    table, options = reopen(old, source, asked)
    given = given_columns(old).values()
    regressors, inputs = ([c.name for c in given if c.role == role] for role in ("regressor", "input"))
    options = replace(options, regressors=regressors, inputs=inputs, holidays=None)
    if old.axis and inputs and options.time is None:
        options = replace(options, time=old.axis.name)
    columns = read_columns(table, options)
    names = {name.casefold() for name in (old.value_name, columns.table.names[columns.value.place])}
    is_other = sum(not re.fullmatch(r"y|value|column \d+", name) for name in names) > 1
    if is_other and options.value is None:
        raise InputError(
            f"The new rows have no column {quoted(old.value_name)}, only {listing(table.names)}."
        )
    return assemble(columns, np.arange(len(columns.table.rows)), options, read_events(options), 1)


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
    return recode(codes, labels, every), every


def _with_events(old: Dataset, events: dict[str, np.ndarray]) -> Dataset:
    """The dataset with more dates for its events."""
    if unknown := [name for name in events if name not in old.events]:
        raise InputError(f"The model has no event {listing(unknown)}. Search again to add one.")
    if not events or old.axis is None:
        return old
    every = old.events | {name: np.union1d(old.events[name], dates) for name, dates in events.items()}
    grown = replace(old, x=old.x.copy(), events=every)
    for place, values in grown.calendar_columns(old.axis.times).items():
        grown.x[:, place] = values
    return grown


def _repeats_history(old: Floats, new: Floats) -> bool:
    """With no times to go by: whether the new rows begin with all the old ones, a few revisions aside."""
    if len(new) < len(old):
        return False
    is_same = new[: len(old)] == old
    values, counts = np.unique(old, return_counts=True)
    is_telling = old != values[counts.argmax()]  # The commonest value, often zero, would match by chance.
    return bool(is_same.all() or (is_telling.sum() >= 5 and is_same[is_telling].mean() >= 0.8))


def extend(old: Dataset, source: Any, options: ReadOptions | None) -> Dataset:
    new = source if isinstance(source, Dataset) else _read_more(old, source, options)
    old = _with_events(old, new.events)
    for part in ("axis", "error", "exposure"):
        if (getattr(old, part) is None) != (getattr(new, part) is None):
            raise InputError(
                f"Only one of the old and the new rows has {'a time' if part == 'axis' else 'an ' + part}."
            )
    x, columns = np.empty((new.n, len(old.columns))), list(old.columns)
    by_name = {column.name.casefold(): (place, column) for place, column in given_columns(new).items()}
    for place, column in given_columns(old).items():
        if column.name.casefold() not in by_name:
            raise InputError(f"The new rows have no column {quoted(column.name)}.")
        source_place, theirs = by_name[column.name.casefold()]
        x[:, place], categories = _merged(
            new.x[:, source_place], theirs.categories, column.categories, column.name
        )
        columns[place] = replace(column, categories=categories)
    y, classes = _merged(new.y, new.value_categories, old.value_categories, old.value_name)
    is_whole = _repeats_history(old.y, y)
    axis, kept = old.axis, np.arange(old.n)
    if not axis and is_whole and np.array_equal(x[: old.n], old.x, equal_nan=True):
        kept = kept[:0]
    if axis and new.axis:
        times = _new_times(old, new, is_whole)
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
    left_out = dict(old.reading.left_out) if len(kept) else {}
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


def _new_times(old: Dataset, new: Dataset, is_whole: bool) -> Times:
    assert old.axis and new.axis
    if new.axis.name == ROW_NUMBER and "time" not in new.reading.habits:
        if old.axis.name != ROW_NUMBER:
            raise InputError(f"The new rows have no column {quoted(old.axis.name)}.")
        return Times(new.axis.times.values + (0 if is_whole else old.x[-1, 0] + 1))
    times = old.axis.read(new.axis.times)
    if old.axis.anchor and (off := old.axis.numbers(times) / MONTH_DAYS % 1 != 0).mean() > 0.5:
        raise InputError(
            f"The new time {times.take(off).to_text()[0]} is not on the same day of the month as "
            f"{old.axis.times.take(slice(-1, None)).to_text()[0]}."
        )
    return times
