"""The time, memory and size of a page, from a fitted model on, with no backtest.

The series is hourly, with a wandering level, a daily and a weekly cycle, passing variation and noise. The
model is the one that made it, so no search or fit is counted. Each length has its own process.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from autokernel.data import ReadOptions, load
from autokernel.forecast import Ensemble
from autokernel.inference import Model
from autokernel.kernels import parse_kernel
from autokernel.report import Report
from autokernel.search import Outcome, Ranked, SearchOptions, Space
from benchmarks.common import print_table

KERNEL = (
    "RW(sd=0.25, origin=-0.04) + Matern12(sd=1.15, lengthscale=0.4) + WN(sd=1)"
    " + Per(sd=4, lengthscale=1, period=fixed(1)) + Per(sd=1.5, lengthscale=2, period=fixed(7))"
)


def report_on(rows):
    t, (walk, passing, noise) = np.arange(rows), np.random.default_rng(0).normal(size=(3, rows))
    cycles = 5 * np.sin(2 * np.pi * t / 24) + 2 * np.cos(2 * np.pi * t / 12) + 2 * np.sin(2 * np.pi * t / 168)
    y = 200 + 0.05 * walk.cumsum() + cycles + lfilter([0.5], [1, -0.9], passing) + noise
    dataset = load(y, ReadOptions(time=pd.date_range("1910-01-01", periods=rows, freq="h")))
    space = Space.of(dataset, SearchOptions(transform="none"))
    (problem,) = space.problems.values()
    model = Model(problem.to_scaled(parse_kernel(KERNEL)), problem)
    outcome = Outcome(space, [Ranked(model, 0.0, "given")])
    return Report(dataset, outcome, Ensemble.alone(model, dataset), backtest=False)


def measure(rows):
    report_on(400).html()  # Load the compiled code and the fonts.
    report, began = report_on(rows), time.process_time()
    size, seconds = len(report.html().encode()), time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{rows:,}", f"{seconds:.1f}", f"{peak:.2f}", f"{size / 1e6:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[500, 10_000, 100_000, 1_000_000])
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        header = ["Rows", "CPU seconds", "Peak memory (GB)", "Page (MB)"]
        print_table(header, pool.map(measure, parser.parse_args().rows))


if __name__ == "__main__":
    main()
