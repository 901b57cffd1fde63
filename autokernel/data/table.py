"""Named columns of raw cells: what every kind of source is turned into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from autokernel.arrays import Bools, Ints
from autokernel.data.cells import as_text, column_kind
from autokernel.data.options import ColumnKey, ReadOptions
from autokernel.data.reading import listing, quoted
from autokernel.errors import InputError


@dataclass(frozen=True)
class Table:
    """`rows` numbers each row as the user sees it.

    `decimals` gives the decimal mark that this kind of source implies for numbers like 1.234 or 1,234,
    by the mark that they hold. `index` is the column made from a frame's index.
    """

    names: list[str]
    columns: list[pd.Series]
    rows: Ints
    notes: tuple[str, ...] = ()
    decimals: Mapping[str, str] = field(default_factory=lambda: {".": "."})
    index: int | None = None
    sheet: str | None = None

    @cached_property
    def kinds(self) -> list[str]:
        return [column_kind(column) for column in self.columns]

    def position(self, key: ColumnKey) -> int | None:
        """The column with this name, or failing that at this position from 1."""
        wanted = str(key).strip()
        for same in (str, lambda name: " ".join(name.casefold().split())):
            found = [place for place, name in enumerate(self.names) if same(name) == same(wanted)]
            if len(found) > 1:
                raise InputError(f"Several columns are named {quoted(key)}. Give a position from 1 instead.")
            if found and not (isinstance(key, Integral) and 1 <= key <= len(self.names)):
                return found[0]
        digits = wanted.removeprefix("#")
        return int(digits) - 1 if digits.isdecimal() and 1 <= int(digits) <= len(self.names) else None

    def find(self, key: ColumnKey) -> int:
        place = self.position(key)
        if place is None:
            raise InputError(f"There is no column {quoted(key)}. The columns are {listing(self.names)}.")
        return place

    def take(self, keep: Bools | Ints) -> "Table":
        return replace(self, columns=[column.iloc[keep] for column in self.columns], rows=self.rows[keep])

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def cell(self, place: int, row: int) -> str:
        """A cell and where it is, to start a message."""
        text = quoted(self.columns[place].iloc[row])
        return f"Row {self.rows[row]} has {text} in column {quoted(self.names[place])}"


def conditions(table: Table, options: ReadOptions) -> list[list[str]]:
    """`where` as pairs of a column's name and a value."""
    where = options.where.items() if isinstance(options.where, Mapping) else options.where
    pairs = [pair.split("=", 1) if isinstance(pair, str) else pair for pair in where]
    for pair in pairs:
        if len(pair) != 2:
            raise InputError(f"--where takes COLUMN=VALUE, not {quoted(pair[0])}.")
    return [[table.names[table.find(key)], str(value).strip()] for key, value in pairs]


def select_rows(table: Table, pairs: list[list[str]]) -> Table:
    """The rows that meet the conditions. Several values for one column are alternatives."""
    for name in dict.fromkeys(name for name, _ in pairs):
        cells, values = as_text(table.columns[table.find(name)]), [v for key, v in pairs if key == name]
        keep = np.zeros(len(cells), bool)
        for value in values:
            same = cells == value
            if not same.any():
                same = cells.str.lower() == value.lower().removesuffix(".0")
            if not same.any():
                raise InputError(
                    f"No row has {quoted(value)} in {quoted(name)}. It holds {listing(cells.unique())}."
                )
            keep |= same.to_numpy(bool)
        note = f"Kept the {keep.sum():,} of {len(keep):,} rows where {quoted(name)} is {listing(values)}."
        table = table.take(keep).noting(note)
    return table


def groups(table: Table, place: int) -> Iterator[tuple[str, Ints]]:
    """Each value of a column with its rows, in order of first appearance."""
    codes, names = pd.factorize(as_text(table.columns[place]))
    order, ends = np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))
    for name, start, end in zip(names.tolist(), np.r_[0, ends][:-1], ends, strict=True):
        yield name, order[start:end]
