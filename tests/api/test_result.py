import json
import math
import pickle
import subprocess
import sys

import networkx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from series import monthly, noise, shop

import autokernel as ak


def test_the_name_search_stays_a_function_whatever_was_imported_first():
    code = "import autokernel.search.options, autokernel as ak; assert ak.search.__name__ == 'search'"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert all(getattr(ak, name) for name in ak.__all__)


def test_the_winner_s_scores_follow_from_its_kernel_by_dense_algebra(result):
    best, frame = result.best, monthly()
    covariance = ak.parse_kernel(str(best.kernel))(result.axis.encode(frame["ds"]))
    values, jacobian = (
        (np.log(frame["y"]), np.log(frame["y"]).sum()) if best.transform == "log" else (frame["y"], 0)
    )
    nll = jacobian - multivariate_normal(np.full(60, best.mean), covariance).logpdf(values)
    assert best.nll == pytest.approx(nll, abs=0.01)
    assert best.bic == pytest.approx(2 * best.nll + best.n_parameters * math.log(60))
    assert best is result.models[0] and best.score == min(model.score for model in result.models)


def test_the_summary_is_strict_json_and_has_the_planted_parts(result):
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert summary == result.summary()
    assert {"n", "kernel", "transform", "nll", "n_parameters", "bic", "candidates", "seconds"} < set(summary)
    kinds = {part["kind"]: part for part in summary["components"]}
    assert kinds["periodic"]["period"] == 365.25 and "trend" in kinds
    assert all(part["text"] in result.describe() for part in summary["components"])
    assert isinstance(result.graph, networkx.DiGraph) and len(result.graph) == summary["candidates"]


def test_forecasts_follow_the_planted_series(result):
    truth = monthly(72)[60:]
    for forecaster in (result, result.best):
        frame = forecaster.forecast(12, level=[80, 95])
        assert list(frame) == ["ds", "yhat", "lo-80", "hi-80", "lo-95", "hi-95"]
        assert frame["ds"].tolist() == truth["ds"].tolist()
        assert np.abs(frame["yhat"].to_numpy() - truth["y"].to_numpy()).mean() < 2


def test_samples_agree_with_the_bounds_and_the_totals(result):
    frame = result.forecast(6, level=80)
    paths = result.sample(frame["ds"], 4000)
    assert paths.shape == (4000, 6)
    assert np.mean(
        (paths > frame["lo-80"].to_numpy()) & (paths < frame["hi-80"].to_numpy())
    ) == pytest.approx(0.8, abs=0.02)
    totals = result.forecast(7, level=80, total="quarter")
    assert totals["hi-80"][0] == pytest.approx(np.quantile(paths[:, :3].sum(axis=1), 0.9), abs=0.5)
    assert "2020-Q3" in totals.attrs["notes"][-1]


def test_components_add_up_to_the_winner_s_forecast(result):
    parts = result.decompose(horizon=5)
    total = parts[[part.name for part in result.best.components]].sum(axis=1)
    expected = result.best.forecast(5)["yhat"]
    np.testing.assert_allclose(np.exp(total) if result.best.transform == "log" else total, expected)
    assert len(result.decompose()) == 60


def test_the_floor_at_zero_is_stated_and_can_be_lifted():
    fitted = ak.fit(np.linspace(40, 1, 40) + noise(40, 0.2), kernel="Lin + WN")
    floored, free = fitted.forecast(10), fitted.forecast(10, allow_negative=True)
    assert floored["yhat"].iloc[-1] == 0 and "negative" in floored.attrs["notes"][0]
    assert free["yhat"].iloc[-1] == pytest.approx(-9, abs=0.5) and not free.attrs["notes"]


def test_fit_takes_values_as_starts_unless_they_are_fixed():
    x = np.arange(120) / 10
    y = np.sin(2 * np.pi * x / 1.03) + noise(120, 0.1)

    def period(text):
        kernel = ak.fit(y, time=x, kernel=f"Per(period={text}) + WN").best.kernel
        return next(node["period"] for node in kernel.walk() if node.name == "Per")

    assert period("1") == pytest.approx(1.03, abs=0.005)
    assert period("fixed(1)") == 1


def test_a_wrong_idea_loses_the_comparison(result):
    comparison = result.compare("Per(period=fixed(200)) + WN")
    assert comparison.difference > 50 and comparison.model.kernel.structure == "Per + WN"
    assert "BIC" in str(comparison)


def test_the_report_and_the_plots(result, tmp_path):
    import matplotlib.pyplot as plt

    page = result.report(tmp_path / "page.html").read_text()
    assert "yearly cycle" in page and "yearly cycle" in result._repr_html_()
    assert len(result.plot().axes) == 1 < len(result.plot_components().axes)
    plt.close("all")
    copy = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(copy.forecast(3), result.forecast(3))


def test_a_time_limit_gives_the_best_so_far_and_says_so(result):
    early = ak.search(monthly(), time_limit=1e-6)
    assert early.summary()["stopped"] == "time limit" and "time limit" in early.describe()
    assert early.summary()["candidates"] < result.summary()["candidates"]
    assert np.isfinite(early.forecast(2)["yhat"]).all()


def test_a_backtest_never_sees_past_its_origin():
    frame = monthly(40)
    changed = frame.assign(y=frame["y"] + 1000 * (frame.index >= 37))
    first, second = (ak.backtest(f, 3, windows=1, effort="quick").forecasts for f in (frame, changed))
    assert first["yhat"].tolist() == second["yhat"].tolist()
    assert first["naive"].tolist() == frame["y"][25:28].tolist()


def test_progress_is_printed_only_when_asked_for_off_a_terminal(capsys):
    ak.search(noise(20), effort="quick")
    assert "Tried" not in capsys.readouterr().err
    ak.search(noise(20), effort="quick", progress=True)
    assert "Tried" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda r: ak.search(noise(20), efort="quick"), "Did you mean 'effort'"),
        (lambda r: ak.search(noise(20), n_jobs=0), "number of jobs"),
        (lambda r: ak.search(noise(20), n_jobs=2, scheduler="tcp://127.0.0.1:1"), "not both"),
        (lambda r: ak.search(noise(20), scheduler=7), "an address or a Dask Client"),
        (lambda r: ak.search(noise(20), checkpoint=True), "must be a folder"),
        (lambda r: ak.fit(noise(20), kernel="SE +"), "Bad kernel text"),
        (lambda r: ak.fit(noise(20), kernel=None), "must be a string"),
        (lambda r: r.forecast(0), "horizon"),
        (lambda r: r.forecast(3, level=0.95), "percentage"),
        (lambda r: r.sample(["2020-01-01"], 0), "number of paths"),
        (lambda r: r.sample(["2020-01-01"], 10**9), "limit"),
        (lambda r: r.update(monthly(), effort="quick"), "keeps the options"),
        (lambda r: r.save("/no/such/folder/model.json"), "Cannot write"),
        (
            lambda r: ak.fit(shop(), "WN", value="sales", regressors="price").forecast(2),
            "'price' has no value",
        ),
    ],
)
def test_bad_input_is_one_clear_line(result, call, words):
    with pytest.raises(ak.InputError, match=words) as caught:
        call(result)
    assert "\n" not in str(caught.value)
