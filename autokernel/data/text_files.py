"""Delimited text to a grid of cells."""

import csv
import io
import re

import pandas as pd

from autokernel.data.cells import TEXT
from autokernel.data.layout import find_table
from autokernel.data.options import check_size
from autokernel.data.reading import count_of
from autokernel.data.table import Table
from autokernel.errors import InputError

# A spreadsheet's errors and numbered rows also start with #.
_COMMENT = re.compile(r"^(?:#(?![\d,;\t]|N/A|[A-Z/0]+[!?])|```|sep=.$).*", re.M)
_DECIMALS = {",": {".": ".", ",": "."}, ";": {",": ","}}
_SAMPLE = 200_000


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data, preemptive_behaviour=False).best()
    if best is None:
        raise InputError("The file is not text, Excel, Parquet or JSON.")
    return str(best)


def read_text(text: str) -> Table:
    from clevercsv import Detector

    if "\r" in text:
        text = io.StringIO(text, newline=None).read()
    comments: list[str] = []
    if "#" in text or "`" in text or text.startswith("sep="):
        comments = _COMMENT.findall(text)
        text = _COMMENT.sub("", text)
    lines = [
        line for line in (text[:_SAMPLE].split("\n")[:-1] + text[-_SAMPLE:].split("\n")[-50:]) if line.strip()
    ]
    if not lines:
        raise InputError("The file has no data.")
    # Titles are at the top and notes at the bottom, so the middle shows the dialect best.
    first = [line for line in text[:_SAMPLE].split("\n")[:120] if line.strip()] or lines
    middle = first[len(first) // 3 : len(first) - len(first) // 6][:30]
    shown = re.sub(" +", " ", "\n".join(line[:2000].strip(" ") for line in middle))
    dialect = Detector().detect(shown, delimiters=[",", ";", "\t", "|", " "])
    delimiter = (dialect.delimiter if dialect else "") or next((d for d in ";\t," if d in first[0]), "\x1f")
    if delimiter == " " and "," in first[0] and "," in shown and not re.search(r"\d,\d", first[0]):
        delimiter = ","
    try:
        rows = (
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            for line in lines[:300] + lines[-50:]
        )
        width = max(map(len, rows)) + 1
        check_size(text.count("\n"), width - 1)
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter == " " else delimiter,
            names=range(width),
            index_col=False,
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, csv.Error) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise InputError(f"Row {line[1]} has more cells than the rows before it.") from error
        raise InputError(f"The file is not a table: {str(error).split('error: ')[-1].strip()}.") from error
    spare_header = (
        re.split(r"\s+" if delimiter == " " else re.escape(delimiter), comments[-1].lstrip("# ").strip())
        if comments
        else []
    )
    table = find_table(grid, _DECIMALS.get(delimiter, {".": "."}), spare_header, delimited=True)
    return table.noting(f"Skipped {count_of(len(comments), 'comment line')}.") if comments else table
