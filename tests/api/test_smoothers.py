import numpy as np
import pytest
from sklearn import neighbors

import autokernel as ak

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 6, (80, 1))
Y = np.sin(X[:, 0]) + RNG.normal(0, 0.2, 80)
POINTS = RNG.normal(size=(60, 2)) * [1, 3]


def gaussian_weights(rows, width):
    return np.exp(-0.5 * ((rows - X.T) / width) ** 2)


def test_the_smoother_has_the_least_leave_one_out_error():
    def error(width):
        weights = gaussian_weights(X, width) - np.eye(len(X))
        return np.mean((weights @ Y / weights.sum(axis=1) - Y) ** 2)

    smoother = ak.NadarayaWatson().fit(X, Y)
    width = smoother.kernel_["lengthscale"]
    assert error(width) < min(map(error, np.geomspace(0.08, 5, 200))) * 1.0001
    weights = gaussian_weights(X + 0.1, width)
    np.testing.assert_allclose(smoother.predict(X + 0.1), weights @ Y / weights.sum(axis=1))


@pytest.mark.parametrize(("ours", "theirs"), [("SE", "gaussian"), ("Matern12", "exponential")])
def test_the_density_is_scikit_learns_at_the_best_bandwidth(ours, theirs):
    density = ak.KernelDensity(f"{ours}[0, 1]").fit(POINTS)
    width = density.kernel_["lengthscale"]

    def other(width, rows):
        return neighbors.KernelDensity(bandwidth=width, kernel=theirs).fit(rows)

    def left_out(width):
        return sum(other(width, np.delete(POINTS, i, 0)).score(POINTS[[i]]) for i in range(len(POINTS)))

    np.testing.assert_allclose(
        density.score_samples(POINTS + 1), other(width, POINTS).score_samples(POINTS + 1), atol=1e-6
    )
    assert left_out(width) > max(left_out(width * 0.95), left_out(width * 1.05))


@pytest.mark.parametrize(
    "text", ["Matern32", "Matern52", "Matern(order=0.8)", "RQ", "PowerExp(power=0.7)", "SE + RQ(sd=2)"]
)
def test_a_density_integrates_to_one(text):
    density = ak.KernelDensity(text).fit(X[:10])
    grid = 3 + np.sinh(np.linspace(-14, 14, 8001))
    total = np.trapezoid(np.exp(density.score_samples(grid[:, None])), grid)
    assert total == pytest.approx(1, abs=2e-3)


def test_rounded_data_keeps_a_smooth_density():
    values = np.random.default_rng(1).normal(size=(500, 1)).round(1)
    assert 0.15 < ak.KernelDensity().fit(values).kernel_["lengthscale"] < 0.6


def test_units_change_nothing():
    plain, shifted = (
        ak.NadarayaWatson("Matern32").fit(x, Y[:60]).predict(x) for x in (POINTS, POINTS * [1e6, 1e-6] + 5)
    )
    np.testing.assert_allclose(plain, shifted, atol=1e-5)


def test_a_found_kernel_serves_without_its_noise_and_a_fixed_length_stays():
    assert ak.NadarayaWatson(ak.parse_kernel("SE + WN * Lin")).fit(X, Y).kernel_.structure == "SE"
    assert ak.NadarayaWatson("SE(lengthscale=fixed(2))").fit(X, Y).kernel_["lengthscale"] == 2


@pytest.mark.parametrize("text", ["Lin", "SE * Per", "SE + Cos", "RW", "C", "WN", "CP(SE, SE)"])
def test_other_kernels_are_refused(text):
    for smoother in (ak.NadarayaWatson(text), ak.KernelDensity(text)):
        with pytest.raises(ak.InputError, match="cannot serve as a weight"):
            smoother.fit(X, Y)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("SE[0] + SE[1]", "is no density"),
        ("SE * Cat[1]", "is no density"),
        ("RQ", "too slowly"),
        ("SE[2]", "last input"),
    ],
)
def test_what_has_no_finite_mass_is_no_density(text, why):
    with pytest.raises(ak.InputError, match=why):
        ak.KernelDensity(text).fit(POINTS)
