"""The solvers and one fit, beside celerite2, LAPACK and scikit-learn: python -m benchmarks.solvers."""

import warnings

import celerite2
import numpy as np
import pandas as pd
from celerite2 import terms
from scipy.linalg import lapack
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ExpSineSquared, WhiteKernel

import autokernel as ak
from autokernel.inference import Inputs, Problem, evaluate
from autokernel.inference.dense import Dense
from autokernel.inference.semiseparable import Semiseparable
from autokernel.kernels import WN, Cos, Matern12, parse_kernel, sum_of
from benchmarks.common import print_table, reference, side_by_side


def noise_problem(x):
    return Problem(Inputs(x), np.random.default_rng(0).standard_normal(len(x)), has_mean=False)


def against_celerite(n, rank):
    """Each starts from its own kernel object, on uneven times, and builds its generators."""
    problem = noise_problem(np.sort(np.random.default_rng(1).uniform(-1, 1, n)))
    periods, lengths = np.geomspace(0.01, 1, rank // 2), np.geomspace(0.05, 2, rank // 2)
    pairs = list(zip(periods, lengths, strict=True))
    ours = sum_of(
        Matern12(sd=1, lengthscale=length) * Cos(sd=1, period=period) for period, length in pairs
    ) + WN(sd=1)
    theirs = terms.TermSum(
        *(terms.ComplexTerm(a=1, b=0, c=1 / length, d=2 * np.pi / period) for period, length in pairs)
    )
    process, times = celerite2.GaussianProcess(theirs), problem.x[:, 0]

    def their_nll():
        process.compute(times, diag=1.0, check_sorted=False)
        return n * np.log(problem.spread) - process.log_likelihood(problem.y)

    (fast, nll), (slow, other) = side_by_side(
        lambda: evaluate(ours, problem, solvers=[Semiseparable]).nll, their_nll, repeats=7 + 200_000 // n
    )
    return n, rank, f"{fast * 1e3:.2f}", f"{slow * 1e3:.2f}", f"{slow / fast:.1f}", f"{abs(nll - other):.0e}"


def against_lapack(n=1000):
    problem = noise_problem(np.linspace(-1, 1, n))
    kernel = parse_kernel(
        "SE(sd=1, lengthscale=1) + SE(sd=1, lengthscale=2) * Per(sd=1, lengthscale=1, period=0.1)"
        " + SE(sd=0.3, lengthscale=0.05) + SE(sd=0.1, lengthscale=0.01) + WN(sd=0.5)"
    )
    matrix = kernel(problem.x).T
    (ours, _), (bare, _) = side_by_side(
        lambda: evaluate(kernel, problem, solvers=[Dense]).derivatives(),
        lambda: lapack.dpotri(lapack.dpotrf(matrix, clean=False)[0], overwrite_c=True),
        repeats=30,
    )
    return f"{ours * 1e3:.1f}", f"{bare * 1e3:.1f}", f"{ours / bare:.2f}"


def against_scikit_learn():
    """The same start. Its periodic kernel keeps a constant part, and its lengthscale has our meaning."""
    frame = pd.read_csv(reference() / "data/tsdl/03-mauna.csv")
    x, y = frame[["year"]].to_numpy(), frame["value"].to_numpy()
    ours = (
        "SE(sd=50, lengthscale=50) + SE(sd=2, lengthscale=100) * Per(sd=1, lengthscale=1, period=1)"
        " + SE(sd=0.5, lengthscale=1) + SE(sd=0.1, lengthscale=0.1) + WN(sd=0.1)"
    )
    theirs = 50**2 * RBF(50) + 2**2 * RBF(100) * ExpSineSquared(1, 1) + 0.5**2 * RBF(1)
    theirs += 0.1**2 * RBF(0.1) + WhiteKernel(0.1**2)
    (fast, result), (slow, regressor) = side_by_side(
        lambda: ak.fit(y, time=x[:, 0], kernel=ours, mean="zero", transform="none"),
        lambda: GaussianProcessRegressor(theirs).fit(x, y),
        repeats=3,
    )
    nlls = result.best.nll, -regressor.log_marginal_likelihood_value_
    return f"{fast:.3f}", f"{slow:.2f}", f"{slow / fast:.0f}", *(f"{nll:.2f}" for nll in nlls)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases = (against_celerite(n, rank) for n in (1000, 100_000) for rank in (8, 16, 32, 64))
    print_table(("Rows", "Rank", "autokernel, ms", "celerite2, ms", "Times faster", "NLLs differ by"), cases)
    print_table(("Dense with gradient, ms", "potrf + potri, ms", "Ratio"), [against_lapack()])
    print_table(
        ("ak.fit, s", "scikit-learn, s", "Times faster", "Our NLL", "Its NLL"), [against_scikit_learn()]
    )
