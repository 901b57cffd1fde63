import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from series import monthly, noise, shop

import autokernel as ak
from autokernel.explain import prospect
from autokernel.explain.route import route


def words(page):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


@pytest.fixture(scope="module")
def result():
    frame = monthly(72)
    frame.loc[7, "y"] = np.nan
    return ak.search(frame)


def test_the_page_holds_every_part_of_the_result(result):
    page = result.page(command="autokernel report 'a&b.csv'").html()
    text = words(page)
    assert all(component.text in text for component in result.explanation.components)
    for expected in ("Left out 1 row", "never negative", "autokernel report 'a&b.csv'", "In a backtest"):
        assert expected in text
    assert f"built {len(result.outcome.steps)} kernels" in text
    assert page == result.page(command="autokernel report 'a&b.csv'").html()


def test_the_backtest_searches_only_earlier_rows(result, monkeypatch):
    seen, search = [], prospect.search
    monkeypatch.setattr(prospect, "search", lambda data, options: seen.append(data) or search(data, options))
    trial = result.page(6).trial
    cutoffs = trial.result.forecasts["cutoff"].unique()
    assert [data.axis.index[-1] for data in seen] == list(cutoffs) and not trial.is_in_sample


def test_the_route_ends_at_the_winner(result):
    stops = route(result.outcome)
    assert stops[0].move == "start"
    assert stops[-1].behind == pytest.approx(0, abs=1e-6)
    assert stops[0].behind == pytest.approx(
        result.graph.nodes[result.outcome.path[0][1]]["score"] - result.outcome.ranking[0].score
    )


def test_a_failed_check_is_on_the_first_screen_with_its_cause():
    page = ak.fit(monthly(), kernel="Lin + WN").page().html()
    first = words(page[: page.index("</header>")])
    assert "The model fails" in first and "probably misses a cycle" in first
    assert "in-sample backtest" in first


def test_a_search_cut_short_says_so(result):
    page = result.page()
    page.outcome, page.trial = replace(result.outcome, stopped="time limit"), None
    assert "cut short by its time limit" in words(page.html())


def test_regressors_without_future_values_give_no_forecast():
    page = ak.fit(shop(40), kernel="WN", value="sales", regressors=["price"]).page().html()
    assert "needs the future values of price" in words(page) and "download=" not in page


@pytest.mark.parametrize(
    "values", [np.full(30, 7.0), np.zeros(30), np.arange(30.0), noise(5), 1e12 + noise(30), 1e-9 * noise(30)]
)
def test_a_degenerate_series_gets_a_clean_page(values):
    text = words(ak.search(values, effort="quick").page(1).html())
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_a_long_series_gets_a_light_page_with_a_close_up_of_each_cycle():
    t = np.arange(25_000)
    y = 5 * np.sin(2 * np.pi * t / 24) + 2 * np.sin(2 * np.pi * t / 168) + noise(len(t))
    kernel = "Cos(sd=3, period=fixed(1)) + Cos(sd=1, period=fixed(7)) + WN(sd=1)"
    page = ak.fit(y, time=pd.date_range("2020-01-01", periods=len(t), freq="h"), kernel=kernel).page().html()
    assert page.count("<figcaption>Close-up") == 2
    assert len(page) < 1_000_000


def test_the_notebook_display_brings_no_styles(result):
    fragment = result._repr_html_()
    assert "<style" not in fragment and fragment.count("<img") == 1
    assert result.findings[0] in words(fragment)
