"""Forecast error on long series over eight rolling origins, beside Prophet's and MSTL's.

python -m benchmarks.long_forecasts [NAME ...]. AUTOKERNEL_PEERS names an interpreter that has the peers.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import autokernel as ak
from autokernel.data import ReadOptions, load
from benchmarks.common import print_table, reference

ORIGINS = 8
SERIES = {
    # File, value column, horizon, rows between origins, and the seasons that MSTL is told.
    "births": ("us_births_1969_1988.csv", None, 365, 320, [7, 365]),
    "taxi": ("nyc_taxi.csv", None, 96, 528, [48, 336]),
    "vic_elec": ("vic_elec.csv.gz", "demand", 336, 1968, [48, 336]),
    "melbourne": ("melbourne_temperature.csv.gz", None, 336, 1968, [48]),
}


def read(name):
    return load(reference() / "data/long" / SERIES[name][0], ReadOptions(value=SERIES[name][1]))


def run_peer(method, name, dataset, ends):
    _, _, horizon, _, seasons = SERIES[name]
    return ask_peer(method, dataset, horizon, seasons, ends)


def ask_peer(method, dataset, horizon, seasons, ends):
    """(forecast, seconds) for the last `horizon` rows before each end."""
    times = dataset.axis.times.values.astype(str).tolist()  # On the local clock
    job = {"method": method, "ds": times, "y": dataset.y.tolist(), "horizon": horizon, "seasons": seasons}
    command = [os.environ.get("AUTOKERNEL_PEERS", sys.executable), Path(__file__).with_name("long_peers.py")]
    done = subprocess.run(
        command, input=json.dumps(job | {"ends": ends}), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def ends_of(name, dataset):
    return [dataset.n - SERIES[name][3] * back for back in range(ORIGINS)]


def errors(name):
    dataset, horizon = read(name), SERIES[name][2]
    ends = ends_of(name, dataset)
    ours = [
        ak.search(dataset.take(slice(end - horizon))).predict(
            dataset.axis.times.take(slice(end - horizon, end))
        )["yhat"]
        for end in ends
    ]
    theirs = [[run[0] for run in run_peer(method, name, dataset, ends)] for method in ("Prophet", "MSTL")]
    truth = np.array([dataset.y[end - horizon : end] for end in ends])
    return [f"{np.abs(np.array(forecasts) - truth).mean():.4g}" for forecasts in (ours, *theirs)]


if __name__ == "__main__":
    names = sys.argv[1:] or ("births", "taxi", "vic_elec")
    print_table(("MAE", "autokernel", "Prophet", "MSTL"), ((name, *errors(name)) for name in names))
