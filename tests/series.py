"""Small series with known parts, for the tests of the Python interface and the command line."""

import os
import time

import numpy as np
import pandas as pd

from autokernel.data import Dataset, load


def noise(count, sd=1.0, seed=0):
    return np.random.default_rng(seed).normal(0, sd, count)


def monthly(count=60, seed=0, freq="MS", start="2015-01-01"):
    """100, rising by 0.5 a month, with a yearly cycle of amplitude 10 and noise of 1."""
    t = np.arange(count)
    y = 100 + 0.5 * t + 10 * np.sin(2 * np.pi * t / 12) + noise(count, seed=seed)
    return pd.DataFrame({"ds": pd.date_range(start, periods=count, freq=freq), "y": y})


def shop(count=140, seed=0):
    """Daily sales of 200, with a weekly cycle of amplitude 20, less 8 for each unit of price."""
    price = np.random.default_rng(seed + 1).uniform(4, 8, count).round(2)
    sales = 200 + 20 * np.sin(2 * np.pi * np.arange(count) / 7) - 8 * price + noise(count, 2, seed)
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=count), "sales": sales, "price": price})


def stores(names, count=24):
    """The store in place k has the level 10 (k + 1), with noise of 0.5."""
    ds = pd.date_range("2020-01-01", periods=count, freq="MS")
    return pd.concat(
        [
            pd.DataFrame({"store": name, "ds": ds, "y": 10 * (k + 1) + noise(count, 0.5, k)})
            for k, name in enumerate(names)
        ],
        ignore_index=True,
    )


def process_after(seconds):
    """A task that shows which worker ran it."""
    time.sleep(seconds)
    return os.getpid()


class _Deadly(Dataset):
    def __reduce__(self):
        return os._exit, (1,)


def deadly():
    """A series that ends any process that it is sent to."""
    dataset = load(noise(20))
    object.__setattr__(dataset, "__class__", _Deadly)
    return dataset


def assert_same(result, other):
    assert other.outcome.steps == result.outcome.steps and other.outcome.edges == result.outcome.edges
    assert (other.best.kernel, other.best.bic) == (result.best.kernel, result.best.bic)
    pd.testing.assert_frame_equal(other.forecast(12), result.forecast(12), check_exact=True)
