import numpy as np
import pandas as pd
import pytest

import autokernel as ak
from autokernel.forecast.broad import broad_member
from autokernel.inference import Inputs, Problem, maximise
from autokernel.kernels import SE, WN, Group, Mix, Outliers, Per, normal_form
from autokernel.search import long_tables
from autokernel.search.products import columns_of, narrowed
from autokernel.search.screening import Screen


def table(n, width, formula, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (n, width))
    frame = pd.DataFrame(x, columns=list("abcdef"[:width]))
    return frame.assign(out=formula(*x.T) + noise * rng.standard_normal(n))


def search(frame, **options):
    return ak.search(frame, value="out", inputs=[name for name in frame if name != "out"], **options)


def input_sets(result):
    return sorted(columns_of(term.kernel) for term in normal_form(result.best.kernel) if not term.is_noise)


def nodes(result, kind):
    return [node for node in result.best.kernel.walk() if isinstance(node, kind)]


def test_finds_a_main_effect_an_interaction_and_the_idle_inputs():
    result = search(table(200, 5, lambda a, b, c, d, e: np.sin(2 * a) + np.cos(2 * b) * np.sin(2 * c)))
    assert input_sets(result) == [[0], [1, 2]]
    assert result.summary()["inputs_left_out"] == ["d", "e"]


@pytest.mark.parametrize("seed", range(4))
def test_finds_nothing_in_noise(seed):
    assert input_sets(search(table(100, 6, lambda *_: 0, 1.0, seed))) == []


def test_a_trifling_dependence_is_not_called_an_interaction():
    frame = table(300, 3, lambda a, b, c: np.sin(2 * a) * b + 5 * c, 0.2)
    kernel = "SE[a] * SE[b] * SE[c](lengthscale=fixed(60)) + Lin[c] + WN"
    text = ak.fit(frame, value="out", inputs=["a", "b", "c"], kernel=kernel).describe()
    assert "Acting alone, or very nearly so: c." in text


def test_small_random_tables_seldom_show_a_pattern():
    found = [search(table(30, 3, lambda *_: 0, 1.0, seed)).best.kernel.structure for seed in range(40)]
    assert found.count("WN") >= 38


def test_finds_a_cycle_that_grows_along_its_own_input():
    result = search(table(150, 1, lambda a: a * np.sin(2 * np.pi * a / 0.45)))
    assert [cycle["period"] for cycle in nodes(result, Per)] == [pytest.approx(0.45, rel=0.01)]


def test_units_and_the_order_of_rows_do_not_matter():
    frame = table(100, 3, lambda a, b, c: np.sin(2 * a) + b)
    other = frame.assign(a=frame["a"] * 1e4 + 3e6, b=frame["b"] / 1e3)
    first, second = search(frame), search(other[::-1])
    assert first.best.kernel.structure == second.best.kernel.structure
    np.testing.assert_allclose(
        first.best.predict(frame)["yhat"], second.best.predict(other)["yhat"], atol=0.01
    )


def test_a_map_gets_one_lengthscale_in_the_users_units():
    rng = np.random.default_rng(1)
    x, kernel = (
        rng.uniform(0, [30, 60], (200, 2)),
        ak.parse_kernel("SE[0, 1](sd=1, lengthscale=6) + WN(sd=0.1)"),
    )
    result = search(
        pd.DataFrame(x, columns=["a", "b"]).assign(out=rng.multivariate_normal([0] * 200, kernel(x)))
    )
    (group,) = nodes(result, Group)
    assert group.aspect == (1, 1) and group["lengthscale"] == pytest.approx(6, rel=0.15)


def test_rows_with_a_missing_cell_are_kept_and_get_wider_intervals():
    frame = table(150, 2, lambda a, b: 2 * a + np.sin(2 * b))
    frame.loc[::8, "a"] = np.nan
    result = search(frame)
    assert result.dataset.n == 150 and nodes(result, Outliers)
    predicted = result.predict(pd.DataFrame({"a": [0.0, np.nan], "b": [0.0, 0.0]}), 95)
    known, missing = predicted["hi-95"] - predicted["lo-95"]
    assert known < 0.6 and missing > 6


