"""Forecasts from rolling origins, scored beside a seasonal naive forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import MIN_ROWS, Dataset
from autokernel.errors import InputError
from autokernel.forecast.ensemble import Ensemble
from autokernel.forecast.frames import DEFAULT_LEVELS, Levels, probabilities_of
from autokernel.search.space import is_table

_USUAL_WINDOWS = 5


@dataclass(frozen=True)
class Backtest:
    """`forecasts` has a row for each held-out value. The naive forecast looks back `season` rows."""

    forecasts: pd.DataFrame
    season: int
    windows: int

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        return _roots(self._losses.groupby(self.forecasts["step"]).mean()).reset_index()

    @cached_property
    def overall(self) -> dict[str, float]:
        return _roots(self._losses.mean().to_frame().T).iloc[0].to_dict()

    @cached_property
    def _losses(self) -> pd.DataFrame:
        rows = self.forecasts
        error, naive = (rows["y"] - rows["yhat"]).abs(), (rows["y"] - rows["naive"]).abs()
        losses = {"mae": error, "rmse": error**2, "naive_mae": naive, "naive_rmse": naive**2}
        for level in [name[3:] for name in rows if name.startswith("lo-")]:
            losses[f"coverage-{level}"] = rows["y"].between(rows[f"lo-{level}"], rows[f"hi-{level}"])
        return pd.DataFrame(losses, dtype=float)


def _roots(means: pd.DataFrame) -> pd.DataFrame:
    return means.assign(rmse=means["rmse"] ** 0.5, naive_rmse=means["naive_rmse"] ** 0.5)


def backtest(
    dataset: Dataset,
    fit: Callable[[Dataset], Ensemble],
    horizon: int,
    *,
    windows: int | None = None,
    level: Levels = DEFAULT_LEVELS,
    allow_negative: bool = False,
) -> Backtest:
    """`fit` sees only the rows before each origin. The regressors take the values that they really had."""
    columns = probabilities_of(level)
    if not (axis := dataset.axis):
        raise InputError("A backtest needs a time column, and this data has none.")
    if is_table(dataset):
        raise InputError("A backtest is for a series. The report on a table gives its held-out error.")
    times, places = np.unique(axis.x, return_inverse=True)
    frames = []
    for origin in _origins(len(times), horizon, windows):
        training = dataset.take(places < origin)
        held_out = np.flatnonzero((places >= origin) & (places < origin + horizon))
        x = dataset.x[held_out]
        values = fit(training).quantiles(x, list(columns.values()), allow_negative=allow_negative)
        known = {
            "cutoff": axis.index[training.n - 1],
            "step": places[held_out] - origin + 1,
            "ds": axis.index[held_out],
            "y": dataset.y[held_out],
        }
        naive = seasonal_naive(training, x[:, 0], axis.season)
        frames.append(pd.DataFrame(known | dict(zip(columns, values, strict=True)) | {"naive": naive}))
    return Backtest(pd.concat(frames, ignore_index=True), axis.season, len(frames))


def _origins(count: int, horizon: int, windows: int | None) -> list[int]:
    """How many distinct times each window trains on. They overlap only to keep half for training."""
    for name, number in (("horizon", horizon), ("number of windows", 1 if windows is None else windows)):
        if not isinstance(number, Integral) or number < 1:
            raise InputError(f"The {name} must be a whole number from 1 up, not {number!r}.")
    last = count - horizon
    if (least := MIN_ROWS + horizon + (windows or 1) - 1) > count:
        wanted = f"{windows} windows of" if windows and windows > 1 else "a horizon of"
        raise InputError(f"A backtest with {wanted} {horizon} needs {least} times, and the data has {count}.")
    room = max(last - max(count // 2, MIN_ROWS), 0)
    windows = windows or min(_USUAL_WINDOWS, room + 1)
    stride = int(np.clip(room // max(windows - 1, 1), 1, horizon))
    return [last - stride * back for back in reversed(range(windows))]


def seasonal_naive(training: Dataset, times: Floats, season: int) -> Floats:
    """The last value seen at the same place in the season, or failing that, the last value of all."""
    assert training.axis
    axis = training.axis
    lengths = [period for period in axis.calendar_periods().values() if period > (season - 0.5) * axis.step]
    if season == 1 or not lengths:
        return np.full(len(times), training.y[-1])
    # The season may be a week of five rows, so places in it go by the clock. 52 weeks fall short of a year.
    slots = round(min(lengths) / axis.step)
    seen, asked = (np.rint((x - axis.x[-1]) / axis.step).astype(np.int64) % slots for x in (axis.x, times))
    latest = np.full(slots, -1)
    np.maximum.at(latest, seen, np.arange(training.n))
    return training.y[latest[asked]]
