"""Scattered points in two dimensions, from a CSV file to a report, by the command line."""

import argparse
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import autokernel as ak
from benchmarks.common import print_table

NOISE = 0.2


def field(x, rng, scales=((1.0, 20.0), (0.5, 1.5))):
    """Close to a draw from a sum of Matern32 kernels with these (sd, lengthscale), by random waves."""
    values = np.zeros(len(x))
    for sd, lengthscale in scales:
        for _ in range(20):
            rates = rng.standard_normal((2, 50)) * np.sqrt(3 / rng.chisquare(3, 50)) / lengthscale
            values += sd * np.sqrt(2 / 1000) * np.cos(x @ rates + rng.uniform(0, 2 * np.pi, 50)).sum(axis=1)
    return values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows, rng = parser.parse_args().rows, np.random.default_rng(0)
    x = rng.uniform(0, 100, (rows + 2000, 2))
    table = pd.DataFrame(
        {"east": x[:, 0], "north": x[:, 1], "z": field(x, rng) + NOISE * rng.standard_normal(len(x))}
    )
    with tempfile.TemporaryDirectory() as folder:
        table[:rows].to_csv(Path(folder) / "map.csv", index=False)
        words = shlex.split("report map.csv --value z --input east --input north --jobs 1 --save model.json")
        began = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("autokernel"), *words], cwd=folder, check=True)
        seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        result = ak.load(Path(folder) / "model.json")
    test, frame = table["z"][rows:].to_numpy(), result.predict(table[rows:], 95)
    error, coverage = (
        np.sqrt(np.mean((frame["yhat"] - test) ** 2)),
        np.mean((frame["lo-95"] < test) & (test < frame["hi-95"])),
    )
    print(f"\n{result.best.kernel:.3g}\n")
    print_table(
        ("Rows", "Wall, s", "CPU, s", "Peak, GB", "Test RMSE", "Noise", "95% coverage"),
        [
            (
                rows,
                f"{seconds:.0f}",
                f"{usage.ru_utime + usage.ru_stime:.0f}",
                f"{usage.ru_maxrss / 2**20:.2f}",
                f"{error:.4f}",
                NOISE,
                f"{coverage:.3f}",
            )
        ],
    )


if __name__ == "__main__":
    main()
