"""Series with a planted truth, of kinds that users of forecasting libraries have reported trouble with."""

import numpy as np
import pandas as pd
import pytest

import autokernel as ak
from autokernel.forecast import unlearned_effects


def noise(count, sd, seed=0):
    return np.random.default_rng(seed).normal(0, sd, count)


def series(values, start="2015-01-01", freq="MS"):
    return pd.DataFrame({"ds": pd.date_range(start, periods=len(values), freq=freq), "y": values})


def yearly_swing(count):
    return np.sin(np.arange(count) * 2 * np.pi / 12)


def width(frame):
    return (frame["hi-95"] - frame["lo-95"]).to_numpy()


@pytest.mark.parametrize(("freq", "days_before"), [("W-FRI", 4), ("ME", 17)])
def test_an_event_counts_in_the_period_that_holds_it(freq, days_before):
    rows, marked = series(100 + noise(86, 1), freq=freq), [9, 23, 40, 54, 71, 82]
    rows.loc[marked, "y"] += 30
    events = {"sale": rows["ds"][marked] - pd.Timedelta(days=days_before)}
    forecast = ak.search(rows[:80], events=events).forecast(6)
    np.testing.assert_allclose(forecast["yhat"], [100, 100, 130, 100, 100, 100], atol=2)


def test_an_effect_that_cannot_be_learned_is_zero():
    rows = series(100 + noise(60, 1), freq="D").assign(promotion=0.0)
    result = ak.search(rows, value="y", regressors=["promotion"], events={"launch": ["2015-03-03"]})
    future = pd.DataFrame({"ds": result.axis.future(4), "promotion": [0, 0, 5, 0]})
    forecast = result.forecast(4, future=future)
    assert sorted(unlearned_effects(result.dataset)) == ["launch", "promotion"]
    np.testing.assert_allclose(forecast["yhat"], 100, atol=1)
    assert np.ptp(width(forecast)) < 0.5


def test_a_curved_effect_carries_into_every_member():
    heat = np.random.default_rng(1).uniform(0, 40, 200)
    rows = series(500 + (heat - 20) ** 2 + noise(200, 5), freq="D").assign(heat=heat)
    result = ak.search(rows, value="y", regressors=["heat"])
    times = result.axis.future(3)
    x = result.dataset.design(times, pd.DataFrame({"ds": times, "heat": [4, 20, 36]}))
    for model, _ in result.ensemble.members:
        np.testing.assert_allclose(model.transform.inverse(model.predict(x)[0]), [756, 500, 756], atol=12)


def test_a_total_has_the_interval_of_the_joint_covariance():
    rows = series(1000 + np.cumsum(noise(181, 5)) + noise(181, 3, seed=1), freq="D")
    result = ak.fit(rows, "RW + WN", mean="zero")
    kernel, x, ahead = result.best.kernel, result.dataset.x, np.c_[181.0:212]
    gains = np.linalg.solve(kernel(x), kernel(x, ahead)).T
    mean, sd = (gains @ rows["y"]).sum(), np.sqrt((kernel(ahead) - gains @ kernel(x, ahead)).sum())
    total = result.forecast(31, level=90, total="month").iloc[0]
    assert total["period"] == "2015-07"
    found = total[["lo-90", "yhat", "hi-90"]].to_numpy(float)
    np.testing.assert_allclose((found - mean) / sd, [-1.645, 0, 1.645], atol=0.1)


def test_the_level_is_counted_once():
    price = np.random.default_rng(2).uniform(1, 5, 78)
    truth = 1000 + 0.8 * np.arange(78) + 20 * yearly_swing(78) - 9 * price
    rows = series(truth + noise(78, 1)).assign(price=price)
    result = ak.search(rows[:72], value="y", regressors=["price"], transform="none")
    future = rows[72:].drop(columns="y")
    np.testing.assert_allclose(result.forecast(6, future=future)["yhat"], truth[72:], atol=2.5)
    model, x = result.outcome.best, result.dataset.design(future["ds"], future)
    parts = [model.predict(x, [term])[0] for term in range(len(model.terms))]
    np.testing.assert_allclose(model.mean + sum(parts), result.best.forecast(6, future=future)["yhat"])


