"""Situations that users of other tools have reported, from the search through to the words."""

import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from explained import fitted, number_after, only, searched, series
from series import noise

from autokernel.data import ReadOptions, example_path, load
from autokernel.explain import comparison_text
from autokernel.explain.rivals import difference
from autokernel.kernels import parse_kernel
from autokernel.search import SearchOptions, compare, fit_kernel


def test_airline_grows_with_a_yearly_cycle():
    trend, cycle = searched(load(example_path("airline"))).findings[:2]
    assert re.match(r"The trend in passengers rises.* 1[23]% a year", trend)
    assert re.match(r"A yearly cycle peaks in (July|August).*grows with the trend", cycle)


def test_a_harmonic_is_part_of_its_cycle():
    t = np.arange(600)
    y = 5 * np.sin(2 * np.pi * t / 20) + np.sin(2 * np.pi * t * 7 / 20) + noise(600, 0.2)
    explanation = fitted(load(y), "Cos(period=2.857) + Cos(period=20) + WN")
    assert only(explanation, "periodic").period == pytest.approx(20, rel=1e-3)


def test_parts_add_up_and_the_level_counts_once():
    t, price = np.arange(72), np.random.default_rng(3).uniform(1, 3, 72)
    y = 1000 + 2 * t + 20 * np.sin(2 * np.pi * t / 12) - 15 * price + noise(72)
    dataset = series(y, extra={"price": price}, regressors=["price"])
    explanation = fitted(dataset, "Lin + Per(period=fixed(365.25)) + WN")
    x = dataset.design(dataset.axis.future(6), {"price": [2.0] * 6})
    parts = explanation.decompose(x)
    total = parts[[component.name for component in explanation.components]].sum(axis=1).to_numpy()
    ahead = np.arange(72, 78)
    assert total == pytest.approx(explanation.fit.model.predict(x)[0])
    assert total == pytest.approx(970 + 2 * ahead + 20 * np.sin(2 * np.pi * ahead / 12), abs=2)
    assert parts[["yearly cycle", "price"]].abs().to_numpy().max() < 22


def test_parts_on_the_log_scale_multiply():
    t = np.arange(72)
    y = 50 * np.exp(0.02 * t + 0.3 * np.sin(2 * np.pi * t / 12) + noise(72, 0.01))
    dataset = series(y)
    explanation = fitted(dataset, "Lin + Per(period=fixed(365.25)) + WN", "log")
    assert "the parts multiply" in explanation.describe()
    table = pd.read_csv(io.StringIO(explanation.components_csv(dataset.design(dataset.axis.future(3)))))
    assert table["fit"].to_numpy() == pytest.approx(np.exp(table["trend"]) * np.exp(table["yearly cycle"]))
    assert table["fit"][:72].to_numpy() == pytest.approx(y, rel=0.04)
    assert table["ds"].iloc[-1] == "2007-03-01" and table["y"].isna().sum() == 3


@pytest.mark.parametrize(
    ("end", "words"), [(34, "lower from July 2003 to October 2003"), (60, "drops by about .* in July 2003")]
)
def test_a_shock_has_its_dates(end, words):
    t = np.arange(60)
    y = (
        (1000 + 80 * np.sin(2 * np.pi * t / 12))
        * np.where((t >= 30) & (t < end), 0.3, 1)
        * np.exp(noise(60, 0.02))
    )
    assert re.search(words, " ".join(searched(series(y)).findings))


def test_an_outlier_is_named():
    y = 1600 + 1200 * np.sin(2 * np.pi * np.arange(240) / 24) + noise(240, 60)
    y[100] = 350_000
    assert "350,000 at 04:00 on 5 January 2001" in only(searched(series(y, "h")), "outliers").headline


def test_one_year_shows_no_cycle():
    explanation = searched(series(10 + 2 * np.arange(12) + noise(12, 0.3)))
    assert "rises" in explanation.findings[0]
    assert "The model has no cycle." in explanation.findings


def test_a_constant_series_is_called_constant():
    assert searched(load(np.full(100, 7.0))).findings == ["The series is constant: every value is 7."]


def test_an_exact_line():
    t = np.arange(1.0, 101)
    text = only(searched(load(t, ReadOptions(time=t))), "trend").text
    assert "rises linearly by about 1 a step" in text


@pytest.mark.parametrize("scale", [1e-9, 1e7, 1e12])
def test_sizes_follow_the_units(scale):
    y = scale * (50 + 10 * np.cos(2 * np.pi * np.arange(60) / 12) + noise(60, 0.1))
    text = only(fitted(series(y), "Per(period=fixed(365.25)) + WN"), "periodic").text
    text = text.replace(" trillion", "e12")
    assert float(re.search(r"about (\S+) above", text)[1].replace(",", "")) == pytest.approx(10 * scale)


def test_a_comparison_favours_the_true_kernel_and_names_the_difference():
    dataset = series(50 + 10 * np.cos(2 * np.pi * np.arange(60) / 12) + noise(60))
    outcome = fit_kernel(dataset, parse_kernel("Lin + WN"), SearchOptions(transform="none"))
    ours, theirs = outcome.ranking[0], compare(outcome, parse_kernel("Per(period=fixed(365.25)) + WN"))
    text = comparison_text(ours, theirs)
    assert number_after("gap of", text) == pytest.approx(ours.model.bic - theirs.model.bic, abs=0.06)
    assert "very strong evidence for your kernel" in text
    assert difference(dataset, ours, theirs) == "It adds a yearly cycle; it lacks the trend."


