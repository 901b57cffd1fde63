import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import autokernel as ak


def planted(n=80):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (n, 3))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.1, n)


@pytest.mark.parametrize(
    ("estimator", "least"),
    [
        (ak.KernelSearchRegressor(effort="quick"), 50),
        (ak.KernelSearchClassifier(effort="quick"), 50),
        (ak.NadarayaWatson(), 50),
        (ak.KernelDensity(), 40),
        (ak.KernelMatrix("SE(sd=1, lengthscale=1)"), 40),
    ],
    ids=repr,
)
def test_scikit_learn_checks(estimator, least):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    others = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    others.pop("check_array_api_input", None)  # It skips itself unless SCIPY_ARRAY_API is set.
    assert not others
    assert sum(r["status"] == "passed" for r in results) >= least, len(results)


def test_predictions_are_close_and_their_spread_is_honest():
    x, y = planted(400)
    model = ak.KernelSearchRegressor().fit(x[:80], y[:80])
    mean, std = model.predict(x[80:], return_std=True)
    assert np.std(y[80:] - mean) < 0.13
    assert np.std((y[80:] - mean) / std) == pytest.approx(1, abs=0.25)
    assert {column for node in model.kernel_.walk() for column in node.columns} == {0, 1}


def test_on_logs_the_moments_are_lognormal():
    x, y = planted()
    model = ak.KernelSearchRegressor("Lin[1] + WN", value_transform="log").fit(x, np.exp(y))
    location, variance = model.result_.best.model.predict(x, noise=True)
    mean, std = model.predict(x, return_std=True)
    np.testing.assert_allclose(mean, np.exp(location + variance / 2), rtol=1e-5)
    np.testing.assert_allclose(std, mean * np.sqrt(np.expm1(variance)), rtol=1e-5)


def test_kernel_ridge_reproduces_the_posterior_mean():
    x, y = planted(50)
    best = ak.KernelSearchRegressor().fit(x[:40], y[:40]).result_.best
    noise = (best.kernel(x) - best.kernel(x, x)).diagonal()
    assert np.ptp(noise) < 1e-9
    expected = best.model.predict(x[40:])[0]
    direct = KernelRidge(alpha=noise[0], kernel=best.kernel.to_sklearn())
    fast = make_pipeline(ak.KernelMatrix(best.kernel), KernelRidge(alpha=noise[0], kernel="precomputed"))
    for ridge in (direct, fast):
        found = ridge.fit(x[:40], y[:40] - best.mean).predict(x[40:]) + best.mean
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_text_columns_missing_cells_and_new_labels():
    x, _ = planted()
    shop = np.resize(["north", "south", "west"], len(x))
    frame = pd.DataFrame({"price": x[:, 0], "shop": shop, "empty": np.nan})
    y = x[:, 0] + 5 * (shop == "south") + 0.01 * x[:, 1]
    frame.loc[0, "shop"] = None
    kept = frame.copy()
    model = ak.KernelSearchRegressor().fit(frame, y)
    new = pd.DataFrame({"price": [0, 0, 0, np.nan], "shop": ["south", "west", "east", "west"], "empty": 1.0})
    mean, std = model.predict(new, return_std=True)
    np.testing.assert_allclose(mean[:2], [5, 0], atol=0.05)
    assert std[2] > 3 * std[1]
    assert np.isfinite(mean).all()
    pd.testing.assert_frame_equal(frame, kept)
    assert ak.KernelMatrix(model).fit(frame, y).transform(new).shape == (4, len(x))
