"""Running many series on workers. Each result goes to disk as it arrives, and only names stay in memory."""

import hashlib
import itertools
import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from autokernel.api.console import progress_display
from autokernel.api.model_folder import ModelFolder, file_stem, scratch_folder
from autokernel.api.recipe import Recipe, Record, Series, work
from autokernel.api.settings import RunOptions
from autokernel.data import Dataset, ReadOptions, future_by_id, load_many
from autokernel.errors import InputError
from autokernel.files import make_folder, write_whole
from autokernel.inference.threads import one_thread
from autokernel.search.checkpoints import data_digest, digest, open_checkpoint
from autokernel.search.workers import JoblibWorkers, Task, warm_up

_LONG_SECONDS = 4.0
_KILLED = "It killed its worker on every try. It may need more memory than a worker has."


def read_series(
    sources: Any, options: ReadOptions, saved: ModelFolder | None = None, future: Any = None
) -> Iterator[Series]:
    """Those in `sources`, each with its saved result if it has one, and then those that are only `saved`."""
    future_of = (lambda _: None) if future is None else future_by_id(future, options)

    def series(name: str, rows: Dataset | InputError | None) -> Series:
        try:
            return Series(name, rows, saved.read(name) if saved else None, future_of(name))
        except InputError as error:
            return Series(name, error)

    seen = []
    for name, rows in () if sources is None else load_many(sources, options, min_rows=1):
        seen.append(name)
        yield series(name, rows)
    for name, damage in saved.names(seen) if saved else ():
        yield Series(name, damage) if damage else series(name, None)


class Batch:
    """`names` are in the order given. `pages` and `models` are folders that are filled as series finish.

    `notes` has the names of the series that each note is about. After a Ctrl-C, `was_interrupted` is set.
    """

    def __init__(
        self, recipe: Recipe, run: RunOptions, pages: Path | None = None, models: ModelFolder | None = None
    ) -> None:
        self.recipe, self.options, self.pages, self.models = recipe, run, pages, models
        self.names: list[str] = []
        self.failures: dict[str, str] = {}
        self.notes: dict[str, list[str]] = {}
        self.finished: set[str] = set()
        self.was_interrupted = False
        self._records = scratch_folder(self)

    def run(self, series: Callable[[], Iterable[Series]]) -> "Batch":
        """With a checkpoint, `series` is read twice: first for its fingerprint."""
        if self.options.checkpoint is not None:
            data = digest([_fingerprint(one) for one in series()])
            options = asdict(self.recipe)
            folder = open_checkpoint(self.options.checkpoint, data, options.pop("options") | options)
            self._records = make_folder(folder / "finished")
        try:
            with progress_display(self.options.progress) as show, one_thread():
                for name, record in self._results(series()):
                    self._deliver(name, record)
                    failed = f", and {len(self.failures):,} failed" * bool(self.failures)
                    show(len(self.finished), f"Finished {len(self.finished):,} series{failed}")
        except KeyboardInterrupt:
            if not self.finished:
                raise
            self.was_interrupted = True
        self.failures = {name: self.failures[name] for name in self.names if name in self.failures}
        self.names = [name for name in self.names if name in self.finished or name in self.failures]
        return self

    def _results(self, series: Iterable[Series]) -> Iterator[tuple[str, Record]]:
        # joblib takes tasks on a thread of its own, so what needs no worker comes back through a queue.
        settled: deque[tuple[str, Record | None]] = deque()

        def unsettled() -> Iterator[Series]:
            for one in series:
                self.names.append(one.name)
                if isinstance(one.rows, InputError):
                    settled.append((one.name, {"failure": str(one.rows), "model": one.saved}))
                elif self._is_done(one):
                    settled.append((one.name, None))
                else:
                    yield one

        def settle() -> Iterator[tuple[str, Record]]:
            while settled:
                name, record = settled.popleft()
                yield name, record or self.record(name)

        for one, record in self._worked(unsettled()):
            yield from settle()
            record = record or {"failure": _KILLED}
            if "failure" in record:
                record["model"] = one.saved  # A failed update leaves the series as it was saved.
            else:
                is_kept = self.options.checkpoint is not None
                kept = {
                    key: value for key, value in record.items() if is_kept or key not in ("page", "model")
                }
                write_whole(
                    self._file(one.name), json.dumps(kept | {"started_from": _saved_digest(one.saved)})
                )
            yield one.name, record
        yield from settle()

    def _is_done(self, series: Series) -> bool:
        record = self.record(series.name)
        own = record.get("started_from"), _saved_digest(record.get("model", "").encode())
        return bool(record) and _saved_digest(series.saved) in own[: 1 + bool(series.saved)]

    def _worked(self, series: Iterator[Series]) -> Iterator[tuple[Series, Record | None]]:
        ahead, seconds = [], 0.0
        for one in series:
            ahead.append(one)
            seconds += self.recipe.rough_seconds(one)
            if seconds > _LONG_SECONDS and len(ahead) >= (os.cpu_count() or 1):
                break
        if ahead:
            with self.options.workers(most=len(ahead), is_long=seconds > _LONG_SECONDS) as workers:
                if isinstance(workers, JoblibWorkers):
                    warm_up()  # On a first run, one process compiles for all.
                tasks = (Task(one, partial(work, one)) for one in itertools.chain(ahead, series))
                yield from workers.each(tasks, self.recipe)

    def _deliver(self, name: str, record: Record) -> None:
        if self.models and record.get("model"):
            self.models.write(name, record["model"])
        if "failure" in record:
            self.failures[name] = record["failure"]
            return
        if self.pages:
            write_whole(make_folder(self.pages) / f"{file_stem(name)}.html", record["page"])
        for note in record["notes"]:
            self.notes.setdefault(note, []).append(name)
        self.finished.add(name)

    def _file(self, name: str) -> Path:
        return self._records / f"{file_stem(name)}.json"

    def record(self, name: str) -> Record:
        """What a finished series gave. Empty if it has not finished, or its file is damaged."""
        try:
            return dict(json.loads(self._file(name).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def table(self, key: str) -> Iterator[str]:
        """Every series' CSV text under `key`, in order and with one header."""
        texts = filter(None, (self.record(name).get(key) for name in self.names if name in self.finished))
        for place, text in enumerate(texts):
            yield text.partition("\n")[2] if place else text


def _fingerprint(series: Series) -> str:
    """Saved results are left to `_is_done`, because a run that saves in place changes them as it goes."""
    rows = data_digest(series.rows) if isinstance(series.rows, Dataset) else str(series.rows)
    future = series.future and [series.future.names, *(column.tolist() for column in series.future.columns)]
    return digest([series.name, rows, future])


def _saved_digest(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()
