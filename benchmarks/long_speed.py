"""Long series: the search beside Prophet's one fit, and growth from file to report.

python -m benchmarks.long_speed [prophet] [growth]. AUTOKERNEL_PEERS names an interpreter that has Prophet.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import autokernel as ak
from benchmarks.common import print_table
from benchmarks.long_forecasts import SERIES, read, run_peer


def against_prophet(name):
    dataset = read(name)
    ours = ak.search(dataset.take(slice(-SERIES[name][2]))).outcome.seconds
    ((_, theirs),) = run_peer("Prophet", name, dataset, [dataset.n])
    return name, dataset.n, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"


def sensor(n):
    """Every five minutes: a daily, a weekly and a yearly cycle, drift, and correlated noise."""
    rng, days = np.random.default_rng(n), np.arange(n) / 288
    cycles = (
        3 * np.exp(np.cos(2 * np.pi * days))
        + 2 * np.sin(2 * np.pi * days / 7)
        + 4 * np.sin(2 * np.pi * days / 365.25)
    )
    noise = lfilter([0.2], [1, -0.98], rng.standard_normal(n)) + 0.5 * rng.standard_normal(n)
    values = 50 + cycles + np.cumsum(rng.normal(0, 0.003, n)) + noise
    return pd.DataFrame(
        {"time": pd.date_range("2010-01-01", periods=n, freq="5min"), "load": values.round(3)}
    )


def file_to_report(n, folder):
    source, page, summary = (Path(folder, f"{n}.{suffix}") for suffix in ("csv", "html", "json"))
    sensor(n).to_csv(source, index=False)
    began = time.perf_counter()
    command = [sys.executable, "-m", "autokernel", "report", source, "-o", page, "--json", summary]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The report on {n:,} rows failed.")
    seconds, parts = time.perf_counter() - began, pd.read_json(summary, typ="series")["components"]
    periods = sorted({round(part["period"], 2) for part in parts if part["period"]})
    return (
        f"{n:,}",
        f"{seconds:.0f}",
        f"{usage.ru_maxrss / 1e6:.2f}",
        f"{page.stat().st_size / 1e6:.2f}",
        periods,
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ("prophet", "growth")
    if "prophet" in parts:
        ak.search(ak.example_path("airline"))
        header = ("Series", "Rows", "Whole search, s", "Prophet's fit, s", "Times faster")
        print_table(header, map(against_prophet, ("vic_elec", "melbourne")))
    if "growth" in parts:
        with tempfile.TemporaryDirectory() as folder:
            runs = (file_to_report(n, folder) for n in (10_000, 100_000, 1_000_000))
            print_table(("Rows", "Seconds", "Peak memory, GB", "Page, MB", "Periods found, days"), runs)
