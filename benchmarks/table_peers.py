"""Tables beside their peers: scikit-learn's speed on concrete, and PyKrige's error on the meuse map.

It needs `pip install pykrige`.
"""

import argparse
import itertools
import warnings

import numpy as np
import pandas as pd
from pykrige.ok import OrdinaryKriging
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import autokernel as ak
from benchmarks.common import print_table, reference, timed
from benchmarks.tables import read


def concrete(fold):
    """CPU seconds and NLL of one SE with a lengthscale for each input, and the seconds of a whole search."""
    table, inputs, value = read("concrete")
    train = table[table["fold"] != fold]
    x = ((train[inputs] - train[inputs].mean()) / train[inputs].std()).to_numpy()
    peer = GaussianProcessRegressor(
        ConstantKernel() * RBF(np.ones(len(inputs))) + WhiteKernel(), normalize_y=True
    )
    text, options = " * ".join(f"SE[{name}]" for name in inputs) + " + WN", {"value": value, "inputs": inputs}
    ak.fit(train.head(100), text, **options)  # Loads the compiled code.
    _, peer_seconds = timed(lambda: peer.fit(x, train[value]))
    peer_nll = len(train) * np.log(train[value].std(ddof=0)) - peer.log_marginal_likelihood_value_
    fitted, seconds = timed(lambda: ak.fit(train, text, **options))
    _, search_seconds = timed(lambda: ak.search(train, n_jobs=1, **options))
    return peer_seconds, seconds, search_seconds, peer_nll, fitted.best.nll


def concrete_row(label, peer_seconds, seconds, search_seconds, peer_nll, nll):
    speeds = f"{peer_seconds:.2f}", f"{seconds:.3f}", f"{peer_seconds / seconds:.1f}"
    return label, *speeds, f"{peer_nll:.2f}", f"{nll:.2f}", f"{search_seconds / peer_seconds:.1f}"


def meuse():
    """Leave-one-out error in log zinc. Both sides fit their parameters once, on all the rows."""
    table = pd.read_csv(reference() / "data/tabular/meuse.csv")
    x, y, z = table["x"].to_numpy(float), table["y"].to_numpy(float), np.log(table["zinc"].to_numpy())
    for variogram, lags in itertools.product(("spherical", "exponential", "gaussian"), (6, 30)):
        fitted = OrdinaryKriging(x, y, z, variogram, nlags=lags, weight=lags > 6).variogram_model_parameters
        names = ("psill", "range", "nugget")
        errors = []
        for row in range(len(z)):
            others = np.arange(len(z)) != row
            kriging = OrdinaryKriging(
                x[others], y[others], z[others], variogram, dict(zip(names, fitted, strict=True))
            )
            errors.append(kriging.execute("points", x[[row]], y[[row]])[0][0] - z[row])
        yield f"PyKrige, {variogram}, {lags} lags", f"{np.sqrt(np.mean(np.square(errors))):.4f}"
    for inputs in (["x", "y"], ["x", "y", "dist"]):
        best = ak.search(table, value="zinc", inputs=inputs, n_jobs=1).best
        predicted = best.explanation.fit.held_out.predicted
        error = np.sqrt(np.mean((np.log(predicted) - z) ** 2))
        yield f"autokernel on {', '.join(inputs)}: {best.kernel.structure}", f"{error:.4f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=10, help="of concrete")
    folds = parser.parse_args().folds
    warnings.filterwarnings("ignore", module="sklearn")
    header = (
        "Fold",
        "scikit-learn, s",
        "Ours, s",
        "Times faster",
        "Its NLL",
        "Our NLL",
        "Our search / its fit",
    )
    runs = {fold: concrete(fold) for fold in range(1, folds + 1)}
    runs["Mean"] = np.mean(list(runs.values()), axis=0)
    print_table(header, [concrete_row(label, *figures) for label, figures in runs.items()])
    print_table(("Method", "Leave-one-out RMSE of log zinc"), list(meuse()))


if __name__ == "__main__":
    main()