def test_a_swing_that_grows_with_the_level_goes_on_growing():
    truth = 100 * np.exp(0.02 * np.arange(108) + 0.3 * yearly_swing(108))
    result = ak.search(series(truth[:96] * np.exp(noise(96, 0.02))))
    np.testing.assert_allclose(result.forecast(12)["yhat"], truth[96:], rtol=0.05)
    model, x = result.outcome.best, result.dataset.design(result.axis.future(12))
    factors = [np.exp(model.predict(x, [term])[0]) for term in range(len(model.terms))]
    np.testing.assert_allclose(
        np.exp(model.mean) * np.prod(factors, axis=0), result.best.forecast(12)["yhat"]
    )


@pytest.mark.parametrize("first", [26, 40, 50])
@pytest.mark.parametrize("lasts", [False, True])
def test_a_shock_is_not_repeated_and_a_lasting_fall_is_followed(first, lasts):
    truth = 1000 + 100 * yearly_swing(72)
    truth[first : None if lasts else first + 4] *= 0.3
    forecast = ak.search(series(truth[:60] * (1 + noise(60, 0.02, first)))).forecast(12)
    np.testing.assert_allclose(forecast["yhat"], truth[60:], rtol=0.08)
    assert np.all(width(forecast) < 0.3 * truth[60:])


@pytest.mark.parametrize("row", [150, 335])
def test_one_huge_value_leaves_the_forecast_and_its_band_alone(row):
    counts = np.rint(1500 + 1100 * np.sin(np.arange(336) * 2 * np.pi / 24) + noise(336, 60))
    clean = ak.search(series(counts, freq="h")).forecast(24)
    counts[row] = 350_000
    spoiled = ak.search(series(counts, freq="h")).forecast(24)
    np.testing.assert_allclose(spoiled["yhat"], clean["yhat"], atol=30)
    np.testing.assert_allclose(width(spoiled), width(clean), rtol=0.15)


def test_orders_with_closed_days_stay_at_zero_or_above():
    week = np.array([40, 42, 45, 50, 70, 120, 0])
    result = ak.search(series(np.random.default_rng(3).poisson(np.tile(week, 20)), "2024-01-01", "D"))
    forecast, times = result.forecast(7), result.axis.future(7)
    np.testing.assert_allclose(forecast["yhat"], week, atol=7)
    assert forecast["lo-95"].min() == result.sample(times, 500).min() == 0
    assert result.forecast(7, allow_negative=True)["lo-95"].min() < 0


def test_a_series_that_was_negative_has_no_floor():
    assert ak.search(1 + noise(200, 1)).forecast(1)["lo-95"][0] == pytest.approx(-1, abs=0.5)


def test_one_year_shows_no_cycle_and_a_tiny_change_does_not_flip_the_forecast():
    values = 100 + 5 * np.arange(12) + noise(12, 2)
    results = [ak.search(series(values + noise(12, 0.05, seed))) for seed in range(5)]
    medians = np.array([result.forecast(6)["yhat"] for result in results])
    assert not any("Per" in model.kernel.structure for model, _ in results[0].ensemble.members)
    np.testing.assert_allclose(medians[0], 100 + 5 * np.arange(12, 18), rtol=0.04)
    assert np.ptp(medians, axis=0).max() < 1.5


def test_a_constant_and_an_exact_line_go_on():
    constant = ak.search(np.full(100, 7.0)).forecast(5)
    np.testing.assert_allclose(constant.drop(columns="ds"), 7, atol=0.01)
    np.testing.assert_allclose(constant["yhat"], 7, rtol=1e-12)
    np.testing.assert_allclose(ak.search(np.arange(1.0, 101)).forecast(50)["yhat"], np.r_[101:151], atol=0.02)


def test_a_season_is_kept_without_dates():
    truth = 50 + np.tile([5, -3, 0, 12, -8, -6], 14)
    np.testing.assert_allclose(
        ak.search(truth[:72] + noise(72, 1)).forecast(12)["yhat"], truth[72:], atol=1.5
    )


def test_bands_are_nested_quantiles():
    result = ak.search(ak.example_path("nile"))
    frame = result.forecast(5, level=[95, 80, 90])
    ordered = frame[["lo-95", "lo-90", "lo-80", "yhat", "hi-80", "hi-90", "hi-95"]].to_numpy()
    assert np.all(np.diff(ordered) > 0)
    quantiles = result.ensemble.quantiles(result.dataset.design(frame["ds"]), [0.05, 0.95])
    np.testing.assert_allclose(frame[["lo-90", "hi-90"]].T, quantiles)
