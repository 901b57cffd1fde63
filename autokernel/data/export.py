"""Showing a dataset as it was read."""

import csv
import io
import math
from dataclasses import replace

import numpy as np

from autokernel.data.dataset import Dataset
from autokernel.data.reading import count_of


def safe_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. The CSV writer still has to quote it."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


def describe_reading(dataset: Dataset) -> list[str]:
    """What was read, and then how, a sentence to a line."""
    summary, axis = count_of(dataset.n, "row"), dataset.axis
    if axis:
        ends = axis.times.take(np.array([0, -1]))
        places = 3 - math.floor(math.log10(axis.step))
        first, last = (ends if ends.is_dates else replace(ends, values=ends.values.round(places))).to_text()
        zone = f" in {axis.times.zone}" if axis.times.zone else ""
        summary += f" from {first} to {last}{zone}, typically {axis.format_duration(axis.step)} apart"
    return [f"Read {summary}.", *dataset.reading.lines()]


def rows_csv(dataset: Dataset) -> str:
    """The usable rows as ds,y. A table with no time gives its inputs in place of ds."""

    def written(values: list[float], labels: tuple[str, ...] | None) -> list[str]:
        return [
            "" if v != v else safe_cell(labels[int(v)]) if labels else repr(v).removesuffix(".0")
            for v in values
        ]

    if dataset.axis:
        names, cells = ["ds"], [dataset.axis.times.to_text()]
    else:
        names = [safe_cell(column.name) for column in dataset.columns]
        cells = [written(x, c.categories) for x, c in zip(dataset.x.T.tolist(), dataset.columns, strict=True)]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*names, safe_cell(dataset.value_name) if "y" in names else "y"])
    writer.writerows(zip(*cells, written(dataset.y.tolist(), dataset.value_categories), strict=True))
    return out.getvalue()
