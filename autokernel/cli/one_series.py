"""`report`, `forecast` and `backtest` for one series or table."""

import json
import logging
import shlex
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from autokernel.api.console import log
from autokernel.api.csv_text import backtest_csv, frame_csv
from autokernel.api.forecaster import check_forecast
from autokernel.api.many import load as load_saved
from autokernel.api.overview import summary_csv, summary_row
from autokernel.api.result import SearchResult, check_report
from autokernel.api.searching import analyse, roll
from autokernel.api.settings import Settings
from autokernel.cli.outputs import STANDARD, write
from autokernel.cli.shared import forecast_request, prepare, saved_path
from autokernel.data import Dataset, load
from autokernel.data.reading import count_of
from autokernel.data.sources import read_table
from autokernel.errors import InputError


def report(arguments: Namespace) -> int:
    output = "report.html" if arguments.output is None else arguments.output
    files = {f"--{name}": getattr(arguments, name) for name in ("json", "components", "save")}
    files = {"--output": output, **files}
    settings = prepare(arguments, files, {"--figures": arguments.figures})
    future = None if arguments.future is None else read_table(arguments.future)
    check = partial(check_report, horizon=arguments.horizon, future=future, compare=arguments.compare)
    result = _result(arguments, settings, check)
    compared = None if arguments.compare is None else result.compare(arguments.compare)
    page = result.page(arguments.horizon, future, compared, shlex.join(["autokernel", *arguments.words]))
    write(output, page.html())
    if arguments.json:
        write(arguments.json, json.dumps(result.summary(), indent=2) + "\n")
    if arguments.components:
        write(arguments.components, result.explanation.components_csv(page.future_x))
    if arguments.figures:
        page.save_figures(Path(arguments.figures).expanduser())
    if STANDARD not in files.values():
        lines = [f"- {finding}" for finding in result.findings] + ([f"\n{compared}"] if compared else [])
        write(STANDARD, "\n".join(lines) + "\n")
    if output != STANDARD:
        log.warning("Wrote %s.", output)
    return 0


def forecast(arguments: Namespace) -> int:
    files = {f"--{name}": getattr(arguments, name) for name in ("output", "summary", "save")}
    settings = prepare(arguments, files, {})
    request = forecast_request(arguments)
    request["future"] = None if arguments.future is None else read_table(arguments.future)
    result = _result(arguments, settings, lambda dataset: check_forecast(dataset, **request))
    frame = result.forecast(**request)
    for note in frame.attrs["notes"]:
        log.warning("%s", note)
    if arguments.summary:
        write(arguments.summary, summary_csv([summary_row(result.dataset.value_name, result.summary())]))
    write(arguments.output, frame_csv(frame, result.dataset))
    return 0


def backtest(arguments: Namespace) -> int:
    settings = prepare(arguments, {"--output": arguments.output, "--forecasts": arguments.forecasts}, {})
    request = forecast_request(arguments)
    dataset = load(arguments.files[0], settings.read)
    scores = roll(dataset, settings, arguments.kernel, request)
    _say_left_out(dataset)
    if arguments.forecasts:
        write(arguments.forecasts, frame_csv(scores.forecasts, dataset))
    write(arguments.output, backtest_csv(scores, dataset))
    naive = "the last value" if scores.season == 1 else f"the value {scores.season} rows before"
    message = "Over %s the mean absolute error is %.4g. For %s it is %.4g."
    log.warning(
        message, count_of(scores.windows, "window"), scores.overall["mae"], naive, scores.overall["naive_mae"]
    )
    return 0


def _result(arguments: Namespace, settings: Settings, check: Callable[[Dataset], None]) -> SearchResult:
    """Searched, fitted or updated, and then saved. `check` sees the data before the slow part."""
    if (path := saved_path(arguments)) is None:
        check(dataset := load(arguments.files[0], settings.read))
        result = analyse(dataset, settings, arguments.kernel)
        if arguments.model is not None:
            log.warning("There was no model at %s yet, so this is a new one.", arguments.model)
    else:
        result = load_saved(path)
        dataset = (
            result.dataset.extended(arguments.files[0], settings.read) if arguments.files else result.dataset
        )
        check(dataset)
        _check_same_options(arguments, settings, result)
        result = result.refitted(dataset)
    _say_left_out(dataset)
    for note in result.notes:
        log.log(logging.ERROR if note == result.misfit else logging.WARNING, "%s", note)
    if arguments.save:
        write(arguments.save, result.to_json())
    return result


def _say_left_out(dataset: Dataset) -> None:
    for line in dataset.reading.lines()[len(dataset.reading.notes) :]:
        log.warning("%s", line)


def _check_same_options(arguments: Namespace, settings: Settings, saved: SearchResult) -> None:
    """A daily command repeats its first day's options, which is fine. An update cannot take on others."""
    asked = {
        name: value for name, value in vars(settings.search).items() if vars(arguments).get(name) is not None
    }
    differing = [name for name, value in asked.items() if value != getattr(saved.options, name)]
    differing += ["kernel"] * (arguments.kernel is not None and saved.was_searched)
    differing += ["holidays"] * (arguments.holidays not in (None, saved.dataset.holidays))
    known = {column.name.casefold() for column in saved.dataset.columns}
    named = [name for name in settings.read.regressors if not str(name).isdecimal()]
    differing += ["regressor"] * any(str(name).casefold() not in known for name in named)
    if differing:
        option = differing[0].replace("_", "-")
        raise InputError(
            f"The saved model was not made with this --{option}. Leave out that option, or --model."
        )
