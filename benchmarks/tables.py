"""Test error on the five tables and ten folds of Duvenaud et al. (2013), with default settings.

Errors are for the target standardised over the whole table, as in the paper. The NLL is for one test row.
"""

import argparse
import time

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import norm

import autokernel as ak
from benchmarks.common import print_table, reference

PUBLISHED = {
    "bach": (0.044, -0.141),
    "concrete": (0.087, 0.065),
    "puma": (0.315, 0.840),
    "servo": (0.102, 0.265),
    "housing": (0.082, 0.059),
}


def read(name):
    """The table, its inputs and its target."""
    table = pd.read_csv(reference() / f"data/tabular/{name}.csv")
    *inputs, value, _ = table.columns
    return table, inputs, value


def log_densities(result, x, y):
    """Under the mixture of the models that a prediction averages."""
    parts = []
    for model, weight in result.ensemble.members:
        mean, variance = model.predict(x, noise=True)
        density = norm.logpdf(model.transform.forward(y), mean, np.sqrt(variance))
        parts.append(np.log(weight) + density + np.log(model.transform.slope(y)))
    return logsumexp(parts, axis=0)


def score(name, folds):
    table, inputs, value = read(name)
    scale, scores, left_out = table[value].std(), [], set(inputs)
    for fold in range(1, folds + 1):
        train, test = table[table["fold"] != fold], table[table["fold"] == fold]
        began = time.process_time()
        result = ak.search(train, value=value, inputs=inputs, n_jobs=1)
        seconds, y = time.process_time() - began, test[value].to_numpy()
        errors = [
            np.mean((each.predict(test)["yhat"].to_numpy() - y) ** 2) / scale**2
            for each in (result, result.best)
        ]
        scores.append(
            [*errors, -log_densities(result, result.dataset.design(test), y).mean() - np.log(scale), seconds]
        )
        left_out &= set(result.explanation.left_out)
    mse, alone, nll, seconds = np.mean(scores, axis=0)
    figures = (f"{figure:.4f}" for figure in (mse, PUBLISHED[name][0], alone, nll, PUBLISHED[name][1]))
    return name, *figures, f"{seconds:.1f}", ", ".join(sorted(left_out))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=10, help="the paper's figures are for all ten")
    parser.add_argument("--tables", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    arguments = parser.parse_args()
    header = ("Table", "MSE", "Paper", "Winner alone", "NLL", "Paper", "CPU s a search", "Always left out")
    print_table(header, [score(name, arguments.folds) for name in arguments.tables])


if __name__ == "__main__":
    main()
