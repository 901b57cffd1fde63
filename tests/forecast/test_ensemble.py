import json

import numpy as np
import pytest
from scipy.stats import norm

from autokernel.data import ReadOptions, example_path, load
from autokernel.errors import InputError
from autokernel.forecast import Ensemble, forecast_frame
from autokernel.kernels import parse_kernel
from autokernel.search import SearchOptions, fit_kernel, search
from autokernel.search.refitting import refit
from autokernel.search.space import Space

QUICK = SearchOptions(effort="quick")
PROBABILITIES = [0.025, 0.1, 0.5, 0.9, 0.975]


@pytest.fixture(scope="module")
def airline():
    dataset = load(example_path("airline"))
    outcome = search(dataset, QUICK)
    return outcome, Ensemble.of(outcome, dataset), dataset.design(dataset.axis.future(18))


def test_one_model_alone_is_the_posterior_of_dense_algebra():
    rng = np.random.default_rng(0)
    dataset = load(np.sin(np.arange(40) / 4) + rng.normal(0, 0.2, 40))
    model = fit_kernel(dataset, parse_kernel("Matern32 + WN"), SearchOptions(mean="zero")).best
    x, ensemble = np.array([[10.5], [40], [41], [45]]), Ensemble.alone(model, dataset)
    gains = np.linalg.solve(model.kernel(dataset.x), model.kernel(dataset.x, x)).T
    mean, covariance = gains @ dataset.y, model.kernel(x) - gains @ model.kernel(dataset.x, x)
    expected = norm.ppf(np.c_[PROBABILITIES], mean, np.sqrt(covariance.diagonal()))
    np.testing.assert_allclose(ensemble.quantiles(x, PROBABILITIES), expected, atol=2e-3)
    np.testing.assert_allclose(np.cov(ensemble.sample(x, 50_000).T), covariance, atol=0.02 * covariance.max())


def test_paths_have_the_quantiles_that_are_reported(airline):
    _, ensemble, x = airline
    x = np.r_[ensemble.dataset.x[50:52], x]
    paths = ensemble.sample(x, 40_000)
    below = (paths[None] < ensemble.quantiles(x, PROBABILITIES)[:, None]).mean(axis=1)
    np.testing.assert_allclose(below, np.tile(np.c_[PROBABILITIES], len(x)), atol=0.01)


def test_paths_are_joint_and_follow_the_seed(airline):
    _, ensemble, x = airline
    paths = ensemble.sample(x, 2000, seed=3)
    assert np.corrcoef(paths[:, -1], paths[:, -2])[0, 1] > 0.6
    assert np.array_equal(paths, ensemble.sample(x, 2000, seed=3))
    assert not np.array_equal(paths, ensemble.sample(x, 2000, seed=4))


def test_the_winner_is_one_of_the_members(airline):
    outcome, ensemble, _ = airline
    assert sum(weight for _, weight in ensemble.members) == pytest.approx(1)
    assert outcome.best in [model for model, _ in ensemble.members]


def test_json_rebuilds_the_same_forecast(airline):
    outcome, ensemble, x = airline
    rebuilt = Ensemble.from_dict(json.loads(json.dumps(ensemble.to_dict())), outcome, ensemble.dataset)
    assert np.array_equal(rebuilt.quantiles(x, PROBABILITIES), ensemble.quantiles(x, PROBABILITIES))


@pytest.mark.parametrize(
    "damage", [{"weight": -1}, {"weight": None}, {"transform": "root"}, {"scaled_kernel": "SE +"}]
)
def test_a_damaged_member_is_refused(airline, damage):
    outcome, ensemble, _ = airline
    saved = ensemble.to_dict()
    saved["members"][0] |= damage
    with pytest.raises(InputError, match="damaged"):
        Ensemble.from_dict(saved, outcome, ensemble.dataset)


def test_a_refit_ends_where_a_fresh_fit_does(airline):
    dataset, x = airline[1].dataset, airline[2]
    shorter = dataset.take(slice(-6))
    before = search(shorter, QUICK)
    after = refit(before, Space.of(dataset, QUICK))
    warm, fresh = Ensemble.of(before, shorter).refitted(after, dataset), Ensemble.of(after, dataset)
    np.testing.assert_allclose(warm.quantiles(x, PROBABILITIES), fresh.quantiles(x, PROBABILITIES), rtol=0.01)


@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_forecasts_follow_the_units(airline, factor):
    _, ensemble, x = airline
    scaled = load(ensemble.dataset.y * factor, ReadOptions(time=ensemble.dataset.axis.index))
    found = Ensemble.of(search(scaled, QUICK), scaled).quantiles(x, PROBABILITIES)
    np.testing.assert_allclose(found / factor, ensemble.quantiles(x, PROBABILITIES), rtol=1e-4)


def test_narrowed_kernels_are_the_only_ones_in_the_forecast(airline):
    dataset = airline[1].dataset
    ensemble = Ensemble.of(search(dataset, SearchOptions(kernels=["Lin", "WN"], effort="quick")), dataset)
    used = {node.name for model, _ in ensemble.members for node in model.kernel.walk() if not node.children}
    assert used <= {"Lin", "WN"}


def test_a_table_averages_its_ranked_models():
    rng = np.random.default_rng(1)
    a, b = rng.uniform(-1, 1, (2, 60))
    rows = {"a": a, "b": b, "y": 3 * a - b + rng.normal(0, 0.05, 60)}
    dataset = load(rows, ReadOptions(value="y", inputs=["a", "b"]))
    outcome = search(dataset, QUICK)
    ensemble = Ensemble.of(outcome, dataset)
    assert ensemble.members[0].model is outcome.best and ensemble.stretch is None
    frame = forecast_frame(ensemble, {"a": [0.5], "b": [0.2]})
    assert "ds" not in frame and frame["yhat"][0] == pytest.approx(1.3, abs=0.05)


def test_bands_hold_on_random_walks_with_drift_and_noise():
    rng, inside = np.random.default_rng(2), []
    for _ in range(40):
        values = np.cumsum(rng.normal(rng.normal(0, 0.2), 1, 72)) + rng.normal(0, 0.7, 72)
        dataset = load(values[:60])
        ensemble = Ensemble.of(search(dataset, QUICK), dataset)
        bounds = ensemble.quantiles(np.c_[60.0:72], PROBABILITIES, allow_negative=True)
        inside.append([(bounds[k] < values[60:]) & (values[60:] < bounds[-1 - k]) for k in (0, 1)])
    wide, narrow = np.mean(inside, axis=(0, 2))
    assert wide > 0.9 and 0.7 < narrow < 0.92


def test_a_long_series_keeps_its_cycles_with_two_members():
    rng, rows = np.random.default_rng(3), np.arange(6048)
    signal = 10 * np.sin(rows * 2 * np.pi / 24) + 4 * np.cos(rows * 2 * np.pi / 168)
    times = np.datetime64("2020-01-01T00") + rows
    dataset = load((signal + rng.normal(0, 1, len(rows)))[:6000], ReadOptions(time=times[:6000]))
    kernel = parse_kernel("Per(period=fixed(1)) + Per(period=fixed(7)) + WN")
    ensemble = Ensemble.of(fit_kernel(dataset, kernel, SearchOptions()), dataset)
    frame = forecast_frame(ensemble, times[6000:])
    assert len(ensemble.members) == 2
    np.testing.assert_allclose(frame["yhat"], signal[6000:], atol=0.4)
    np.testing.assert_allclose(frame["hi-95"] - frame["yhat"], 2.1, atol=0.25)
