"""The forecast and its backtest, with the sentences that go with them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import MIN_ROWS, Dataset
from autokernel.explain.fit import Fit
from autokernel.explain.words import figure, percent, rounded_to
from autokernel.forecast import Backtest, Ensemble, backtest, forecast_frame
from autokernel.search import Outcome, SearchOptions, fit_kernel, search

_LONGEST_DEFAULT = 366
_PATHS = 3
_SEARCHED_ROWS = 3000
"""Above this, searching again for each window would take longer than the rest of the report."""


def usual_horizon(fit: Fit) -> int:
    """Two seasons or a tenth of the data, in whole seasons where it holds one."""
    season, n = fit.axis.season, fit.dataset.n
    steps = max(min(max(2 * season, n // 10, 3), n // 3, max(_LONGEST_DEFAULT, season)), 1)
    return steps // season * season or steps


class Prospect:
    """The ensemble's forecast for the next `horizon` times."""

    def __init__(self, fit: Fit, ensemble: Ensemble, horizon: int, future: Any) -> None:
        self.fit, self.ensemble, self._future = fit, ensemble, future
        self.index = fit.axis.future(horizon)
        self.x = fit.dataset.design(self.index, future)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return forecast_frame(self.ensemble, self.index, future=self._future)

    @cached_property
    def paths(self) -> Floats:
        return self.ensemble.sample(self.x, _PATHS, self.fit.space.seed)

    def figures(self, row: int) -> dict[str, str]:
        """One row of the frame, with the digits that its band supports."""
        values = self.frame.iloc[row].drop("ds")
        precision = max((values["hi-80"] - values["lo-80"]) / 10, abs(values["yhat"]) * 1e-12)
        precision = min(precision, abs(values["yhat"]) / 10) if values["lo-95"] > 0 else precision
        time = self.fit.axis.format_time(float(self.x[row, 0]))
        if not self.fit.space.is_even and not self.fit.axis.is_dates and not self.fit.axis.is_years:
            time = f"{time.rpartition(' ')[0]} {self.x[row, 0]:.8g}"  # A fast cycle needs the exact time.
        return {"ds": time} | {name: rounded_to(value, precision) for name, value in values.items()}

    @property
    def headline(self) -> str:
        def told(row: int) -> str:
            said = self.figures(row)
            bounds = (
                f" (80% range {said['lo-80']} to {said['hi-80']})" if said["lo-80"] != said["hi-80"] else ""
            )
            return f"{self.fit.voice.with_unit(said['yhat'])} for {said['ds']}{bounds}"

        return f"The forecast is {told(0)}" + (f", and {told(-1)}." if len(self.x) > 1 else ".")

    @property
    def notes(self) -> list[str]:
        count, notes = len(self.ensemble.members), []
        if count > 1:
            notes.append(
                f"The forecast averages {count} models, because one alone would be too sure of itself. "
                "So it can differ from the sum of the parts above."
            )
        if self.ensemble.has_floor:
            notes.append("The series was never negative, so no forecast or bound goes below zero.")
        return notes


@dataclass(frozen=True)
class Trial:
    """A backtest. `method` says what each window was allowed to know."""

    fit: Fit
    result: Backtest
    horizon: int
    method: str
    is_in_sample: bool

    @property
    def naive(self) -> str:
        axis, rows = self.fit.axis, self.result.season
        seasons = (
            name for name, length in axis.calendar_periods().items() if length > (rows - 0.5) * axis.step
        )
        return f"repeating the last {next(seasons, 'season') if rows > 1 else 'value'}"

    @property
    def verdict(self) -> str:
        scores, amount = self.result.overall, self.fit.voice.amount
        ours, theirs = scores["mae"], scores["naive_mae"]
        if abs(ours - theirs) <= 0.03 * theirs or figure(ours) == figure(theirs):
            standing = f"about the same as {self.naive}"
        elif ours < theirs:
            standing = f"{percent(1 - ours / theirs)} less than {self.naive} ({amount(theirs)})"
        else:
            standing = f"which is worse than {self.naive} ({amount(theirs)})"
        count = len(self.result.forecasts)
        held = round(scores["coverage-95"] * count)
        warning = ", so it was too narrow" if scores["coverage-95"] < 0.8 else ""
        test = "an in-sample backtest" if self.is_in_sample else "a backtest"
        return (
            f"In {test}, forecasts were off by {amount(ours)} on average, {standing}. "
            f"The 95% band held {held:,} of the {count:,} values{warning}."
        )


def quick_trial(fit: Fit, outcome: Outcome, options: SearchOptions, horizon: int) -> Trial | None:
    """None if the series is too short to hold any of it back."""
    count = len(np.unique(fit.times))
    horizon, windows = min(horizon, count // 5), 3 if fit.dataset.n <= 600 else 2
    if count < max(3 * MIN_ROWS, horizon + windows + MIN_ROWS):
        return None
    was_searched, is_long = len(outcome.steps) > 1, fit.dataset.n > _SEARCHED_ROWS

    def refit(training: Dataset) -> Ensemble:
        if is_long:
            return Ensemble.alone(fit.model.given(slice(training.n)), training)
        if was_searched:
            return Ensemble.of(search(training, replace(options, effort="quick")), training)
        same_scale = replace(options, transform=fit.model.transform.value)
        return Ensemble.alone(fit_kernel(training, fit.model.kernel, same_scale).best, training)

    if is_long:
        method = "The best model was used, with parameters from all the rows, so the errors are in-sample."
    elif was_searched:
        method = "Each time, a quick search began afresh on the earlier rows alone."
    else:
        method = "Each refit began from values fitted to all the rows, so the errors count as in-sample."
    result = backtest(fit.dataset, refit, horizon, windows=windows)
    return Trial(fit, result, horizon, method, is_long or not was_searched)
