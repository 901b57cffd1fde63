"""Sentences against planted truth, and against dense algebra for any kernel."""

import calendar
import json
import re

import numpy as np
import pandas as pd
import pytest
from explained import fitted, held, number_after, only, series
from random_kernels import random_times, random_tree
from series import noise

from autokernel.data import ReadOptions, load
from autokernel.kernels import WN, sum_of


@pytest.mark.parametrize("seed", range(8))
def test_a_trend_has_its_direction_and_rate(seed):
    slope = np.random.default_rng(seed).uniform(0.2, 3) * (-1) ** seed
    text = only(fitted(series(500 + slope * np.arange(96) + noise(96, 1, seed)), "Lin + WN"), "trend").text
    assert ("rises" in text, "falls" in text) == (slope > 0, slope < 0)
    assert number_after("by about", text) == pytest.approx(abs(slope) * 12, rel=0.1)
    assert " a year" in text


@pytest.mark.parametrize("yearly", [1.12, 0.8])
def test_growth_on_the_log_scale_is_a_percentage(yearly):
    y = 100 * yearly ** (np.arange(96) / 12) * np.exp(noise(96, 0.01))
    text = only(fitted(series(y), "Lin + WN", "log"), "trend").text
    assert f"by about {abs(yearly - 1):.0%} a year" in text


def test_a_trend_that_turns_names_its_peak():
    t = np.arange(121)
    text = only(fitted(series(100 - ((t - 60) / 8) ** 2 + noise(121, 0.05)), "SE + WN"), "trend").text
    assert re.search(r"rises to 100(\.0)? in January 2006 and falls to 4[34]", text)


@pytest.mark.parametrize("month", range(12))
def test_the_named_month_is_the_peak(month):
    start = f"2001-{(5 * month) % 12 + 1:02}-01"
    months = pd.date_range(start, periods=60, freq="MS").month.to_numpy() - 1
    y = 50 + 10 * np.cos(2 * np.pi * (months - month) / 12) + noise(60, 0.1, month)
    cycle = only(fitted(series(y, start=start), "Per(period=fixed(365.25)) + WN"), "periodic")
    assert f"peaks in {calendar.month_name[month + 1]}, about 10 above" in cycle.text
    assert f"lowest in {calendar.month_name[(month + 6) % 12 + 1]}" in cycle.text
    assert (cycle.period, cycle.period_se) == (365.25, None)
    assert cycle.amplitude == pytest.approx(10, rel=0.02)


@pytest.mark.parametrize(
    ("freq", "period", "peak", "words"),
    [
        ("D", 7, lambda t: t.day_of_week == 2, "on Wednesday"),
        ("B", 7, lambda t: t.day_of_week == 4, "on Friday"),
        ("h", 1, lambda t: t.hour == 8, "at 08:00"),
        ("QS", 365.25, lambda t: t.quarter == 3, "in the third quarter"),
    ],
)
def test_the_named_weekday_hour_or_quarter_is_the_peak(freq, period, peak, words):
    times = pd.date_range("2021-03-04 00:00", periods=120, freq=freq)
    dataset = series(20 + 5 * peak(times) + noise(120, 0.1), freq, times[0])
    text = only(fitted(dataset, f"Per(period=fixed({period}), lengthscale=0.3) + WN"), "periodic").text
    assert f"peaks {words}" in text
    assert freq != "B" or not re.search("Saturday|Sunday", text)


def test_a_free_period_has_an_interval_that_holds_it():
    t = np.sort(np.random.default_rng(0).uniform(0, 400, 200))
    dataset = load(np.sin(2 * np.pi * t / 23.4) + noise(200, 0.3), ReadOptions(time=t))
    cycle = only(fitted(dataset, "Cos(period=23) + WN"), "periodic")
    # The Cramer-Rao bound for the frequency of a unit sinusoid.
    assert cycle.period_se == pytest.approx(
        23.4**2 / (2 * np.pi) * 0.3 * np.sqrt(2 / 200) / t.std(), rel=0.25
    )
    assert number_after("interval of", cycle.text) < 23.4 < number_after("units to", cycle.text)


def test_an_alias_is_named():
    nights = np.sort(np.random.default_rng(1).choice(300, 60, replace=False))
    t = nights + np.random.default_rng(2).normal(0, 0.03, 60)
    dataset = load(np.sin(2 * np.pi * t / 7.3) + noise(60, 0.4), ReadOptions(time=t))
    cycle = only(fitted(dataset, "Per(period=7.3) + WN"), "periodic")
    assert any(
        abs(1 / alias.period % 1 - 0.5) == pytest.approx(0.5 - 1 / 7.3, abs=0.002) for alias in cycle.aliases
    )
    assert "nearly as well" in cycle.headline


@pytest.mark.parametrize(("row", "size"), [(20, 30), (47, -12), (70, 55)])
def test_a_step_has_its_date_and_size(row, size):
    dataset = series(200 + size * (np.arange(96) >= row) + noise(96, 1, row))
    explanation = fitted(
        dataset, f"CP(0, C, location=fixed({(row - 0.5) * 30.4375}), steepness=fixed(1)) + WN"
    )
    step, first = explanation.components[1], dataset.axis.index[row]
    assert f"{'rises' if size > 0 else 'drops'} by about {abs(size)} in {first:%B %Y}" in step.text
    assert number_after("interval of", step.text) <= size <= number_after(r"interval of \S+ to", step.text)
    assert explanation.summary()[1]["changes"] == [f"{first:%Y-%m-%d}"]
    assert number_after("starts at about", explanation.findings[0]) == pytest.approx(200, abs=0.6)


