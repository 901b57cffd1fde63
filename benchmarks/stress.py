"""Series through forecast and report: python -m benchmarks.stress odd|real [FIRST] [COUNT] [STRIDE].

Every STRIDE-th series also gets its page. A series may be refused in one line, and nothing else may go wrong.
"""

import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import autokernel as ak
from benchmarks.common import print_table, reference

SHAPES = {
    "noise": lambda rng, t: rng.standard_normal(len(t)),
    "constant": lambda rng, t: np.full(len(t), rng.choice([0.0, 7.0, -3.0])),
    "line": lambda rng, t: t * rng.choice([-1.0, 1.0]),
    "walk": lambda rng, t: np.cumsum(rng.standard_normal(len(t))),
    "spiky": lambda rng, t: 1 + rng.random(len(t)) + 1e4 * (rng.random(len(t)) < 0.04),
    "heavy tails": lambda rng, t: rng.standard_cauchy(len(t)),
    "mostly zeros": lambda rng, t: rng.poisson(0.15, len(t)) * 1.0,
    "two values": lambda rng, t: (t // rng.integers(1, 20) % 2) * 1.0,
    "one step": lambda rng, t: 1.0 + (t >= rng.integers(len(t))),
    "explosive": lambda rng, t: np.exp(t / len(t) * rng.uniform(-12, 12) + 0.1 * rng.standard_normal(len(t))),
    "skewed": lambda rng, t: np.exp(3 * rng.standard_normal(len(t))),
    "cycle": lambda rng, t: (
        2 + np.sin(t / rng.uniform(0.4, 5)) + rng.choice([0, 0.3]) * rng.standard_normal(len(t))
    ),
}


def odd_series(seed):
    rng = np.random.default_rng(seed)
    n, shape = int(np.exp(rng.uniform(np.log(4), np.log(200)))), rng.choice(list(SHAPES))
    values = SHAPES[shape](rng, np.arange(n, dtype=float)) * rng.choice([1, 1, 1, 1e-30, 1e-9, 1e12, 1e100])
    values += rng.choice([0, 0, 0, 1e9])
    values[rng.random(n) < rng.choice([0, 0, 0, 0.1, 0.7])] = np.nan
    dates = pd.date_range(
        "2001-03-31", periods=n, freq=rng.choice(["D", "h", "MS", "QE", "W", "B", "YS", "s"])
    )
    times = (dates, dates, np.arange(n), np.sort(rng.exponential(10, n) ** 2), np.arange(n) // 3)[
        rng.integers(5)
    ]
    return f"{seed} ({shape}, {n} rows)", lambda: ak.search(values, time=times)


def real_series():
    data = reference() / "data"
    paths = [
        *data.glob("tsdl/[01]*.csv"),
        *data.glob("changepoints/*.csv"),
        *data.glob("wild/*"),
        *data.glob("long/*"),
    ]
    paths = [path for path in sorted(paths) if path.suffix != ".md" and path.name != "expected.csv"]
    return [(path.name, partial(search_first, path)) for path in paths]


def search_first(path, **options):
    """Where a file holds several series, take the first that the refusal names."""
    try:
        return ak.search(path, **options)
    except ak.InputError as error:
        choice = re.search(r"(value|where):? '([^']*)'", str(error))
        if not choice or choice[1] in options:
            raise
        return search_first(path, **options, **{choice[1]: choice[2]})


def faults(result, page):
    """A silly forecast is one whose next step is over ten ranges from all the data."""
    values, forecast = result.dataset.y, result.forecast(6)
    numbers = forecast[["lo-95", "lo-80", "yhat", "hi-80", "hi-95"]].to_numpy()
    reach = 10 * np.ptp(values) + 1e-3 * (np.abs(values).max() or 1)
    if not np.isfinite(numbers).all() or (np.diff(numbers) < 0).any():
        yield "bounds that are not finite and in order"
    if not values.min() - reach <= numbers[0, 2] <= values.max() + reach or numbers.min() < 0 <= values.min():
        yield f"a silly forecast, {numbers[0, 2]:g}"
    text = result.describe()
    if page:
        result.report(page)
        text = re.sub(r"(?s)data:[^\"]*|<svg.*?</svg>", "", page.read_text())
    if re.search(r"\b(nan|inf|NaT)\b", text):
        yield "nan or inf in the text"


def main(kind, first=0, count=1000, stride=1):
    cases = (
        map(odd_series, range(first, first + count))
        if kind == "odd"
        else real_series()[first : first + count]
    )
    tally, slowest = Counter(), 0.0
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="error", category=RuntimeWarning),
    ):
        for number, (name, run) in enumerate(cases):
            began, page = time.process_time(), None if number % stride else Path(folder, "page.html")
            try:
                found = list(faults(run(), page))
                tally["Faults" if found else "Fine"] += 1
            except ak.InputError as error:
                found, tally["Refused"] = [f"refused: {error}"] * (kind == "real"), tally["Refused"] + 1
            except Exception:
                found, tally["Faults"] = [traceback.format_exc(limit=-3)], tally["Faults"] + 1
            slowest = max(slowest, time.process_time() - began)
            for fault in found:
                print(f"{name}: {fault}", flush=True)
    labels = ("Fine", "Refused", "Faults")
    print_table((*labels, "Slowest, s"), [(*(tally[label] for label in labels), f"{slowest:.1f}")])


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
