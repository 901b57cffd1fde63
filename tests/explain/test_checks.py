from dataclasses import replace

import numpy as np
import pytest
from explained import fitted, held, number_after
from scipy import signal, stats
from series import noise

from autokernel.data import ReadOptions, load
from autokernel.explain.checks import check_model, holm
from autokernel.explain.validation import block_errors
from autokernel.kernels import SE, WN, Matern12, Per


def failures(explanation):
    return {check.name: check for check in check_model(explanation.fit) if check.has_failed}


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_right_model_seldom_fails():
    kernel = Matern12(sd=0.6, lengthscale=0.3) + Per(sd=0.7, lengthscale=1, period=0.2) + WN(sd=0.3)
    rng, alarms = np.random.default_rng(0), 0
    for seed in range(60):
        t = np.linspace(0, 1, 150) if seed % 2 else np.sort(rng.uniform(0, 1, 150))
        start = held(load(noise(150), ReadOptions(time=t)), kernel)
        drawn = replace(start.fit.dataset, y=start.fit.model.simulate(1, rng)[0])
        scale = start.fit.model.problem.spread / drawn.y.std()
        alarms += bool(failures(held(drawn, kernel.times(scale))))
    assert alarms <= 6


def test_a_missed_cycle_is_caught_and_named():
    y = noise(300) + 0.8 * np.sin(2 * np.pi * np.arange(300) / 17)
    verdict = failures(fitted(load(y), "WN"))["Periodogram"].verdict
    assert number_after("rhythm of about", verdict) == pytest.approx(17, abs=0.3)


def test_heavy_tails_are_caught():
    y = np.random.default_rng(0).standard_t(3, 300)
    assert "Large errors are too common" in failures(fitted(load(y), "WN"))["QQ plot"].verdict


def test_missed_correlation_is_caught():
    y = signal.lfilter([1], [1, -0.5], noise(300))
    assert "neighbouring rows" in failures(fitted(load(y), "WN"))["Autocorrelation"].verdict


def test_a_calm_stretch_is_caught_and_dated():
    y = noise(600) * np.where(np.arange(600) < 150, 0.2, 1)
    fault = failures(fitted(load(y), "WN"))["MMD"].fault
    assert fault.endswith(" 0 to row 149, typical errors are smaller than the model expects.")


def test_a_slight_fault_in_a_long_series_does_not_fail():
    y = signal.lfilter([1], [1, -0.04], noise(40_000))
    correlation = check_model(fitted(load(y), "WN").fit)[0]
    assert correlation.p < 0.001 and not correlation.has_failed


@pytest.mark.parametrize("is_even", [True, False])
def test_the_statistics_match_scipy(is_even):
    t = np.arange(200.0) if is_even else np.sort(np.random.default_rng(0).uniform(0, 200, 200))
    y = noise(200)
    correlation, periodogram, shape, _ = check_model(fitted(load(y, ReadOptions(time=t)), "WN").fit)
    z = stats.zscore(y)
    assert correlation.picture.y[:3] == pytest.approx([z[k:] @ z[:-k] / 200 for k in (1, 2, 3)])
    periods, power = (values[:300] for values in periodogram.picture[:2])
    assert power == pytest.approx(
        signal.lombscargle(t, z, 2 * np.pi / periods), abs=1e-6 if is_even else 0.15
    )
    assert shape.picture.y == pytest.approx(np.sort(z), abs=0.01)


def test_an_exact_or_short_series_gets_no_checks():
    assert check_model(fitted(load(np.arange(100.0)), "Lin + WN").fit) == []
    assert check_model(fitted(load(noise(12)), "WN").fit) == []


def test_block_errors_match_dense_algebra():
    y = np.sin(np.arange(80) / 9) + np.cos(np.arange(80) * 2 * np.pi / 7.9) + noise(80, 0.3)
    kernel = SE(sd=0.7, lengthscale=0.4) + Per(sd=0.7, lengthscale=2, period=0.2) + WN(sd=0.3)
    explanation = held(load(y), kernel)
    fit, steps = explanation.fit, [explanation.parts[:1], explanation.parts[:2]]
    whole, errors = fit.model.kernel(fit.times), np.empty((3, 80))
    for block in np.split(np.arange(80), 10):
        rest = np.delete(np.arange(80), block)
        inverse = np.linalg.inv(whole[np.ix_(rest, rest)])
        mean = inverse.sum(axis=0) @ y[rest] / inverse.sum()
        parts = [
            t.kernel(fit.times[block], fit.times[rest]) @ inverse @ (y[rest] - mean) for t in fit.model.terms
        ]
        errors[:, block] = y[block] - [
            np.full(8, y[rest].mean()),
            mean + parts[0],
            mean + parts[0] + parts[1],
        ]
    assert block_errors(fit, steps) == pytest.approx(np.abs(errors).mean(axis=1), rel=0.01)
