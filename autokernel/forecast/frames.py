"""Forecasts as tables: a row for each time, or for each week, month or other period."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from autokernel.data import Dataset
from autokernel.errors import InputError
from autokernel.forecast.ensemble import Ensemble

Levels = float | Sequence[float] | None
DEFAULT_LEVELS = (80, 95)
_PATHS = 4000


def checked_levels(level: Levels) -> list[float]:
    """Distinct percentages, in rising order."""
    given = [] if level is None else list(np.ravel(np.asarray(level, object)))
    for percent in given:
        if not isinstance(percent, Real) or not 1 <= float(percent) < 100:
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

    A period that the data has begun includes its `observed` rows. One that is cut short is not `complete`.
    """
    columns, dataset = probabilities_of(level), ensemble.dataset
    if not (axis := dataset.axis):
        raise InputError("Totals need a time column, and this data has none.")
    x, index = dataset.design(times, future), axis.read(times).to_index(axis.times)
    following = axis.future(len(index) + 1)[-1:]
    periods, firsts, rows = np.unique(axis.period_labels(index, unit), return_index=True, return_counts=True)
    paths = ensemble.sample(x, _PATHS, seed, allow_negative=allow_negative)
    sums = np.add.reduceat(paths, firsts, axis=1)
    recent = np.flatnonzero(axis.x > axis.x[-1] - (367 if axis.is_dates else 1.01))
    begun = recent[np.array(axis.period_labels(axis.times.take(recent), unit)) == periods[0]]
    sums[:, 0] += dataset.y[begun].sum()
    observed = np.r_[len(begun), np.zeros(len(periods) - 1, np.int64)]
    starts = axis.index[begun[:1]].append(index[firsts[1:]]) if len(begun) else index[firsts]
    frame = pd.DataFrame({"period": periods, "ds": starts, "rows": rows + observed, "observed": observed})
    frame["complete"] = periods != axis.period_labels(following, unit)[0]
    return frame.assign(**dict(zip(columns, np.quantile(sums, list(columns.values()), axis=0), strict=True)))


def unlearned_effects(dataset: Dataset) -> list[str]:
    """The regressors, events and holidays that never vary in the data. They have no effect on a forecast."""
    pairs = zip(dataset.columns, dataset.x.T, strict=True)
    return [c.name for c, x in pairs if c.role in ("regressor", "event", "holiday") and np.ptp(x) == 0]
