"""Frames as CSV text, with times in ISO form and a user's text safe to open in a spreadsheet."""

import re

import pandas as pd

from autokernel.data import Dataset, safe_cell
from autokernel.forecast import Backtest


def safe_name(name: str) -> str:
    """A negative number is a harmless name, and must still match its source."""
    return name if re.fullmatch(r"-\d+(\.\d+)?", name) else safe_cell(name)


def frame_csv(frame: pd.DataFrame, dataset: Dataset, name: str | None = None) -> str:
    """`name` goes first in each row, as unique_id."""
    axis = dataset.axis
    times = {
        column: axis.read(frame[column]).to_text() for column in ("cutoff", "ds") if axis and column in frame
    }
    labelled = [c.name for c in dataset.columns if c.categories is not None and c.name in frame]
    labelled += ["yhat"] if dataset.value_categories else []
    frame = frame.assign(**times | {name: frame[name].map(safe_name, "ignore") for name in labelled})
    frame = frame.rename(columns=safe_name)
    if name is not None:
        frame.insert(0, "unique_id", safe_name(name))
    return frame.to_csv(index=False, lineterminator="\n")


def backtest_csv(backtest: Backtest, dataset: Dataset, name: str | None = None) -> str:
    """A row for each step ahead, and a last one for all of them."""
    scores = pd.concat([backtest.by_horizon, pd.DataFrame([{"step": "all"} | backtest.overall])])
    return frame_csv(
        scores.map(lambda cell: f"{cell:.6g}" if isinstance(cell, float) else cell), dataset, name
    )
