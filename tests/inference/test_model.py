import mpmath
import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.inference import Inputs, Model, Problem, evaluate, maximise
from autokernel.inference.dense import Dense
from autokernel.kernels import parse_kernel

TEXT = (
    "SE(sd=3, lengthscale=20) + WN(sd=0.5)"
    " + Matern12(sd=1, lengthscale=90) * Per(sd=1, lengthscale=1, period=12)"
)


def model_of(text, x, y, **options):
    problem = Problem(Inputs(x), y, **options)
    return Model(problem.to_scaled(parse_kernel(text)), problem)


def drawn(n, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(100, 100 + n, n))
    return x, 50 + np.linalg.cholesky(parse_kernel(TEXT)(x)) @ rng.standard_normal(n)


@pytest.mark.parametrize("n", [40, 500])
def test_posterior_matches_a_vague_constant_in_plain_algebra(n):
    x, y = drawn(n)
    model, kernel, new = model_of(TEXT, x, y), parse_kernel(TEXT), np.array([100 + n + 5.0, 110, 90])
    inverse, cross = np.linalg.inv(kernel(x) + 1e6), kernel(new, x) + 1e6
    mean, variance = model.predict(new, noise=True)
    np.testing.assert_allclose(mean, 50 + cross @ inverse @ (y - 50), atol=0.01)
    prior = kernel.diagonal(new) + 1e6
    np.testing.assert_allclose(
        variance, prior - np.sum(cross * np.linalg.solve(kernel(x) + 1e6, cross.T).T, 1), rtol=0.01
    )
    np.testing.assert_allclose(model.mean + model.parts.sum(axis=0), y, atol=1e-6)
    draws = model.sample(new, 4000, np.random.default_rng(1), noise=True)
    np.testing.assert_allclose(draws.var(axis=0), variance, rtol=0.1)


def test_leaving_one_out_matches_a_refit():
    x, y = drawn(60)
    model = model_of(TEXT, x, y, has_mean=False)
    errors, deviations = model.leave_one_out()
    mean, variance = model.given(np.delete(np.arange(60), 17)).predict(x[17:18], noise=True)
    assert (errors[17], deviations[17]) == pytest.approx((y[17] - mean[0], np.sqrt(variance[0])), rel=0.01)


def test_the_log_transform_pays_its_jacobian():
    x, y = drawn(50)
    on_logs, logged = model_of(TEXT, x, np.log(y)), model_of(TEXT, x, y, transform=Transform.LOG)
    assert logged.nll == pytest.approx(on_logs.nll + np.log(y).sum())


def test_error_bars_are_fixed_noise():
    x, y = drawn(50)
    with_bars = model_of("SE(sd=3, lengthscale=9) + WN(sd=0.3)", x, y, error=np.full(50, 0.4))
    assert with_bars.nll == pytest.approx(model_of("SE(sd=3, lengthscale=9) + WN(sd=0.5)", x, y).nll)


@pytest.mark.parametrize("seed", range(3))
def test_reaches_scikit_learns_optimum(seed):
    x, y = drawn(80, seed)
    start = model_of("SE(sd=2, lengthscale=3) + WN(sd=1)", x, y - 50, has_mean=False)
    theirs = GaussianProcessRegressor(4 * RBF(3) + WhiteKernel(1)).fit(x[:, None], y - 50)
    fitted = Model(maximise(start.scaled_kernel, start.problem).kernel, start.problem)
    assert fitted.nll < -theirs.log_marginal_likelihood_value_ + 0.01


def test_variances_of_a_product_of_lines_with_tiny_noise():
    x, new = np.arange(10.0), np.array([4.5, 12.0])
    model = model_of(
        "Lin(sd=1, location=-1) * Lin(sd=1, location=-2) + WN(sd=0.005)", x, (x + 1) * (x + 2), has_mean=False
    )
    with mpmath.workdps(50):
        shape = [mpmath.mpf(t + 1) * (t + 2) for t in x]
        weight_variance = 1 / (1 + sum(value**2 for value in shape) / mpmath.mpf(0.005) ** 2)
    np.testing.assert_allclose(
        model.predict(new)[1], float(weight_variance) * ((new + 1) * (new + 2)) ** 2, rtol=0.01
    )


def test_long_spans_and_gaps_match_dense_slices():
    """Stretches a million steps apart are independent, so their likelihoods add up."""
    text = "Matern12(sd=1, lengthscale=60) * Per(sd=1, lengthscale=0.7, period=fixed(24))"
    text += " + SE(sd=2, lengthscale=5) + WN(sd=0.3)"
    rng, rows = np.random.default_rng(0), np.arange(300.0)
    stretches = rng.standard_normal((20, 300)) @ np.linalg.cholesky(parse_kernel(text)(rows)).T
    whole = model_of(text, (rows + 1e6 * np.arange(20)[:, None]).ravel(), stretches.ravel(), has_mean=False)
    slices = [model_of(text, rows, values, has_mean=False) for values in stretches]
    expected = sum(evaluate(part.scaled_kernel, part.problem, solvers=[Dense]).nll for part in slices)
    assert whole.nll == pytest.approx(expected, abs=0.1)


def test_a_kernel_that_needs_a_full_matrix_is_refused_on_long_series():
    x = np.arange(50_000.0)
    with pytest.raises(InputError, match="limited to 4,000 rows"):
        _ = model_of("RQ(sd=1, lengthscale=5, alpha=1) + WN(sd=1)", x, np.sin(x)).nll
