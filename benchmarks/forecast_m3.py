"""Forecast error on the M3 competition's monthly and quarterly series, with default options.

python -m benchmarks.forecast_m3 [sample | others]. The sample is the series that the peers were scored on.
The forecast's settings were chosen on the others.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import autokernel as ak
from benchmarks.common import print_table, reference

FREQUENCIES = {"monthly": (12, 5), "quarterly": (4, 3)}
"""The season, and the step between the sample's series."""


class Series(NamedTuple):
    name: str
    train: pd.DataFrame
    test: np.ndarray


def series_of(frequency, part):
    rows = pd.read_csv(reference() / f"data/forecasting/m3_{frequency}.csv.gz", parse_dates=["ds"])
    return [
        Series(
            name,
            own.loc[own["split"] == "train", ["ds", "y"]],
            own.loc[own["split"] == "test", "y"].to_numpy(),
        )
        for place, (name, own) in enumerate(rows.groupby("unique_id", sort=False))
        if (place % FREQUENCIES[frequency][1] == 0) == (part == "sample")
    ]


def forecast(series):
    return ak.search(series.train).forecast(len(series.test), level=95)


def scores(series, frame, season):
    """sMAPE, MASE, the share inside the 95% band, and MSIS."""
    past, truth = series.train["y"].to_numpy(), series.test
    median, low, high = frame[["yhat", "lo-95", "hi-95"]].to_numpy().T
    scale = np.abs(past[season:] - past[:-season]).mean()
    errors, outside = np.abs(truth - median), np.abs(truth - np.clip(truth, low, high))
    interval_score = high - low + 40 * outside
    return np.mean(
        [200 * errors / (truth + np.abs(median)), errors / scale, outside == 0, interval_score / scale], 1
    )


def row(label, smape, mase, coverage, msis):
    return label, f"{smape:.2f}", f"{mase:.3f}", f"{coverage:.1%}", f"{msis:.2f}"


def main(parts):
    peers = pd.read_csv(reference() / "published/peers_m3.csv")
    for part in parts:
        for frequency, (season, _) in FREQUENCIES.items():
            chosen = series_of(frequency, part)
            rows = [row("autokernel", *np.mean([scores(s, forecast(s), season) for s in chosen], axis=0))]
            theirs = peers[peers["series"].isin([series.name for series in chosen])]
            means = (
                theirs.groupby("method")[["smape", "mase", "coverage95", "msis"]].mean().sort_values("mase")
            )
            rows += [row(*values) for values in means.itertuples()]
            title = f"M3 {frequency}, {part} ({len(chosen)} series)"
            print_table((title, "sMAPE", "MASE", "95% coverage", "MSIS"), rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ("sample", "others"))
