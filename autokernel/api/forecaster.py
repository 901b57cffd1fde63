"""The calls that a result and a single model share."""

from numbers import Integral
from typing import Any

import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, TimeAxis
from autokernel.data.sources import read_table
from autokernel.errors import InputError
from autokernel.forecast import Ensemble, forecast_frame, totals_frame, unlearned_effects
from autokernel.forecast.frames import DEFAULT_LEVELS, Levels, checked_levels
from autokernel.forecast.projections import projected_rows, projection_frame
from autokernel.search.space import is_table

MOST_SAMPLED_VALUES = 100_000_000


class Forecaster:
    """`future` is a frame or a file with the regressors' values at the new times.

    Data that was never negative gets no negative forecast, bound or sample, unless `allow_negative`.
    """

    dataset: Dataset
    ensemble: Ensemble

    def forecast(
        self,
        horizon: int,
        level: Levels = DEFAULT_LEVELS,
        *,
        future: Any = None,
        total: str | None = None,
        allow_negative: bool = False,
    ) -> pd.DataFrame:
        """The next `horizon` rows, as ds, yhat (the median), lo-80, hi-80 and so on.

        `total` ("day", "week", "month", "quarter" or "year") gives the sum over each such period instead.
        A table has a row for each time and each combination of its inputs, or for each row of `future`.
        `frame.attrs["notes"]` says what the numbers alone do not.
        """
        if is_table(self.dataset):
            x = _table_rows(self.dataset, horizon, future, total)
            frame = projection_frame(self.ensemble, x, level, allow_negative)
            frame.attrs["notes"] = self._notes(allow_negative)
            return frame
        times = time_axis(self.dataset).future(horizon)
        if total is None:
            return self.predict(times, level, future=future, allow_negative=allow_negative)
        frame = totals_frame(
            self.ensemble, times, total, future=future, level=level, allow_negative=allow_negative
        )
        frame.attrs["notes"] = self._notes(allow_negative) + [
            f"The total for {period} is of a part of it: the horizon ends inside it, or the data lacks rows."
            for period in frame["period"][~frame["complete"]]
        ]
        return frame

    def predict(
        self, times: Any, level: Levels = DEFAULT_LEVELS, *, future: Any = None, allow_negative: bool = False
    ) -> pd.DataFrame:
        """The same columns as `forecast`, with one row for each of `times`, in the order given.

        Where the data has regressors or inputs, `times` may be a frame that holds them too.
        """
        frame = forecast_frame(
            self.ensemble, times, future=future, level=level, allow_negative=allow_negative
        )
        frame.attrs["notes"] = self._notes(allow_negative)
        return frame

    def sample(
        self,
        times: Any,
        count: int = 1000,
        *,
        seed: int = 0,
        future: Any = None,
        allow_negative: bool = False,
    ) -> Floats:
        """`count` joint paths of new observations, as an array of shape (count, len(times))."""
        for name, number, least in (("number of paths", count, 1), ("seed", seed, 0)):
            if not isinstance(number, Integral) or number < least:
                raise InputError(f"The {name} must be a whole number from {least} up, not {number!r}.")
        x = self.dataset.design(times, future)
        if count * len(x) > MOST_SAMPLED_VALUES:
            raise InputError(f"That is {count * len(x):,} values, and the limit is {MOST_SAMPLED_VALUES:,}.")
        return self.ensemble.sample(x, count, seed, allow_negative=allow_negative)

    def _notes(self, allow_negative: bool) -> list[str]:
        notes = [
            f"{name!r} never varies in the data, so it has no effect on the forecast."
            for name in unlearned_effects(self.dataset)
        ]
        if self.dataset.exposure is not None:
            notes.append("These are rates: counts for each unit of exposure.")
        elif self.ensemble.has_floor and not allow_negative:
            notes.append(
                "No value was negative, so no forecast or bound is. --allow-negative lifts that floor."
            )
        return notes


def _table_rows(dataset: Dataset, horizon: int | None, future: Any, total: str | None) -> Floats:
    if total is not None:
        raise InputError("Totals are for a series, and this data is a table.")
    return projected_rows(dataset, horizon, future)


def time_axis(dataset: Dataset) -> TimeAxis:
    if dataset.axis is None:
        raise InputError("A forecast needs a time column, and this data has none. Use predict for a table.")
    return dataset.axis


def report_horizon(horizon: int | None, future: Any) -> int | None:
    """Unless told, a report forecasts as far as the regressors' values go."""
    return len(read_table(future).rows) if horizon is None and future is not None else horizon


def check_forecast(
    dataset: Dataset,
    horizon: int,
    level: Levels = None,
    future: Any = None,
    total: str | None = None,
    **_: Any,
) -> None:
    """Raise what `forecast` would, before any time is spent on a search."""
    checked_levels(level)
    if is_table(dataset):
        _table_rows(dataset, horizon, future, total)
        return
    axis = time_axis(dataset)
    times = axis.future(horizon)
    if future is not None and not any(column.role in ("regressor", "input") for column in dataset.columns):
        raise InputError("Future values are given, but there is no regressor. Name one with --regressor COL.")
    dataset.design(times, future)
    if total is not None:
        axis.period_labels(times[:1], total)
