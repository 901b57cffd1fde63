"""A model beside its table: how it responds to each input, and how well it predicts each row."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data import Dataset
from autokernel.explain.voice import Voice
from autokernel.explain.words import Z95, rounded_to
from autokernel.inference import Model
from autokernel.inference.vecchia import Vecchia
from autokernel.search import Space

_SAMPLED_ROWS = 1500
_TRACED_ROWS = 20
_POINTS = 21
_MOST_CATEGORIES = 30
_DRAWS = 300


class Response(NamedTuple):
    """The fit as one input runs over `x`. `traces` has a line for each of a sample of rows."""

    column: int
    x: Floats
    traces: Floats

    @property
    def mean(self) -> Floats:
        return self.traces.mean(axis=0)

    @property
    def variance(self) -> float:
        return float(self.traces.var(axis=1).mean())

    @property
    def dependent_variance(self) -> float:
        """The part of `variance` that differs from row to row, and so depends on the other inputs."""
        return max(self.variance - float(self.mean.var()), 0.0)


class HeldOut(NamedTuple):
    """Each row predicted from all the others. Errors are in the user's units, but for `scaled_rmse`."""

    actual: Floats
    predicted: Floats
    rmse: float
    scaled_rmse: float
    baseline_rmse: float
    coverage: float

    @property
    def r2(self) -> float:
        return 1 - (self.rmse / self.baseline_rmse) ** 2 if self.baseline_rmse else 0.0


class TableFit:
    """`values` are on the model's scale. With an exposure they are log rates."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        self.dataset, self.model, self.space, self.voice = dataset, model, space, Voice(dataset, model)
        self.names = [column.name for column in dataset.columns]
        self.values: Floats = model.problem.centre + model.problem.spread * model.problem.y
        self.is_rate = dataset.exposure is not None
        self.subject = f"the rate of {dataset.value_name}" if self.is_rate else dataset.value_name
        self._order = np.random.default_rng(0).permutation(dataset.n)
        self.sample: Ints = np.sort(self._order[:_SAMPLED_ROWS])

    @cached_property
    def _separating(self) -> Model:
        """Neighbours alone cannot tell one term from another. A sample of rows, solved exactly, can."""
        return (
            self.model.given(self.sample) if isinstance(self.model.likelihood.solver, Vecchia) else self.model
        )

    def model_of(self, terms: Sequence[int] | None) -> Model:
        signal = {number for number, term in enumerate(self.model.terms) if not term.is_noise}
        return self.model if terms is None or signal <= set(terms) else self._separating

    def mean(self, x: Floats, terms: Sequence[int] | None = None) -> Floats:
        return self.model_of(terms).predict(x, terms)[0]

    def labels(self, column: int) -> tuple[str, ...] | None:
        return self.dataset.columns[column].categories

    def is_time(self, column: int) -> bool:
        return self.dataset.columns[column].role == "time"

    def known(self, column: int) -> Floats:
        values = self.dataset.x[:, column]
        return values[~np.isnan(values)]

    def show(self, column: int, value: float) -> str:
        if labels := self.labels(column):
            return labels[int(value)]
        if self.dataset.axis and self.is_time(column):
            return self.dataset.axis.format_time(value)
        known = self.known(column)
        is_whole = np.all(known == np.rint(known))
        text = rounded_to(value, max(np.ptp(known) / 100, float(is_whole)) or 1.0)
        return text.replace(",", "") if abs(value) < 1e4 else text

    def length(self, column: int, length: float) -> str:
        if self.dataset.axis and self.is_time(column):
            return self.dataset.axis.format_duration(length)
        return rounded_to(length, length / 10)

    @cached_property
    def typical(self) -> Floats:
        """The median of each input, or its commonest category."""
        columns = map(self.known, range(len(self.names)))
        return np.array(
            [
                np.bincount(known.astype(int)).argmax()
                if self.labels(j)
                else np.quantile(known, 0.5, method="lower")
                for j, known in enumerate(columns)
            ],
            float,
        )

    def points(self, column: int, count: int = _POINTS) -> Floats:
        """Values across an input, less its extremes. For text, the commonest categories."""
        known = self.known(column)
        levels, counts = np.unique(known, return_counts=True)
        if self.labels(column):
            return np.sort(levels[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]])
        if len(levels) <= count:
            return levels
        if self.model.problem.inputs.is_grid:
            return levels[np.rint(np.linspace(0, len(levels) - 1, count)).astype(int)]
        low, high = np.quantile(known, [0.02, 0.98], method="nearest")
        return np.linspace(low, high, count) if high > low else np.linspace(levels[0], levels[-1], count)

    def _traced(self, column: int, points: Floats, count: int) -> Floats:
        x = np.repeat(self.dataset.x[self._order[:count]], len(points), axis=0)
        x[:, column] = np.resize(points, len(x))
        return x

    def response(self, column: int, terms: Sequence[int] | None = None, count: int = _POINTS) -> Response:
        points = self.points(column, count)
        rows = 1 if len(self.names) == 1 else _TRACED_ROWS
        return Response(
            column, points, self.mean(self._traced(column, points, rows), terms).reshape(-1, len(points))
        )

    def draws(self, response: Response, terms: Sequence[int] | None = None) -> Floats:
        """Draws of a response's mean, each less its own average, since a constant could go to any part."""
        x = self._traced(response.column, response.x, len(response.traces))
        draws = self.model_of(terms).sample(x, _DRAWS, np.random.default_rng(0), terms)
        curves = draws.reshape(_DRAWS, -1, len(response.x)).mean(axis=1)
        return curves - curves.mean(axis=1, keepdims=True)

    def across(self, first: tuple[int, Floats], second: tuple[int, Floats]) -> Floats:
        """Rows for every pair of two inputs' values, the first changing fastest. The others are typical."""
        x = np.tile(self.typical, (len(first[1]) * len(second[1]), 1))
        x[:, first[0]], x[:, second[0]] = np.resize(first[1], len(x)), np.repeat(second[1], len(first[1]))
        return x

    @cached_property
    def held_out(self) -> HeldOut:
        errors, sds = self.model.leave_one_out()
        inverse, n = self.model.transform.inverse, self.dataset.n
        actual, predicted = inverse(self.values), inverse(self.values - errors)
        size = float(np.abs(actual).max()) or 1.0
        return HeldOut(
            actual,
            predicted,
            size * float(np.sqrt(np.mean(((actual - predicted) / size) ** 2))),
            float(np.sqrt(np.mean(errors**2))),
            size * float((actual / size).std()) * n / (n - 1),
            float(np.mean(np.abs(errors) <= Z95 * sds)),
        )
