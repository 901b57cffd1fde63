"""Planted truths, and awkward series, through the public interface."""

import numpy as np
import pandas as pd
import pytest

import autokernel as ak
from autokernel.kernels import Change, Per
from autokernel.search import aliases, date_intervals, evidence


def periods(result):
    return sorted({node["period"] for node in result.best.kernel.walk() if isinstance(node, Per)})


def edges(result):
    return [edge for node in result.best.kernel.walk() if isinstance(node, Change) for edge in node.edges]


def noise(n, seed=0):
    return np.random.default_rng(seed).standard_normal(n)


def cycle(x, period):
    return np.sin(2 * np.pi * x / period)


def test_one_pass_is_no_yearly_cycle():
    months = pd.date_range("2020-01-01", periods=12, freq="MS")
    values = 100 + 5 * np.arange(12) + noise(12)
    results = [ak.search(pd.Series(values + 0.01 * noise(12, seed), months)) for seed in (1, 2)]
    first, second = (result.forecast(6)["yhat"].to_numpy() for result in results)
    assert not periods(results[0])
    assert first[-1] > values[-1]
    np.testing.assert_allclose(first, second, rtol=0.01)


def test_a_constant_series():
    result = ak.search(np.full(100, 7.0))
    np.testing.assert_allclose(result.forecast(3).iloc[:, 1:], 7, atol=0.01)
    assert "constant" in result.describe()


def test_an_exact_line():
    result = ak.search(np.arange(1.0, 101), time=np.arange(1.0, 101))
    assert np.isfinite(result.best.bic)
    assert "Lin" in result.best.kernel.structure
    np.testing.assert_allclose(result.forecast(3)["yhat"], [101, 102, 103], atol=0.01)


def test_repeated_and_almost_repeated_times():
    x = np.array([*range(40), 10, 20 + 1e-9])
    result = ak.search(3 * cycle(x, 25) + 0.2 * noise(42), time=x)
    assert result.dataset.n == 42
    assert result.forecast(2)["ds"].tolist() == [40, 41]
    assert result.predict([10])["yhat"][0] == pytest.approx(3 * cycle(10, 25), abs=0.3)


@pytest.mark.parametrize(("scale", "shift", "delay"), [(1e-9, 0, 0), (1e12, 0, 0), (1, 1e9, 0), (1, 0, 1e9)])
def test_units_do_not_change_the_structure(scale, shift, delay):
    x = np.arange(120.0)
    y = 2 * cycle(x, 11.3) + 4 * (x > 70) + 0.5 * noise(120)
    options = {"transform": "none", "date_format": "number"}
    plain, other = ak.search(y, time=x, **options), ak.search(y * scale + shift, time=x + delay, **options)
    assert other.best.kernel.structure == plain.best.kernel.structure
    expected, found = (result.forecast(5, allow_negative=True).iloc[:, 1:] for result in (plain, other))
    np.testing.assert_allclose((found - shift) / scale, expected, atol=0.02)


def test_stretching_time_does_not_change_the_structure():
    x = np.arange(120.0)
    y = 2 * cycle(x, 11.3) + 0.03 * x + 0.5 * noise(120)
    plain, other = ak.search(y, time=x), ak.search(y, time=x * 1e-3)
    assert other.best.bic == pytest.approx(plain.best.bic, abs=0.05)
    assert periods(other) == pytest.approx([period * 1e-3 for period in periods(plain)], rel=1e-4)


