"""`report`, `forecast` and `backtest` for many series. The exit status is 1 if some failed."""

import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from autokernel.api.batch import Batch, read_series
from autokernel.api.console import log
from autokernel.api.model_folder import ModelFolder
from autokernel.api.overview import PAGES, summary_csv, summary_rows, write_overview
from autokernel.api.recipe import Recipe, Series
from autokernel.api.settings import Settings
from autokernel.cli.outputs import STANDARD, write
from autokernel.cli.shared import forecast_request, prepare, saved_path
from autokernel.data.reading import listing
from autokernel.errors import InputError

_PARTIAL = ".partial"
"""Added to the name of a table that Ctrl-C cut short, so that it never replaces a complete one."""


def report(arguments: Namespace) -> int:
    for name in ("components", "figures"):
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name} is for one series. Choose one with --where COL=VALUE.")
    output = "report" if arguments.output is None else arguments.output
    folder = Path(output).expanduser()
    tables = {f"--output's {name}": folder / name for name in ("index.html", "summary.csv", "forecast.csv")}
    files = {"--json": arguments.json} | (tables if folder.is_dir() else {})
    settings = prepare(arguments, files, {"--output": output, "--save": arguments.save})
    page = {"horizon": forecast_request(arguments)["horizon"], "compare": arguments.compare}
    recipe = Recipe(settings.search, arguments.kernel, page=page, summary=True, model=bool(arguments.save))
    batch = _run(arguments, settings, recipe, folder / PAGES)
    index = write_overview(batch, folder, _PARTIAL * batch.was_interrupted)
    _write(batch, arguments.json, _summaries(batch))
    if arguments.json != STANDARD:
        write(
            STANDARD,
            (f"{r['unique_id']!r}: {r['findings']}\n" for r in summary_rows(batch) if not r["failure"]),
        )
    log.warning("Wrote %s.", index)
    return _status(batch)


def _summaries(batch: Batch) -> Iterator[str]:
    """One JSON object, from each name to its summary or its failure."""
    yield "{"
    for place, name in enumerate(batch.names):
        entry = {"failure": batch.failures[name]} if name in batch.failures else batch.record(name)["summary"]
        yield f"{',' * bool(place)}\n{json.dumps(name)}: {json.dumps(entry)}"
    yield "\n}\n"


def forecast(arguments: Namespace) -> int:
    files = {"--output": arguments.output, "--summary": arguments.summary}
    settings = prepare(arguments, files, {"--save": arguments.save})
    wanted: dict[str, Any] = {"summary": bool(arguments.summary), "model": bool(arguments.save)}
    recipe = Recipe(settings.search, arguments.kernel, forecast=forecast_request(arguments), **wanted)
    batch = _run(arguments, settings, recipe)
    _write(batch, arguments.summary, summary_csv(summary_rows(batch)))
    _write(batch, arguments.output, batch.table("forecast"))
    return _status(batch)


def backtest(arguments: Namespace) -> int:
    settings = prepare(arguments, {"--output": arguments.output, "--forecasts": arguments.forecasts}, {})
    batch = _run(
        arguments, settings, Recipe(settings.search, arguments.kernel, backtest=forecast_request(arguments))
    )
    _write(batch, arguments.forecasts, batch.table("forecast"))
    _write(batch, arguments.output, batch.table("backtest"))
    return _status(batch)


def _run(arguments: Namespace, settings: Settings, recipe: Recipe, pages: Path | None = None) -> Batch:
    given = vars(arguments)
    path = saved_path(arguments) if "model" in given else None
    saved = None if path is None else ModelFolder(path)
    if saved and not saved.path.is_dir():
        raise InputError(f"For many series, --model takes a folder, and {path} is not one.")

    def series() -> Iterable[Series]:
        return read_series(arguments.files or None, settings.read, saved, given.get("future"))

    recipe = replace(recipe, expects_rows=bool(arguments.files))
    batch = Batch(recipe, settings.run, pages, ModelFolder(given["save"]) if given.get("save") else None)
    inputs = filter(None, [*arguments.files, arguments.events, given.get("future")])
    if arguments.checkpoint is not None and not all(map(os.path.isfile, inputs)):  # A pipe is read only once.
        batch.run(list(series()).copy)
    else:
        batch.run(series)
    if not batch.finished:
        name, cause = next(iter(batch.failures.items()), (None, "There is no series."))
        if len(set(batch.failures.values())) > 1:
            _status(batch)
        raise InputError(cause if name is None else f"No series gave a result. For {name!r}: {cause}")
    return batch


def _write(batch: Batch, path: str | None, content: Iterable[str]) -> None:
    if path is not None:
        if batch.was_interrupted and path != STANDARD:
            path = str(Path(path).with_suffix(_PARTIAL + Path(path).suffix))
            log.warning("Wrote %s.", path)
        write(path, content)


def _status(batch: Batch) -> int:
    for note, names in batch.notes.items():
        log.warning("For %s: %s", listing(sorted(names), 3), note)
    for name, cause in batch.failures.items():
        log.error("Failed %r: %s", name, cause)
    if batch.was_interrupted:
        raise KeyboardInterrupt
    if batch.failures:
        log.error("%d of %d series failed.", len(batch.failures), len(batch.names))
    return 1 if batch.failures else 0
