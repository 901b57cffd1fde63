"""`search`, `fit` and `backtest`, for one series or table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from autokernel.api.console import deferred_interrupt, progress_display
from autokernel.api.fitted_model import read_kernel
from autokernel.api.result import SearchResult
from autokernel.api.settings import Settings
from autokernel.data import Dataset, load
from autokernel.files import make_folder
from autokernel.forecast import Backtest, Ensemble
from autokernel.forecast import backtest as roll_origin
from autokernel.forecast.frames import DEFAULT_LEVELS, Levels
from autokernel.kernels import Kernel
from autokernel.search import Evaluator, Progress, SearchOptions, fit_kernel
from autokernel.search import search as search_dataset
from autokernel.search.checkpoints import Replaying, data_digest, open_checkpoint

_MOST_WORKERS = 8
_ROWS_IN_MEMORY = 2_000_000
"""Unasked, one search takes no more cores than its rounds can keep busy, or than can each hold the data."""


def search(data: Any, *, kernel: str | Kernel | None = None, **options: Any) -> SearchResult:
    """Find the structure of `data`: a path, a DataFrame, a Series or a 1-D array. Raises InputError.

    Ctrl-C and `time_limit` both end the search early, with the best model so far.

    Reading (none is needed where the data leaves no doubt):
        time, value, error: columns, by name or by position from 1. `time` and `error` may be arrays.
        regressors, inputs: lists of columns. With `inputs`, the data is a table.
        holidays: a country or region, such as "US" or "AU-VIC".
        events: a mapping from name to dates, or a file.
        where, sheet, date_format, timezone, decimal: as on the command line.
    Searching:
        effort: "quick", "default" or "thorough".
        kernel: fit only this, as `fit` does.
        kernels: the names of the base kernels to use.
        mean: "constant" or "zero".
        transform: "auto", "none" or "log".
        period_range: the shortest and longest period, in days for dates.
        time_limit: in seconds.
        seed: one seed gives one answer.
    Running:
        n_jobs: worker processes. By default, spare cores are used once the search proves long.
        scheduler: the address of a Dask scheduler, or a Client. It may have no workers for `wait` seconds.
        checkpoint: a folder, from which a killed search resumes.
        progress: True or False. By default there is a bar on a terminal.
    """
    settings = Settings.of(options)
    return analyse(load(data, settings.read), settings, kernel)


def fit(data: Any, kernel: str | Kernel, **options: Any) -> SearchResult:
    """Fit one kernel, with no search. Its values are starts, unless they are written as `fixed(...)`.

    Takes the options of `search`. The values are not transformed unless `transform="log"`.
    """
    settings = Settings.of(options)
    return _fit(load(data, settings.read), kernel, settings.search)


def backtest(
    data: Any,
    horizon: int,
    *,
    windows: int | None = None,
    level: Levels = DEFAULT_LEVELS,
    allow_negative: bool = False,
    kernel: str | Kernel | None = None,
    **options: Any,
) -> Backtest:
    """Forecast from several past origins. Each searches again, or fits `kernel`, on the rows before it alone.

    The result has `by_horizon`, `overall` and `forecasts`. Takes the options of `search`.
    """
    settings = Settings.of(options)
    request = {"horizon": horizon, "windows": windows, "level": level, "allow_negative": allow_negative}
    return roll(load(data, settings.read), settings, kernel, request)


def analyse(dataset: Dataset, settings: Settings, kernel: str | Kernel | None = None) -> SearchResult:
    if kernel is not None:
        return _fit(dataset, kernel, settings.search)
    with _searcher(dataset, settings) as run:
        return run(dataset)


def roll(
    dataset: Dataset, settings: Settings, kernel: str | Kernel | None, request: dict[str, Any]
) -> Backtest:
    def ensemble(training: Dataset) -> Ensemble:
        result = run(training) if kernel is None else _fit(training, kernel, settings.search)
        if result.outcome.stopped == "interrupt":
            raise KeyboardInterrupt
        return result.ensemble

    with _searcher(dataset, settings) as run:
        return roll_origin(dataset, ensemble, **request)


def _fit(dataset: Dataset, kernel: str | Kernel, options: SearchOptions) -> SearchResult:
    options = replace(options, transform="none") if options.transform == "auto" else options
    outcome = fit_kernel(dataset, read_kernel(kernel, dataset), options)
    return SearchResult(dataset, outcome, options, was_searched=False)


@contextmanager
def _searcher(dataset: Dataset, settings: Settings) -> Iterator[Callable[[Dataset], SearchResult]]:
    """Gives a search of `dataset` or of its first rows. Its calls share the workers and the checkpoint."""
    options, folder = settings.search, _checkpoint(dataset, settings)

    def run(rows: Dataset) -> SearchResult:
        evaluator = Evaluator(workers)
        if folder:
            own = folder if rows is dataset else make_folder(folder / f"first-{rows.n}-rows")
            evaluator = Replaying(evaluator, own)
        with progress_display(settings.run.progress) as show, deferred_interrupt() as check:

            def watch(progress: Progress) -> None:
                check()
                best = f", and the best is {progress.best.kernel.structure}" if progress.best else ""
                show(progress.candidates, f"Tried {progress.candidates:,} models{best}")

            return SearchResult(rows, search_dataset(rows, options, evaluator, watch), options)

    with settings.run.workers(most=min(_MOST_WORKERS, _ROWS_IN_MEMORY // dataset.n)) as workers:
        yield run


def _checkpoint(dataset: Dataset, settings: Settings) -> Path | None:
    if settings.run.checkpoint is None:
        return None
    # A time limit only cuts the same sequence of fits short, so a later run may have another.
    options = asdict(replace(settings.search, time_limit=None))
    return open_checkpoint(settings.run.checkpoint, data_digest(dataset), options)
