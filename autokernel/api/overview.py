"""What a run on many series leaves behind: a summary table, a forecast table, and an index of the reports."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from autokernel.api.batch import Batch
from autokernel.api.csv_text import safe_name
from autokernel.api.model_folder import file_stem
from autokernel.files import make_folder, write_whole

PAGES = "series"
COLUMNS = (
    *("unique_id", "n", "trend", "cycles", "periods", "changes", "outliers", "explained"),
    *("structure", "transform", "bic", "findings", "notes", "failure"),
)


def summary_row(name: Any, summary: dict[str, Any] | None, failure: str | None = None) -> dict[str, Any]:
    """One series' `summary()`, flattened. Several cycles or changes are joined by semicolons."""
    row = dict.fromkeys(COLUMNS) | {"unique_id": name, "failure": failure}
    if summary is None:
        return row
    parts = summary["components"]
    cycles = [part for part in parts if part["kind"] == "periodic"]
    rise = sum(part["amplitude"] or 0.0 for part in parts if part["kind"] == "trend")
    return row | {
        **{key: summary[key] for key in ("n", "structure", "transform", "bic")},
        "trend": "up" if rise > 0 else "down" if rise < 0 else "",
        "cycles": "; ".join(part["name"] for part in cycles),
        "periods": "; ".join(f"{part['period']:.6g}" for part in cycles),
        "changes": "; ".join(map(str, sorted({change for part in parts for change in part["changes"]}))),
        "outliers": any(part["kind"] == "outliers" for part in parts),
        "explained": sum(p["variance_explained"] for p in parts if p["kind"] not in ("noise", "outliers")),
        "findings": " ".join(summary["findings"]),
        "notes": " ".join(summary["notes"]),
    }


def summary_rows(batch: Batch) -> Iterator[dict[str, Any]]:
    for name in batch.names:
        failure = batch.failures.get(name)
        yield summary_row(name, None if failure else batch.record(name)["summary"], failure)


def summary_csv(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    yield ",".join(COLUMNS) + "\n"
    for row in rows:
        line = io.StringIO()
        cells = (safe_name(cell) if isinstance(cell, str) else cell for cell in row.values())
        csv.writer(line, lineterminator="\n").writerow(cells)
        yield line.getvalue()


def write_overview(batch: Batch, folder: Path, suffix: str = "") -> Path:
    """Gives the index page. The batch has already written each report into `PAGES`."""
    from autokernel.report.index import index_html

    make_folder(folder)
    write_whole(folder / f"summary{suffix}.csv", summary_csv(summary_rows(batch)))
    write_whole(folder / f"forecast{suffix}.csv", batch.table("forecast"))
    linked = (row | {"link": f"{PAGES}/{file_stem(row['unique_id'])}.html"} for row in summary_rows(batch))
    write_whole(index := folder / f"index{suffix}.html", index_html(linked, suffix))
    return index
