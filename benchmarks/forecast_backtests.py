"""Backtests on Prophet's own examples, beside Prophet with its defaults at the same origins.

python -m benchmarks.forecast_backtests. AUTOKERNEL_PEERS names an interpreter that has Prophet.
"""

import numpy as np

import autokernel as ak
from autokernel.data import load
from benchmarks.common import print_table, reference
from benchmarks.long_forecasts import ask_peer

CASES = [(name, horizon) for name in ("pedestrians_covid", "peyton_manning") for horizon in (30, 365)]


def errors(name, horizon):
    dataset = load(reference() / f"data/long/{name}.csv")
    ours = ak.backtest(dataset, horizon)
    ends = (dataset.axis.index.get_indexer(ours.forecasts["cutoff"].unique()) + 1 + horizon).tolist()
    theirs = np.ravel([forecast for forecast, _ in ask_peer("Prophet", dataset, horizon, [], ends)])
    maes = ours.overall["mae"], np.abs(theirs - ours.forecasts["y"]).mean(), ours.overall["naive_mae"]
    return *(f"{mae:.5g}" for mae in maes), f"{ours.overall['coverage-95']:.0%}"


if __name__ == "__main__":
    header = ("MAE", "Horizon", "autokernel", "Prophet", "Seasonal naive", "Our 95% coverage")
    print_table(header, ((*case, *errors(*case)) for case in CASES))
