"""Extrapolation and interpolation on the 13 series of Lloyd et al. (2014), on their splits.

python -m benchmarks.forecast_original [extrapolation | interpolation]. Each figure is the RMSE over that of
the best of their nine methods.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import gmean

import autokernel as ak
from benchmarks.common import print_table, reference

UNEVEN = ["05-temperature", "06-internet", "12-births"]


def training_rows(task, name):
    folder = reference() / "data/tsdl"
    if task == "extrapolation":
        return np.arange(pd.read_csv(folder / "splits.csv", index_col="series").loc[name, "n_train"])
    rows = pd.read_csv(folder / "interpolation_train_rows.csv")
    return rows.loc[rows["series"] == name, "row"].to_numpy()


def errors(task, name):
    """The RMSE of the forecast, and of the winner alone."""
    rows, kept = pd.read_csv(reference() / f"data/tsdl/{name}.csv"), training_rows(task, name)
    result, test = ak.search(rows.iloc[kept]), rows.drop(kept)
    medians = (each.predict(test["year"].to_numpy())["yhat"].to_numpy() for each in (result, result.best))
    return [np.sqrt(np.mean((median - test["value"].to_numpy()) ** 2)) for median in medians]


def main(tasks):
    for task in tasks:
        published = pd.read_csv(reference() / f"published/{task}_rmse.csv", index_col="series")
        table = pd.DataFrame([errors(task, name) for name in published.index], published.index)
        table = table.assign(original=published["abcd_accuracy"]).div(published["best_of_9"], axis=0)
        rows = [*table.itertuples(), ("Geometric mean", *gmean(table))]
        rows.append(("The ten evenly spaced", *gmean(table.drop(UNEVEN))))
        header = (task.capitalize(), "autokernel", "Its winner alone", "The original")
        print_table(header, [(name, *(f"{value:.2f}" for value in values)) for name, *values in rows])


if __name__ == "__main__":
    main(sys.argv[1:] or ("extrapolation", "interpolation"))