def test_text_is_unordered():
    frame = table(120, 1, lambda a: a)
    frame["kind"] = np.resize(["p", "q", "r", "s"], 120)
    frame["out"] += frame["kind"].map({"p": 0, "q": 3, "r": -1, "s": 2})
    predicted = search(frame).predict(pd.DataFrame({"a": 0.0, "kind": list("pqrs")}))
    np.testing.assert_allclose(predicted["yhat"], [0, 3, -1, 2], atol=0.1)


def test_joint_outputs_share_a_latent_with_fitted_weights():
    rng, time = np.random.default_rng(0), np.arange(60.0)
    latent = rng.multivariate_normal(np.zeros(60), SE(sd=1, lengthscale=4)(time))
    weights = {7: 1.0, 8: -0.5, 9: 2.0}
    frame = pd.concat(
        pd.DataFrame({"t": time, "site": site, "out": weight * latent + 0.1 * rng.standard_normal(60)})
        for site, weight in weights.items()
    )
    hidden = (frame["site"] == 8) & (frame["t"] >= 40)
    result = ak.search(frame[~hidden], time="t", value="out", id="site", joint=True)
    np.testing.assert_allclose(nodes(result, Mix)[0].weights, list(weights.values()), atol=0.1)
    np.testing.assert_allclose(result.predict(frame[hidden])["yhat"], -0.5 * latent[40:], atol=0.15)
    assert "is one latent pattern, with the weights" in result.describe()


def test_a_long_table_is_searched_on_a_sample_and_scored_on_all_rows(monkeypatch):
    monkeypatch.setattr(long_tables, "LONG", 200)
    monkeypatch.setattr(long_tables, "_SAMPLE_ROWS", 120)
    result = search(table(350, 3, lambda a, b, c: np.sin(2 * a) + b))
    assert {step.rows for step in result.outcome.steps} == {120, 350}
    assert input_sets(result) == [[0], [1]] and result.best.model.problem.n == 350


def test_the_score_test_foresees_the_gain_of_a_weak_term():
    frame = table(200, 2, lambda a, b: np.sin(2 * a) + 0.06 * np.sin(3 * b))
    problem = Problem(Inputs(frame[["a", "b"]].to_numpy(), is_series=False), frame["out"].to_numpy())
    parent = maximise(SE(sd=1, lengthscale=0.5) + WN(sd=0.1), problem)
    term = SE(input=1, sd=1, lengthscale=0.25, fixed=["lengthscale"])
    (hint,) = Screen(parent.kernel, problem).hints([[term]])
    child = maximise(parent.kernel + term.times(hint.scale), problem)
    assert hint.gain == pytest.approx(2 * (parent.nll - child.nll), rel=0.5)


def test_narrowing_a_group_keeps_the_covariance_along_its_other_inputs():
    term = ak.parse_kernel("RQ[0, 1, 2](sd=2, lengthscale=[1, 2, 3], alpha=0.7)")
    x = np.random.default_rng(0).normal(size=(5, 3)) * [1, 0, 1]
    np.testing.assert_allclose(narrowed(term, 1)(x), term(x))


def test_an_update_keeps_the_noise_for_missing_cells():
    frame = table(200, 2, lambda a, b: 2 * a + np.sin(2 * b))
    frame.loc[::8, "a"] = np.nan
    updated = search(frame[:150]).update(frame[150:])
    predicted = updated.predict(frame[:2], 95)
    missing, known = predicted["hi-95"] - predicted["lo-95"]
    assert updated.misfit is None and updated.dataset.n == 200
    assert known < 0.6 and missing > 6


def test_a_plainer_model_joins_the_prediction_only_where_the_winner_falls_short():
    frame = table(150, 2, lambda a, b: np.sin(2 * a) + np.abs(b))
    poor = ak.fit(frame, "Lin[a] + Lin[b] + WN", value="out", inputs=["a", "b"]).outcome
    assert broad_member(poor.best, poor.space)[1] == 0.5
    lines = search(table(150, 2, lambda a, b: a + b, 0.01)).outcome
    assert broad_member(lines.best, lines.space) is None
