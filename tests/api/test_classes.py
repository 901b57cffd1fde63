import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import autokernel as ak
from autokernel.cli import run
from autokernel.data import ReadOptions, load
from autokernel.search import classes

ODD = ["=1+1", "<script>$a$", "plain"]


def uniform(n, width, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(-1, 1, (n, width)), columns=list("abcdefgh"[:width])), rng


@pytest.fixture(scope="module")
def rings():
    frame, _ = uniform(120, 4)
    return frame.assign(ring=np.array(ODD)[np.digitize(np.hypot(frame.a, frame.b), [0.6, 0.95])])


@pytest.fixture(scope="module")
def result(rings):
    return ak.search(rings, value="ring")


def test_the_planted_inputs_are_found_and_explained(result, rings):
    summary = json.loads(json.dumps(result.summary()))
    assert summary["inputs_left_out"] == ["c", "d"]
    assert min(summary["input_evidence"].values()) > 20
    assert (
        np.sum(summary["held_out"]["confusion"], axis=1).tolist()
        == rings.ring.value_counts().sort_index().tolist()
    )
    assert summary["bic"] == pytest.approx(2 * summary["nll"] + summary["n_parameters"] * np.log(120))
    assert "The model leaves out c and d." in result.findings
    new = pd.DataFrame({"a": [0, 0.78, -0.9], "b": [0, 0, 0.9], "c": 0, "d": np.nan})
    predicted = result.predict(new)
    assert predicted.yhat.tolist() == ODD
    np.testing.assert_allclose(predicted.iloc[:, 1:].sum(axis=1), 1)


def test_probabilities_are_near_the_planted_ones():
    x, rng = uniform(900, 3)
    truth = expit(3 * np.sin(3 * x.a))
    y = rng.random(900) < truth
    found = ak.KernelSearchClassifier().fit(x[:300], y[:300]).predict_proba(x[300:])[:, 1]
    assert np.abs(found - truth[300:]).mean() < 0.06
    assert log_loss(y[300:], found) < log_loss(y[300:], truth[300:]) + 0.03


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_found_in_random_labels(seed):
    frame, rng = uniform(100, 4, seed)
    found = ak.search(frame.assign(y=rng.choice(["no", "no", "yes"], 100)), value="y")
    assert found.findings[0] == "No input was found to say anything of y."
    assert "No input was found" in found.page().html()
    assert found.predict(frame[:1])["p(yes)"][0] == pytest.approx(found.dataset.y.mean(), abs=0.05)


def test_units_and_the_names_of_classes_change_nothing(rings):
    x = rings[["a", "b"]]
    plain = ak.KernelSearchClassifier(effort="quick").fit(x, rings.ring)
    codes = rings.ring.map(dict(zip(plain.classes_, [30, 20, 10], strict=True)))
    other = ak.KernelSearchClassifier(effort="quick").fit(x * 1e6 + 1e7, codes)
    np.testing.assert_allclose(other.predict_proba(x * 1e6 + 1e7)[:, ::-1], plain.predict_proba(x), atol=1e-3)


def test_a_long_table_is_searched_on_a_sample_that_keeps_a_rare_class(monkeypatch):
    monkeypatch.setattr(classes, "_SEARCHED_ROWS", 60)
    frame, _ = uniform(300, 2)
    found = ak.search(frame.assign(rare=frame.a > 0.9), value="rare", classify=True)
    assert {step.rows for step in found.outcome.steps} == {60, 300}
    assert found.summary()["held_out"]["accuracy"] > 0.99
    assert "sample of 60 rows" in found.page().html()


def test_saving_pickling_updating_and_comparing(result, rings, tmp_path):
    expected = result.predict(rings)
    loaded = ak.load(result.save(tmp_path / "model.json"))
    for copy in (loaded, pickle.loads(pickle.dumps(result))):
        pd.testing.assert_frame_equal(copy.predict(rings), expected)
    more = uniform(12, 4, seed=1)[0].assign(a=3.0, ring="new")
    updated = loaded.update(more)
    assert updated.dataset.n == 132
    assert set(updated.predict(more).yhat) == {"new"}
    assert "very strong evidence for the model found" in str(result.compare("Lin[a] + Lin[b]"))


def test_the_commands_keep_text_as_text(result, rings, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    result.save("model.json")
    rings[:20].to_csv("new.csv", index=False)
    files = ["--model", "model.json", "--future", "new.csv"]
    assert run(["report", *files, "--components", "rows.csv", "--figures", "plots"]) == 0
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert (tmp_path / "plots" / "boundary.pdf").exists()
    capsys.readouterr()
    assert run(["forecast", *files]) == 0
    predicted, rows = pd.read_csv(io.StringIO(capsys.readouterr().out)), pd.read_csv("rows.csv")
    assert (len(predicted), len(rows)) == (20, 140)
    assert set(predicted.yhat) == set(rows.y.dropna()) == {"'=1+1", *ODD[1:]}


def test_the_boundary_is_drawn_where_the_classes_meet(result):
    lines = [c for c in result.plot().axes[0].collections if not c.filled]
    radii = np.hypot(*np.concatenate([path.vertices for c in lines for path in c.get_paths()]).T)
    assert np.median(np.abs(radii[:, None] - [0.6, 0.95]).min(axis=1)) < 0.03


def test_names_row_numbers_and_constants_are_not_inputs():
    frame = uniform(20, 1)[0].assign(
        row=range(5, 25),
        name=[f"n{'x' * i}" for i in range(20)],
        same=1,
        shop=["x", "y"] * 10,
        y=[0] * 10 + [1] * 10,
    )
    dataset = load(frame, ReadOptions(value="y", classify=True))
    assert [column.name for column in dataset.columns] == ["a", "shop"]
    assert dataset.value_categories == ("0", "1")
    assert dataset.extended(frame[:3]).y[-3:].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("labels", "options", "why"),
    [
        (["one"] * 20, {}, "only one class"),
        (np.arange(60), {}, "60 classes, and the limit is 50"),
        (np.arange(2600) % 10, {}, "the limit is 2,529 rows"),
        (np.arange(20) % 2, {"time": np.arange(20), "inputs": ["a"]}, "cannot be forecast"),
        (np.arange(20) % 2, {"error": 0.1}, "no error"),
        (np.arange(20) % 2, {"value": None}, "needs --value"),
    ],
)
def test_refusals(labels, options, why):
    with pytest.raises(ak.InputError, match=why):
        ak.search(uniform(len(labels), 1)[0].assign(y=labels), **{"value": "y", "classify": True} | options)


def test_even_classes_without_their_one_input_are_called_a_guess():
    frame = pd.DataFrame({"a": np.linspace(0, 1, 40) ** 2, "y": ["low"] * 20 + ["high"] * 20})
    assert ak.search(frame, value="y").findings[1].endswith("gets no more right than a guess.")
