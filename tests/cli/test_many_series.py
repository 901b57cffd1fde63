import shutil
from pathlib import Path

import pandas as pd
import pytest
from series import monthly, shop, stores

import autokernel as ak
from autokernel.api import recipe


def test_one_table_holds_every_series_and_the_status_shows_a_failure(run):
    stores(["short", "=1+1", "007"]).drop(range(2, 24)).to_csv("some.csv", index=False)
    ran = run("forecast some.csv --id store --horizon 2 --effort quick --summary found.csv")
    assert ran.status == 1 and "Failed 'short': The data has 2 usable rows" in ran.err
    assert ran.table["unique_id"].tolist() == ["'=1+1", "'=1+1", "007", "007"]
    assert ran.table["yhat"].tolist() == pytest.approx([20, 20, 30, 30], abs=1)
    assert pd.read_csv("found.csv")["failure"].notna().tolist() == [True, False, False]


def test_several_files_are_named_by_their_stems(run):
    monthly(seed=1).to_csv("other.csv", index=False)
    ran = run("backtest months.csv other.csv --horizon 1 --windows 1 --kernel WN")
    assert ran.status == 0 and ran.table["unique_id"].tolist() == ["months", "months", "other", "other"]


def test_each_series_gets_its_own_future(run):
    frame = pd.concat([shop(72, seed).assign(shop=name) for seed, name in enumerate("ab")])
    is_past = frame["day"] < "2024-03-11"
    frame[is_past].to_csv("past.csv", index=False)
    frame[~is_past].drop(columns="sales").to_csv("future.csv", index=False)
    line = "forecast past.csv --id shop --value sales --regressor price --future future.csv --horizon 2"
    ahead = run(line, "--kernel", "Per(period=fixed(7)) + WN").table
    assert ahead["yhat"].tolist() == pytest.approx(frame["sales"][~is_past].tolist(), abs=6)


def test_the_nightly_job_updates_old_series_and_searches_new_ones(run):
    line = "forecast stores.csv --id store --horizon 1 --effort quick --model"
    assert run(line, "monday", "--save", "monday").status == 0
    frame = stores("abcd", count=25)
    frame.loc[49, "y"] = float("inf")
    frame.loc[[24, 49, *range(75, 100)]].to_csv("stores.csv", index=False)
    ran = run(line, "monday", "--save", "tuesday")
    assert ran.status == 1 and "Failed 'b'" in ran.err and "For 'c': There are no new rows" in ran.err
    assert ran.table[["unique_id", "ds"]].values.tolist() == [
        ["a", "2022-02-01"],
        ["d", "2022-02-01"],
        ["c", "2022-01-01"],
    ]
    rows = {name: saved.dataset.n for name, saved in ak.load("tuesday").items()}
    assert rows == {"a": 25, "b": 24, "c": 24, "d": 25}


def test_ctrl_c_never_replaces_a_complete_table_with_a_part(run, monkeypatch):
    Path("next.csv").write_text("yesterday's")
    analyse = recipe.analyse

    def interrupted(dataset, *rest):
        if dataset.y.mean() > 25:
            raise KeyboardInterrupt
        return analyse(dataset, *rest)

    monkeypatch.setattr(recipe, "analyse", interrupted)
    assert run("forecast stores.csv --id store --horizon 1 --kernel WN -o next.csv").status == 130
    assert Path("next.csv").read_text() == "yesterday's"
    assert pd.read_csv("next.partial.csv")["unique_id"].tolist() == ["a", "b"]


def test_the_index_links_each_report_and_sorts_by_what_was_found(run):
    sync_api = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    odd = "../<b>x</b>"
    frame = pd.concat([stores(["flat", "short"])[:26], monthly().assign(store=odd)])
    frame.to_csv("some.csv", index=False)
    assert run("report some.csv --id store --effort quick --horizon 2 -o out").status == 1
    assert len(pd.read_csv("out/forecast.csv")) == 4 and len(pd.read_csv("out/summary.csv")) == 3
    with sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("out/index.html").resolve().as_uri())

        def from_the_top():
            links = sorted(page.locator("#series a").all(), key=lambda link: link.bounding_box()["y"])
            return [link.inner_text() for link in links]

        assert from_the_top() == [odd, "flat"] and "2 usable rows" in page.inner_text("main")
        page.locator("label", has_text="Series").click()
        assert from_the_top() == ["flat", odd]
        page.get_by_text(odd).click()
        assert "yearly cycle" in page.inner_text("main") and odd in page.inner_text("h1")
