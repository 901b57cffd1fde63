"""A column of cells to numbers, with one decimal mark for the whole column."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from autokernel.arrays import Bools, Floats
from autokernel.data.cells import CURRENCY, GAP, NUMBER, TEXT, cell_kind, sample, tidy
from autokernel.data.reading import count_of, listing, quoted
from autokernel.data.table import Table
from autokernel.errors import InputError

# Digits as they may be written under each decimal mark. Groups of two are the Indian lakh and crore.
_STYLES = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})([{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}
_EITHER_WAY = r"[1-9]\d{0,2}[.,]\d{3}"
_SENTINEL = re.compile(r"-9{2,}(\.9+)?|9{3,}(\.9+)?|-32768")
_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12, "tn": 12}


@dataclass(frozen=True)
class Cells:
    """The column at `place` as numbers: NaN at gaps, and infinite where a cell cannot be read."""

    place: int
    values: Floats
    unit: str = ""
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    categories: tuple[str, ...] | None = None


def read_numbers(table: Table, place: int, decimal: str | None) -> Cells:
    column = table.columns[place]
    if column.dtype == object:
        column = column.infer_objects()
    if column.dtype.kind in "iufb":
        return Cells(place, column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind in "Mmc":
        raise InputError(
            f"Column {quoted(table.names[place])} holds {column.dtype} values, not real numbers."
        )
    stored = np.zeros(len(column), bool)
    if column.dtype == object:  # A workbook mixes true numbers with text, and only the text can be in doubt.
        stored = np.array(
            [not isinstance(cell, str) and cell_kind(cell) == "number" for cell in column], bool
        )
    text = column.mask(stored, "").astype(TEXT).fillna("").str.strip()
    read = _plain_numbers(text, table, place, decimal) or _written_numbers(text, table, place, decimal)
    if stored.any():
        read.values[stored] = column[stored].to_numpy(np.float64)
    return read


def _plain_numbers(text: pd.Series, table: Table, place: int, decimal: str | None) -> Cells | None:
    """The quick route, for a column of bare digits with decimal points or none."""
    if decimal is None and "." in table.decimals:
        digits = _digits(sample(text, 200))
        decimal = _choose_decimal(digits, table, place) if set("".join(digits)) & set(".,") == {"."} else None
    if decimal == "." or not text.str.contains(".", regex=False).any():
        with suppress(pa.ArrowInvalid):
            cells = pa.array(text.mask(text.isin(["", ".", "NA"])))
            return Cells(place, np.array(cells.cast(pa.float64()), np.float64))
    return None


def _digits(cells: list[object]) -> list[str]:
    matches = (NUMBER.fullmatch(tidy(cell)) for cell in cells if isinstance(cell, str))
    return [match["digits"] for match in matches if match]


def _decimal_marks(cells: list[object]) -> set[str]:
    """The decimal marks that some cell proves."""
    fits = ([mark for mark in ".," if _STYLES[mark].fullmatch(digits)] for digits in _digits(cells))
    return {marks[0] for marks in fits if len(marks) == 1}


def _choose_decimal(digits: list[str], table: Table, place: int) -> str:
    misfits = {mark: sum(not style.fullmatch(text) for text in digits) for mark, style in _STYLES.items()}
    doubtful = [text for text in digits if re.fullmatch(_EITHER_WAY, text)]
    if misfits["."] != misfits[","] or not doubtful:
        return min(misfits, key=misfits.__getitem__)
    mark = doubtful[0][-4]
    others = (column for column, kind in zip(table.columns, table.kinds, strict=True) if kind == "number")
    proved = set().union(*(_decimal_marks(sample(column)) for column in others))
    if len(proved) == 1:
        return proved.pop()
    whole = [float(text) for text in digits if text.isdecimal() and float(text)]
    if whole:
        # 987 beside 1.012 is a series that crosses a thousand, and 2 beside 1.012 is not.
        small = [float(text.replace(",", ".")) for text in doubtful]
        ratio = np.median(whole) / np.median(small)
        if ratio < 3 or max(whole) >= 1000:
            return mark
        if ratio > 30 and (len(whole) >= 3 or table.decimals.get(mark) != mark):
            return "," if mark == "." else "."
    if mark in table.decimals:
        return table.decimals[mark]
    name, cell = quoted(table.names[place]), doubtful[0]
    raise InputError(
        f"In column {name}, {quoted(cell)} could be {cell.replace(mark, '')} or {cell.replace(',', '.')}. "
        "Name the decimal mark, with --decimal '.' or --decimal ','."
    )


def _written_numbers(text: pd.Series, table: Table, place: int, decimal: str | None) -> Cells:
    codes, distinct = pd.factorize(text)
    cells, counts = [tidy(cell) for cell in distinct.tolist()], np.bincount(codes)
    matches = {i: match for i, cell in enumerate(cells) if (match := NUMBER.fullmatch(cell))}
    decimal = decimal or _choose_decimal([match["digits"] for match in matches.values()], table, place)
    powers = _powers(list(matches.values()), decimal)
    suffixes = {i: "" if powers else match["suffix"] for i, match in matches.items()}
    units = {i: match["prefix"] or suffixes[i] or "" for i, match in matches.items()}
    usual = pd.Series(counts[list(units)]).groupby(list(units.values())).sum().idxmax() if units else ""
    values, words, bounded = np.full(len(cells), np.nan), [], 0
    for i, cell in enumerate(cells):
        if match := matches.get(i):
            value = _value(match, decimal, powers.get(match["suffix"], 0))
            # A bare number among sums of money is money. Among percentages or millions it is in doubt.
            is_money = not (units[i] and usual) and re.fullmatch(CURRENCY, units[i] or usual)
            same_unit = units[i] == usual or not value or is_money
            values[i] = value if same_unit and not (match["prefix"] and suffixes[i]) else np.inf
            bounded += counts[i] * bool(match["bound"])
        elif GAP.fullmatch(cell):
            continue
        elif re.search(r"\d", cell) or cell_kind(cell) == "number":
            values[i] = np.inf
        else:
            words.append(cell)
    name, notes = quoted(table.names[place]), []
    if any("," in match["digits"] for match in matches.values()) or decimal == ",":
        example = next((i for i in matches if re.search("[.,]", cells[i]) and np.isfinite(values[i])), None)
        notes += (
            [] if example is None else [f"In {name}, {quoted(cells[example])} is {values[example]:.15g}."]
        )
    if powers:
        notes.append(
            f"In {name}, " + ", ".join(f"{s!r} is {10**power:,}" for s, power in powers.items()) + "."
        )
    if bounded:
        notes.append(f"{name} has {count_of(bounded, 'bound')}: '<x' is read as half of x, and '>x' as x.")
    if words:
        notes.append(f"In {name}, these words are read as gaps: {listing(words, 5)}.")
    return Cells(place, values[codes], usual, decimal, notes)


def _powers(matches: list[re.Match[str]], decimal: str) -> dict[str, int]:
    """The powers of ten that a column's suffixes stand for, if they cannot be units such as kelvin."""
    marked = [match for match in matches if match["suffix"]]
    is_money = all(match["prefix"] for match in marked)
    known = _POWERS | ({"m": 6, "b": 9} if is_money else {})
    suffixes = sorted({match["suffix"] for match in marked})
    if not suffixes or not known.keys() >= set(suffixes):
        return {}
    powers = {suffix: known[suffix] for suffix in suffixes}
    if is_money or len(set(powers.values())) > 1:
        return powers
    # 987 beside 1.2K crosses a thousand, and 274 beside 273K does not.
    bare = [abs(_value(match, decimal)) for match in matches if not match["suffix"]]
    least = min(abs(_value(match, decimal)) for match in marked)
    return powers if 3 in powers.values() and 0 < 30 * least < max(bare, default=0) < 10_000 else {}


def _value(match: re.Match[str], decimal: str, power: int = 0) -> float:
    signs = match["before"] + match["sign"] + match["after"] + match["close"]
    if signs not in ("", "+", "-", "()") or not _STYLES[decimal].fullmatch(match["digits"]):
        return np.inf
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["power"] or f"e{power}")) * (-1 if signs in ("-", "()") else 1)
    return value / 2 if match["bound"] and match["bound"][0] in "<≤" and value > 0 else value


def sentinels(values: Floats) -> Bools:
    """Where a code such as -99.99 stands for a gap: it is all nines, and far from every other value."""
    rest, codes = values[np.isfinite(values)], []
    for end in (np.min, np.min, np.max):
        if len(rest) and _SENTINEL.fullmatch(f"{(code := end(rest)):.7g}"):
            codes.append(code)
            rest = rest[rest != code]
    found = np.zeros(len(values), bool)
    for code in codes if len(rest) >= 3 else ():
        far = np.abs(rest - code).min() > 3 * np.ptp(rest) > 0
        # A lone 999 may be a true peak.
        if (far or rest.min() >= 0) if code < 0 else (far and (code % 1 or np.sum(values == code) > 1)):
            found |= values == code
    return found