def test_a_cycle_is_absent_between_the_dates_of_its_envelope():
    years = np.arange(1700, 1900)
    y = np.sin(2 * np.pi * years / 10) * ((years < 1760) | (years > 1809)) + noise(200, 0.05)
    window = "location=fixed(1784.5), width=fixed(50), steepness=fixed(20)"
    cycle = only(
        fitted(load(y, ReadOptions(time=years)), f"CW(Per(period=10), 0, {window}) + WN"), "periodic"
    )
    assert "absent from 1760 to 1809" in cycle.headline
    assert cycle.changes == (1760, 1810)
    assert cycle.amplitude == pytest.approx(0.95, abs=0.05)


def test_noise_that_changes_has_both_sizes():
    y = noise(400) * np.where(np.arange(400) < 200, 1, 5)
    text = only(fitted(load(y), "CP(WN, WN, location=fixed(199.5), steepness=fixed(20))"), "noise").text
    assert number_after("deviation is", text) == pytest.approx(1, rel=0.12)
    assert number_after(r"up to \w+ 199 and", text) == pytest.approx(5, rel=0.12)


def test_a_regressor_and_an_event_have_sizes_with_intervals():
    price, days = np.random.default_rng(5).uniform(4, 8, 200), pd.date_range("2024-01-01", periods=200)
    y = 300 - 8 * price + 25 * days.isin(days[10::30]) + noise(200, 2)
    events = {"Sale": days[10::30], "Launch": ["2030-01-01"]}
    explanation = fitted(
        series(y, "D", days[0], extra={"price": price}, regressors=["price"], events=events), "WN"
    )
    found = {component.name: component for component in explanation.components}
    design = np.c_[np.ones(200), price, days.isin(days[10::30])]
    weights, (squares,), *_ = np.linalg.lstsq(design, y)
    error = np.sqrt(squares / 197 * np.linalg.inv(design.T @ design)[2, 2])
    assert [found[name].amplitude for name in ("price", "Sale")] == pytest.approx(weights[1:], rel=0.01)
    assert re.search(r"With each rise of 1 in price, values are about [78](\.\d)? lower", found["price"].text)
    assert number_after("interval", found["Sale"].text) == pytest.approx(weights[2] - 1.96 * error, abs=0.15)
    assert "The effect of Launch cannot be learned" in explanation.describe()


def test_a_curve_is_measured_from_the_regressors_mean():
    heat = np.random.default_rng(0).uniform(0, 40, 200)
    y = 1000 + (heat - 18) ** 2 + noise(200, 3)
    explanation = fitted(series(y, "D", extra={"heat": heat}, regressors=["heat"]), "SE[1] + WN")
    assert "U-shaped: values are lowest near 18" in only(explanation, "regressor").text
    parts = explanation.decompose()
    assert parts["level"].to_numpy() == pytest.approx(1000 + (heat.mean() - 18) ** 2, abs=1.5)
    assert parts["heat"].to_numpy() == pytest.approx((heat - 18) ** 2 - (heat.mean() - 18) ** 2, abs=4)
    assert parts[["level_sd", "heat_sd"]].to_numpy().max() < 3


@pytest.mark.parametrize("seed", range(80))
def test_any_kernel_gets_sound_sentences_and_parts(seed):
    rng = np.random.default_rng(seed)
    x, kernel = random_times(rng, 50)[:, None], random_tree(rng, 1 + seed % 3) + WN(sd=0.3)
    y = np.linalg.cholesky(kernel(x)) @ rng.normal(size=50)
    transform = "log" if seed % 4 == 0 else "none"
    y = np.exp(y / y.std()) if transform == "log" else y
    times = pd.Timestamp("2010-01-01") + pd.to_timedelta(np.rint(x[:, 0] * 980), "D") if seed % 2 else x[:, 0]
    explanation = held(load(y, ReadOptions(time=times)), kernel, transform)
    model, dataset, parts = explanation.fit.model, explanation.fit.dataset, explanation.decompose()
    alpha = np.linalg.solve(model.kernel(dataset.x), explanation.fit.values - model.mean)
    assert sorted(term for c in explanation.components for term in c.terms) == list(range(len(model.terms)))
    for part, c in zip(explanation.parts, explanation.components, strict=True):
        dense = sum_of(model.terms[term].kernel for term in c.terms)(dataset.x, dataset.x) @ alpha
        dense += model.mean * part.group.has_level
        assert parts[c.name].to_numpy() == pytest.approx(dense, abs=0.02 * model.problem.spread)
        for text in (c.text, c.outlook):
            assert re.fullmatch(r"[A-Z\d].*\.", text)
            assert not re.search(r"\b(nan|inf|None)\b|  | [,.]|\.\.|,,|\b([a-z]+) \2\b| 1 \w+s\b", text), text
        if c.kind == "trend" and (
            verb := re.match(r"[^.]*? trend (rises|falls)[^.]*? (a|an|overall)\b", c.text)
        ):
            assert (dense[-1] > dense[0]) == (verb[1] == "rises")
    assert sum(c.variance_explained for c in explanation.components) == pytest.approx(1, abs=0.01)
    assert 2 <= len(explanation.findings) <= 6
    json.dumps(explanation.summary(), allow_nan=False)
