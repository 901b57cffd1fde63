import json

import numpy as np
import pandas as pd
import pytest
from random_kernels import BASES, SERIES_BASES, dense_nll, random_base, random_times, random_tree

from autokernel import kernels
from autokernel.errors import InputError
from autokernel.inference import FINE, Inputs, Likelihood, Model, Problem, evaluate
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import Dense
from autokernel.inference.scattered import Scattered
from autokernel.inference.semiseparable import Semiseparable
from autokernel.kernels import WN, parse_kernel


def drawn(kernel, x, rng, **options):
    values = np.linalg.cholesky(kernel(x)) @ rng.standard_normal(len(x))
    problem = Problem(Inputs(x, **options), values, has_mean=bool(rng.integers(2)))
    return problem.to_scaled(kernel), problem


def random_case(seed, bases=BASES, columns=1):
    rng = np.random.default_rng(seed)
    kernel = random_tree(rng, bases=bases, columns=columns) + WN(sd=0.2)
    if columns > 1:
        return drawn(kernel, rng.uniform(-1, 1, (40, columns)), rng, is_series=False)
    return drawn(kernel, random_times(rng, 60), rng)


def semiseparable_case(seed, tolerance=FINE):
    """Some products, such as of two Materns, are dense only, so draw again."""
    try:
        kernel, problem = random_case(seed, SERIES_BASES)
        return kernel, problem, evaluate(kernel, problem, tolerance, [Semiseparable])
    except InputError:
        return semiseparable_case(seed + 1000, tolerance)


def assert_gradient_matches_differences(likelihood, solver):
    covariance, problem = likelihood.covariance, likelihood.problem

    def nll(at, step):
        theta = covariance.theta + step * (np.arange(len(covariance.theta)) == at)
        moved = Covariance(covariance.layout, covariance.nodes, theta, problem.x)
        return Likelihood(problem, moved, likelihood.solver.tolerance, [solver]).nll

    expected = [(nll(at, 1e-5) - nll(at, -1e-5)) / 2e-5 for at in covariance.layout.free]
    np.testing.assert_allclose(likelihood.derivatives()[0], expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("kind", BASES)
def test_each_base_kernel(kind):
    rng = np.random.default_rng(0)
    kernel, problem = drawn(random_base(rng, kind) + WN(sd=0.1), np.linspace(-1, 1, 50), rng)
    assert_gradient_matches_differences(evaluate(kernel, problem, solvers=[Dense]), Dense)


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("seed", range(30))
def test_dense_matches_plain_algebra_and_differences(seed, columns):
    kernel, problem = random_case(seed, columns=columns)
    solver = Dense if columns == 1 else Scattered
    likelihood = evaluate(kernel, problem, solvers=[solver])
    expected = dense_nll(kernel(problem.x), problem.y - likelihood.mean) + problem.n * np.log(problem.spread)
    assert likelihood.nll == pytest.approx(expected, abs=1e-7)
    assert_gradient_matches_differences(likelihood, solver)


@pytest.mark.parametrize("seed", range(60))
def test_solvers_agree(seed):
    kernel, problem, fast = semiseparable_case(seed)
    exact = evaluate(kernel, problem, solvers=[Dense])
    assert fast.nll == pytest.approx(exact.nll, abs=0.03)
    assert_gradient_matches_differences(fast, Semiseparable)
    information = exact.derivatives()[1]
    sizes = np.sqrt(information.diagonal()) + 1
    assert np.abs((fast.derivatives()[1] - information) / np.outer(sizes, sizes)).max() < 0.1
    x = np.random.default_rng(seed).uniform(-1.2, 1.3, (9, 1))
    terms = fast.covariance.layout.signal_terms[::2]
    if terms:
        means, variances = exact.solver.condition(x, terms, problem.targets)
        found = fast.solver.condition(x, terms, problem.targets)
        assert np.abs(found[0] - means).max() < 0.05 * np.sqrt(variances.max()) + 1e-3
        np.testing.assert_allclose(found[1], variances, rtol=0.05, atol=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "Per(sd=1, lengthscale=0.3, period=fixed(0.25)) * Matern12(sd=1, lengthscale=2)",
        "Per(sd=1, lengthscale=1, period=fixed(0.125)) * Per(sd=1, lengthscale=1, period=fixed(0.5))",
        "SE[1](sd=1, lengthscale=0.4) + Lin[1](sd=1, location=fixed(0)) + RW(sd=1, origin=-1.1)",
        "SE[1](sd=1, lengthscale=0.8) * Cos(sd=1, period=0.3)",
        "SE(sd=1, lengthscale=0.004) + Matern12(sd=1, lengthscale=0.0001) + Outliers(sd=3, at=[0, 0.5])",
    ],
)
def test_aliases_curves_and_rapid_decay(text):
    rng = np.random.default_rng(1)
    x = np.column_stack([np.linspace(-1, 1, 97), rng.permutation(np.linspace(-1, 1, 97))])
    kernel, problem = drawn(parse_kernel(text) + WN(sd=0.1), x, rng)
    fast = evaluate(kernel, problem, solvers=[Semiseparable])
    assert fast.nll == pytest.approx(evaluate(kernel, problem, solvers=[Dense]).nll, abs=0.02)
    assert_gradient_matches_differences(fast, Semiseparable)


@pytest.mark.parametrize("solver", [Dense, Semiseparable])
def test_draws_have_the_posterior_covariance(solver):
    rng = np.random.default_rng(2)
    signal = parse_kernel("Matern32(sd=1, lengthscale=0.3) + Cos(sd=1, period=0.4)")
    kernel, problem = drawn(signal + WN(sd=0.3), np.linspace(-1, 1, 40), rng)
    x, part = np.array([[1.3], [0.11], [1.1], [0.11], [-0.5]]), kernel.children[0]
    cross = part(x, problem.x)
    expected = part(x, x) - cross @ np.linalg.solve(kernel(problem.x), cross.T)
    draws = evaluate(kernel, problem, solvers=[solver]).solver.deviations(x, [0], 20_000, rng)
    np.testing.assert_allclose(np.cov(draws.T), expected, atol=0.03 * expected.max())


def published_kernel(node):
    children = [published_kernel(child) for child in node.get("children", [])]
    values = {name: value for name, value in node.items() if name not in ("type", "children")}
    return getattr(kernels, node["type"])(*children, **values)


@pytest.mark.parametrize("number", range(26))
def test_published_likelihoods(reference, number):
    entry = json.loads((reference / "published/abcd_models.json").read_text())["models"][number]
    frame = pd.read_csv(reference / f"data/tsdl/{entry['series']}.csv").sort_values("year")
    problem = Problem(Inputs(frame["year"].to_numpy()), frame["value"].to_numpy(), has_mean=False)
    model = Model(problem.to_scaled(published_kernel(entry["kernel"])), problem)
    assert model.nll == pytest.approx(entry["nll"], abs=0.05)
    assert model.n_parameters == entry["n_params"]
