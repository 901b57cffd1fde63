"""Forecasts as tables: a row for each time, or for each week, month or other period."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats, Ints
from autokernel.data import Dataset, TimeAxis
from autokernel.errors import InputError
from autokernel.forecast.ensemble import Ensemble

Levels = float | Sequence[float] | None
DEFAULT_LEVELS = (80, 95)
_PATHS, _MOST_CELLS, _MOST_SUMMED = 4000, 40_000_000, 50_000
"""Long horizons get fewer paths, so that memory stays bounded."""


def checked_levels(level: Levels) -> list[float]:
    """Distinct percentages, in rising order."""
    given = [] if level is None else list(np.ravel(np.asarray(level, object)))
    for percent in given:
        if isinstance(percent, bool) or not isinstance(percent, Real) or not 1 <= float(percent) < 100:
            raise InputError(f"A level is a percentage from 1 to below 100, such as 95, not {percent!r}.")
    return sorted(set(map(float, given)))


def probabilities_of(level: Levels) -> dict[str, float]:
    """The name of each column of a forecast, and the quantile that it holds."""
    columns = {"yhat": 0.5}
    for percent in checked_levels(level):
        columns[f"lo-{percent:.12g}"] = (100 - percent) / 200
        columns[f"hi-{percent:.12g}"] = (100 + percent) / 200
    return columns


def forecast_frame(
    ensemble: Ensemble,
    times: Any,
    *,
    future: Any = None,
    level: Levels = DEFAULT_LEVELS,
    allow_negative: bool = False,
) -> pd.DataFrame:
    """The median and its bounds, in the order of `times`. A table with no time axis has no `ds`."""
    columns, axis = probabilities_of(level), ensemble.dataset.axis
    x = ensemble.dataset.design(times, future)
    values = ensemble.quantiles(x, list(columns.values()), allow_negative=allow_negative)
    frame = pd.DataFrame(dict(zip(columns, values, strict=True)))
    if axis:
        is_table = isinstance(times, Mapping) or len(getattr(times, "shape", ())) == 2
        frame.insert(0, "ds", axis.decode(x[:, 0]) if is_table else axis.read(times).to_index(axis.times))
    return frame


def totals_frame(
    ensemble: Ensemble,
    times: Any,
    unit: str,
    *,
    future: Any = None,
    level: Levels = DEFAULT_LEVELS,
    seed: int = 0,
    allow_negative: bool = False,
) -> pd.DataFrame:
    """Quantiles of the sum over each calendar period, from joint paths at the next `times`.

    A period that the data has begun includes its `observed` rows. It is not `complete` if some of those are
    missing, or if the horizon cuts it short.
    """
    columns, dataset = probabilities_of(level), ensemble.dataset
    if not (axis := dataset.axis):
        raise InputError("Totals need a time column, and this data has none.")
    index = axis.read(times).to_index(axis.times)
    if len(index) > _MOST_SUMMED:
        raise InputError(
            f"Totals over {len(index):,} rows were asked for, and the limit is {_MOST_SUMMED:,}."
        )
    periods, firsts, rows = np.unique(axis.period_labels(index, unit), return_index=True, return_counts=True)
    x, count = dataset.design(index, future), min(_PATHS, _MOST_CELLS // len(index))
    paths = ensemble.sample(x, count, seed, allow_negative=True)
    sums = _sums(paths, firsts, ensemble.has_floor and not allow_negative)
    begun, is_whole = _rows_in(axis, periods[0], unit)
    sums[:, 0] += dataset.y[begun].sum()
    observed = np.r_[len(begun), np.zeros(len(periods) - 1, np.int64)]
    starts = axis.index[begun[:1]].append(index[firsts[1:]]) if len(begun) else index[firsts]
    complete = periods != axis.period_labels(axis.future(len(index) + 1)[-1:], unit)[0]
    complete[0] &= is_whole
    frame = pd.DataFrame(
        {"period": periods, "ds": starts, "rows": rows + observed, "observed": observed, "complete": complete}
    )
    return frame.assign(**dict(zip(columns, np.quantile(sums, list(columns.values()), axis=0), strict=True)))


def _sums(paths: Floats, firsts: Ints, has_floor: bool) -> Floats:
    """Flooring each row would raise the mean of quiet days, so only rows expected below zero are moved."""
    if not has_floor:
        return np.add.reduceat(paths, firsts, axis=1)
    below = paths.mean(axis=0) < 0
    floored = np.maximum(paths[:, below], 0.0)
    paths[:, below] = floored - floored.mean(axis=0)
    return np.maximum(np.add.reduceat(paths, firsts, axis=1), 0.0)


def _rows_in(axis: TimeAxis, period: str, unit: str) -> tuple[Ints, bool]:
    """The data's rows in the period that it ends in, and whether the schedule has no others there."""
    recent = np.flatnonzero(axis.x > axis.x[-1] - (367 if axis.is_dates else 1.01))
    rows = recent[np.array(axis.period_labels(axis.times.take(recent), unit)) == period]
    if not len(rows):
        return rows, True
    if rows[0] == 0:
        return rows, axis.period_labels(axis.times_at(axis.x[0] - axis.step), unit)[0] != period
    # Carrying the schedule on from before the period tells a closed day from a missing one.
    due = axis.take(np.arange(rows[0])).future(
        len(rows) + int((axis.x[rows[0]] - axis.x[rows[0] - 1]) / axis.step) + 1
    )
    due = due[axis.encode(due) < axis.x[-1] + axis.step / 2]
    return rows, axis.period_labels(due, unit).count(period) <= len(rows)


def unlearned_effects(dataset: Dataset) -> list[str]:
    """The regressors, events and holidays that never vary in the data. They have no effect on a forecast."""
    pairs = zip(dataset.columns, dataset.x.T, strict=True)
    return [c.name for c, x in pairs if c.role in ("regressor", "event", "holiday") and np.ptp(x) == 0]
