import json

import numpy as np
import pandas as pd
import pytest
from series import noise, stores

import autokernel as ak
from autokernel.api import recipe
from autokernel.api.model_folder import file_stem

CHEAP = {"kernels": ["WN"], "transform": "none", "effort": "quick"}


@pytest.fixture
def searched(monkeypatch):
    """The mean of each series that is searched in this process."""
    seen, analyse = [], recipe.analyse

    def counting(dataset, *rest):
        seen.append(round(dataset.y.mean()))
        return analyse(dataset, *rest)

    monkeypatch.setattr(recipe, "analyse", counting)
    return seen


def test_each_result_is_that_of_its_own_search_and_ids_keep_their_type():
    frame = stores([7, 3, 11])
    results = ak.search_many(frame, id="store", effort="quick")
    assert list(results) == [7, 3, 11] and 3 in results and 4 not in results and not results.failures
    alone = ak.search(frame, where={"store": 3}, effort="quick")
    assert results[3].best.kernel == alone.best.kernel
    table = results.forecast(2)
    assert table["unique_id"].tolist() == [7, 7, 3, 3, 11, 11]
    assert table["yhat"][2:4].tolist() == alone.forecast(2)["yhat"].tolist()
    assert results.summary()["bic"][1] == alone.best.bic


def test_two_bad_series_in_500_leave_498_results(monkeypatch):
    frame = stores([f"s{number}" for number in range(500)], count=8).drop(range(2, 8))
    analyse = recipe.analyse

    def failing(dataset, *rest):
        if round(dataset.y.mean(), -1) == 100:
            raise np.linalg.LinAlgError("not positive definite")
        return analyse(dataset, *rest)

    monkeypatch.setattr(recipe, "analyse", failing)
    results = ak.search_many(frame, id="store", kernel="WN")
    assert len(results) == 498 and list(results.failures) == ["s0", "s9"]
    assert "2 usable rows" in results.failures["s0"] and "not positive definite" in results.failures["s9"]
    with pytest.raises(KeyError, match="2 usable rows"):
        results["s0"]


def test_an_update_searches_only_the_new_series(searched, tmp_path):
    frame = stores(["a", "b", "c"], count=25)
    is_old = frame["ds"] < "2022-01-01"
    ak.search_many(frame[is_old & (frame["store"] != "c")], id="store", **CHEAP).save(tmp_path)
    new_rows = frame[(~is_old & (frame["store"] == "a")) | (frame["store"] == "c")]
    updated = ak.load(tmp_path).update(new_rows, id="store", **CHEAP)
    assert searched == [10, 20, 30]
    assert {name: result.dataset.n for name, result in updated.items()} == {"a": 25, "b": 24, "c": 25}


def test_a_checkpoint_repeats_nothing_and_refuses_other_data_or_options(searched, tmp_path):
    frame = stores(["a", "b", "c"])
    first = ak.search_many(frame, id="store", checkpoint=tmp_path, **CHEAP)
    (tmp_path / "finished" / "b.json").write_text('{"notes": [], "mod')
    second = ak.search_many(frame, id="store", checkpoint=tmp_path, **CHEAP)
    assert searched == [10, 20, 30, 20]
    pd.testing.assert_frame_equal(first.forecast(2), second.forecast(2), check_exact=True)
    with pytest.raises(ak.InputError, match="other data"):
        ak.search_many(frame[:-1], id="store", checkpoint=tmp_path, **CHEAP)
    with pytest.raises(ak.InputError, match=r"other options \(seed\)"):
        ak.search_many(frame, id="store", checkpoint=tmp_path, seed=1, **CHEAP)


def test_ctrl_c_gives_the_finished_series(monkeypatch):
    analyse = recipe.analyse

    def interrupted(dataset, *rest):
        if dataset.y.mean() > 25:
            raise KeyboardInterrupt
        return analyse(dataset, *rest)

    monkeypatch.setattr(recipe, "analyse", interrupted)
    results = ak.search_many(stores("abcd"), id="store", **CHEAP)
    assert results.was_interrupted and list(results) == ["a", "b"]


def test_a_damaged_file_in_a_folder_is_a_failure_of_its_own(tmp_path):
    ak.search_many({"a": noise(9), "b": noise(9)}, **CHEAP).save(tmp_path)
    (tmp_path / "a.json").write_text(json.dumps([1]))
    loaded = ak.load(tmp_path)
    assert list(loaded) == ["b"] and "not a saved model" in loaded.failures["a"]


def test_any_names_give_distinct_and_harmless_file_names():
    names = [
        "a",
        "A",
        "a ",
        "../a",
        "a/b",
        "a_b",
        "a\\b",
        ".",
        "..",
        "",
        "nul",
        "CON",
        "é",
        "e\u0301",
        "-r",
        "a\0",
    ]
    stems = [file_stem(name) for name in [*names, "x" * 300, "x" * 301, file_stem("A")]]
    assert len({stem.lower() for stem in stems}) == len(stems) and stems[0] == "a"
    for stem in stems:
        assert stem[0].isalnum() and len(stem) < 80 and stem.split(".")[0].lower() not in ("nul", "con")
        assert stem.isascii() and stem.replace("_", "").replace("-", "").replace(".", "").isalnum()
