"""Times that arrive as numbers: years, counts, or dates in disguise."""

import re

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data.cells import plain
from autokernel.data.dates import DateColumn, iso_weeks
from autokernel.data.reading import quoted
from autokernel.data.times import DAY, INSTANT, UNIT_DAYS, Stamps, Times, from_parts
from autokernel.errors import InputError

_DATE_WORDS = {"date", "ds", "datetime", "timestamp", "datum", "fecha", "data", "month", "period"}
_EPOCH_WORDS = {"unix", "epoch", "timestamp", "stamp", "ts", "date", "datetime"}
_UNITS = {"mjd": "day", "jd": "day", "hjd": "day", "bjd": "day", "ms": "millisecond", "yr": "year"}
_UNITS |= {"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour"}
_UNITS |= {name + plural: name for name in UNIT_DAYS for plural in ("", "s")}
_EPOCHS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def interpret_numbers(numbers: Floats, name: str, as_given: bool) -> DateColumn:
    known, words = numbers[~np.isnan(numbers)], words_of(name)
    if not len(known):
        return DateColumn(Times(numbers))
    if not as_given and (found := _as_dates(known, set(words))):
        stamps = np.full(len(numbers), np.datetime64("NaT"), INSTANT)
        stamps[~np.isnan(numbers)], meaning = found
        note = f"The times are read as {meaning}. For plain numbers, add --date-format number."
        return DateColumn(Times(stamps), order="utc" if "1970" in meaning else None, notes=[note])
    if not as_given and set(words) & {"date", "datum", "fecha"} and _is_disguised(known):
        raise InputError(
            f"Column {quoted(name)} holds numbers like {known[-1]:.15g}, which may be dates. "
            "Add --date-format, such as %d%m%Y, or --date-format number."
        )
    unit = next((_UNITS[word] for word in words if word in _UNITS), None)
    if unit is None and not as_given and known.min() >= 1500 and known.max() <= 2200:
        unit = "year"
    return DateColumn(Times(numbers, unit=unit), order="number")


def _is_disguised(numbers: Floats) -> bool:
    """Whether numbers jump as 310121 to 10221, or 31.01 to 1.02, do."""
    if (numbers % 1).any():
        return bool(numbers.max() < 32 and np.ptp(np.sign(np.diff(numbers, append=numbers[-1]))) == 2)
    return bool(numbers.max() >= 10_000 and len(set(np.diff(np.unique(numbers)))) > 1)


def _as_dates(numbers: Floats, words: set[str]) -> tuple[Stamps, str] | None:
    low, high, whole = numbers.min(), numbers.max(), bool((numbers % 1 == 0).all())
    if low >= 1500 and high <= 2200:
        return None if whole else _dotted_periods(numbers)
    if whole and 1e5 < low <= high < 1e14 and (packed := _packed_digits(numbers.astype(np.int64), words)):
        return packed
    if whole and 15_000 < low < high - 4 < 22_000 and set(numbers % 10) == {1, 2, 3, 4}:
        year, quarter = np.divmod(numbers.astype(np.int64), 10)
        return from_parts(year, 3 * quarter - 2, 1), "years and quarters"
    if words & _DATE_WORDS and low >= 1000 and 10_000 <= high <= 80_000:
        seconds = np.round(numbers * 86_400).astype("m8[s]")
        return (np.datetime64("1899-12-30") + seconds).astype(INSTANT), "spreadsheet day numbers"
    for unit, scale in _EPOCHS.items():
        if not 3e8 <= high / scale <= 4.2e9:
            continue
        is_counter = not whole or (len(numbers) > 1 and np.median(np.abs(np.diff(np.unique(numbers)))) == 1)
        is_recent = low / scale >= 1e8 and (not is_counter or ("time" in words and high / scale > 1.1e9))
        if is_recent or words & _EPOCH_WORDS or not (numbers / scale % 86_400).any():
            return np.round(numbers * (1e6 / scale)).astype(INSTANT), f"{unit} since 1970, in UTC"
    return None


def _dotted_periods(numbers: Floats) -> tuple[Stamps, str] | None:
    """2020.01 to 2020.12, or 2020.1 to 2020.4. As decimals they would leave most of each year empty."""
    year = np.floor(numbers).astype(np.int64)
    for scale, count, meaning in ((100, 12, "year.month"), (10, 4, "year.quarter")):
        part = np.round((numbers - year) * scale, 6)
        if np.ptp(year) and set(part) == set(range(1, count + 1)):
            return from_parts(year, (part.astype(np.int64) - 1) * (12 // count) + 1, 1), meaning
    return None


def _packed_digits(numbers: np.ndarray, words: set[str]) -> tuple[Stamps, str] | None:
    """Dates with no separators, from 202403 to 20240331235959."""
    length = len(str(numbers.max()))
    year = numbers // 10 ** (length - 4)
    if length % 2 or year.min() < 1600 or year.max() > 2200:
        return None
    month, day, hour, minute, second = (
        numbers // 10 ** (length - end) % 100 if end <= length else int(end == 8) for end in range(6, 16, 2)
    )
    if length == 6 and ("week" in words or (np.max(month) in (52, 53) and np.ptp(year))):
        stamps, meaning = iso_weeks(year, np.asarray(month)), "years and ISO weeks"
    else:
        clock = np.asarray((hour * 3600 + minute * 60 + second) * 1_000_000)
        valid = (clock <= DAY) & (minute < 60) & (second < 60)
        stamps = np.where(valid, from_parts(year, month, day) + clock.astype("m8[us]"), np.datetime64("NaT"))
        meaning = "YYYYMMDDhhmmss"[:length]
    return None if pd.isna(stamps).any() else (stamps, meaning)
