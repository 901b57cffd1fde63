"""The calendar: encoding, future times and wording."""

import numpy as np
import pandas as pd
import pytest

from autokernel.data import ReadOptions, load
from autokernel.errors import InputError

NEW_YORK = "America/New_York"


def axis_of(times, **options):
    return load(np.arange(len(times), dtype=float), ReadOptions(time=times, **options)).axis


@pytest.mark.parametrize("zone", [None, NEW_YORK])
@pytest.mark.parametrize(
    ("frequency", "season"),
    [
        *[("MS", 12), ("ME", 12), ("BME", 12), ("BMS", 12), ("QS", 4), ("QE", 4), ("YS", 1), ("YE", 1)],
        *[("SMS", None), ("SME", None), ("W-FRI", 52), ("4W", 13), ("D", 7), ("B", 5), ("h", 24), ("bh", 8)],
        *[("6h", 4), ("15min", 96), ("100ms", 864_000)],
    ],
)
def test_future_goes_on_as_pandas_does(frequency, season, zone):
    times = pd.date_range("2020-02-03", periods=200, freq=frequency, tz=zone)
    if zone and times[-1].year > 2037:
        times = times[:17]
    cut = len(times) * 3 // 4
    axis = axis_of(times[:cut])
    assert axis.future(len(times) - cut).tolist() == times[cut:].tolist()
    assert axis.index.tolist() == axis.decode(axis.encode(times[:cut])).tolist() == times[:cut].tolist()
    assert season in (axis.season, None)


@pytest.mark.parametrize("rule", ["WOM-1FRI", "WOM-3WED", "WOM-4THU", "LWOM-SUN"])
def test_a_weekday_of_the_month_is_kept(rule):
    times = pd.date_range("2020-01-01", periods=36, freq=rule)
    axis = axis_of(times[:30])
    assert axis.future(6).tolist() == times[30:].tolist()
    assert np.diff(axis.x) == pytest.approx(30.4375)


def test_bare_years():
    axis = axis_of(np.arange(2005, 2019))
    assert axis.future(3).tolist() == [2019, 2020, 2021] and axis.future(1).dtype.kind == "i"
    assert (axis.format_duration(11), axis.format_time(2009.2), axis.calendar_periods()) == (
        "11 years",
        "2009",
        {},
    )


def test_decimal_years():
    for shift in (0, 1 / 24):
        axis = axis_of(np.round(1970 + np.arange(60) / 12 + shift, 3))
        assert (axis.step, axis.season, axis.calendar_periods()) == (1 / 12, 12, {"year": 1})
        names = [axis.format_time(x) for x in axis.x]
        assert names == pd.date_range("1970", periods=60, freq="MS").strftime("%B %Y").tolist()


def test_storage_unit_changes_nothing():
    times = pd.date_range("2021-01-01", periods=30, freq="h")
    for unit in ("s", "ms", "us", "ns"):
        assert axis_of(times.as_unit(unit)).x.tolist() == (np.arange(30) / 24).tolist()


def test_months_are_equal_wherever_they_are_stamped():
    starts = pd.date_range("2015-01-01", periods=60, freq="MS")
    working = pd.date_range(
        "2015-01-01", periods=60, freq=pd.offsets.CustomBusinessMonthEnd(holidays=["2018-03-30"])
    )
    for times in (starts, starts + pd.offsets.MonthEnd(), starts + pd.Timedelta(days=14), working):
        assert axis_of(times).x.tolist() == (np.arange(60) * 30.4375).tolist()
    ends = axis_of(starts + pd.offsets.MonthEnd())
    assert ends.future(3).strftime("%m-%d").tolist() == ["01-31", "02-29", "03-31"]
    with_stray = axis_of(starts.append(pd.DatetimeIndex(["2019-12-17"])))
    assert with_stray.future(2).strftime("%Y-%m-%d").tolist() == ["2020-01-01", "2020-02-01"]


