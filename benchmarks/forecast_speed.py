"""CPU seconds for a search and forecast on the M3 monthly sample, beside statsforecast's AutoARIMA.

python -m benchmarks.forecast_speed [COUNT]. AUTOKERNEL_PEERS names an interpreter that has statsforecast.
The two take turns, series by series, after a warm-up.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import autokernel as ak
from benchmarks.common import print_table
from benchmarks.forecast_m3 import series_of


def our_seconds(series):
    began = time.process_time()
    result = ak.search(series.train)
    searched = time.process_time()
    result.forecast(len(series.test), level=95)
    return searched - began, time.process_time() - searched


def their_seconds(peer, series):
    print(json.dumps([series.train["y"].tolist(), len(series.test)]), file=peer.stdin, flush=True)
    return float(peer.stdout.readline())


def main(count):
    sample = series_of("monthly", "sample")
    sample = sample[:: max(len(sample) // count, 1)]
    command = [os.environ.get("AUTOKERNEL_PEERS", sys.executable), Path(__file__).with_name("autoarima.py")]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_core
    ) as peer:
        turns = [(*our_seconds(series), their_seconds(peer, series)) for series in sample[-2:] + sample]
    search, forecast, theirs = np.mean(turns[2:], axis=0)
    figures = (search, forecast, theirs, (search + forecast) / theirs)
    header = ("Series", "Search, s", "Forecast, s", "AutoARIMA, s", "Ratio")
    print_table(header, [(len(sample), *(f"{figure:.3f}" for figure in figures))])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 143)
