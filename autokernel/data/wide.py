"""Tables with one column for each period, turned into one row for each."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from autokernel.data.cells import TEXT, cell_kind, month_number
from autokernel.data.options import ReadOptions, check_size
from autokernel.data.reading import quoted
from autokernel.data.table import Table
from autokernel.errors import InputError

_YEAR = re.compile(r"[XY]?((?:1[5-9]|2[01])\d\d)(?: \[\w+\])?")


def year_run(names: list[str]) -> dict[int, str]:
    """The places of three or more evenly spaced years, if no other name is a number."""
    years = {place: match[1] for place, name in enumerate(names) if (match := _YEAR.fullmatch(name))}
    steps = np.diff([int(year) for year in years.values()])
    is_run = len(steps) > 1 and (steps * steps[0] > 0).all() and (len(steps) > 4 or not np.ptp(steps))
    others = (name for place, name in enumerate(names) if place not in years)
    return years if is_run and all(cell_kind(name) != "number" for name in others) else {}


def _period_columns(names: list[str]) -> tuple[str, dict[int, str]]:
    if years := year_run(names):
        return "year", years
    months = {place: name for place, name in enumerate(names) if month_number(name)}
    if len(months) >= 6:
        numbers = [month_number(name) or 0 for name in months.values()]
        if numbers != sorted(set(numbers)):
            raise InputError("The month columns do not run from January on, so the year of each is in doubt.")
        return "month", months
    for part, labels in (("month", [str(m) for m in range(1, 13)]), ("quarter", ["Q1", "Q2", "Q3", "Q4"])):
        found = {place: name.upper() for place, name in enumerate(names) if name.upper() in labels}
        if list(found.values()) == labels and any(name.casefold() == "year" for name in names):
            return part, found
    for kind, part in (("date", "date"), ("clock", "time of day")):
        if len(found := {place: name for place, name in enumerate(names) if cell_kind(name) == kind}) >= 3:
            return part, found
    return "", {}


def lengthen(table: Table, options: ReadOptions) -> Table:
    """Stack the period columns, unless the user has picked a column as the value."""
    if (
        len(table.names) < 3
        or options.inputs
        or (options.value is not None and table.position(options.value) is not None)
    ):
        return table
    part, periods = _period_columns(table.names)
    if not periods or (part in ("year", "date") and "date" in table.kinds):
        return table
    first, last = min(periods), max(periods)
    # Numbers to the right of the periods are their totals and means.
    keys = [p for p, kind in enumerate(table.kinds) if p not in periods and (p < first or kind == "word")]
    count = len(table.rows)
    check_size(count * len(periods), len(keys) + 2)
    rows, which = np.divmod(np.arange(count * len(periods)), len(periods))
    columns = [table.columns[place].iloc[rows] for place in keys]
    columns.append(pd.Series(list(periods.values()), dtype=TEXT).iloc[which])
    columns.append(pd.concat([table.columns[place] for place in periods]).iloc[which * count + rows])
    names = [table.names[place] for place in keys]
    if part in ("month", "quarter") and keys and table.kinds[keys[-1]] == "number":
        names[-1] = "year"
    note = f"The columns {quoted(table.names[first])} to {quoted(table.names[last])} are read as times."
    columns = [column.reset_index(drop=True) for column in columns]
    stacked = replace(
        table, names=[*names, part, "value"], columns=columns, rows=table.rows[rows], index=None
    )
    return stacked.noting(note)
