import numpy as np
import pandas as pd
import pytest
from series import monthly, noise, shop

import autokernel as ak

pytestmark = pytest.mark.filterwarnings("error::autokernel.MisfitWarning")


def test_an_update_keeps_the_options_and_reaches_the_optimum_of_the_same_structure():
    frame = monthly(72)
    first = ak.search(frame[:60], kernels=["WN", "Lin", "Per"], transform="none", seed=3)
    updated = first.update(frame[60:])
    assert updated.options == first.options and (first.dataset.n, updated.dataset.n) == (60, 72)
    assert updated.best.kernel.structure == first.best.kernel.structure
    assert updated.best.nll == pytest.approx(ak.fit(frame, first.best.kernel).best.nll, abs=0.1)
    assert updated.forecast(1)["ds"][0] == pd.Timestamp("2021-01-01")


def test_a_second_fit_keeps_nothing_from_the_first():
    before = ak.fit(noise(40), "SE + WN").best.kernel
    ak.fit(monthly(), "SE + WN", transform="log", mean="zero").update(monthly(61)[60:])
    assert ak.fit(noise(40), "SE + WN").best.kernel == before


def test_new_rows_replace_old_ones_and_the_same_rows_change_nothing(result):
    revised = monthly()[-1:].assign(y=lambda rows: rows["y"] + 0.5)
    updated = result.update(revised)
    assert updated.dataset.n == 60 and updated.dataset.y[-1] == revised["y"].item()
    pd.testing.assert_frame_equal(updated.update(revised).forecast(3), updated.forecast(3), check_exact=True)


def test_the_whole_history_given_again_is_not_counted_twice_where_there_are_no_times():
    values = np.r_[noise(3), np.nan, noise(26, seed=1)]
    updated = ak.fit(values[:20], "WN").update(values[:25]).update(values)
    assert updated.dataset.n == 29 and sum(updated.dataset.reading.left_out.values()) == 1
    table = shop(30)[["price", "sales"]]
    assert ak.fit(table[:25], "Lin + WN", value="sales", inputs=["price"]).update(table).dataset.n == 30


def test_rows_that_follow_the_model_raise_no_alarm_month_after_month(result):
    frame = monthly(84)
    for row in range(60, 84):
        result = result.update(frame[row : row + 1])
    assert result.misfit is None and result.dataset.n == 84


@pytest.mark.parametrize(
    "change",
    [lambda t: 25 + 0 * t, lambda t: -10 * np.sin(2 * np.pi * t / 12), lambda t: noise(len(t), 6, seed=1)],
    ids=["a step", "the cycle stops", "more noise"],
)
def test_it_says_when_the_structure_no_longer_fits(result, change, tmp_path):
    later = monthly(78)[60:].assign(y=lambda rows: rows["y"] + change(rows.index.to_numpy()))
    with pytest.warns(ak.MisfitWarning, match="no longer fits"):
        updated = result.update(later)
    assert "no longer fits" in ak.load(updated.save(tmp_path / "model.json")).describe()


def test_a_small_bias_is_noticed_once_it_has_lasted():
    fitted = ak.fit(noise(300), "WN")
    with pytest.warns(ak.MisfitWarning):
        for week in np.split(1.2 + noise(140, seed=1), 20):
            fitted = fitted.update(week)
    assert fitted.misfit


def test_a_zero_ends_a_model_of_logarithms():
    rows = pd.read_csv(ak.example_path("airline"))
    logged = ak.search(rows[:-1], effort="quick")
    assert logged.best.transform == "log"
    with pytest.warns(ak.MisfitWarning, match="A new search"):
        updated = logged.update(rows[-1:].assign(**{rows.columns[1]: 0}))
    assert updated.best.transform == "none" and updated.dataset.y[-1] == 0


def test_an_event_is_learned_once_it_has_happened():
    frame = shop(84).assign(sales=lambda rows: rows["sales"] + 60 * (rows["day"] == "2024-03-15"))
    options = {"value": "sales", "regressors": "price", "events": {"fair": ["2024-03-15", "2024-03-19"]}}
    before = ak.fit(frame[:70], "Per(period=fixed(7)) + WN", **options)
    ahead = before.update(frame[70:77]).forecast(3, future=frame[77:])["yhat"]
    np.testing.assert_allclose(ahead - frame["sales"][77:80].to_numpy(), [0, 60, 0], atol=8)
