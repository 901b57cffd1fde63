"""Predictions for tables: the rows to project in time, and a frame that keeps each row's inputs."""

from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.data.options import MAX_HORIZON
from autokernel.data.sources import read_table
from autokernel.errors import InputError
from autokernel.forecast.ensemble import Ensemble
from autokernel.forecast.frames import Levels, probabilities_of


def recurring_inputs(dataset: Dataset) -> Floats | None:
    """The distinct combinations of the inputs beside the time, if they come round again and again."""
    if dataset.axis is None or any(column.role == "regressor" for column in dataset.columns):
        return None
    given = [column.role == "input" for column in dataset.columns]
    frame = pd.DataFrame(dataset.x[:, given])
    rows = frame.drop_duplicates().sort_values(list(frame)).to_numpy() if any(given) else np.empty((1, 0))
    return rows if len(rows) <= dataset.n / 3 else None


def projected_rows(dataset: Dataset, horizon: int | None, future: Any = None) -> Floats:
    """The rows of `future`, or else each combination of the inputs at each of the next `horizon` times."""
    if future is not None:
        return dataset.design(read_table(future))
    if dataset.axis is None or horizon is None or (inputs := recurring_inputs(dataset)) is None:
        raise InputError(
            "Give the rows to predict with --future. Only a table whose inputs recur in time has a horizon."
        )
    times = dataset.axis.read(dataset.axis.future(horizon))
    if horizon * len(inputs) > MAX_HORIZON:
        raise InputError(
            f"That is {horizon * len(inputs):,} rows to forecast, and the limit is {MAX_HORIZON:,}."
        )
    x = np.empty((horizon * len(inputs), len(dataset.columns)))
    x[:, [column.role == "input" for column in dataset.columns]] = np.tile(inputs, (horizon, 1))
    for place, values in dataset.calendar_columns(times).items():
        x[:, place] = np.repeat(values, len(inputs))
    return x


def labelled_rows(dataset: Dataset, x: Floats, as_text: bool = False) -> pd.DataFrame:
    """Rows of x as the user wrote them, with the time as ds. `as_text` suits them to a CSV file."""
    columns: dict[str, Any] = {}
    for column, values in zip(dataset.columns, x.T, strict=True):
        if dataset.axis and column.role == "time":
            columns["ds"] = (
                dataset.axis.times_at(values).to_text() if as_text else dataset.axis.decode(values)
            )
        elif column.categories is not None:
            labels = [*(map(safe_cell, column.categories) if as_text else column.categories), None]
            columns[column.name] = np.array(labels, object)[np.nan_to_num(values, nan=-1).astype(int)]
        else:
            is_whole = np.all((values == np.rint(values)) & (np.abs(values) < 1e15))
            columns[column.name] = values.astype(np.int64) if is_whole else values
    return pd.DataFrame(columns)


def projection_frame(
    ensemble: Ensemble, x: Floats, level: Levels, allow_negative: bool = False
) -> pd.DataFrame:
    """Each row's inputs, then its median and bounds."""
    columns = probabilities_of(level)
    values = ensemble.quantiles(x, list(columns.values()), allow_negative=allow_negative)
    inputs = labelled_rows(ensemble.dataset, x).rename(columns={name: f"{name} (input)" for name in columns})
    return inputs.assign(**dict(zip(columns, values, strict=True)))
