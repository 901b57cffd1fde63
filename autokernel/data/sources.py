"""Files, frames and arrays to a `Table`."""

import gzip
import io
import json
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from autokernel.data.cells import cell_kind
from autokernel.data.layout import find_table
from autokernel.data.options import MAX_BYTES, ColumnKey, check_size
from autokernel.data.reading import listing, quoted
from autokernel.data.table import Table
from autokernel.data.text_files import decode, read_text
from autokernel.errors import InputError


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(source: Any, sheet: ColumnKey | None = None, usual_sheet: str | None = None) -> Table:
    """`sheet` must exist. `usual_sheet` is taken if it does."""
    if isinstance(source, Table):
        return source
    if not is_path(source):
        return _from_memory(source)
    data = _read_bytes(os.fspath(source))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _from_workbook(data, sheet, usual_sheet)
    if sheet is not None:
        raise InputError(f"--sheet needs a workbook, and {source} is not one.")
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _from_parquet(data)
    text = decode(data) if data else ""
    is_json = re.match(r'\s*(\{|\[\s*[-\[\]{"\d])', text)
    return _from_json(text) if is_json else read_text(text)


def _read_bytes(path: str) -> bytes:
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(path).expanduser().open("rb") as file:
                _check_bytes(os.fstat(file.fileno()).st_size)
                data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    _check_bytes(len(data))
    return data


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file holds more than {MAX_BYTES // 10**6} MB, which is the limit.")


def _from_workbook(data: bytes, sheet: ColumnKey | None, usual_sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    tables, problems = {}, []
    try:
        if data.startswith(b"PK"):
            _check_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if sheet is None and usual_sheet in names:
            sheet = usual_sheet
        if sheet is not None:
            names = [n for n in names if n.casefold() == str(sheet).casefold()] or [
                name for place, name in enumerate(names, 1) if str(place) == str(sheet)
            ]
            if not names:
                raise InputError(
                    f"There is no sheet {quoted(sheet)}. The sheets are {listing(book.sheet_names)}."
                )
        for name in names:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(cells.total_height, cells.total_width)
            try:
                columns = zip(*cells.to_python(skip_empty_area=False), strict=True)
                tables[name] = find_table([pd.Series(column, dtype=object) for column in columns], {})
            except InputError as problem:
                problems.append(problem)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the file as a workbook: {error}.") from error
    if not tables:
        raise problems[0]
    # A sheet of notes may hold a stray number or two.
    chosen = [name for name, table in tables.items() if len(table.rows) >= 3 and "number" in table.kinds]
    if len(chosen) > 1:
        raise InputError(f"Several sheets hold data: {listing(chosen)}. Add --sheet NAME.")
    name = (chosen or list(tables))[0]
    notes = [f"Read the sheet {quoted(name)}."] if len(book.sheet_names) > 1 else []
    return replace(tables[name], sheet=name).noting(*notes)


def _from_parquet(data: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return _from_memory(file.read().to_pandas(date_as_object=False))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read the file as Parquet: {quoted(error)}.") from error


def _from_json(text: str) -> Table:
    """Records, columns, rows or a mapping from time to value: alone, one to a line, or inside an object."""
    try:
        is_lines = re.match(r"\s*\{.*\}\s*\n\{", text)
        content = (
            [json.loads(line) for line in text.split("\n") if line.strip()] if is_lines else json.loads(text)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the file as JSON: {error}.") from error
    while isinstance(content, dict):
        if {"columns", "data"} <= content.keys():
            return _from_memory(_frame(content["data"], content.get("index"), content["columns"]))
        nested = {key: value for key, value in content.items() if isinstance(value, list | dict)}
        if not nested:
            return _from_memory({"time": list(content), "value": list(content.values())})
        keys = {tuple(part) if isinstance(part, dict) else len(part) for part in nested.values()}
        if len(keys) == 1 and not any(map(_is_nested, nested.values())):
            frame = _frame(nested)
            is_by_row = all(cell_kind(key) != "word" for key in list(nested)[:20])
            return _from_memory(frame.T if is_by_row else frame)
        lists = [key for key, part in nested.items() if isinstance(part, list) and _is_nested(part)]
        if len(lists) > 1:
            raise InputError(f"The JSON holds several lists, {listing(lists)}. Save the one you want alone.")
        content = nested[lists[0]] if lists else max(nested.values(), key=lambda part: len(str(part)))
    is_records = content and all(isinstance(row, dict) for row in content)
    return _from_memory(pd.json_normalize(content) if is_records else content)


def _is_nested(part: list[Any] | dict[str, Any]) -> bool:
    return any(isinstance(item, list | dict) for item in (part.values() if isinstance(part, dict) else part))


def _frame(*arguments: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(*arguments)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data is not a table or a series: {error}.") from error


def _from_memory(source: Any) -> Table:
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(np.float64), np.nan)
    if isinstance(source, np.ndarray) and source.ndim == 1 and not source.dtype.names:
        check_size(len(source), 1)
        return Table(["value"], [pd.Series(source)], np.arange(1, len(source) + 1))
    if isinstance(source, pd.Series):
        frame = source.to_frame("value" if source.name is None else source.name)
    elif isinstance(source, pd.DataFrame):
        frame = source
    elif hasattr(source, "to_pandas") or hasattr(source, "collect"):
        return _from_memory((source.collect() if hasattr(source, "collect") else source).to_pandas())
    elif isinstance(
        source, Mapping | np.ndarray | list | tuple | range | pd.Index | pd.api.extensions.ExtensionArray
    ):
        frame = _frame(source)
    else:
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a frame, a series or an array."
        )
    check_size(*frame.shape)
    columns = [column for _, column in frame.items()]
    if isinstance(frame.columns, pd.RangeIndex) or list(frame.columns) == list(range(len(columns))):
        names = ["value"] if len(columns) == 1 else [f"column {p + 1}" for p in range(len(columns))]
    else:
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    index, width = frame.index, len(columns)
    if index.dtype.kind in "OT" and index.nlevels == 1 and index.astype(str).str.fullmatch(r"-?[\d.]+").all():
        index = pd.Index(pd.to_numeric(index, errors="coerce"), name=index.name)
    # Whole numbers with no name are what is left of row labels, unless there is nothing else to go by.
    is_labels = (
        index.dtype.kind in "iu"
        and index.name is None
        and not (len(index) and 1500 <= index.min() <= index.max() <= 2200)
    )
    if not is_labels or (width == 1 and not index.equals(pd.RangeIndex(len(index)))):
        for level, name in enumerate(index.names):
            if name not in frame.columns:
                names.append("index" if name is None else str(name))
                columns.append(pd.Series(index.get_level_values(level)))
    is_indexed = len(columns) == width + 1
    return Table(
        [name.strip() for name in names],
        columns,
        np.arange(1, len(frame) + 1),
        index=width if is_indexed else None,
    )
