"""Reading speed: a million rows beside pandas, small frames, and many series in one table."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from autokernel.data import ReadOptions, load, load_many
from benchmarks.common import print_table, side_by_side


def with_pandas(path):
    frame = pd.read_csv(path)
    return pd.to_datetime(frame["ds"]), frame["y"]


def million_rows(folder):
    rng = np.random.default_rng(0)
    path = Path(folder) / "long.csv"
    times = pd.date_range("2000-01-01", periods=1_000_000, freq="10min")
    pd.DataFrame({"ds": times, "y": rng.normal(100, 10, len(times)).round(4)}).to_csv(path, index=False)
    (ours, data), (theirs, (stamps, values)) = side_by_side(
        lambda: load(path), lambda: with_pandas(path), repeats=3
    )
    assert np.allclose(data.y, values) and (data.axis.index == stamps).all()
    header = ["Rows", "autokernel (s)", "read_csv and to_datetime (s)", "Ratio"]
    print_table(header, [[f"{data.n:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"]])


def panel(count):
    months = pd.date_range("2015-01-01", periods=100, freq="MS")
    values = np.random.default_rng(0).normal(100, 10, count * len(months))
    names = np.repeat([f"s{number}" for number in range(count)], len(months))
    return pd.DataFrame({"unique_id": names, "ds": np.tile(months, count), "y": values})


def small_frame():
    frame = panel(1)[["ds", "y"]]
    [(seconds, _)] = side_by_side(lambda: load(frame), repeats=101)
    print_table(["Rows in a frame", "Time (ms)"], [[len(frame), f"{seconds * 1000:.2f}"]])


def many_series():
    rows = []
    for count in (1_000, 10_000):
        frame, options = panel(count), ReadOptions(id="unique_id")
        start = time.perf_counter()
        assert sum(data.n for _, data in load_many(frame, options)) == len(frame)
        seconds = time.perf_counter() - start
        series = load_many(frame, options)
        next(series)
        tracemalloc.start()
        for _ in series:
            pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([f"{count:,}", f"{seconds / count * 1000:.2f}", f"{peak / 1e6:.2f}"])
    print_table(["Series of 100 rows", "Time for each (ms)", "Peak memory beyond the table (MB)"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        million_rows(scratch)
    small_frame()
    many_series()
