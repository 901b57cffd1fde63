"""From a source to one `Dataset`, or to one for each series in it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Bools, Floats, Ints
from autokernel.data.axis import TimeAxis
from autokernel.data.cells import as_text, cell_kind
from autokernel.data.columns import ROW_NUMBER, Columns, open_columns
from autokernel.data.dataset import Column, Dataset
from autokernel.data.events import holiday_dates, period_rule, read_events
from autokernel.data.numbers import Cells, sentinels
from autokernel.data.options import MIN_ROWS, ReadOptions, check_size
from autokernel.data.reading import Reading, count_of, listing, quoted
from autokernel.data.sources import is_path
from autokernel.data.table import groups
from autokernel.data.times import Times
from autokernel.errors import InputError

_DEFAULTS = ReadOptions()


def load(source: Any, options: ReadOptions = _DEFAULTS, min_rows: int = MIN_ROWS) -> Dataset:
    """Read one series or table from a path, "-", a frame, a series or an array. Raises InputError."""
    if isinstance(source, Dataset):
        _check_length(source.n, min_rows, {})
        return source
    columns = open_columns(source, options)
    if columns.id is not None and (count := columns.table.columns[columns.id].nunique()) > 1:
        name = columns.table.names[columns.id]
        raise InputError(
            f"Column {quoted(name)} names {count:,} series. Choose one with --where {name}=VALUE."
        )
    return assemble(columns, np.arange(len(columns.table.rows)), options, read_events(options), min_rows)


def load_many(
    sources: Any, options: ReadOptions = _DEFAULTS, min_rows: int = MIN_ROWS
) -> Iterator[tuple[str, Dataset | InputError]]:
    """Each series by name, made only when asked for: by `id` column, by file, or both ("file/id").

    `sources` is one source, a list of them, or a mapping from name to source. A series that cannot be
    read is given as its error. A fault in the whole of a lone source is raised.
    """
    events = read_events(options)
    named = _named_sources(sources, options)
    for label, source in named.items():
        if isinstance(source, Dataset):
            yield label, source
            continue
        try:
            columns = open_columns(source, options)
        except InputError as error:
            if len(named) == 1:
                raise
            yield label, error
            continue
        every = [(None, np.arange(len(columns.table.rows)))]
        for name, rows in every if columns.id is None else groups(columns.table, columns.id):
            full_name = label if name is None else name if len(named) == 1 else f"{label}/{name}"
            try:
                if name == "":
                    raise InputError(f"No series is named in {count_of(len(rows), 'row')}.")
                found: Dataset | InputError = assemble(columns.for_id(name), rows, options, events, min_rows)
            except InputError as error:
                found = error
            yield full_name, found


def _named_sources(sources: Any, options: ReadOptions) -> Mapping[str, Any]:
    if isinstance(sources, Mapping) and options.id not in sources:
        return {str(name): source for name, source in sources.items()}
    every = list(sources) if isinstance(sources, list | tuple) else [sources]
    paths = [os.fspath(source) if is_path(source) else str(place) for place, source in enumerate(every, 1)]
    stems = [Path(path.removesuffix(".gz")).stem for path in paths]
    if len(set(paths)) < len(paths):
        raise InputError(f"{pd.Series(paths).mode()[0]} is given twice.")
    return dict(zip(stems if len(set(stems)) == len(stems) else paths, every, strict=True))


def _check_length(count: int, least: int, left_out: dict[str, int]) -> None:
    if count < max(least, 1):
        dropped = "".join(f" {line}" for line in Reading(left_out=left_out).lines())
        raise InputError(
            f"The data has {count_of(count, 'usable row')}, and needs at least {least}.{dropped}"
        )


class _Sieve:
    """The rows of one series that are still in, and a count of the others by reason."""

    def __init__(self, columns: Columns, rows: Ints) -> None:
        self.table, self.rows = columns.table, rows
        self.keep = np.ones(len(rows), bool)
        self.left_out: dict[str, int] = {}

    def drop(self, mask: Bools, reason: str) -> None:
        if count := int(np.count_nonzero(mask & self.keep)):
            self.left_out[reason] = count
            self.keep &= ~mask

    def drop_copies(self, cells: list[np.ndarray], repeats: int) -> bool:
        """If all `repeats` of a time are exact copies, they are not readings, and would show no noise."""
        is_copy = np.zeros(len(self.rows), bool)
        is_copy[self.keep] = pd.DataFrame(dict(enumerate(each[self.keep] for each in cells))).duplicated()
        if is_all := np.count_nonzero(is_copy) == repeats:
            self.drop(is_copy, "with the same time and value as another")
        return bool(is_all)

    def refuse(self, mask: Bools, cells: Cells, why: str) -> None:
        if (mask := mask & self.keep).any():
            raise InputError(f"{self.table.cell(cells.place, self.rows[mask.argmax()])}, {why}.")

    def numbers(self, cells: Cells, needed: bool = True) -> Floats:
        values, name = cells.values[self.rows], quoted(self.table.names[cells.place])
        self.refuse(np.isinf(values), cells, "which is not a finite number written like the others")
        self.refuse(np.abs(values) > 1e150, cells, "which is too large to work with")
        if needed:
            self.drop(np.isnan(values), f"with no value in {name}")
        if cells.categories is None and (coded := sentinels(values)).any():
            if needed:
                self.drop(coded, f"with the gap code {values[coded][0]:g} in {name}")
            values[coded] = np.nan
        return values


def assemble(
    columns: Columns, rows: Ints, options: ReadOptions, events: Mapping[str, Any], least: int
) -> Dataset:
    """The dataset for some rows of a table."""
    sieve, names = _Sieve(columns, rows), columns.table.names
    times = columns.times.take(rows) if columns.times else None
    if times:
        if columns.coarse is not None:
            sieve.drop(columns.coarse[rows], "for longer periods, keeping the finest")
        _check_one_table(columns, rows, times)
        sieve.drop(pd.isna(times.values), "with no time")
    elif columns.time_name:
        times = Times(np.arange(len(rows), dtype=np.float64))
    y = sieve.numbers(columns.value)
    features = [sieve.numbers(cells, column.role == "regressor") for column, cells in columns.features]
    error = exposure = None
    if columns.error:
        error = sieve.numbers(columns.error)
        sieve.refuse(error < 0, columns.error, "and an error cannot be negative")
    if columns.exposure:
        exposure = sieve.numbers(columns.exposure)
        sieve.refuse(exposure < 0, columns.exposure, "and an exposure cannot be negative")
        sieve.refuse(y < 0, columns.value, "and a count with an exposure cannot be negative")
        sieve.drop(exposure == 0, "with no exposure")
    kept = np.flatnonzero(sieve.keep)
    _check_length(len(kept), least, sieve.left_out)
    notes = [_roles(columns), *columns.notes]
    described, axis = [column for column, _ in columns.features], None
    if times:
        stamps = times.values[kept]
        if not (stamps[1:] > stamps[:-1]).all():
            if not (options.inputs or options.joint):
                repeats = _check_repeats(columns, rows[kept], times.instants[kept], least)
                cells = [each for each in (times.instants, y, error, exposure, *features) if each is not None]
                if repeats and sieve.drop_copies(cells, repeats):
                    kept = np.flatnonzero(sieve.keep)
                    _check_length(len(kept), least, sieve.left_out)
                elif repeats:
                    notes.append(
                        f"Kept {count_of(repeats, 'row')} with a repeated time, as further readings."
                    )
            kept = kept[np.lexsort([*(feature[kept] for feature in features), y[kept], times.values[kept]])]
        axis = TimeAxis.of(times.take(kept), columns.time_name or ROW_NUMBER)
        described.insert(0, Column(axis.name, "time"))
    x = np.column_stack([*([axis.x] if axis else []), *(feature[kept] for feature in features)])
    dataset = Dataset(
        x,
        y[kept],
        axis,
        tuple(described),
        None if error is None else error[kept],
        None if exposure is None else exposure[kept],
        names[columns.value.place],
        columns.value.unit or _unit_in(names[columns.value.place]),
        columns.value.categories,
    )
    if events or options.holidays:
        dataset = _with_calendar(dataset, events, options.holidays, notes)
    return replace(
        dataset, reading=Reading((*notes, *_column_notes(dataset)), sieve.left_out, columns.habits)
    )


def _unit_in(name: str) -> str:
    """The unit in a name like "CO2 (ppm)"."""
    match = re.search(r"[^:] ?[(\[]([^()\[\]]{1,12})[)\]]$", name.replace(": ", ":"))
    return match[1] if match else ""


def _roles(columns: Columns) -> str:
    names = columns.table.names
    parts = [f"The value is {quoted(names[columns.value.place])}"]
    if columns.time_name:
        parts.append(
            f"the time is {quoted(columns.time_name) if columns.times else 'the row number, from 0'}"
        )
    parts += [
        f"the {role} is {quoted(names[cells.place])}"
        for role in ("error", "exposure")
        if (cells := getattr(columns, role))
    ]
    unused = f" Not used: {listing((names[place] for place in columns.unused), 8)}." if columns.unused else ""
    return "; ".join(parts) + "." + unused


def _check_one_table(columns: Columns, rows: Ints, times: Times) -> None:
    """Refuse a second table under the first: a new header, or times that start again after a break."""
    table, timed = columns.table, np.flatnonzero(~pd.isna(times.values))
    if len(timed) < 2 or table.rows[rows[timed[-1]]] - table.rows[rows[timed[0]]] < len(timed):
        return
    between = np.setdiff1d(np.arange(timed[0], timed[-1]), timed, assume_unique=True)
    starts = [
        row
        for row in rows[between[:200]]
        if cell_kind(table.columns[columns.value.place].iloc[row]) == "word"
    ]
    values, after_break = times.values[timed], np.diff(table.rows[rows[timed]]) > 1
    again = after_break & (values[1:] == values[0]) & (values[:-1] != values[0])
    if not columns.features and not columns.unused and columns.id is None:
        starts += rows[timed[1:][again]].tolist()
    if starts and not columns.value.categories:
        raise InputError(
            f"Another table starts at row {table.rows[starts[0]]}. Save each in a file of its own."
        )


def _check_repeats(columns: Columns, rows: Ints, instants: np.ndarray, least: int) -> int:
    """Count the rows that repeat a time. Refuse several series that would be read as one."""
    codes, distinct = pd.factorize(instants)
    repeats = len(rows) - len(distinct)
    splits = {}
    for place in columns.unused if repeats else ():
        labels, levels = pd.factorize(as_text(columns.table.columns[place].iloc[rows]))
        parted = len(pd.unique(codes * len(levels) + labels)) - len(distinct)
        is_text = columns.table.kinds[place] != "number"
        is_label = 1 < len(levels) <= len(rows) / 2 and (is_text or not levels.str.contains("[.,]").any())
        if is_label and (parted >= 0.2 * len(distinct) or (is_text and parted == repeats > 4)):
            splits[is_text, parted, -place] = columns.table.names[place], levels
    if splits:
        name, levels = splits[max(splits)]
        raise InputError(
            f"The data holds several series, told apart by {quoted(name)}: {listing(levels, 5)}. "
            f"Add --where {quoted(f'{name}={levels[0]}')} for one, --id {quoted(name)} for all, "
            "or --input to model them together."
        )
    if len(distinct) == 1 < least:
        raise InputError(f"Every row has the same time in {quoted(columns.time_name)}.")
    return repeats


def _with_calendar(
    dataset: Dataset, events: Mapping[str, Any], region: str | None, notes: list[str]
) -> Dataset:
    axis = dataset.axis
    if axis is None:
        raise InputError("Events and holidays need a time column. Add --time COLUMN.")
    dates = {str(name): axis.read(times).values for name, times in events.items()}
    added = [Column(name, "event") for name in dates]
    added += [Column(name, "holiday") for name in (holiday_dates(region, axis.times) if region else ())]
    check_size(dataset.n, len(added))
    dataset = replace(dataset, columns=(*dataset.columns, *added), events=dates, holidays=region)
    if axis.is_dates and axis.step > 1 and not axis.anchor:
        notes.append(
            f"For events, each date is the {period_rule(axis)} of its {axis.format_duration(axis.step)}."
        )
    marks = [values for place, values in dataset.calendar_columns(axis.times).items() if place]
    return replace(dataset, x=np.column_stack([dataset.x, *marks]))


def _column_notes(dataset: Dataset) -> list[str]:
    constant, notes = [], []
    for column, values in zip(dataset.columns, dataset.x.T, strict=True):
        if column.role == "time":
            continue
        known = values[~np.isnan(values)]
        if not len(known):
            raise InputError(f"Column {quoted(column.name)} has no values.")
        if len(known) < dataset.n:
            notes.append(f"{quoted(column.name)} has {count_of(dataset.n - len(known), 'missing cell')}.")
        if not np.ptp(known):
            constant.append(column.name)
    if constant:
        notes.append(f"No effect can be learned for what never changes in the data: {listing(constant)}.")
    return notes
