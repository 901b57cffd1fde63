"""Running a search, and what it found."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from autokernel.data import Dataset
from autokernel.errors import InputError
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.search.beam import Beam, OutOfTime, Progress
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import SCORE_ONLY, run_heat
from autokernel.search.options import SearchOptions
from autokernel.search.space import Space

_RANKED = 12


class Ranked(NamedTuple):
    """A model, the price of its searched periods and dates, and its name in the search graph."""

    model: Model
    price: float
    name: str

    @property
    def score(self) -> float:
        return self.model.bic + self.price


class Step(NamedTuple):
    """One structure that was tried. Its figures are coarse unless it was ranked."""

    name: str
    structure: str
    transform: str
    bic: float
    score: float
    failure: str | None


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


def search(
    dataset: Dataset,
    options: SearchOptions,
    evaluator: Evaluator | None = None,
    watch: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Ctrl-C and the time limit both end the search early, with the best so far."""
    began, stopped = time.monotonic(), None
    space = Space.of(dataset, options)
    beam = Beam(space, evaluator or Evaluator(), began + (options.time_limit or math.inf), watch)
    with one_thread():
        try:
            beam.run(options.effort)
        except OutOfTime:
            stopped = "time limit"
        except KeyboardInterrupt:
            if all(candidate.failure for candidate in beam.records.values()):
                raise
            stopped = "interrupt"
        ranking = _ranking(beam, 1 if stopped else _RANKED)
    records = beam.records | {candidate.name: candidate for candidate in ranking}
    return Outcome(
        space,
        [ranked(candidate, space) for candidate in ranking],
        [
            Step(c.name, c.kernel.structure, c.transform.value, c.bic, c.score, c.failure)
            for c in records.values()
        ],
        [(parent, child, move) for (parent, child), move in beam.edges.items() if parent and parent != child],
        time.monotonic() - began,
        stopped,
    )


def ranked(candidate: Candidate, space: Space) -> Ranked:
    model = Model(candidate.kernel, space.problems[candidate.transform], candidate.nll)
    return Ranked(model, candidate.score - candidate.bic, candidate.name)


def _ranking(beam: Beam, count: int) -> list[Candidate]:
    leaders = sorted(beam.records.values(), key=lambda candidate: candidate.standing)[:count]
    scored = [
        beam.finalists.get(c.name) or run_heat(c, beam.space, SCORE_ONLY) for c in leaders if not c.failure
    ]
    everyone = {candidate.name: candidate for candidate in scored if not candidate.failure} | beam.finalists
    if not everyone:
        causes = {candidate.failure for candidate in beam.records.values()}
        raise InputError(f"No model could be fitted to this data: {'; '.join(sorted(filter(None, causes)))}.")
    ranking = sorted(everyone.values(), key=lambda candidate: candidate.standing)
    lowest = min(ranking, key=lambda candidate: candidate.bic)
    return ranking[:_RANKED] + [lowest] * (lowest not in ranking[:_RANKED])
