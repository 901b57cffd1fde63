"""Finding the table in a grid of cells: its header, and the titles and notes around it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from autokernel.data.cells import as_text, cell_kind, column_kind
from autokernel.data.reading import count_of, quoted
from autokernel.data.table import Table
from autokernel.data.wide import year_run
from autokernel.errors import InputError

_EDGE = 200  # Titles and notes are looked for in this many rows at each end.
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?|gesamt|average|mean", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£]|(yyyy|dd|mm)\W.*|units?|[A-Z]{3}|°.|", re.I)


def find_table(
    grid: pd.DataFrame, decimals: Mapping[str, str], spare_header: Sequence[str] = (), delimited: bool = False
) -> Table:
    """`spare_header` is used if the grid has no header of its own and the widths agree."""
    filled = np.array([(as_text(column) != "").to_numpy(bool) for _, column in grid.items()], bool).T
    if not filled.any():
        raise InputError("The file has no data.")
    used = filled.any(axis=0)
    grid, filled = grid.loc[:, used], filled[:, used]
    lines = np.flatnonzero(filled.any(axis=1))
    inner = grid.iloc[lines[len(lines) // 3 :]]
    kinds = {place: column_kind(column) for place, (_, column) in enumerate(inner.items())}
    kinds = {p: kind for p, kind in kinds.items() if kind in ("date", "number", "clock")}
    top, bottom = (
        grid.iloc[part].fillna("").to_numpy(object).tolist() for part in (lines[:_EDGE], lines[-_EDGE:])
    )
    start = _first_data_row(top, kinds)
    if start is None:
        raise InputError(f"The file has no rows of numbers. It starts with {quoted(_joined(top[0]))}.")
    below = next(
        (i for i, row in enumerate(reversed(bottom)) if _is_data(row, kinds) and not _is_total(row, bottom)),
        0,
    )
    body = lines[start : len(lines) - below]
    header = _header_row(top[:start], filled[body].any(axis=0), kinds)
    notes = []
    above = start if header is None else header
    if above:
        notes.append(f"Skipped {count_of(above, 'row')} above the table, from {quoted(_joined(top[0]))}.")
    if header is not None and header < start - 1:
        if any(cell_kind(cell) == "number" for cell in top[start - 1]):
            body = lines[start - 1 : len(lines) - below]
        else:
            notes.append(f"Skipped the row under the header, {quoted(_joined(top[start - 1]))}.")
    if below:
        notes.append(
            f"Skipped {count_of(below, 'row')} below the data, from {quoted(_joined(bottom[-below]))}."
        )
    names = [_name(cell) for cell in top[header]] if header is not None else [""] * grid.shape[1]
    has_cells = filled[body].any(axis=0)
    places = [place for place, name in enumerate(names) if name or has_cells[place]]
    names = [names[place] for place in places]
    if header is None and len(spare_header) == len(names):
        names = [name.strip() for name in spare_header]
    if len(places) == 1 and len(body):  # With no time column, an empty row is a gap that keeps its place.
        body = np.arange(body[0], body[-1] + 1)
    cells = grid.iloc[body, places]
    labels = [name or f"column {place}" for place, name in enumerate(names, 1)]
    table = Table(labels, [column for _, column in cells.items()], body + 1, tuple(notes), decimals)
    if header is None:
        return table
    if delimited and not names[-1] and table.kinds[-1] == "number":
        row = body[filled[body, places[-1]].argmax()] + 1
        raise InputError(
            f"Row {row} has more cells than the header. Put quotes round numbers that hold a comma."
        )
    return _without_repeated_headers(table, names)


def _name(cell: Any) -> str:
    return re.sub(r"^(\d+)\.0$| 00:00:00$", r"\1", " ".join(str(cell).split()))


def _joined(row: list[Any]) -> str:
    return " ".join(map(str, row))


def _is_data(row: list[Any], kinds: dict[int, str]) -> bool:
    pairs = [(kind, found) for place, kind in kinds.items() if (found := cell_kind(row[place])) != "gap"]
    if ("date", "date") in pairs:
        return True
    return (
        bool(pairs)
        and pairs[0][1] != "word"
        and ("date", "word") not in pairs
        and pairs[0] != ("number", "date")
    )


def _is_total(row: list[Any], rows: list[list[Any]]) -> bool:
    labels = [(place, cell) for place, cell in enumerate(row) if _TOTAL.fullmatch(str(cell).strip())]
    has_date = any(cell_kind(cell) == "date" for cell in row)
    return not has_date and any(sum(other[place] == cell for other in rows) == 1 for place, cell in labels)


def _first_data_row(rows: list[list[Any]], kinds: dict[int, str]) -> int | None:
    for start, row in enumerate(rows):
        if not _is_data(row, kinds):
            continue
        after = rows[start + 1 : start + 5]
        if after and year_run(list(map(_name, row))) and not year_run(list(map(_name, after[0]))):
            return start + 1
        # A lone date or number above the header is part of the title.
        is_lone = sum(cell_kind(row[place]) != "gap" for place in kinds) == 1 < len(kinds)
        if not (
            is_lone and any(all(cell_kind(later[place]) == "word" for place in kinds) for later in after)
        ):
            return start
    return None


def _header_row(above: list[list[Any]], has_cells: np.ndarray, kinds: dict[int, str]) -> int | None:
    """Of the two rows above the data, the one that names the most columns and is not a row of units."""
    scores = {}
    for index in range(max(len(above) - 2, 0), len(above)):
        cells = [str(cell).strip() for cell, kept in zip(above[index], has_cells, strict=True) if kept]
        named = sum(map(bool, cells))
        dates = sum(cell_kind(cell) == "date" for cell in cells)
        if (2 * named > len(cells) or all(cells[1:]) or len(above) == 1 < named) and not (
            dates == 1 and len(cells) == 2
        ):
            has_numbers = any(cell_kind(above[index][place]) == "number" for place in kinds)
            is_units = all(_UNIT.fullmatch(cell) for cell in cells) or any(
                re.match(r"(?i)[(\[]|yyyy\W", c) for c in cells
            )
            scores[index] = (
                named,
                not is_units,
                not has_numbers
                or len(cells) == 2
                or index == len(above) - 1
                and bool(year_run(list(map(_name, cells)))),
                index,
            )
    return max(scores, key=scores.__getitem__, default=None)


def _without_repeated_headers(table: Table, names: list[str]) -> Table:
    repeated = np.ones(len(table.rows), bool)
    for column, name in zip(table.columns, names, strict=True):
        repeated &= (as_text(column) == name).to_numpy(bool)
        if not repeated.any():
            return table
    return table.take(~repeated).noting(f"Skipped {count_of(int(repeated.sum()), 'repeat')} of the header.")
