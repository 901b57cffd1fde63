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


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_sizes_follow_the_units(scale):
    y = scale * (50 + 10 * np.cos(2 * np.pi * np.arange(60) / 12) + noise(60, 0.1))
    text = only(fitted(series(y), "Per(period=fixed(365.25)) + WN"), "periodic").text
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
