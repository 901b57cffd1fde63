"""One fitted model, joined to its data's time axis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from autokernel.api.forecaster import Forecaster, time_axis
from autokernel.data import Dataset
from autokernel.errors import InputError
from autokernel.explain import Component, Explanation, comparison_text
from autokernel.explain.tables import TableExplanation
from autokernel.forecast import Ensemble
from autokernel.forecast.projections import projected_rows
from autokernel.inference.threads import one_thread
from autokernel.kernels import Kernel, parse_kernel
from autokernel.search import Ranked, Space


class FittedModel(Forecaster):
    """`nll` is for the values in the user's units, and `bic` = 2 `nll` + `n_parameters` log n.

    `score` adds the price of having searched for periods and dates. Forecasts are from this model alone.
    """

    def __init__(self, ranked: Ranked, dataset: Dataset, space: Space) -> None:
        self.ranked, self.model, self.dataset, self.space = ranked, ranked.model, dataset, space
        self.ensemble = Ensemble.alone(self.model, dataset)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "explanation"}

    def __repr__(self) -> str:
        scale = " on logs" if self.transform == "log" else ""
        return f"<FittedModel {self.kernel.structure}{scale}, BIC {self.bic:.1f}>"

    @property
    def kernel(self) -> Kernel:
        """In the time axis's numbers and the user's values, or their logs under the log transform."""
        return self.model.kernel

    @property
    def transform(self) -> str:
        return self.model.transform.value

    @property
    def mean(self) -> float:
        """The fitted constant mean, on the same scale as the kernel."""
        with one_thread():
            return self.model.mean

    @property
    def nll(self) -> float:
        return self.model.nll

    @property
    def n_parameters(self) -> int:
        return self.model.n_parameters

    @property
    def bic(self) -> float:
        return self.model.bic

    @property
    def score(self) -> float:
        return self.ranked.score

    @cached_property
    def explanation(self) -> Explanation | TableExplanation:
        kind = Explanation if self.space.inputs.is_series else TableExplanation
        return kind(self.dataset, self.model, self.space)

    @property
    def components(self) -> list[Component]:
        return self.explanation.components

    def describe(self) -> str:
        """Each component in plain English."""
        return self.explanation.describe()

    def decompose(self, times: Any = None, *, horizon: int | None = None, future: Any = None) -> pd.DataFrame:
        """Each component's mean and standard deviation: at the data, at `times`, or over a `horizon`.

        The means add up to this model's fit. Under the log transform they add up to its logarithm.
        """
        if horizon is not None:
            if times is not None:
                raise InputError("Give times or a horizon, not both.")
            if not self.space.inputs.is_series:
                return self.explanation.decompose(projected_rows(self.dataset, horizon, future))
            times = time_axis(self.dataset).future(horizon)
        return self.explanation.decompose(None if times is None else self.dataset.design(times, future))


@dataclass(frozen=True, repr=False)
class Comparison:
    """A user's `model` beside the `winner`. It prints as the verdict."""

    model: FittedModel
    winner: FittedModel

    @property
    def difference(self) -> float:
        """The user's score less the winner's. Below zero, the user's kernel is the better."""
        return self.model.score - self.winner.score

    def __repr__(self) -> str:
        return comparison_text(self.winner.ranked, self.model.ranked)


def read_kernel(kernel: str | Kernel, dataset: Dataset) -> Kernel:
    names = [column.name for column in dataset.columns]
    return kernel if isinstance(kernel, Kernel) else parse_kernel(kernel, names)
