"""Inputs that have tripped up other forecasting libraries, from the data to the forecast."""

import numpy as np
import pandas as pd
import pytest
from series import monthly, noise, shop

import autokernel as ak


def periods(result):
    return [part.period for part in result.best.components if part.period]


def days(frame):
    return frame["ds"].dt.strftime("%Y-%m-%d").tolist()


def test_the_resolution_of_stored_dates_changes_nothing():
    frame = shop(56)
    stored = (frame["day"].to_numpy().astype(f"datetime64[{unit}]") for unit in ("s", "ms", "us", "ns"))
    first, *others = (ak.search(frame["sales"].to_numpy(), time=times, effort="quick") for times in stored)
    assert periods(first) == [7]
    for other in others:
        assert other.best.kernel == first.best.kernel
        pd.testing.assert_frame_equal(other.forecast(5), first.forecast(5), check_exact=True)


def test_months_keep_their_anchor_and_their_lengths_make_no_pattern(result):
    ends = ak.search(monthly(freq="ME"))
    assert days(result.forecast(3)) == ["2020-01-01", "2020-02-01", "2020-03-01"]
    assert days(ends.forecast(3)) == ["2020-01-31", "2020-02-29", "2020-03-31"]
    assert ends.best.kernel == result.best.kernel
    assert ends.forecast(3)["yhat"].tolist() == result.forecast(3)["yhat"].tolist()


def test_a_zone_is_kept_in_forecasts_and_sentences():
    times = pd.date_range("2024-06-01", periods=24 * 7, freq="h", tz="America/New_York")
    load = 50 + 10 * np.cos(2 * np.pi * (times.hour - 8) / 24) + noise(len(times), 0.5)
    found = ak.search(pd.Series(load, times), effort="quick")
    ahead = found.forecast(2)["ds"]
    assert str(ahead.dt.tz) == "America/New_York" and ahead[0] == times[-1] + pd.Timedelta(hours=1)
    assert "08:00" in found.describe()


@pytest.mark.parametrize("change", ["2024-03-10", "2024-11-03"])
@pytest.mark.parametrize("days_after", [-1, 4])
def test_a_daily_peak_follows_the_local_clock(change, days_after):
    end = (pd.Timestamp(change) + pd.Timedelta(days=days_after)).tz_localize("America/New_York")
    times = pd.date_range(end=end, periods=24 * 8, freq="h")
    load = 50 + 10 * np.cos(2 * np.pi * (times.hour - 8) / 24) + noise(len(times), 0.2)
    found = ak.search(pd.Series(load, times), effort="quick")
    ahead = found.forecast(72)
    assert found.summary()["n"] == len(times)
    assert (ahead["ds"].diff()[1:] == pd.Timedelta(hours=1)).all()
    assert ahead["ds"][ahead["yhat"][-24:].idxmax()].hour == 8


def test_forecasts_skip_nights_and_weekends():
    weekdays = pd.bdate_range("2024-01-01", "2024-01-19")
    times = [day + pd.Timedelta(hours=9 + half / 2) for day in weekdays for half in range(14)]
    ahead = ak.fit(noise(len(times)), time=times, kernel="WN").forecast(15)["ds"]
    assert [str(ahead[row]) for row in (0, 13, 14)] == [
        "2024-01-22 09:00:00",
        "2024-01-22 15:30:00",
        "2024-01-23 09:00:00",
    ]
    assert days(ak.fit(noise(15), time=weekdays, kernel="WN").forecast(6))[4:] == ["2024-01-26", "2024-01-29"]


def test_a_blank_regressor_is_left_out_of_the_history_and_refused_in_the_future():
    frame = shop(73)
    history, future = frame[:70].copy(), frame[70:].drop(columns="sales")
    history.loc[10, "price"] = np.nan
    found = ak.search(history, value="sales", regressors=["price"], effort="quick")
    assert found.summary()["n"] == 69
    assert "Left out 1 row with no value in 'price'." in found.summary()["reading"]
    np.testing.assert_allclose(found.forecast(3, future=future)["yhat"], frame["sales"][70:], atol=7)
    future.loc[72, "price"] = np.nan
    with pytest.raises(ak.InputError, match="'price' has no value for 2024-03-13"):
        found.forecast(3, future=future)


def test_gaps_are_counted_and_estimated():
    times, truth = pd.date_range("2022-01-01", periods=730), 20 * np.sin(2 * np.pi * np.arange(730) / 7)
    values, gaps = truth + noise(730), np.arange(50, 730, 68)
    values[gaps] = np.nan
    found = ak.search(values, time=times, effort="quick")
    assert periods(found) == [7] and "Left out 10 rows" in " ".join(found.summary()["reading"])
    np.testing.assert_allclose(found.predict(times[gaps])["yhat"], truth[gaps], atol=1)
    with pytest.raises(ak.InputError, match="1 usable row, and needs at least 5"):
        ak.search([3.0, *[np.nan] * 20])


def test_the_order_of_rows_changes_nothing_and_answers_come_in_the_order_asked(result):
    shuffled = ak.search(monthly().sample(frac=1, random_state=0))
    assert shuffled.best.kernel == result.best.kernel
    asked = ["2020-03-01", "2016-01-01", "2020-01-01", "2020-03-01"]
    answer = shuffled.predict(asked)
    assert days(answer) == asked
    np.testing.assert_allclose(answer["yhat"][[2, 0, 3]], result.forecast(3)["yhat"][[0, 2, 2]])
