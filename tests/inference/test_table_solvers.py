import numpy as np
import pytest
from random_kernels import dense_nll

from autokernel.inference import FINE, Inputs, Likelihood, Model, Problem, evaluate, inputs, vecchia
from autokernel.inference.counts import working_rates
from autokernel.inference.covariance import Covariance
from autokernel.inference.grid_basis import GridBasis
from autokernel.inference.kronecker import Kronecker
from autokernel.inference.neighbours import earlier_neighbours
from autokernel.inference.scattered import Scattered
from autokernel.inference.vecchia import Vecchia
from autokernel.kernels import parse_kernel
from autokernel.search.products import off_grid
from autokernel.search.rewriting import everywhere

NOISE = " + WN(sd=0.2)"
ONE_PRODUCT = [
    "SE(sd=1, lengthscale=0.5) * Matern12[1](sd=1, lengthscale=2) * Cat[2](sd=1, contrast=0.4)",
    "Matern(sd=1, lengthscale=0.5, order=0.8) * PowerExp[1](sd=1, lengthscale=2, power=1.3)",
    "RW(sd=1, origin=-1.1) * Lin[1](sd=1, location=-1) * Mix[2](sd=1, weights=[1, 0.5, -2])",
    "Per(sd=1, lengthscale=1, period=0.7) * RQ(sd=1, lengthscale=1, alpha=2) * SE[1](sd=1, lengthscale=1)",
]
SEPARABLE = [
    *ONE_PRODUCT,
    f"{ONE_PRODUCT[0]} + {ONE_PRODUCT[2]} + C(sd=1) + WN(sd=0.1) * Lin(sd=1, location=-2)",
    "(SE(sd=1, lengthscale=0.3) + Lin(sd=1, location=0.25)) * Matern32[1](sd=1, lengthscale=1)",
]
ANY = [
    *SEPARABLE,
    "Matern52[0, 1](sd=1, lengthscale=0.8)",
    "RQ[1, 0](sd=1, lengthscale=[2, 0.5], alpha=0.7) * SE[0, 2](sd=1, lengthscale=3)",
    "Matern[0, 1](sd=1, lengthscale=[fixed(1), 2], order=1.7) + CP[1](C(sd=1), 0, location=1, steepness=5)",
]


def on_grid(text, rows=slice(None)):
    rng = np.random.default_rng(0)
    axes = np.linspace(-1, 1, 16), np.sort(rng.uniform(0, 4, 12)), np.arange(3.0)
    x = rng.permutation(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3))[rows]
    kernel = parse_kernel(text + NOISE)
    values = np.linalg.cholesky(kernel(x)) @ rng.standard_normal(len(x))
    problem = Problem(Inputs(x, is_series=False), values)
    return kernel, x, values, problem


def differences(likelihood):
    covariance, problem = likelihood.covariance, likelihood.problem

    def nll(at, step):
        theta = covariance.theta + step * (np.arange(len(covariance.theta)) == at)
        moved = Covariance(covariance.layout, covariance.nodes, theta, problem.x)
        return Likelihood(problem, moved, FINE, [type(likelihood.solver)]).nll

    return [(nll(at, 1e-5) - nll(at, -1e-5)) / 2e-5 for at in covariance.layout.free]


@pytest.mark.parametrize("text", ANY)
def test_dense_matches_plain_algebra_in_the_users_units(text):
    kernel, x, values, problem = on_grid(text, slice(60))
    model = Model(problem.to_scaled(kernel), problem)
    assert model.nll == pytest.approx(dense_nll(kernel(x), values - model.mean), abs=1e-7)
    np.testing.assert_allclose(model.kernel(x), kernel(x), atol=1e-12)
    assert parse_kernel(str(model.scaled_kernel)) == model.scaled_kernel
    gradient = model.likelihood.derivatives()[0]
    np.testing.assert_allclose(gradient, differences(model.likelihood), rtol=1e-4, atol=1e-4)


