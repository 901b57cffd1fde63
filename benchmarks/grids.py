"""Mortality by age and year: the grid solvers against the dense one, and populations fitted together."""

import argparse

import numpy as np
import pandas as pd

import autokernel as ak
from autokernel.data import ReadOptions, load
from autokernel.data.transform import Transform
from autokernel.inference import FINE, Problem, evaluate
from autokernel.inference.grid_basis import GridBasis
from autokernel.inference.kronecker import Kronecker
from autokernel.inference.scattered import Scattered
from autokernel.search import SearchOptions, Space
from benchmarks.common import print_table, reference, timed

FILES = {
    "Denmark": "denmark_female.csv",
    "Sweden": "sweden_male.csv.gz",
    "England and Wales": "england_wales_male.csv",
}
COLUMNS = {"time": "year", "inputs": ["age"], "value": "deaths", "exposure": "exposure"}
PRODUCT = "Matern32(sd=2, lengthscale=80) * Matern32[1](sd=1, lengthscale=30) + WN(sd=0.15)"
SUM = (
    "Matern12[1](sd=3, lengthscale=200)"
    " + Matern32[1](sd=0.02, lengthscale=50) * Lin(sd=1, location=fixed(1980))"
    " + SE[1](sd=0.02, lengthscale=10) * RW(sd=1, origin=1949) + WN(sd=0.02)"
)


class Unlimited(Scattered):
    """The dense solver, past its limit on rows."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.cost = 0.0


def read(name):
    return pd.read_csv(reference() / f"data/tabular/mortality_{FILES[name]}").assign(population=name)


def solvers():
    """CPU seconds for a likelihood and its gradient, on Denmark's 6,262 cells."""
    counted = Space.of(load(read("Denmark"), ReadOptions(**COLUMNS)), SearchOptions()).problems[Transform.LOG]
    plain = Problem(counted.inputs, counted.y * counted.spread)
    for case, text, problem, solver in (
        ("One product, constant noise", PRODUCT, plain, Kronecker),
        ("Three terms, noise from the counts", SUM, counted, GridBasis),
    ):

        def run(kind, problem=problem, text=text):
            likelihood = evaluate(problem.to_scaled(ak.parse_kernel(text)), problem, FINE, [kind])
            return likelihood.nll, likelihood.derivatives()[0]

        run(solver)
        (fast, seconds), (exact, dense_seconds) = (
            timed(lambda s=solver: run(s)),
            timed(lambda: run(Unlimited)),
        )
        gaps = abs(fast[0] - exact[0]), np.abs(fast[1] - exact[1]).max() / np.abs(exact[1]).max()
        speeds = f"{dense_seconds:.1f}", f"{seconds:.3f}", f"{dense_seconds / seconds:.0f}"
        yield case, solver.__name__, *speeds, *(f"{gap:.1e}" for gap in gaps)


def errors(result, test):
    """For each population: the RMSE of the log rate, and the mean Poisson deviance."""
    expected = result.predict(test)["yhat"].to_numpy() * test["exposure"]
    deaths = test["deaths"]
    squares = np.log((deaths + 0.5) / (expected + 0.5)) ** 2
    deviance = 2 * (deaths * np.log(deaths.clip(lower=1e-9) / expected) - deaths + expected)
    means = pd.DataFrame({"rmse": squares, "deviance": deviance}).groupby(test["population"]).mean()
    return means.assign(rmse=np.sqrt(means["rmse"]))


def populations(effort):
    """Fitted on 1961 to 2001, the years that all three have, and projected over the last ten."""
    table = pd.concat(map(read, FILES), ignore_index=True).query("year >= 1961")
    train, test, options = (
        table.query("year <= 2001"),
        table.query("year > 2001"),
        COLUMNS | {"effort": effort},
    )
    joint = ak.search(train, id="population", joint=True, n_jobs=1, **options)
    apart = pd.concat(
        errors(ak.search(rows, n_jobs=1, **options), test[test["population"] == name])
        for name, rows in train.groupby("population")
    )
    scores = apart.add_suffix(" apart").join(errors(joint, test).add_suffix(" together")).sort_index(axis=1)
    scores.loc["Mean"] = scores.mean()
    print(f"Together: {joint.best.kernel.structure}\n")
    print_table(
        ("Population", *scores.columns),
        [(name, *(f"{v:.3f}" for v in row)) for name, row in scores.iterrows()],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="default", help="quick takes about a third of the time")
    parser.add_argument("--only", choices=["solvers", "populations"])
    arguments = parser.parse_args()
    if arguments.only != "populations":
        header = (
            "Kernel",
            "Solver",
            "Dense, s",
            "Ours, s",
            "Times faster",
            "Gap in NLL",
            "Relative gap in gradient",
        )
        print_table(header, list(solvers()))
    if arguments.only != "solvers":
        populations(arguments.effort)


if __name__ == "__main__":
    main()
