import io
import json
import re

import numpy as np
import pandas as pd
import pytest

import autokernel as ak
from autokernel import cli

HOSTILE = "<b>=kind</b>"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    dose, heat, a, b, idle = rng.uniform(0, 10, (5, 160))
    kind = rng.choice(["=one", "<i>two"], 160)
    signal = 2 * dose - 0.4 * (heat - 6) ** 2 + 5 * np.sin(a / 2) * np.cos(b / 2) + 4 * (kind == "=one")
    columns = {"dose": dose, "heat": heat, "a": a, "b": b, "idle": idle, HOSTILE: kind}
    return pd.DataFrame(columns).assign(crop=signal + 0.3 * rng.standard_normal(160))


@pytest.fixture(scope="module")
def result(frame):
    return ak.search(frame, value="crop", inputs=list(frame.columns[:-1]))


@pytest.fixture(scope="module")
def deaths():
    """Rates fall by 2% a year. The youngest cells mostly have no deaths."""
    year, age = np.mgrid[1990:2020, 30:90:3].reshape(2, -1)
    counts = np.random.default_rng(0).poisson(3000 * true_rate(year, age))
    return pd.DataFrame({"year": year, "age": age, "deaths": counts, "exposure": 3000.0})


def true_rate(year, age):
    return np.exp(-12 + 0.11 * age - 0.02 * (year - 1990))


def run(capsys, *words):
    status = cli.run([str(word) for word in words])
    return status, *capsys.readouterr()


def test_the_sentences_match_what_was_planted(result):
    text, courses = result.describe(), " ".join(map(result.explanation.course, result.explanation.responses))
    assert "Crop rises by 19 as dose goes from" in text
    assert "until about 6." in text or "until about 5.9" in text
    assert re.search(
        f"Crop is higher by (3.[7-9]|4|4.[1-3]) where {HOSTILE} is =one than where it is <i>two", courses
    )
    assert "the effect of one depends on the others: a and b." in text.replace("b and a", "a and b")
    assert "once the others are known: idle." in text


def test_components_add_up_and_the_held_out_error_is_the_noise(result, frame):
    parts, summary = result.decompose(), result.summary()
    total = parts[[component["name"] for component in summary["components"]]].sum(axis=1)
    np.testing.assert_allclose(total, result.best.predict(frame)["yhat"], atol=1e-6)
    assert summary["held_out"]["rmse"] == pytest.approx(0.33, abs=0.06)
    assert sum(c["variance_explained"] for c in summary["components"]) == pytest.approx(1)


def test_the_page_and_the_csv_keep_text_as_text(result, tmp_path):
    page = result.report(tmp_path / "report.html").read_text()
    assert "&lt;b&gt;=kind" in page and HOSTILE not in page and "<i>two" not in page
    assert "Interaction of a × b" in page and "Main effect of dose" in page
    assert ",'=one," in result.explanation.components_csv()


def test_a_saved_table_predicts_new_rows_from_the_command_line(result, frame, tmp_path, capsys):
    frame.head(7).drop(columns="crop").to_csv(tmp_path / "new.csv", index=False)
    status, out, _ = run(
        capsys, "forecast", "--model", result.save(tmp_path / "m.json"), "--future", tmp_path / "new.csv"
    )
    assert status == 0 and ",=one," not in out
    np.testing.assert_allclose(pd.read_csv(io.StringIO(out))["yhat"], result.predict(frame.head(7))["yhat"])


def test_an_actuarys_projection(deaths, tmp_path, capsys):
    assert (deaths["deaths"] == 0).sum() > 50
    deaths.to_csv(tmp_path / "deaths.csv", index=False)
    words = [tmp_path / "deaths.csv", "--time", "year", "--input", "age", "--value", "deaths"]
    words += ["--exposure", "exposure", "--horizon", 30]
    status, out, _ = run(capsys, "forecast", *words, "--save", tmp_path / "m.json")
    rates = pd.read_csv(io.StringIO(out))
    assert status == 0 and len(rates) == 30 * 20 and rates["ds"].max() == 2049
    truth = true_rate(rates["ds"], rates["age"])
    assert np.abs(np.log(rates["yhat"] / truth)).mean() < 0.15
    assert ((rates["lo-95"] < truth) & (truth < rates["hi-95"])).mean() > 0.8
    page = ["-o", tmp_path / "page.html", "--json", "-", "--horizon", 30]
    status, out, _ = run(capsys, "report", "--model", tmp_path / "m.json", *page)
    assert status == 0 and json.loads(out)["n"] == len(deaths)
    assert "Download all 600 rows" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("values", [np.full(12, 3.0), np.arange(12.0) % 2])
def test_tiny_and_constant_tables_get_a_page(values, tmp_path):
    table = {"a": np.arange(12.0), "same": np.ones(12), "out": values}
    result = ak.search(table, value="out", inputs=["a", "same"])
    assert "same" in result.summary()["inputs_left_out"]
    assert "What out depends on" in result.report(tmp_path / "page.html").read_text()


def test_requests_that_a_table_cannot_meet(result, deaths):
    with pytest.raises(ak.InputError, match="--future"):
        result.forecast(3)
    with pytest.raises(ak.InputError, match="needs --id"):
        ak.search(deaths, value="deaths", joint=True)
    with pytest.raises(ak.InputError, match="backtest is for a series"):
        ak.backtest(deaths, 3, time="year", inputs=["age"], value="deaths")
