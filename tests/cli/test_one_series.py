import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest
from series import monthly, shop

import autokernel as ak
from autokernel.api import searching
from autokernel.cli.arguments import parser


def test_report_writes_everything_that_is_asked_for(run):
    outputs = "--json summary.json --save model.json --components parts.csv --figures plots"
    ran = run(f"report --example airline --effort quick --horizon 6 {outputs} --compare", "Lin + WN")
    assert ran.status == 0 and "yearly cycle" in ran.out and "BIC" in ran.out
    assert "yearly cycle" in Path("report.html").read_text() and "Wrote report.html" in ran.err
    assert json.loads(Path("summary.json").read_text()) == ak.load("model.json").summary()
    assert len(pd.read_csv("parts.csv")) == 144 + 6
    assert {path.suffix for path in Path("plots").iterdir()} == {".pdf", ".svg"}


def test_forecast_prints_what_python_gives_and_nothing_else(run):
    ran = run("forecast months.csv --horizon 3 --level 90 --effort quick")
    expected = ak.search("months.csv", effort="quick").forecast(3, level=90)
    pd.testing.assert_frame_equal(ran.table, expected.astype({"ds": str}), rtol=1e-12)
    assert "--allow-negative" in ran.err
    assert run("forecast months.csv --horizon 3 --kernel WN --quiet").err == ""


def test_totals_with_a_regressor_s_future(run):
    later = shop(91)[70:]
    later[["day", "price"]].to_csv("future.csv", index=False)
    line = "forecast shop.csv --value sales --regressor price --future future.csv --horizon 21 --total week"
    totals = run(line, "--kernel", "Per(period=fixed(7)) + WN").table
    assert totals["yhat"].tolist() == pytest.approx(later["sales"].to_numpy().reshape(3, 7).sum(1), abs=20)


def test_the_daily_refresh_searches_once_and_then_updates(run, monkeypatch):
    line = "forecast months.csv --horizon 1 --effort quick --model model.json --save model.json -o next.csv"
    assert "no model at model.json yet" in run(line).err
    monkeypatch.setattr(searching, "search_dataset", None)
    monthly(62)[60:].to_csv("months.csv", index=False)
    assert run(line).status == 0 and pd.read_csv("next.csv")["ds"].tolist() == ["2020-03-01"]
    assert run("forecast --model model.json --horizon 1").out == Path("next.csv").read_text()
    monthly(63)[62:].assign(y=500).to_csv("months.csv", index=False)
    assert "no longer fits" in run(line, "--quiet").err
    refused = run(line, "--transform", "log")
    assert refused.status == 2 and "not made with this --transform" in refused.err


def test_backtest_scores_each_step_beside_the_seasonal_naive_forecast(run):
    table = run("backtest months.csv --horizon 3 --windows 2 --effort quick --forecasts rows.csv").table
    y, rows = monthly()["y"], pd.read_csv("rows.csv")
    assert table["step"].tolist() == ["1", "2", "3", "all"]
    assert table["naive_mae"][3] == pytest.approx(y.diff(12)[54:].abs().mean(), rel=1e-5)
    assert table["mae"][3] == pytest.approx((rows["y"] - rows["yhat"]).abs().mean(), rel=1e-5)
    assert table["mae"][3] < table["naive_mae"][3] / 2


def test_inspect_says_how_a_file_is_read(run):
    Path("odd.csv").write_text("Tag;Umsatz\n14.01.2021;1,5\n15.01.2021;\n16.01.2021;2,25\n")
    assert "Left out 1 row" in run("inspect odd.csv").out
    assert run("inspect odd.csv --csv").out == "ds,y\n2021-01-14,1.5\n2021-01-16,2.25\n"
    assert run("inspect stores.csv --id store").out.count("Read 24 rows") == 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("report", "Give a file"),
        ("explain months.csv", "invalid choice"),
        ("report missing.csv", "Cannot read missing.csv"),
        ("report --example moon", "no example 'moon'"),
        ("report months.csv --example co2", "not both"),
        ("report months.csv --bogus", "Unrecognized arguments: --bogus"),
        ("report months.csv --effort hard", "quick, default, thorough"),
        ("report months.csv --kernel SE+", "Bad kernel text"),
        ("report months.csv --compare Nope", "Bad kernel text"),
        ("report months.csv --horizon 0", "horizon"),
        ("report months.csv --jobs 0", "number of jobs"),
        ("report months.csv --time-limit nan", "time limit"),
        ("report months.csv -o months.csv", "would overwrite the input"),
        ("report months.csv --json link.csv", "would overwrite the input"),
        ("report months.csv --json report.html", "would both write"),
        ("report months.csv -o nowhere/report.html", "does not exist"),
        ("report months.csv -o .", "it is a folder"),
        ("report months.csv --figures shop.csv", "it is a file"),
        ("report months.csv --checkpoint shop.csv/work", "Cannot write"),
        ("report months.csv -o " + "x" * 300, "too long"),
        ("forecast months.csv", "needs --horizon"),
        ("forecast months.csv --horizon soon", "invalid int value"),
        ("forecast months.csv --horizon 9999999", "horizon"),
        ("forecast months.csv --horizon 3 --level 120", "percentage"),
        ("forecast months.csv --horizon 3 --total week", "too far for a total"),
        ("forecast months.csv --horizon 3 --save -", "standard output"),
        ("forecast months.csv --horizon 3 --model missing.json", "Cannot read missing.json"),
        ("forecast months.csv --horizon 3 --model shop.csv", "not a saved model"),
        ("forecast months.csv --horizon 3 --model shop.csv -o shop.csv", "would overwrite the input"),
        ("forecast months.csv --horizon 3 --future shop.csv", "no regressor"),
        ("forecast shop.csv --horizon 3 --value sales --regressor price", "--future"),
        ("forecast stores.csv --horizon 3", "--id"),
        ("forecast stores.csv --horizon 3 --id shop", "no column 'shop'"),
        ("forecast stores.csv --horizon 3 --id store --kernel SE+", "Bad kernel text"),
        ("forecast stores.csv --horizon 3 --id store --model shop.csv", "takes a folder"),
        ("forecast stores.csv --horizon 3 --id store --save -", "needs a folder"),
        ("forecast stores.csv --horizon 3 --id store --save work --checkpoint work", "would both write"),
        ("report stores.csv --id store --figures plots", "for one series"),
        ("report stores.csv --id store --compare Nope", "Bad kernel text"),
        ("backtest months.csv --horizon 58", "needs 63 times"),
    ],
)
def test_bad_input_gets_one_line_before_any_search_and_changes_no_file(run, monkeypatch, line, words):
    monkeypatch.setattr(searching, "search_dataset", None)
    os.link("months.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(line)
    assert (status, out) == (2, "") and words in err and err.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["report", "forecast", "backtest", "inspect"])
def test_the_manual_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        parser().parse_args([command, "--help"])
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert len(options) > 10 and options <= set(re.findall(r"--[a-z-]+", manual))
