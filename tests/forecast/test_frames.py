import numpy as np
import pandas as pd
import pytest

from autokernel.data import ReadOptions, load
from autokernel.errors import InputError
from autokernel.forecast import Ensemble, backtest, forecast_frame, totals_frame
from autokernel.inference.dense import Dense
from autokernel.kernels import WN, Lin, parse_kernel
from autokernel.search import SearchOptions, fit_kernel


def level_only(dataset):
    """Forecasts the mean of the data."""
    return Ensemble.alone(fit_kernel(dataset, WN(), SearchOptions()).best, dataset)


def dated(values, freq="D", start="2024-01-01"):
    times = pd.date_range(start, periods=len(values), freq=freq)
    return load(np.asarray(values, float), ReadOptions(time=times))


@pytest.fixture(scope="module")
def tens():
    return level_only(dated(np.tile([9.9, 10.1], 20)))


def test_rows_come_back_in_the_order_asked(tens):
    times = pd.to_datetime(["2024-03-05", "2024-01-02", "2024-03-05"])
    frame = forecast_frame(tens, times, level=99.5)
    assert list(frame) == ["ds", "yhat", "lo-99.5", "hi-99.5"] and list(frame["ds"]) == list(times)
    assert forecast_frame(tens, [], level=None).shape == (0, 2)


@pytest.mark.parametrize("level", [0.95, 100, -5, "high", np.nan, [80, None], True])
def test_a_level_must_be_a_percentage(tens, level):
    with pytest.raises(InputError, match="percentage"):
        forecast_frame(tens, ["2024-03-01"], level=level)


def test_totals_count_what_was_observed_and_flag_what_is_cut_short(tens):
    frame = totals_frame(tens, tens.dataset.axis.future(55), "month")
    assert frame[["period", "rows", "observed", "complete"]].to_numpy().tolist() == [
        ["2024-02", 29, 9, True],
        ["2024-03", 31, 0, True],
        ["2024-04", 4, 0, False],
    ]
    assert list(frame["ds"]) == list(pd.date_range("2024-02-01", periods=3, freq="MS"))
    np.testing.assert_allclose(frame["yhat"], [290.1, 310, 40], atol=0.05)


def test_a_total_with_rows_missing_from_its_start_is_not_complete(tens):
    gapped = level_only(tens.dataset.take(np.arange(40) != 35))
    frame = totals_frame(gapped, gapped.dataset.axis.future(20), "month")
    assert frame[["rows", "observed", "complete"]].to_numpy().tolist() == [[28, 8, False]]


def test_a_total_of_too_many_rows_is_refused(tens):
    with pytest.raises(InputError, match="limit"):
        totals_frame(tens, tens.dataset.axis.future(200_000), "year")


def test_a_backtest_trains_on_earlier_rows_alone():
    seen = []

    def fit(training):
        seen.append(training.y.tolist())
        return level_only(training)

    result = backtest(load(np.arange(40.0)), fit, 4, windows=3, level=80)
    assert seen == [list(range(count)) for count in (28, 32, 36)]
    # The mean of 0 to n - 1 misses n - 1 + step by (n - 1) / 2 + step, and the last value misses it by step.
    np.testing.assert_allclose(result.by_horizon["mae"], 15.5 + np.arange(1, 5))
    np.testing.assert_allclose(result.by_horizon["naive_rmse"], np.arange(1, 5))
    assert result.overall["coverage-80"] == 0
    assert result.overall["naive_rmse"] == pytest.approx(np.sqrt(7.5))


@pytest.mark.parametrize(("freq", "season"), [("D", 7), ("B", 5), ("h", 24), ("MS", 12), ("W", 52)])
def test_the_naive_forecast_repeats_the_last_season_across_a_gap(freq, season):
    dataset = dated(np.arange(8 * season) % season, freq)
    result = backtest(dataset.take(np.arange(dataset.n) != 6 * season - 4), level_only, 2 * season, windows=1)
    assert result.season == season and result.overall["naive_mae"] == 0


def test_rows_at_one_time_are_held_out_together():
    dataset = load(np.arange(40.0), ReadOptions(time=np.arange(40) // 2))
    rows = backtest(dataset, level_only, 2, windows=1).forecasts
    assert rows["step"].tolist() == [1, 1, 2, 2] and rows["cutoff"].tolist() == [17] * 4


@pytest.mark.parametrize(
    ("horizon", "windows", "message"),
    [(0, None, "horizon must"), (2.5, None, "horizon must"), (2, 0, "windows must"), (36, None, "needs 41")],
)
def test_a_backtest_that_cannot_be_run_is_refused(horizon, windows, message):
    with pytest.raises(InputError, match=message):
        backtest(load(np.arange(40.0)), level_only, horizon, windows=windows)


def test_the_floor_does_not_inflate_a_total_of_rare_sales():
    ensemble = level_only(dated(np.arange(91) % 7 == 0))
    total = totals_frame(ensemble, ensemble.dataset.axis.future(91), "quarter", level=99.9).iloc[0]
    assert total["yhat"] == pytest.approx(13, abs=0.4) and total["lo-99.9"] == 0


def test_a_total_stops_falling_where_the_rows_reach_the_floor():
    dataset = dated(70 - np.arange(60) + np.tile([0.1, -0.1], 30))
    ensemble = Ensemble.alone(fit_kernel(dataset, Lin() + WN(), SearchOptions()).best, dataset)
    frame = totals_frame(ensemble, dataset.axis.future(61), "month")
    np.testing.assert_allclose(frame[["yhat", "hi-95"]], [[55, 55], [0, 0]], atol=1.2)


def test_long_paths_need_no_full_matrix(monkeypatch):
    monkeypatch.delattr(Dense, "deviations")
    dataset = load(np.sin(np.arange(30.0)) + np.tile([0.2, -0.1, 0.0], 10))
    kernel = parse_kernel("SE(lengthscale=fixed(40)) * Per(lengthscale=fixed(0.8), period=fixed(6.28)) + WN")
    ensemble = Ensemble.alone(fit_kernel(dataset, kernel, SearchOptions()).best, dataset)
    assert type(ensemble.members[0].model.likelihood.solver) is Dense
    x = np.c_[30.0:4100]
    low, high = ensemble.quantiles(x[-1:], [0.159, 0.841])[:, 0]
    assert ensemble.sample(x, 2)[:, 1000:].std() == pytest.approx((high - low) / 2, rel=0.1)
