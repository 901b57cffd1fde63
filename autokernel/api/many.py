"""`search_many`, and `load` for one result or a folder of them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from autokernel.api import storage
from autokernel.api.batch import Batch, read_series
from autokernel.api.console import log
from autokernel.api.model_folder import ModelFolder
from autokernel.api.overview import COLUMNS, PAGES, summary_row, write_overview
from autokernel.api.recipe import Recipe
from autokernel.api.result import MisfitWarning, SearchResult
from autokernel.api.settings import Settings
from autokernel.data import ReadOptions, future_by_id
from autokernel.data.cells import as_text
from autokernel.data.reading import listing
from autokernel.errors import InputError
from autokernel.forecast.frames import DEFAULT_LEVELS, Levels


class ManyResults(Mapping[Any, SearchResult]):
    """A mapping from each series' id to its result, which is read from disk when it is asked for.

    `failures` maps ids to causes. `was_interrupted` says that Ctrl-C left some series out.
    """

    def __init__(
        self, folder: ModelFolder, names: Mapping[str, Any], failures: dict[Any, str], options: dict[str, Any]
    ) -> None:
        self._folder, self._ids, self._options = folder, names, options
        self.failures, self.was_interrupted = failures, False

    def __iter__(self) -> Iterator[Any]:
        return iter(self._ids.values())

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, key: object) -> bool:
        return self._name(key) is not None

    def __getitem__(self, key: Any) -> SearchResult:
        if (name := self._name(key)) is None:
            raise KeyError(f"{key!r} failed: {self.failures[key]}" if key in self.failures else key)
        file = self._folder.file(name)
        return SearchResult.from_json(storage.read_file(file), file)

    def _name(self, key: object) -> str | None:
        if str(key) in self._ids:
            return str(key)
        return next((name for name, known in self._ids.items() if known == key), None)

    def __repr__(self) -> str:
        return f"<ManyResults of {len(self):,} series, with {len(self.failures):,} failures>"

    def __reduce__(self) -> Any:
        raise TypeError(
            "These results live on disk. Keep them with save(folder), and get them back with load."
        )

    def forecast(
        self, horizon: int, level: Levels = DEFAULT_LEVELS, *, future: Any = None, **options: Any
    ) -> pd.DataFrame:
        """Every series' `forecast` in one frame, with a `unique_id`. `future` may have the id column."""
        future_of = (lambda _: None) if future is None else future_by_id(future, self._reading)
        frames = []
        for name, key in self._ids.items():
            try:
                frames.append(self[name].forecast(horizon, level, future=future_of(name), **options))
            except InputError as error:
                raise InputError(f"For the series {key!r}: {error}") from error
            frames[-1].insert(0, "unique_id", key)
        return (
            pd.concat(frames, ignore_index=True)
            if frames
            else pd.DataFrame(columns=["unique_id", "ds", "yhat"])
        )

    @property
    def _reading(self) -> ReadOptions:
        return ReadOptions(id=self._options.get("id") or "unique_id")

    def summary(self) -> pd.DataFrame:
        """A row for each series, and then one for each failure."""
        rows = [summary_row(key, self[name].summary()) for name, key in self._ids.items()]
        rows += [summary_row(key, None, cause) for key, cause in self.failures.items()]
        return pd.DataFrame(rows, columns=list(COLUMNS))

    def report(
        self,
        folder: str | os.PathLike[str],
        *,
        horizon: int | None = None,
        future: Any = None,
        **running: Any,
    ) -> Path:
        """Write each report, the summary and forecast tables, and the index page, whose path it gives."""
        settings, folder = Settings.of(running), Path(folder).expanduser()
        recipe = Recipe(settings.search, page={"horizon": horizon}, summary=True)
        batch = Batch(recipe, settings.run, pages=folder / PAGES)
        batch.run(lambda: read_series(None, self._reading, self._folder, future))
        if batch.was_interrupted:
            raise KeyboardInterrupt
        earlier = {str(key): cause for key, cause in self.failures.items() if str(key) not in batch.names}
        batch.names += earlier
        batch.failures |= earlier
        return write_overview(batch, folder)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """One JSON file for each series, for `load` or for `autokernel forecast --model`."""
        target = ModelFolder(folder)
        for name in self._ids:
            target.write(name, storage.read_file(self._folder.file(name)))
        return target.path

    def update(self, new_rows: Any, **options: Any) -> ManyResults:
        """New results: each series is updated with its rows, and only new series are searched.

        `options` replace the first call's. A series whose update fails stays as it was, and is in `failures`.
        """
        return _run(new_rows, self._options | options, self._folder, self._ids)


def search_many(data: Any, **options: Any) -> ManyResults:
    """Search each series in `data`: a frame or a file with an `id` column, or a list or mapping of sources.

    Takes the options of `search`, and `kernel` to fit one kernel to each. Whole searches are spread over the
    workers, and `time_limit` is for each. One bad series never stops the rest. Ctrl-C gives those finished.
    """
    return _run(data, options, None, {})


def _run(
    data: Any, options: dict[str, Any], saved: ModelFolder | None, ids: Mapping[str, Any]
) -> ManyResults:
    settings = Settings.of({name: value for name, value in options.items() if name != "kernel"})
    read, kernel = settings.read, options.get("kernel")
    if isinstance(data, pd.DataFrame):
        read = replace(read, id="unique_id") if read.id is None and "unique_id" in data else read
        if read.id in data:  # Ids keep their type, so that the forecasts join to the user's frame.
            distinct = data[read.id].drop_duplicates()
            ids = {**ids, **dict(zip(as_text(distinct), distinct, strict=True))}
    folder = ModelFolder()
    batch = Batch(Recipe(settings.search, kernel and str(kernel), model=True), settings.run, models=folder)
    batch.run(lambda: read_series(data, read, saved))
    if not batch.finished and (
        bad := [why for why in batch.failures.values() if why.startswith("Bad kernel")]
    ):
        raise InputError(bad[0])
    lasting = {name: value for name, value in options.items() if name not in ("scheduler", "checkpoint")}
    results = ManyResults(
        folder,
        {name: ids.get(name, name) for name in batch.names if folder.file(name).exists()},
        {ids.get(name, name): cause for name, cause in batch.failures.items()},
        lasting,
    )
    results.was_interrupted = batch.was_interrupted
    if batch.was_interrupted:
        log.warning("Interrupted. These are the %d series that had finished.", len(results))
    if batch.failures:
        log.warning("No new result for %s. The causes are in .failures.", listing(batch.failures, 5))
    if misfits := [name for note, names in batch.notes.items() if "no longer fits" in note for name in names]:
        message = f"The saved structure no longer fits {listing(misfits, 5)}. See each one's .misfit."
        warnings.warn(message, MisfitWarning, stacklevel=3)
    return results


def load(path: str | os.PathLike[str]) -> Any:
    """A SearchResult from a file that `save` wrote, or ManyResults from a folder. Raises InputError."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A saved model is loaded from a path, not from a {type(path).__name__}.")
    source = Path(path).expanduser()
    if not os.path.isdir(source):
        return SearchResult.from_json(storage.read_file(source), path)
    folder = ModelFolder(source)
    if not (found := dict(folder.names())):
        raise InputError(f"The folder {path} holds no saved model.")
    names = {name: name for name, damage in found.items() if not damage}
    return ManyResults(folder, names, {name: str(damage) for name, damage in found.items() if damage}, {})