def test_a_clean_cycle_on_repeated_times():
    x = np.repeat(np.arange(60.0), 2)
    result = ak.search(cycle(x, 7.5) + 1e-9 * noise(120), time=x)
    assert periods(result) == pytest.approx([7.5], rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_period_is_not_halved_or_doubled(seed):
    x = np.arange(400.0)
    result = ak.search(cycle(x, 40) + 0.8 * cycle(x + 3, 20) + 0.7 * noise(400, seed))
    (part,) = [part for part in result.summary()["components"] if part["period"]]
    assert abs(part["period"] - 40) < 4 * part["period_se"] < 1


@pytest.mark.parametrize("n", [308, 309])
def test_five_clean_cycles(n):
    assert periods(ak.search(np.sin(np.linspace(0, 10 * np.pi, n)))) == pytest.approx([(n - 1) / 5], rel=1e-3)


def test_more_effort_is_never_worse_and_one_seed_gives_one_answer():
    x = np.arange(70.0)
    y = 20 + cycle(x, 6.4) * (1 + x / 30) + np.cumsum(noise(70)) / 3
    results = [ak.search(y, effort=effort) for effort in ("quick", "default", "default", "thorough")]
    scores = [result.outcome.ranking[0].score for result in results]
    assert scores == sorted(scores, reverse=True)
    assert results[1].best.kernel == results[2].best.kernel


@pytest.mark.parametrize("memory", [0.0, 0.7, 1.0])
def test_nothing_is_claimed_of_noise(memory):
    claims = 0
    for seed in range(8):
        y = noise(120, seed)
        for row in range(1, len(y)):
            y[row] += memory * y[row - 1]
        result = ak.search(y)
        claims += bool(periods(result) or edges(result))
    assert claims == 0


def test_a_step_has_its_date_an_interval_and_evidence():
    result = ak.search(noise(150) + 2.5 * (np.arange(150) >= 90))
    model, space = result.best.model, result.outcome.space
    ((edge, (low, high)),) = date_intervals(model).items()
    assert abs(edge - 89.5) <= 2
    assert low <= 89.5 <= high < low + 10
    found = evidence(model, space, [number for number, term in enumerate(model.terms) if term.gates])
    assert found.bic == pytest.approx(ak.fit(result.dataset, "WN").best.bic - model.bic, abs=0.1)
    assert found.after_price == pytest.approx(found.bic - np.log(150))


def test_a_change_in_noise():
    assert edges(ak.search(noise(200) * np.where(np.arange(200) < 120, 1, 5))) == pytest.approx(
        [119.5], abs=4
    )


def test_a_calendar_period_is_fixed():
    days = pd.date_range("2024-01-01", periods=140)
    result = ak.search(pd.Series(3.0 * (days.day_of_week > 4) + noise(140), days))
    assert "period=fixed(7.0)" in str(result.best.kernel)


def test_growing_swings_choose_the_log():
    x = np.arange(120.0)
    assert ak.search(np.exp(0.04 * x + 0.4 * cycle(x, 10) + 0.1 * noise(120))).summary()["transform"] == "log"


def test_a_period_below_the_spacing_is_found_or_named_as_an_alias():
    rng = np.random.default_rng(3)
    x = np.sort(rng.choice(600, 70, replace=False) + rng.normal(0, 0.015, 70))
    result = ak.search(cycle(x, 0.61) + 0.4 * noise(70), time=x)
    named = [
        alias.period for found in aliases(result.best.model, result.outcome.space).values() for alias in found
    ]
    assert min(abs(period / 0.61 - 1) for period in periods(result) + named) < 1e-3


def test_the_period_range_bounds_the_search():
    x = np.arange(200.0)
    y = 2 * cycle(x, 31) + cycle(x, 4.3) + 0.4 * noise(200)
    assert periods(ak.search(y)) == pytest.approx([4.3, 31], rel=0.01)
    assert periods(ak.search(y, period_range=(3, 6))) == pytest.approx([4.3], rel=0.01)


def test_the_graph_leads_from_a_start_to_the_winner():
    x = np.arange(100.0)
    result = ak.search(cycle(x, 9) + 3 * (x > 40) + 0.3 * noise(100))
    path = result.outcome.path
    assert len(path) > 1
    for (_, parent), (move, child) in zip(path, path[1:], strict=False):
        assert result.graph.edges[parent, child]["move"] == move
    assert result.graph.nodes[path[-1][1]]["bic"] == pytest.approx(result.best.bic)


def test_a_given_kernel_finds_its_period_and_holds_what_is_fixed():
    x = np.arange(150.0)
    y = cycle(x, 13) + 0.3 * noise(150)
    assert periods(ak.fit(y, "SE * Per + WN")) == pytest.approx([13], rel=0.01)
    held = ak.fit(y, "Per(period=fixed(11)) + WN(sd=fixed(0.5))").best
    assert [node.values[-1] for node in held.kernel.children] == [11, 0.5]
    assert held.n_parameters == 3


def test_a_long_series_is_scored_on_all_its_rows():
    x = np.arange(12_000.0)
    y = 2 * cycle(x, 17.3) + cycle(x, 1500) + 3 * (x >= 7003) + noise(12_000)
    y[5555] += 30
    result = ak.search(y)
    assert periods(result) == pytest.approx([17.3, 1500], rel=0.01)
    assert edges(result) == pytest.approx([7002.5], abs=2)
    assert [node.at for node in result.best.kernel.walk() if node.at] == [pytest.approx((5555,))]
    assert result.best.nll / 12_000 == pytest.approx(0.5 * np.log(2 * np.pi * np.e), abs=0.02)


def test_a_dozen_points_on_a_line_get_no_cycle():
    assert not any(periods(ak.search(20 + 2 * np.arange(12) + noise(12, seed))) for seed in range(25))


def test_a_sawtooth_seen_once_a_night_is_not_taken_for_its_alias():
    rng = np.random.default_rng(0)
    x = np.sort((rng.choice(80, (8, 15)) + 365 * np.arange(8)[:, None]).ravel() + rng.normal(0, 0.04, 120))
    y = sum(cycle(x, 0.54 / k) / k for k in range(1, 5)) + 0.03 * noise(120)
    assert periods(ak.search(y, time=x)) == pytest.approx([0.54], rel=1e-4)


def test_a_window_starts_before_it_ends():
    rows = np.arange(120)
    model = ak.fit(
        noise(120) + 0.8 * (abs(rows - 60) < 4), "CW(0, C, location=60, width=7, steepness=fixed(20)) + WN"
    ).best.model
    (start, (_, latest_start)), (end, (earliest_end, _)) = sorted(date_intervals(model).items())
    assert latest_start <= end
    assert earliest_end >= start
