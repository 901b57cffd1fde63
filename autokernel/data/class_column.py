"""Telling that a table's value is a class, and which columns are its inputs when none is named."""

from dataclasses import replace

import numpy as np
import pandas as pd

from autokernel.data.numbers import read_numbers
from autokernel.data.options import ReadOptions
from autokernel.data.reading import quoted
from autokernel.data.table import Table
from autokernel.errors import InputError


def with_class_inputs(table: Table, options: ReadOptions) -> ReadOptions:
    """A value of words is taken as a class unless the table looks like a series."""
    if options.value is None:
        if options.classify:
            raise InputError("--classify needs --value COLUMN, to name the classes.")
        return options
    if options.inputs or not (options.classify or _holds_classes(table, options)):
        return options
    named = (options.value, options.id, options.error, options.exposure, *options.regressors)
    taken = {table.index, *(table.find(key) for key in named if key is not None)}
    inputs = [
        place + 1 for place in range(len(table.names)) if place not in taken and _is_input(table, place)
    ]
    if not inputs:
        raise InputError(f"No other column can say anything of {quoted(options.value)}.")
    return replace(options, inputs=inputs)


def _holds_classes(table: Table, options: ReadOptions) -> bool:
    place = table.find(options.value or "")
    if table.kinds[place] != "word" or options.time is not None or "date" in table.kinds:
        return False
    return not np.isfinite(read_numbers(table, place, options.decimal).values).any()


def _is_input(table: Table, place: int) -> bool:
    """Names and row numbers are not. In a table sorted by class, a row number would give the answer away."""
    column, kind = table.columns[place], table.kinds[place]
    if kind == "word":
        return 1 < column.nunique() <= len(column) / 2
    if kind != "number" or column.nunique() < 2:
        return False
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return not ((numbers == np.rint(numbers)).all() and (np.diff(numbers) > 0).all())