def test_a_daily_cycle_follows_the_local_clock(read):
    times = pd.date_range("2021-03-10", "2021-11-09", freq="h", tz=NEW_YORK)
    frame = pd.DataFrame({"t": times, "y": (times.hour == 8) * 1.0})
    naive = frame.assign(t=times.tz_localize(None)).to_csv(index=False)
    text = frame.to_csv(index=False)
    for data in (load(frame), read(text), read(text, timezone=NEW_YORK), read(naive, timezone=NEW_YORK)):
        assert data.n == len(times) and set(data.axis.index.tz_convert("UTC")) == set(times.tz_convert("UTC"))
        assert np.allclose(data.x[data.y == 1, 0] % 1, 8 / 24)
        assert np.array_equal(data.axis.encode(data.axis.index), data.x[:, 0])
        assert data.axis.phase_label(data.x[data.y == 1, 0][-1], 1) == "08:00"
        assert data.axis.future(1)[0].isoformat() == "2021-11-09T01:00:00-05:00"


@pytest.mark.parametrize("end", ["2021-03-13 20:00", "2021-11-06 20:00"])
def test_future_times_exist_and_are_unique_across_a_clock_change(end):
    times = pd.date_range(end=end, periods=72, freq="h", tz=NEW_YORK)
    future = axis_of(times).future(12)
    assert future.equals(pd.date_range(times[-1], periods=13, freq="h")[1:]) and str(future.tz) == NEW_YORK


@pytest.mark.parametrize("days", [5, 20])
def test_business_hours(days):
    slots = pd.timedelta_range("09:00:00", "15:30:00", freq="30min")
    axis = axis_of(
        pd.DatetimeIndex([day + s for day in pd.bdate_range("2021-01-04", periods=days) for s in slots])
    )
    future = axis.future(15).strftime("%a %H:%M")
    assert future[[0, 13, 14]].tolist() == ["Mon 09:00", "Mon 15:30", "Tue 09:00"] and axis.season == 14


def test_random_gaps_close_no_day_or_hour():
    rng = np.random.default_rng(0)
    for frequency in ("D", "h") * 10:
        times = pd.date_range("2021-01-01", periods=140, freq=frequency)
        axis = axis_of(times[:100][np.r_[rng.random(99) > 0.2, True]])
        assert axis.future(40).equals(times[100:])


def test_wording():
    monthly = axis_of(pd.date_range("1974-01-31", periods=60, freq="ME"))
    assert monthly.format_time(2.1 * 30.4375) == "March 1974"
    assert monthly.format_time(2 * 30.4375, uncertainty=400) == "1974"
    assert monthly.json_time(30.4375) == "1974-02-28"
    assert monthly.phase_label(18 * 30.4375, 365.25) == "July"
    assert [monthly.format_duration(days) for days in (182.625, 365.25, 4000)] == [
        "6 months",
        "1 year",
        "11 years",
    ]
    assert monthly.natural_unit(1800) == ("year", 365.25)
    hourly = axis_of(pd.date_range("2021-03-01", periods=400, freq="h"))
    assert [hourly.format_duration(days) for days in (0.5, 1, 7)] == ["12 hours", "24 hours", "7 days"]
    assert hourly.format_time(1 + 8 / 24) == "08:00 on 2 March 2021"
    assert hourly.phase_label(7.5, 7) == "Monday 12:00"
    assert hourly.calendar_periods() == {"day": 1, "week": 7, "year": 365.25}
    units = {"week": "2021-03-29", "month": "2021-04", "quarter": "2021-Q2", "year": "2021"}
    assert {unit: hourly.period_labels(["2021-04-04 23:00"], unit)[0] for unit in units} == units
    with pytest.raises(InputError, match="too far"):
        monthly.period_labels(monthly.index, "week")


def test_numbers_are_used_as_given():
    times = np.r_[np.arange(20.0), 19 + 1e-9, 19] + 5
    axis = axis_of(times)
    assert axis.x.tolist() == sorted(times) and axis.step == pytest.approx(1)
    assert not axis_of(1e9 + np.arange(20)).is_dates
    for times in (["2021-01-01"], [np.nan], [np.inf]):
        with pytest.raises(InputError):
            axis.encode(times)
    for horizon in (0, 1.5, 10**9):
        with pytest.raises(InputError, match="horizon"):
            axis.future(horizon)


def test_times_are_named_as_finely_as_the_rows_are_spaced():
    for step, named in (("5ms", "00:00:00.035"), ("100ms", "00:00:00.7"), ("1s", "00:00:07")):
        axis = load(
            np.arange(20.0), ReadOptions(time=pd.date_range("2024-01-01", periods=20, freq=step))
        ).axis
        assert axis.format_time(axis.x[7]) == f"{named} on 1 January 2024"
    assert load(np.arange(20.0), ReadOptions(time=np.arange(20))).axis.format_time(14) == "time 14"
