import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from series import monthly, shop

import autokernel as ak
from autokernel.api import storage


def test_a_loaded_result_is_exactly_the_saved_one(result, tmp_path):
    loaded = ak.load(result.save(tmp_path / "model.json"))
    pd.testing.assert_frame_equal(loaded.forecast(24), result.forecast(24), check_exact=True)
    assert (loaded.sample(["2021-01-01"], 9) == result.sample(["2021-01-01"], 9)).all()
    assert loaded.summary() == result.summary() and loaded.describe() == result.describe()
    assert dict(loaded.graph.nodes) == dict(result.graph.nodes) and loaded.graph.edges == result.graph.edges
    assert loaded.page().html() == result.page().html()
    assert loaded.to_json() == result.to_json()


def test_a_new_process_loads_updates_and_saves_as_this_one_would(tmp_path):
    frame, options = shop(84), {"value": "sales", "regressors": ["price"], "holidays": "US"}
    original = ak.search(frame[:70], events={"fair": ["2024-01-20", "2024-03-20"]}, effort="quick", **options)
    original.save(tmp_path / "first.json")
    frame[70:77].to_parquet(tmp_path / "week.parquet")
    code = "import autokernel as ak; ak.load('first.json').update('week.parquet').save('second.json')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    theirs, ours = ak.load(tmp_path / "second.json"), original.update(frame[70:77])
    assert theirs.dataset.n == 77 and theirs.best.kernel == ours.best.kernel
    pd.testing.assert_frame_equal(
        *(r.forecast(7, future=frame[77:]) for r in (theirs, ours)), check_exact=True
    )


def test_a_file_of_format_version_1_still_loads():
    """The file is of `monthly()`, whose next values are known."""
    loaded = ak.load(Path(__file__).with_name("format_1.json"))
    assert loaded.best.nll == pytest.approx(loaded.best.model.likelihood.nll, abs=0.01)
    later = monthly(66)[60:]
    assert loaded.forecast(6)["yhat"].tolist() == pytest.approx(later["y"].tolist(), abs=3.5)
    assert "yearly cycle" in loaded.describe() and loaded.update(later).misfit is None


def test_other_spacing_and_order_of_keys_do_no_harm(result, tmp_path):
    (tmp_path / "tidy.json").write_text(json.dumps(json.loads(result.to_json()), indent=2, sort_keys=True))
    assert ak.load(tmp_path / "tidy.json").best.kernel == result.best.kernel


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "\x80\x04K\x01.", "not valid JSON"),
        (lambda text: "[1, 2]", "not a saved model"),
        (lambda text: text.replace('"version":1', '"version":2'), "format version 2"),
        (lambda text: text.replace("sd=", "sd=1"), "checksum"),
    ],
)
def test_a_damaged_file_is_refused(result, tmp_path, damage, words):
    (tmp_path / "model.json").write_bytes(damage(result.to_json()).encode("latin-1"))
    with pytest.raises(ak.InputError, match=words):
        ak.load(tmp_path / "model.json")


def test_a_missing_or_mistyped_part_is_refused_even_under_a_good_checksum(result):
    rng, refused = random.Random(0), 0
    for _ in range(60):
        body = node = json.loads(result.to_json())["result"]
        key = rng.choice(list(node))
        while isinstance(node[key], dict | list) and node[key] and rng.random() < 0.7:
            node = node[key]
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = rng.choice([None, "__import__('os')", [], {}])
        try:
            ak.SearchResult.from_json(storage.seal(body))
        except ak.InputError:
            refused += 1
    assert refused > 15
