"""The page that lists the reports of many series."""

from collections.abc import Callable, Iterable
from typing import Any

from autokernel.report.pages import render

Row = dict[str, Any]
_SHOWN = ("unique_id", "link", "trend", "cycles", "changes", "outliers", "explained", "notes", "failure")


def _latest_change(row: Row) -> tuple[bool, float, str]:
    latest = row["changes"].rpartition("; ")[2]
    try:
        return True, float(latest), ""
    except ValueError:
        return bool(latest), 0.0, latest


_ORDERS: dict[str, tuple[Callable[[Row], Any], bool]] = {
    "Series": (lambda row: row["place"], False),
    "Trend": (lambda row: row["trend"], True),
    "Cycles": (lambda row: (row["cycles"].count(";"), row["cycles"]), True),
    "Changes": (_latest_change, True),
    "Outliers": (lambda row: row["outliers"], True),
    "Explained": (lambda row: row["explained"], True),
}
"""For each column: its sort key, and whether the largest comes first."""


def index_html(summary: Iterable[Row], suffix: str = "") -> str:
    """Each row of the `summary` table also has a `link` to its report. `suffix` is in the tables' file names.

    The page runs no script, so each row carries its rank in every order, and the style sheet picks one.
    """
    every: list[Row] = [
        {key: row[key] for key in _SHOWN} | {"place": place} for place, row in enumerate(summary)
    ]
    rows = [row for row in every if not row["failure"]]
    rows.sort(
        key=lambda row: (
            *(bool(row[key]) for key in ("notes", "changes", "cycles", "trend")),
            row["explained"],
        ),
        reverse=True,
    )
    for key, is_falling in _ORDERS.values():
        for rank, row in enumerate(sorted(rows, key=key, reverse=is_falling)):
            row.setdefault("ranks", []).append(rank)
    failures = [row for row in every if row["failure"]]
    return render("index.html.j2", rows=rows, failures=failures, columns=list(_ORDERS), suffix=suffix)