def test_explaining_loads_no_plotting():
    code = "import sys, autokernel.explain; sys.exit('matplotlib' in sys.modules or 'jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_variation_that_cancels_the_trend_is_told_with_it():
    rows = np.arange(200)
    y = 10 + 3 * np.sin(rows / 9) + 12 * (rows >= 150) * np.exp((150 - rows) / 3) + noise(200, 0.05)
    step = "Lin(sd=fixed(0.02), location=fixed(6100)) * Lin(sd=fixed(0.0003), location=fixed(6100))"
    kernel = f"CP(0, {step}, location=fixed(4550), steepness=fixed(1)) + SE(lengthscale=fixed(150)) + WN"
    explanation = fitted(series(y), kernel)
    trend = explanation.parts[0].values
    assert y.min() - 1 < trend.min() and trend.max() < y.max() + 1


def test_one_slow_hump_is_the_trend():
    y = 50 + 40 * np.exp(-(((np.arange(60) - 30) / 8) ** 2)) + noise(60, 0.3)
    trend = only(fitted(series(y), "SE(lengthscale=fixed(240)) + WN"), "trend")
    assert number_after("rises to", trend.text) == pytest.approx(90, abs=1.5)


def test_a_shared_change_of_scale_is_dated_once():
    y = np.convolve(noise(304, 1), np.ones(5), "valid") + noise(300, 1, seed=1)
    y[100:200] *= 3
    window = "CW(C(sd=fixed(1)), C(sd=3), location=150, width=100, steepness=fixed(20))"
    explanation = fitted(load(y, ReadOptions()), f"(SE(lengthscale=2) + WN) * {window}")
    assert explanation.describe().count("95% intervals") == 1
    assert (
        "The same change of scale applies to the short-term variation" in only(explanation, "noise").headline
    )
    assert "pattern changes" not in only(explanation, "smooth").text


def test_periods_that_keep_step_are_one_cycle():
    y = 10 + np.sin(np.arange(240) / 24 * 2 * np.pi) + noise(240, 0.1)
    kernel = "Per(period=fixed(1)) + SE(lengthscale=3) * Per(period=fixed(1.002)) + WN"
    assert only(fitted(series(y, "h"), kernel), "periodic").name == "daily cycle"


@pytest.mark.parametrize("spike", [0, 500])
def test_the_hour_that_repeats_is_an_outlier_only_if_it_is_odd(spike):
    times = pd.date_range("2023-10-27", periods=120, freq="h", tz="Europe/Paris")
    y = 100 + 20 * np.sin(np.arange(120) / 24 * 2 * np.pi) + noise(120, 0.01)
    y[50] += spike
    dataset = load(y, ReadOptions(time=times))
    assert dataset.x[50, 0] == dataset.x[51, 0]
    kernel = f"Matern32(lengthscale=0.3) + WN + Outliers(at=[{float(dataset.x[50, 0])!r}])"
    headline = only(fitted(dataset, kernel), "outliers").headline
    assert headline.startswith("One outlier is set aside: 610" if spike else "No row is an outlier")


def test_days_that_are_level_are_named_together():
    y = 100 + 40 * (np.arange(140) % 7 >= 5) + noise(140, 1)
    cycle = only(fitted(series(y, "D", "2024-01-01"), "Per(period=fixed(7)) + WN"), "periodic")
    assert "peaks on Saturday and Sunday" in cycle.text and "lowest from Monday to Friday" in cycle.text


def test_a_brief_yearly_peak_is_not_credited_to_its_month():
    day = pd.date_range("2021-01-01", periods=1095).day_of_year.to_numpy()
    y = 100 + 10 * np.cos((day - 196) / 58.1) + 60 * np.exp(-(((day - 354) / 4) ** 2)) + noise(1095, 1)
    kernel = "Per(period=fixed(365.25), lengthscale=0.1) + WN"
    text = only(fitted(series(y, "D", "2021-01-01"), kernel), "periodic").text
    assert re.search("peaks around (19|20|21) December", text)
    assert "Over whole months, it is highest in July" in text


def test_a_step_amid_slow_variation_quotes_no_levels():
    rows = np.arange(300)
    y = 10 + 4 * np.sin(rows / 15) + 3 * (rows >= 118) + noise(300, 0.2)
    kernel = "SE(lengthscale=25) + CP(0, C, location=117.5, steepness=fixed(20)) + WN"
    assert "at row 118. The change lasts." in fitted(load(y, ReadOptions()), kernel).describe()


def test_sizes_in_one_sentence_share_a_form():
    y = np.exp(noise(200, 1) * np.where(np.arange(200) < 100, 0.1, 0.6))
    kernel = "CP(WN, WN, location=99.5, steepness=fixed(20))"
    assert only(fitted(load(y, ReadOptions()), kernel, "log"), "noise").headline.count("a factor of") == 2


@pytest.mark.parametrize(("step", "words"), [(3, "not separable from"), (0, "next to nothing")])
def test_a_rough_stretch_is_not_called_free_of_noise(step, words):
    y = np.r_[np.cumsum(step * noise(60)), noise(60, seed=1)]
    kernel = "CP(RW, WN, location=fixed(59.5), steepness=fixed(20))"
    assert words in only(fitted(load(y, ReadOptions()), kernel), "noise").headline
