"""Delimited text to a grid of cells."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from autokernel.arrays import Ints
from autokernel.data.cells import TEXT, cell_kind
from autokernel.data.layout import find_table
from autokernel.data.options import check_size
from autokernel.data.reading import count_of
from autokernel.data.table import Table
from autokernel.errors import InputError

# A spreadsheet's errors and numbered rows also start with #.
_COMMENT = re.compile(r"^(?:#(?![\d,;\t]|N/A|[A-Z/0]+[!?])|```|sep=.$|[|+ :]*---[-|+ :]{2,}$).*", re.M)
_SPLIT_NUMBER = re.compile(r"(^|,)[-$€£]?\d+,\d+(\.\d+)?(,|$)")
_DECIMALS = {",": {".": ".", ",": "."}, ";": {",": ","}}
# Among all code pages, a table has too little text to choose by, and a wrong one garbles currency signs.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100.0)
    # Valid UTF-8 is no accident, but the library ranks a short file full of symbols as Windows-1252.
    text = str(min(readings, key=lambda one: one.encoding != "utf_8" or b"\0" in data, default="\0"))
    if "\0" in text:
        raise InputError("The file is not Excel, Parquet, or text in a known encoding. Save it as UTF-8.")
    return text


def read_text(text: str) -> Table:
    if "\r" in text:
        text = io.StringIO(text, newline=None).read()
    comments: list[str] = []
    if "#" in text or "`" in text or "---" in text[:5000] or text.startswith("sep="):
        comments = _COMMENT.findall(text)
        text = _COMMENT.sub("", text)
    lines = [line for line in text[:2_000_000].split("\n", 2000)[:2000] if line.strip()][:120]
    if not lines:
        raise InputError("The file has no data.")
    # Titles are at the top and notes at the bottom, so the middle shows the dialect best.
    middle = lines[len(lines) // 3 : len(lines) - len(lines) // 6][:30]
    delimiter = _delimiter(lines, middle)
    if delimiter == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub("  +", " ", text))
    elif '"' in text:
        text = re.sub(rf'(?<=[{delimiter}]) +"', '"', text)
    try:
        width = int(np.median([len(_cells(line.strip(" "), delimiter)) for line in middle]))
        if _lacks_first_name(lines, delimiter, width):
            text = '""' + delimiter + text.lstrip()
        grid = _grid(text, delimiter, width)
        commented_header = _cells(comments[-1].lstrip("# ").strip(), delimiter) if comments else []
    except (pa.ArrowInvalid, csv.Error) as error:
        raise InputError("The file is not a table. Look for an unclosed quote or a huge cell.") from error
    table = find_table(grid, _DECIMALS.get(delimiter, {".": "."}), commented_header)
    return table.noting(f"Skipped {count_of(len(comments), 'comment line')}.") if comments else table


def _delimiter(lines: list[str], middle: list[str]) -> str:
    sample = "\n".join(line[:2000] for line in middle)
    bare = re.sub(r'"[^"\n]*"', "x", sample)
    marks = [mark for mark in "\t;|," if 2 * bare.count(mark) >= len(middle)]
    # Dates and numbers hold spaces and commas, so these separate cells only where nothing else does.
    if not marks:
        return " " if re.search(r'[\d"] +[-\d."]', sample) else ","
    if marks[0] != "," and all(marks[0] in line for line in lines if "," in line):
        marks = [mark for mark in marks if mark != ","]
    if marks == [","] and "," not in lines[0] and re.fullmatch(r"(-?\d+(,\d+)?\n)+", sample + "\n"):
        # One name above 12,5 and 9,75 is one column of decimals. Above 1990,5 and 1991,7 it is a title.
        steps = np.diff([float(line.split(",")[0]) for line in middle])
        return "," if len(set(steps)) == 1 and steps[0] else "\t"
    if len(marks) == 1:
        return marks[0]
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(line[:2000] for line in lines[:40]), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _lacks_first_name(lines: list[str], delimiter: str, width: int) -> bool:
    """R numbers its rows, and gives that column no place in the header."""
    header, first = (_cells(line.strip(" "), delimiter) for line in (lines * 2)[:2])
    if not (len(header) + 1 == len(first) == width > 2 and first[0].isdigit()):
        return False
    is_quoted = delimiter != "," and lines[0][0] == lines[1][0] == '"'
    return is_quoted or (first[0] == "1" and cell_kind(first[1]) == "date")


def _grid(text: str, delimiter: str, width: int) -> list[pd.Series]:
    """Columns of text with one cell for each row. Arrow reads the rows of the usual width."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = _cells(row.text, delimiter)
        return "skip"

    data = text.encode()
    line_count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    check_size(line_count, width)
    names = [str(place) for place in range(width)]
    even = pyarrow.csv.read_csv(
        pa.BufferReader(data if data.endswith(b"\n") else data + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    columns, count = even.columns, len(even) + len(ragged)
    if ragged:
        even_rows = np.delete(np.arange(count), list(ragged))
        _check_ragged(ragged, even_rows, delimiter, width)
        widest = max(width, *map(len, ragged.values()))
        check_size(count, widest)
        order = np.argsort(np.r_[even_rows, list(ragged)], kind="stable")
        columns += [pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(even))])] * (
            widest - width
        )
        for place, column in enumerate(columns):
            others = [cells[place] if place < len(cells) else "" for cells in ragged.values()]
            columns[place] = pa.chunked_array([*column.chunks, pa.array(others, column.type)]).take(order)
    grid = [pd.Series(pd.array(column, dtype=TEXT)) for column in columns]
    if count < line_count:
        for column in grid:
            swallowed = column.str.contains(rf"\n[^\n]*\d[{delimiter}]-?\d|\n[^\n]+[{delimiter}]-?[\d.]+\n")
            if swallowed.any():
                raise InputError(
                    f"Row {swallowed.argmax() + 1} opens a quote that takes in the rows below it."
                )
    return grid


def _check_ragged(ragged: dict[int, list[str]], even_rows: Ints, delimiter: str, width: int) -> None:
    """Refuse rows whose cells may have slid into other columns."""
    wordy = [row for row, cells in ragged.items() if not any(cell[:1].isdigit() for cell in cells)]
    named = max([width, *(len(ragged[row]) for row in wordy)])
    for row, cells in ragged.items():
        has_digits = all(re.search(r"\d", cell) for cell in cells)
        is_inside = len(even_rows) > 0 and even_rows[0] < row < even_rows[-1]
        if delimiter == "," and len(cells) > named and _SPLIT_NUMBER.search(",".join(cells)):
            if is_inside or cells[0][:1].isdigit():
                raise InputError(f"Row {row + 1} has more cells than the others. Quote numbers like 1,234.")
        elif delimiter == " " and has_digits and 1 < len(cells) < width and (even_rows[-1:] > row + 1).any():
            raise InputError(f"Row {row + 1} is short, and spaces do not show which of its cells is missing.")
        elif delimiter == " " and len(cells) > width and not has_digits:
            ragged[row] = [" ".join(cells)]  # Names that hold spaces cannot be matched to columns.
