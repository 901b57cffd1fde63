"""What a worker does with one of many series. It takes and gives plain data, and touches no file."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from autokernel.api.console import deferred_interrupt
from autokernel.api.csv_text import backtest_csv, frame_csv
from autokernel.api.forecaster import check_forecast
from autokernel.api.result import SearchResult, check_report
from autokernel.api.searching import analyse, roll
from autokernel.api.settings import RunOptions, Settings
from autokernel.data import Dataset, ReadOptions, load
from autokernel.errors import InputError
from autokernel.search import SearchOptions

Record = dict[str, Any]
"""Either a "failure", or the "notes" and what the recipe asked for, under the names of its fields."""


class Series(NamedTuple):
    """With a `saved` result, `rows` are its new rows, if it has any."""

    name: str
    rows: Dataset | InputError | None
    saved: bytes | None = None
    future: Any = None


@dataclass(frozen=True)
class Recipe:
    """`forecast`, `backtest` and `page` hold the arguments for those calls, if they are wanted."""

    options: SearchOptions
    kernel: str | None = None
    forecast: dict[str, Any] | None = None
    backtest: dict[str, Any] | None = None
    page: dict[str, Any] | None = None
    summary: bool = False
    model: bool = False
    expects_rows: bool = False

    def rough_seconds(self, series: Series) -> float:
        """Only to tell a short job from a long one."""
        rows = series.rows.n if isinstance(series.rows, Dataset) else 0
        searches = 0.1 if series.saved or self.kernel else 5.0 if self.backtest else 1.0
        return searches * (0.1 + 0.002 * rows) + (self.page is not None)


def work(series: Series, recipe: Recipe) -> Record:
    """Never raises for a series that fails: the record says why it did."""
    with deferred_interrupt() as check:
        try:
            record = _follow(recipe, series)
        except InputError as error:
            record = {"failure": str(error)}
        except Exception as error:
            record = {"failure": f"{type(error).__name__}: {' '.join(str(error).split())}"}
        check()
    return record


def _follow(recipe: Recipe, series: Series) -> Record:
    name, future = series.name, series.future
    settings = Settings(ReadOptions(), recipe.options, RunOptions(n_jobs=1, progress=False))
    if series.saved:
        result = SearchResult.from_json(series.saved, "The saved model")
        if series.rows is not None:
            result = result.refitted(result.dataset.extended(series.rows))
    else:
        dataset = load(series.rows)
        if recipe.backtest:
            scores = roll(dataset, settings, recipe.kernel, recipe.backtest)
            rows = frame_csv(scores.forecasts, dataset, name)
            return {"notes": [], "backtest": backtest_csv(scores, dataset, name), "forecast": rows}
        if recipe.forecast:
            check_forecast(dataset, **recipe.forecast, future=future)
        if recipe.page is not None:
            check_report(dataset, **recipe.page, future=future)
        result = analyse(dataset, settings, recipe.kernel)
    record: Record = {"notes": result.notes}
    if series.rows is None and recipe.expects_rows:
        record["notes"].append("There are no new rows, so the saved model is used as it is.")
    request = recipe.forecast
    if recipe.page is not None:
        compare = recipe.page.get("compare")
        compared = None if compare is None else result.compare(compare)
        page = result.page(recipe.page.get("horizon"), future, compared, name=name)
        record["page"] = page.html()
        request = None if page.future_x is None else {"horizon": len(page.future_x)}
    if request:
        frame = result.forecast(**request, future=future)
        record["forecast"] = frame_csv(frame, result.dataset, name)
        record["notes"] += frame.attrs["notes"]
    if recipe.summary:
        record["summary"] = result.summary()
    if recipe.model:
        record["model"] = result.to_json(name)
    return record
