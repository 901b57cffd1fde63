"""Planted structure, and false discoveries in noise: python -m benchmarks.planted [COUNT] [SEED]."""

import sys

import numpy as np

from autokernel.data import ReadOptions, load
from autokernel.kernels import Change, Cos, Per
from autokernel.search import SearchOptions, search
from benchmarks.common import print_table


def random_times(rng):
    """60 to 1,000 times with a mean step of 1, even or uneven."""
    n = int(np.exp(rng.uniform(np.log(60), np.log(1000))))
    return np.arange(n, dtype=float) if rng.random() < 0.5 else np.sort(rng.uniform(0, n, n))


def planted_series(rng):
    """Times, values, the periods that count, and the time of any step.

    Every cycle is seen at least five times, and its standard deviation is at least the noise's.
    A step is at least four times the noise's standard deviation, in the middle 70% of the rows.
    """
    x = random_times(rng)
    n, along = len(x), x / len(x)
    noise = np.ones(n)
    if rng.random() < 0.3:
        noise[int(n * rng.uniform(0.3, 0.7)) :] = rng.choice([0.3, 3.0])
        noise /= noise.max()
    trends = (0 * along, rng.uniform(-8, 8) * along, rng.uniform(2, 5) * np.sin(rng.uniform(2, 5) * along))
    y = trends[rng.integers(3)] + noise * rng.standard_normal(n)
    periods = []
    for _ in range(rng.integers(1, 3)):
        period = np.exp(rng.uniform(np.log(4), np.log(n / 5)))
        ratios = [max(period / other, other / period) for other in periods]
        if all(abs(ratio - round(ratio)) > 0.2 for ratio in ratios):  # A harmonic is no cycle of its own.
            weights = np.array([1, *rng.uniform(0, 0.5, 2)]) * (np.arange(1, 4) < period / 2)
            wave = sum(
                w * np.sin(2 * np.pi * (k * x / period + rng.random())) for k, w in enumerate(weights, 1)
            )
            y += wave / wave.std() * rng.uniform(1, 3)
            periods.append(period)
    step = None
    if rng.random() < 0.4:
        step = int(n * rng.uniform(0.15, 0.85))
        y[step:] += rng.choice([-1, 1]) * rng.uniform(4, 8)
    return x, y, periods, step


def null_series(rng, kind):
    x = random_times(rng)
    shocks, gaps = rng.standard_normal(len(x)), np.diff(x, prepend=x[0] - 1)
    if kind == "random walk":
        return x, np.cumsum(shocks * np.sqrt(gaps))
    memory = (rng.uniform(0.3, 0.95) if kind == "AR(1)" else 0.0) ** gaps
    for row in range(1, len(x)):
        shocks[row] = memory[row] * shocks[row - 1] + np.sqrt(1 - memory[row] ** 2) * shocks[row]
    return x, shocks


def claims(x, y):
    """The winner's periods, and the rows at which it changes."""
    nodes = list(search(load(y, ReadOptions(time=x)), SearchOptions()).best.kernel.walk())
    edges = [edge for node in nodes if isinstance(node, Change) for edge in node.edges]
    return [node["period"] for node in nodes if isinstance(node, Per | Cos)], np.searchsorted(x, edges)


def share(hits):
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%})"


def main(count=200, seed=0):
    periods, steps, extra = [], [], []
    for number in range(count):
        x, y, true_periods, step = planted_series(np.random.default_rng([seed, number]))
        found, rows = claims(x, y)
        close = np.abs(np.divide.outer(found, true_periods) - 1) < 0.02
        periods += close.any(axis=0).tolist()
        extra.append(not close.any(axis=1).all())
        steps += [] if step is None else [bool((np.abs(rows - step) <= 5).any())]
    table = [("Periods found to 2%", share(periods)), ("Steps found to 5 rows", share(steps))]
    table.append(("Winners with a period that was not planted", share(extra)))
    for place, kind in enumerate(("white noise", "AR(1)", "random walk")):
        series = (null_series(np.random.default_rng([seed, place, number]), kind) for number in range(count))
        table.append((f"False claims on {kind}", share([any(map(len, claims(x, y))) for x, y in series])))
    print_table(("Test", "Result"), table)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
