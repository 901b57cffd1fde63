"""Finding the table in a grid of cells: its header, and the titles and notes around it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Ints
from autokernel.data.cells import as_text, cell_kind, column_kind, spread
from autokernel.data.reading import count_of, quoted
from autokernel.data.table import Table
from autokernel.data.wide import year_run
from autokernel.errors import InputError

_EDGE = 200  # Titles and notes are looked for in this many rows at each end.
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum(me)?|gesamt|average|mean|\(\d+ rows\)", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|(?i:yyyy\W.*|\w\w\W\w\w\Wyy.*|units?)|[%$€£]|°.")

Row = list[Any]
Kinds = dict[int, str]  # The kind of each column that holds dates, times of day or numbers.


def find_table(grid: list[pd.Series], decimals: Mapping[str, str], spare_header: Sequence[str] = ()) -> Table:
    """The table among columns of cells. `spare_header` names them if no row does and the widths agree."""
    filled = np.array([(as_text(column) != "").to_numpy(bool) for column in grid], bool)
    if not filled.any():
        raise InputError("The file has no data.")
    lines = np.flatnonzero(filled.any(axis=0))
    inner = lines[(len(lines) + 1) // 3 :]
    kinds = {place: column_kind(column.iloc[inner[spread(len(inner))]]) for place, column in enumerate(grid)}
    kinds = {place: kind for place, kind in kinds.items() if kind in ("date", "number", "clock")}
    top, bottom = _rows(grid, lines[:_EDGE]), _rows(grid, lines[-_EDGE:])
    start = _first_data_row(top, kinds)
    if start is None:
        raise InputError(f"The file has no rows of numbers. It starts with {_shown(top[0])}.")
    is_data = (_is_data(row, kinds) and not _is_total(row, bottom) for row in reversed(bottom))
    below = next((count for count, found in enumerate(is_data) if found), 0)
    end = max(len(lines) - below, start + 1)
    has_cells = np.array([cells[lines[start] : lines[end - 1] + 1].any() for cells in filled])
    header = _header_row(top[:start], np.flatnonzero(has_cells), kinds)

    notes = []
    if above := start if header is None else header:
        notes.append(f"Skipped {count_of(above, 'row')} above the table, from {_shown(top[0])}.")
    for index in range(start if header is None else header + 1, start):
        if any(cell_kind(top[index][place]) == "number" for place in kinds):
            start = index  # A row of data with a fault, which must not pass for a row of units.
            break
        notes.append(f"Skipped a row under the header, {_shown(top[index])}.")
    if below:
        notes.append(f"Skipped {count_of(below, 'row')} below the data, from {_shown(bottom[-below])}.")

    names = [""] * len(grid) if header is None else _names(top[header])
    places = [place for place, name in enumerate(names) if name or has_cells[place]]
    names = [names[place] for place in places]
    if header is None and len(spare_header) == len(names):
        names = _names(list(spare_header))
    # With no time column, an empty row is a gap that keeps its place.
    rows = lines[start:end] if len(places) > 1 else np.arange(lines[start], lines[end - 1] + 1)
    body: Any = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
    labels = [name or f"column {place}" for place, name in enumerate(names, 1)]
    table = Table(labels, [grid[place].iloc[body] for place in places], rows + 1, tuple(notes), decimals)
    if header is None:
        return table
    if decimals and not names[-1] and (table.kinds[-1] == "number" or table.kinds[-3:-1] == ["number"] * 2):
        row = table.rows[filled[places[-1], rows].argmax()]
        raise InputError(f"Row {row} has more cells than the header. Name each column, and quote 1,234.")
    return _without_repeated_headers(table, names)


def _rows(grid: list[pd.Series], lines: Ints) -> list[Row]:
    return [list(row) for row in zip(*(column.array.take(lines).tolist() for column in grid), strict=True)]


def _names(row: Row) -> list[str]:
    return [re.sub(r"^(\d+)\.0$| 00:00:00$", r"\1", " ".join(str(cell).split())) for cell in row]


def _shown(row: Row) -> str:
    return quoted(" ".join(map(str, row)))


def _is_data(row: Row, kinds: Kinds) -> bool:
    pairs = [(kind, found) for place, kind in kinds.items() if (found := cell_kind(row[place])) != "gap"]
    if not pairs or ("date", "date") in pairs:
        return bool(pairs)
    if ("number", "number") in pairs and any(
        re.match(r"\d+[-/.]\w|\d{4}\w", str(row[p])) for p in kinds if kinds[p] == "date"
    ):
        return True  # A mistyped date is refused later, not skipped as a note.
    return pairs[0][1] != "word" and pairs[0] != ("number", "date") and ("date", "word") not in pairs


def _is_total(row: Row, rows: list[Row]) -> bool:
    labels = [(place, cell) for place, cell in enumerate(row) if _TOTAL.fullmatch(str(cell).strip())]
    has_date = any(cell_kind(cell) == "date" for cell in row)
    return not has_date and any(sum(other[place] == cell for other in rows) == 1 for place, cell in labels)


def _first_data_row(rows: list[Row], kinds: Kinds) -> int | None:
    for start, row in enumerate(rows):
        if not _is_data(row, kinds):
            continue
        after = rows[start + 1 : start + 5]
        if after and year_run(_names(row)) and not year_run(_names(after[0])):
            return start + 1
        # A date or a count of rows above the header belongs to the title.
        is_lone = sum(cell_kind(row[place]) in ("date", "number", "clock") for place in kinds) == 1
        if not (is_lone and any(all(cell_kind(later[p]) == "word" for p in kinds) for later in after)):
            return start
    return None


def _header_row(above: list[Row], places: Ints, kinds: Kinds) -> int | None:
    """Of the three rows above the data, the one that names the most columns and is not a row of units."""
    scores = {}
    for index in range(max(len(above) - 3, 0), len(above)):
        names = _names([above[index][place] for place in places])
        count = sum(map(bool, names))
        is_detail = len(names) == 2 and cell_kind(names[1]) == "date"  # As in "Released, 19 May 2026".
        if (count > 1 or names[-1]) and not is_detail:
            has_units = any(_UNIT.fullmatch(name) for name in names)
            is_words = bool(year_run(names)) or all(cell_kind(above[index][p]) != "number" for p in kinds)
            scores[index] = (len(set(names[1:]) - {""}), not has_units, is_words, bool(names[0]), index)
    return max(scores, key=scores.__getitem__, default=None)


def _without_repeated_headers(table: Table, names: list[str]) -> Table:
    repeated = np.ones(len(table.rows), bool)
    for column, name in zip(table.columns, names, strict=True):
        repeated &= (column == name).to_numpy(bool)
        if not repeated.any():
            return table
    return table.take(~repeated).noting(f"Skipped {count_of(int(repeated.sum()), 'repeat')} of the header.")
