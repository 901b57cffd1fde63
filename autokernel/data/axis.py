"""The time axis: from the user's times to the numbers that kernels take, and back."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats, Ints
from autokernel.data import time_words
from autokernel.data.options import MAX_HORIZON, ReadOptions
from autokernel.data.reading import quoted
from autokernel.data.schedule import (
    MonthAnchor,
    Opening,
    find_anchor,
    find_opening,
    lower_median,
    within_months,
)
from autokernel.data.table import Table
from autokernel.data.time_column import read_time
from autokernel.data.times import DAY, INSTANT, MONTH_DAYS, SECOND, UNIT_DAYS, Times, on_clock
from autokernel.errors import InputError


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """Numbers are used as given. Dates become local-clock days since `origin`.

    With an `anchor`, the data is monthly or coarser and every month is 30.4375 days long.
    """

    times: Times
    name: str = "time"
    origin: np.datetime64 | None = None
    anchor: MonthAnchor | None = None

    @classmethod
    def of(cls, times: Times, name: str) -> "TimeAxis":
        """The axis for sorted times."""
        if not times.is_dates:
            return cls(times, name)
        return cls(times, name, times.values[0], find_anchor(_distinct(times.values)))

    @property
    def is_dates(self) -> bool:
        return self.times.is_dates

    @property
    def is_years(self) -> bool:
        """Whether the numbers are bare or decimal years of the calendar."""
        return self.times.unit == "year" and bool(self.x[0] >= 1000 and self.x[-1] <= 3000)

    @property
    def unit(self) -> str | None:
        """What one encoded unit is, if that is known."""
        return "day" if self.is_dates else self.times.unit

    @cached_property
    def x(self) -> Floats:
        return self.numbers(self.times)

    @cached_property
    def index(self) -> pd.Index:
        return self.times.to_index()

    @cached_property
    def _gaps(self) -> Floats:
        gaps = np.diff(self.x)
        gaps = gaps[gaps > 1e-6 * gaps.mean()] if len(gaps) else gaps
        return gaps if len(gaps) else np.array([MONTH_DAYS if self.anchor else 1.0])

    @cached_property
    def step(self) -> float:
        """The typical distance between distinct times."""
        gaps = self._gaps
        usual = lower_median(gaps)
        if self.anchor:
            return max(round(usual / MONTH_DAYS), 1) * MONTH_DAYS
        if self.is_dates:
            return max(round(usual * DAY, -3 if usual * DAY > SECOND else 0), 1) / DAY
        near = gaps[np.abs(gaps / usual - 1) < 0.15]  # Rounding and unequal months average out.
        step = float(f"{near.mean():.10g}") if len(near) > len(gaps) / 2 and (gaps % 1).any() else usual
        return next((1 / k for k in (4, 12) if self.unit == "year" and abs(step * k - 1) < 0.01), step)

    @cached_property
    def _opening(self) -> Opening | None:
        if not self.is_dates or self.anchor:
            return None
        return find_opening(_distinct(self.times.values).astype(np.int64), round(self.step * DAY))

    def read(self, times: Any) -> Times:
        """A user's times, on this axis's clock."""
        if not isinstance(times, Times):
            times = self._parse(times)
        if times.is_dates != self.is_dates:
            if times.is_dates and self.is_years:
                year = times.values.astype("M8[Y]")
                part = (times.values - year) / ((year + 1).astype(INSTANT) - year)
                return Times(year.astype(np.int64) + 1970 + part, unit="year")
            kinds = ("numbers", "dates")
            raise InputError(
                f"The data's times are {kinds[self.is_dates]}, but these are {kinds[times.is_dates]}."
            )
        return on_clock(times, self.times) if self.is_dates else replace(times, unit=self.times.unit)

    def _parse(self, times: Any) -> Times:
        times = times.to_pandas() if hasattr(times, "to_pandas") else times
        if np.ndim(times) > 1:
            raise InputError("The times must be a flat list.")
        column = pd.Series(times if np.ndim(times) else [times])
        if not len(column):
            return self.times.take(slice(0))
        table = Table(["times"], [column], np.arange(1, len(column) + 1))
        as_given = not self.is_dates and table.kinds[0] == "number"
        read = read_time(table, {"whole": 0}, ReadOptions(date_format="number" if as_given else None))
        missing = pd.isna(read.times.values)
        if missing.any():
            raise InputError(f"{quoted(column.iloc[missing.argmax()])} is not a time.")
        if read.order == "utc" and self.times.offset is not None:
            return replace(read.times, offset=np.zeros(len(column), np.int64))
        return read.times

    def numbers(self, times: Times) -> Floats:
        """Encode times that are already on this axis's clock."""
        if self.origin is None:
            return times.values
        if self.anchor:
            return (self.anchor.months(times.values) - self._first_month) * MONTH_DAYS
        return (times.values - self.origin) / np.timedelta64(1, "D")

    @cached_property
    def _first_month(self) -> float:
        return float(self.anchor.months(np.array([self.origin]))[0] // 1) if self.anchor else 0.0

    def encode(self, times: Any) -> Floats:
        return self.numbers(self.read(times))

    def times_at(self, numbers: Any) -> Times:
        x = np.atleast_1d(np.asarray(numbers, np.float64))
        if self.origin is None:
            return Times(x, unit=self.times.unit)
        if self.anchor:
            local = self.anchor.times(x / MONTH_DAYS + self._first_month)
        else:
            local = self.origin + np.round(x * DAY, -3 if self.step * DAY >= SECOND else 0).astype("m8[us]")
        return on_clock(Times(local), self.times)

    def decode(self, numbers: Any) -> Any:
        """An index of times for an array of numbers, or one time for one number."""
        index = self.times_at(numbers).to_index(self.times)
        return index if np.ndim(numbers) else index[0]

    def future(self, count: int) -> pd.Index:
        """The next `count` times, keeping the anchor, the zone, and business days and hours."""
        if not isinstance(count, int | np.integer) or not 1 <= count <= MAX_HORIZON:
            raise InputError(f"The horizon must be a whole number from 1 to {MAX_HORIZON:,}, not {count!r}.")
        if self.is_dates and self.times.values[-1].astype(np.int64) / DAY + count * self.step > 2.9e6:
            raise InputError(f"A horizon of {count:,} goes past the year 9999.")
        if self.is_dates and not self.anchor:
            return self._following(count).to_index(self.times)
        last = self.x[-1]
        if self.anchor:  # The last row may be a stray between two anchors.
            last -= (last - self.x[(self.x % MONTH_DAYS == 0).argmax()]) % MONTH_DAYS
        return self.decode(last + self.step * np.arange(1, count + 1))

    def _following(self, count: int) -> Times:
        step, local = round(self.step * DAY), self.times.values
        ahead = (step * np.arange(1, count + 1)).astype("m8[us]")
        if self._opening:
            # Two spare days make up for slots that a clock change skips.
            spare = 0 if self._opening.slots is None else 2 * len(self._opening.slots)
            slots = self._opening.following(int(local[-1].astype(np.int64)), count + spare).astype(INSTANT)
            times = on_clock(Times(slots), self.times)
            return times.take((times.values == slots) | (step >= DAY)).take(slice(count))
        if self.times.offset is not None and self._steps_in_utc():
            return on_clock(Times(self.times.instants.max() + ahead, np.zeros(count, np.int64)), self.times)
        fixed_days = within_months(local, count) if 9 <= self.step <= 17 else None
        return on_clock(Times(local[-1] + ahead if fixed_days is None else fixed_days), self.times)

    def _steps_in_utc(self) -> bool:
        """Whether rows keep an even step through a clock change, and not their local time."""
        step = np.timedelta64(round(self.step * DAY), "us")
        local, utc = (np.sum(np.diff(times) == step) for times in (self.times.values, self.times.instants))
        return self.step <= 1 / 24 or bool(utc > local)

    def calendar_periods(self) -> dict[str, float]:
        """The day, week and year in encoded units, where the spacing can resolve them."""
        if self.unit is None or (self.unit == "day" and not self.is_dates and "jd" in self.name.lower()):
            return {}  # In a star's light curve, the calendar shows only as aliases.
        day = 1 / UNIT_DAYS[self.unit]
        hours = self.x[:500] % 1 * 365 * 24
        if self.is_years and np.abs(hours - np.round(hours)).max() < 0.02:
            day = 1 / 365  # Decimal years are often made by dividing the day of the year by 365.
        finest = min(self.step, float(np.quantile(self._gaps, 0.1, method="lower")))
        periods = {"day": day, "week": 7 * day, "year": 365.25 / UNIT_DAYS[self.unit]}
        return {name: period for name, period in periods.items() if period >= 1.99 * finest}

    @cached_property
    def season(self) -> int:
        """Rows in the main season, or 1 if there is none."""
        if self._opening:
            return len(self._opening.days if self._opening.slots is None else self._opening.slots)
        for name, period in self.calendar_periods().items():
            rows = period / self.step
            if round(rows) > 1 and abs(rows / round(rows) - 1) < (0.01 if name == "year" else 0.005):
                return round(rows)
        return 1

    def json_time(self, number: float) -> str | float:
        """ISO text for dates, to the day if the rows have no time of day, and otherwise the number."""
        if not self.is_dates:
            return float(number)
        times = self.times_at(number)
        if self.step >= 1 and not self.times.values[0].astype(np.int64) % DAY:
            return str((times.values[0] + np.timedelta64(12, "h")).astype("M8[D]"))
        stamp = times.to_index(self.times)[0]
        return (stamp.replace(microsecond=0) if self.step * DAY >= SECOND else stamp).isoformat()

    def format_time(self, number: float, uncertainty: float = 0) -> str:
        """A time in words, no finer than the step or the uncertainty: "March 1974"."""
        return time_words.format_time(self, number, max(self.step, uncertainty))

    def format_duration(self, length: float) -> str:
        return time_words.format_duration(self, length)

    def natural_unit(self, span: float) -> tuple[str, float]:
        """The name ("year") and encoded length of the unit that suits a rate over `span`."""
        return time_words.natural_unit(self, span)

    def phase_label(self, number: float, period: float) -> str:
        """Where in a cycle a time falls: "July", "Monday" or "08:00"."""
        return time_words.phase_label(self, number, period)

    def period_labels(self, times: Any, unit: str) -> list[str]:
        """The day, week, month, quarter or year that holds each time, as text that sorts in order."""
        return time_words.period_labels(self, self.read(times), unit)

    def take(self, rows: Ints) -> "TimeAxis":
        return replace(self, times=self.times.take(rows))

    def to_dict(self) -> dict[str, Any]:
        values, offset = self.times.values, self.times.offset
        return {
            "name": self.name,
            "times": (values.astype(np.int64) if self.is_dates else values).tolist(),
            "offsets": None if offset is None else offset.tolist(),
            "zone": self.times.zone,
            "unit": self.times.unit,
            "origin": None if self.origin is None else str(self.origin),
            "anchor": asdict(self.anchor) if self.anchor else None,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "TimeAxis":
        origin = None if data["origin"] is None else np.datetime64(data["origin"], "us")
        values = (
            np.array(data["times"], np.float64)
            if origin is None
            else np.array(data["times"], np.int64).astype(INSTANT)
        )
        offset = (
            None if data["offsets"] is None else np.array(data["offsets"], np.int64).reshape(values.shape)
        )
        if data["unit"] not in (None, *UNIT_DAYS):
            raise ValueError("unknown unit of time")
        anchor = MonthAnchor(**data["anchor"]) if data["anchor"] else None
        return cls(Times(values, offset, data["zone"], data["unit"]), str(data["name"]), origin, anchor)


def _distinct(ordered: np.ndarray) -> np.ndarray:
    return ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