def assert_agrees_with_dense(solver, kernel, problem, error):
    scaled = problem.to_scaled(kernel)
    exact, fast = (evaluate(scaled, problem, 1e-6, [kind]) for kind in (Scattered, solver))
    assert fast.nll == pytest.approx(exact.nll, abs=error)
    for found, expected in zip(fast.derivatives(), exact.derivatives(), strict=True):
        np.testing.assert_allclose(found, expected, rtol=30 * error, atol=30 * error)
    np.testing.assert_allclose(fast.solver.inverse_diagonal(), exact.solver.inverse_diagonal(), rtol=error)
    np.testing.assert_allclose(
        fast.solver.colour(fast.solver.whiten(problem.targets)), problem.targets, atol=1e-7
    )
    x, terms = problem.x[:7] + [0.3, 0.02, 0], fast.covariance.layout.signal_terms[::2]
    found, expected = (each.solver.condition(x, terms, problem.targets) for each in (fast, exact))
    np.testing.assert_allclose(np.vstack(found), np.vstack(expected), atol=30 * error)
    draws = fast.solver.deviations(x, terms, 4000, np.random.default_rng(0))
    np.testing.assert_allclose(draws.var(axis=0), expected[1], rtol=0.15, atol=1e-6)


@pytest.mark.parametrize("text", ONE_PRODUCT)
def test_kronecker_agrees_with_dense(text):
    kernel, _, _, problem = on_grid(text)
    assert_agrees_with_dense(Kronecker, kernel, problem, 1e-6)


@pytest.mark.parametrize("text", SEPARABLE)
def test_grid_basis_agrees_with_dense_with_cells_missing_and_repeated(text):
    kernel, _, _, problem = on_grid(text, np.r_[0:500, 0:20])
    assert_agrees_with_dense(GridBasis, kernel, problem, 1e-4)


@pytest.mark.parametrize("text", ANY)
def test_vecchia_is_exact_given_every_earlier_row_and_its_gradient_is_its_own(text, monkeypatch):
    monkeypatch.setattr(vecchia, "DENSE_ROWS", 35)
    kernel, _, _, problem = on_grid(text, slice(41))
    exact, fast = (
        evaluate(problem.to_scaled(kernel), problem, FINE, [kind]) for kind in (Scattered, Vecchia)
    )
    assert fast.nll == pytest.approx(exact.nll, abs=1e-7)
    x, terms = problem.x[:7] + [0.3, 0.02, 0], fast.covariance.layout.signal_terms[::2]
    found, expected = (each.solver.condition(x, terms, problem.targets) for each in (fast, exact))
    np.testing.assert_allclose(np.vstack(found), np.vstack(expected), atol=1e-7)
    monkeypatch.setattr(inputs, "neighbour_count", lambda n: 5)
    rough = evaluate(problem.to_scaled(kernel), problem.take(slice(None)), FINE, [Vecchia])
    np.testing.assert_allclose(rough.derivatives()[0], differences(rough), rtol=1e-4, atol=1e-4)


def test_a_line_that_starts_with_its_zero_on_a_level_has_the_right_slope():
    kernel, _, _, problem = on_grid("Lin(sd=1, location=0.2) * Matern32[1](sd=1, lengthscale=1)")
    assert_agrees_with_dense(GridBasis, everywhere(kernel, off_grid), problem, 1e-4)


def test_vecchia_is_close_on_a_map():
    rng = np.random.default_rng(0)
    x, kernel = rng.uniform(0, 10, (2600, 2)), parse_kernel("Matern32[0, 1](sd=1, lengthscale=1)" + NOISE)
    problem = Problem(Inputs(x, is_series=False), np.linalg.cholesky(kernel(x)) @ rng.standard_normal(len(x)))
    exact, fast = (
        evaluate(problem.to_scaled(kernel), problem, FINE, [kind]) for kind in (Scattered, Vecchia)
    )
    assert fast.nll == pytest.approx(exact.nll, abs=5)


def test_neighbours_are_the_nearest_earlier_rows():
    points = np.random.default_rng(0).uniform(size=(300, 2))
    sets = earlier_neighbours(points, 6).T
    for place, (*near, row) in enumerate(sets.tolist()):
        earlier = sets[:place, -1]
        nearest = earlier[np.argsort(np.linalg.norm(points[earlier] - points[row], axis=1))[:6]]
        assert set(near) - {-1} == set(nearest.tolist())


@pytest.mark.parametrize("expected", [0.3, 3, 300])
def test_working_rates_are_calibrated_even_where_counts_are_zero(expected):
    counts = np.random.default_rng(0).poisson(expected, 4000).astype(float)
    rates, errors = working_rates(np.arange(4000.0)[:, None], counts, np.full(4000, 100.0))
    misses, weights = np.log(rates / (expected / 100)), (rates / errors) ** 2
    assert abs(np.average(misses, weights=weights)) < 0.1
    assert np.mean(misses**2 * weights) == pytest.approx(1, abs=0.2)
