"""What `search` and `fit` return."""

from typing import Any

from autokernel.api.fitted_model import FittedModel
from autokernel.data import Dataset, TimeAxis
from autokernel.search import Outcome, SearchOptions


class SearchResult:
    def __init__(self, dataset: Dataset, outcome: Outcome, options: SearchOptions) -> None:
        self.dataset, self.outcome, self.options = dataset, outcome, options
        self.models = [FittedModel(ranked, dataset) for ranked in outcome.ranking]

    @property
    def best(self) -> FittedModel:
        return self.models[0]

    @property
    def graph(self) -> Any:
        return self.outcome.graph

    @property
    def axis(self) -> TimeAxis | None:
        return self.dataset.axis
