"""An update beside a new search, and how often an update says that the structure no longer fits.

python -m benchmarks.updates. Times are CPU seconds, and include the models that the forecast averages.
"""

import time
import warnings

import numpy as np
import pandas as pd

import autokernel as ak
from benchmarks.common import print_table, reference


def timed(call, *arguments):
    began = time.process_time()
    result = call(*arguments)
    assert result.ensemble
    return time.process_time() - began, result


def measure(rows):
    """The seconds for a search and for adding the last row, and whether that update raised an alarm."""
    searching, before = timed(ak.search, rows[:-1])
    saved = before.to_json()
    updates = [timed(ak.SearchResult.from_json(saved).update, rows[-1:]) for _ in range(3)]
    return searching, np.median([seconds for seconds, _ in updates]), bool(updates[0][1].misfit)


def main():
    warnings.simplefilter("ignore", ak.MisfitWarning)
    groups = {name: [pd.read_csv(ak.example_path(name))] for name in ("nile", "airline", "sunspots", "co2")}
    m3 = pd.read_csv(reference() / "data/forecasting/m3_monthly.csv.gz", parse_dates=["ds"])
    groups["Every 36th M3 monthly series"] = [rows[["ds", "y"]] for _, rows in m3.groupby("unique_id")][::36]
    measure(groups["airline"][0])
    table = []
    for name, frames in groups.items():
        searching, updating, alarms = np.mean([measure(rows) for rows in frames], axis=0)
        times = f"{1000 * searching:.0f} ms", f"{1000 * updating:.0f} ms", f"{searching / updating:.0f}"
        table.append([name, *times, f"{alarms * len(frames):.0f} of {len(frames)}"])
    print_table(["Series", "Search", "Update with one row", "Times faster", "Alarms"], table)


if __name__ == "__main__":
    main()
