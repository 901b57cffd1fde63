"""Times as arrays: numbers, or local clock readings with their offset from UTC."""

import datetime
import zoneinfo
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from autokernel.arrays import Bools, Ints
from autokernel.data.reading import quoted
from autokernel.errors import InputError

Stamps = NDArray[np.datetime64]
INSTANT = "datetime64[us]"
SECOND = 1_000_000
DAY = 86_400 * SECOND
MONTH_DAYS = 30.4375
UNIT_DAYS = {
    "year": 365.25, "quarter": 3 * MONTH_DAYS, "month": MONTH_DAYS, "week": 7.0, "day": 1.0,
    "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400, "millisecond": 1 / 86_400_000,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Times:
    """`values` are floats in `unit`, or local times that are `offset` seconds ahead of UTC in `zone`."""

    values: NDArray[Any]
    offset: Ints | None = None
    zone: str | None = None
    unit: str | None = None

    @property
    def is_dates(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def instants(self) -> NDArray[Any]:
        """Values that tell the two passes of a repeated hour apart."""
        return self.values if self.offset is None else self.values - self.offset.astype("m8[s]")

    def take(self, rows: Ints | Bools | slice) -> "Times":
        return replace(
            self, values=self.values[rows], offset=None if self.offset is None else self.offset[rows]
        )

    def joined(self, other: "Times") -> "Times":
        offset = None if self.offset is None or other.offset is None else np.r_[self.offset, other.offset]
        return replace(self, values=np.concatenate([self.values, other.values]), offset=offset)

    def to_index(self, like: "Times | None" = None) -> pd.Index:
        """A pandas index. Offsets with no zone are all shown in the latest offset of `like`."""
        if not self.is_dates:
            whole = (np.abs(self.values) < 2**53).all() and (self.values % 1 == 0).all()
            return pd.Index(self.values.astype(np.int64) if whole else self.values)
        index, clock = pd.DatetimeIndex(self.instants), like or self
        if clock.offset is None:
            return index
        latest = datetime.timezone(datetime.timedelta(seconds=int(clock.offset[-1])))
        return index.tz_localize("UTC").tz_convert(self.zone or latest)

    def to_text(self) -> list[str]:
        """ISO text, with no more digits than the times need."""
        if not self.is_dates:
            return [repr(number).removesuffix(".0") for number in self.values.tolist()]
        ticks = self.values.astype(np.int64)
        unit: Any = "us" if (ticks % SECOND).any() else "s" if (ticks % DAY).any() else "D"
        if self.offset is None:
            return np.datetime_as_string(self.values, unit).tolist()
        names = {
            s: f"{'-' if s < 0 else '+'}{abs(s) // 3600:02}:{abs(s) // 60 % 60:02}" for s in set(self.offset)
        }
        local = np.datetime_as_string(self.values, "s" if unit == "D" else unit).tolist()
        return [text + names[seconds] for text, seconds in zip(local, self.offset.tolist(), strict=True)]


def from_index(index: pd.DatetimeIndex) -> Times:
    if index.tz is None:
        return Times(index.to_numpy().astype(INSTANT))
    local, utc = (
        stamps.to_numpy().astype(INSTANT) for stamps in (index.tz_localize(None), index.tz_convert(None))
    )
    offset = np.where(np.isnat(local), 0, (local - utc).astype(np.int64) // SECOND)
    name = getattr(index.tz, "key", None) or getattr(index.tz, "zone", None)
    return Times(local, offset, name)


def from_parts(year: Any, month: Any, day: Any) -> Stamps:
    """Dates from their numbers, with NaT where there is no such date."""
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + np.asarray(day - 1).astype("m8[D]")
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(valid, days, np.datetime64("NaT")).astype(INSTANT)


def in_zone(times: Times, zone: str, strict: bool = True) -> Times:
    """Convert times that have an offset to `zone`, and take those that have none as its local times."""
    try:
        tz = zoneinfo.ZoneInfo(zone)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"{quoted(zone)} is not a time zone. Use a name like Europe/Berlin.") from error
    if not times.is_dates:
        raise InputError("--timezone needs dates, and the times are plain numbers.")
    index = pd.DatetimeIndex(times.instants)
    if times.offset is not None:
        return from_index(index.tz_localize("UTC").tz_convert(tz))
    newest_first = len(index) > 1 and index[0] > index[-1]
    first_pass = ~index.duplicated("last" if newest_first else "first")
    local = index.tz_localize(tz, ambiguous=first_pass, nonexistent="shift_forward")
    skipped = (local.tz_localize(None) != index) & index.notna() & (index != index.normalize())
    if strict and skipped.any():
        raise InputError(f"{index[skipped][0]} does not exist in {zone}, so the times are not local to it.")
    return from_index(local)


def on_clock(times: Times, clock: Times) -> Times:
    """`times` as the clock of other times shows them."""
    if clock.zone:
        return in_zone(times, clock.zone, strict=False)
    if clock.offset is None:
        return Times(times.values, unit=clock.unit)
    marks, asked = (clock.values, times.values) if times.offset is None else (clock.instants, times.instants)
    order = np.argsort(marks, kind="stable")
    offset = clock.offset[order[np.maximum(np.searchsorted(marks[order], asked, "right") - 1, 0)]]
    if times.offset is None:
        return Times(asked, offset)
    # Past the last row, only a time's own offset can show a clock change, and UTC shows nothing.
    is_local = np.isin(times.offset, clock.offset) & times.offset.any()
    offset = np.where((asked > marks.max()) & is_local, times.offset, offset)
    return Times(asked + offset.astype("m8[s]"), offset)
