"""Reading a later table in the way that a dataset was read."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.dataset import Column, Dataset
from autokernel.data.options import ReadOptions
from autokernel.data.sources import read_table
from autokernel.data.table import Table


def given_columns(dataset: Dataset) -> dict[int, Column]:
    """The columns of x that the time does not decide, by position."""
    return {place: c for place, c in enumerate(dataset.columns) if c.role in ("regressor", "input")}


def reopen(dataset: Dataset, source: Any, given: ReadOptions | None = None) -> tuple[Table, ReadOptions]:
    """A table, with the `given` options filled in from the dataset's habits where the table allows."""
    given, habits = given or ReadOptions(), dict(dataset.reading.habits)
    table = read_table(source, given.sheet, habits.pop("sheet", None))
    habits["where"] = [pair for pair in habits.get("where", ()) if table.position(pair[0]) is not None]
    for role, standard in (("time", "ds"), ("value", "y"), ("error", "error"), ("exposure", "exposure")):
        name = habits.get(role)
        if name and name not in table.names and not set(name.split("+")) <= set(table.names):
            habits[role] = standard if standard in table.names else None
    unset = {name for name in habits if getattr(given, name) is None} | (set() if given.where else {"where"})
    return table, replace(given, **{name: habits[name] for name in unset})


def recode(codes: Floats, labels: tuple[str, ...], known: tuple[str, ...]) -> Floats:
    """Positions in `known` for positions in `labels`, with NaN for those that it lacks."""
    places = np.append(pd.Index(known, dtype=object).get_indexer(list(labels)), -1)
    return np.where(places < 0, np.nan, places)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
