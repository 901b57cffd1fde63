"""When rows fall: the anchor of monthly data, and the days and hours on which finer data is kept."""

from dataclasses import dataclass

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data.times import DAY, INSTANT, Stamps

_SLACK_DAYS = 4  # A long weekend moves a month's first or last working day by this much.


def lower_median(values: np.ndarray) -> float:
    return np.sort(values)[(len(values) - 1) // 2].item()


def weekdays(days: Ints) -> Ints:
    """Monday is 0, for days counted from 1970."""
    return (days + 3) % 7


@dataclass(frozen=True)
class MonthAnchor:
    """Each row falls `clock` microseconds into this `day` of its month, with 31 for the last day.

    `roll` says which way it moves to reach one of the `weekmask` days. Rows of a `loose` anchor are only
    near it.
    """

    day: int
    clock: int = 0
    roll: str | None = None
    loose: bool = False
    weekmask: str = "1111100"

    def stamps(self, months: Ints) -> Stamps:
        first, following = (months.astype("M8[M]") + shift for shift in (0, 1))
        days = np.minimum(first.astype("M8[D]") + (self.day - 1), following.astype("M8[D]") - 1)
        if self.roll:
            days = np.busday_offset(
                days, 0, "forward" if self.roll == "forward" else "backward", self.weekmask
            )
        return days.astype(INSTANT) + np.timedelta64(self.clock, "us")

    def months(self, stamps: Stamps) -> Floats:
        """Months since 1970: whole on the anchor, and running evenly between anchors."""
        months = stamps.astype("M8[M]").astype(np.int64)
        months = months - (stamps < self.stamps(months)) + (stamps >= self.stamps(months + 1))
        start = self.stamps(months)
        part = (stamps - start) / (self.stamps(months + 1) - start)
        if self.loose:
            part = np.where(np.abs(part - np.round(part)) < (_SLACK_DAYS + 1) / 28, np.round(part), part)
        return months + part

    def times(self, months: Floats) -> Stamps:
        whole = np.floor(months + 1e-9).astype(np.int64)
        start = self.stamps(whole)
        seconds = (self.stamps(whole + 1) - start) / np.timedelta64(1, "s") * np.maximum(months - whole, 0)
        return start + np.round(seconds).astype("m8[s]")


def find_anchor(stamps: Stamps) -> MonthAnchor | None:
    """The anchor of sorted, distinct times that are whole months apart, or nearly all are."""
    if len(stamps) < 2 or lower_median(np.diff(stamps[:50].astype(np.int64))) < (28 - _SLACK_DAYS) * DAY:
        return None
    months, day = stamps.astype("M8[M]").astype(np.int64), day_of_month(stamps)
    clock, usual = int(lower_median(stamps.astype(np.int64) % DAY)), int(lower_median(day))
    days = ((31, None), (usual, None), (30, None), (31, "backward"), (1, "forward"))
    anchors = [MonthAnchor(number, clock, roll) for number, roll in days]
    # Four-weekly rows drift only slowly through the month, so a vaguer anchor needs uneven steps.
    if may_be_vague := len(stamps) >= 6 and np.ptp(np.diff(stamps)):
        weekday = lower_median(weekdays(stamps.astype(np.int64) // DAY))
        mask = "".join(str(int(each == weekday)) for each in range(7))
        weeks = ((31, "backward"), (usual - (usual - 1) % 7, "forward"))  # As in "the first Friday"
        anchors += [MonthAnchor(number, clock, roll, weekmask=mask) for number, roll in weeks]
    shares = {}
    for anchor in anchors:
        shares[anchor] = np.mean(anchor.stamps(months) == stamps)
        if shares[anchor] == 1:
            return anchor
    if not may_be_vague:
        return None
    near = 31 if usual > 26 else 1 if usual < 4 else usual
    roll = ("backward" if near == 31 else "forward") if np.is_busday(stamps.astype("M8[D]")).all() else None
    loose = MonthAnchor(near, clock, roll, loose=True)
    placed = loose.months(stamps)
    if not (placed % 1).any() and np.diff(placed).all():
        return loose
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.9 else None


def day_of_month(stamps: Stamps) -> Ints:
    return (stamps.astype("M8[D]") - stamps.astype("M8[M]")).astype(np.int64) + 1


def within_months(stamps: Stamps, count: int) -> Stamps | None:
    """The next times for rows on two or three fixed days of each month, such as the 15th and the last."""
    is_last = day_of_month(stamps + np.timedelta64(1, "D")) == 1
    days = np.unique(np.where(is_last, 31, day_of_month(stamps))).tolist()
    if len(days) > 3 or len(stamps) < 2 * len(days):
        return None
    months = stamps[-1].astype("M8[M]").astype(np.int64) + np.arange(count // len(days) + 2)
    clock = int(stamps[-1].astype(np.int64) % DAY)
    following = np.unique([MonthAnchor(day, clock).stamps(months) for day in days])
    return following[following > stamps[-1]][:count]


@dataclass(frozen=True)
class Opening:
    """The `days` of the week that have rows, and their times of day if these do not go round the clock."""

    days: Ints
    slots: Ints | None

    def following(self, last: int, count: int) -> Ints:
        """The next `count` slots after the microsecond `last`."""
        slots = np.array([last % DAY]) if self.slots is None else self.slots
        days = last // DAY + np.arange(7 * (count // (len(slots) * len(self.days)) + 2))
        ticks = (days[np.isin(weekdays(days), self.days), None] * DAY + slots).ravel()
        return ticks[ticks > last][:count]


def find_opening(ticks: Ints, step: int) -> Opening | None:
    """The weekly pattern of sorted, distinct microseconds, or None if they run without a break."""
    days, clocks = np.divmod(ticks, DAY)
    days = np.unique(days)
    if step >= 7 * DAY or len(days) < 2:
        return None
    slots, has_hours = None, False
    if step < DAY:
        seen, counts = np.unique(clocks, return_counts=True)
        usual = counts > 0.1 * counts.max()
        slots, filled = seen[usual], counts[usual].mean() / len(days)
        if filled < 0.6:
            return None
        # An hour is closed only if random gaps would not have left it empty on every day.
        empty = DAY // step - len(slots)
        has_hours = empty > 0 and (1 - filled) ** (len(days) * empty) * (DAY // step) ** min(empty, 3) < 1e-3
        if not has_hours:
            slots = np.arange(ticks[-1] % step, DAY, step)
    held = np.bincount(weekdays(days), minlength=7)
    chances = np.bincount(weekdays(np.arange(days[0], days[-1] + 1)), minlength=7)
    closed = (held <= 0.05 * chances) & (chances >= 3)
    if not held[5:].any() and (chances[5:].all() or has_hours):
        closed[5:] = True
    if closed.all() or held[~closed].sum() < 0.7 * chances[~closed].sum():
        closed[:] = False
    return Opening(np.flatnonzero(~closed), slots) if has_hours or closed.any() else None
