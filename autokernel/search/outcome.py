"""What a search found."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from autokernel.inference import Model
from autokernel.search.space import Space


class Ranked(NamedTuple):
    """A model, the price of its searched periods and dates, and its name in the search graph."""

    model: Model
    price: float
    name: str

    @property
    def score(self) -> float:
        return self.model.bic + self.price


class Step(NamedTuple):
    """One structure that was tried. Its figures are for `rows` rows, and coarse unless it was ranked."""

    name: str
    structure: str
    transform: str
    bic: float
    score: float
    failure: str | None
    rows: int | None = None


@dataclass
class Outcome:
    """`ranking` starts with the winner, and includes the lowest plain BIC. `edges` are (parent, child, move).

    `stopped` is None, "time limit" or "interrupt".
    """

    space: Space
    ranking: list[Ranked]
    steps: list[Step] = field(default_factory=list)
    edges: list[tuple[str, str, str]] = field(default_factory=list)
    seconds: float = 0.0
    stopped: str | None = None

    @property
    def best(self) -> Model:
        return self.ranking[0].model

    @cached_property
    def graph(self) -> Any:
        """A networkx DiGraph of the structures tried. Those that the search started from have no parent."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from((step.name, step._asdict()) for step in self.steps)
        graph.add_edges_from((parent, child, {"move": move}) for parent, child, move in self.edges)
        return graph

    @property
    def path(self) -> list[tuple[str, str]]:
        """(move, name) for each structure on the way from a start to the winner."""
        order = {step.name: place for place, step in enumerate(self.steps)}
        name, path = self.ranking[0].name, []
        while arrivals := [edge for edge in self.edges if edge[1] == name and order[edge[0]] < order[name]]:
            path.append((arrivals[0][2], name))
            name = arrivals[0][0]
        return [("start", name), *reversed(path)]
