"""The search itself: expand the best structures, race their children, and stop when nothing improves.

Each level of effort goes on from where the one below stopped, so more effort never gives a worse score.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from autokernel.inference import count_parameters
from autokernel.search import grammar
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import FINAL, Heat
from autokernel.search.space import Space


class Stage(NamedTuple):
    """A stage ends after `patience` rounds without a better winner, for each parameter of that winner."""

    effort: str
    rounds: int
    width: int
    patience: float
    is_wide: bool


STAGES = (
    Stage("quick", rounds=2, width=1, patience=0.0, is_wide=False),
    Stage("default", rounds=24, width=1, patience=0.2, is_wide=False),
    Stage("thorough", rounds=30, width=3, patience=0.3, is_wide=True),
)
_RACE = ((math.inf, Heat(2)), (10, Heat(4)), (3, Heat(20, settles=True)))
"""How many of each parent's children enter each heat."""
_NEAR = 1.0
"""A candidate this close to the lead is scored exactly, since the coarse score is no more precise."""


class Progress(NamedTuple):
    candidates: int
    best: Candidate | None


class OutOfTime(Exception):
    pass


class Beam:
    """`records` has the best fit of each structure tried, and `edges` the move between two of them."""

    def __init__(
        self, space: Space, evaluator: Evaluator, deadline: float, watch: Callable[[Progress], None] | None
    ) -> None:
        self.space, self.evaluator, self.deadline, self.watch = space, evaluator, deadline, watch
        self.records: dict[str, Candidate] = {}
        self.edges: dict[tuple[str | None, str], str] = {}
        self.finalists: dict[str, Candidate] = {}
        self._starts: set[tuple[object, ...]] = set()
        self._racing: list[Candidate] = []

    @property
    def best(self) -> Candidate | None:
        return min(self.finalists.values(), key=lambda candidate: candidate.standing, default=None)

    def run(self, effort: str) -> None:
        try:
            self.race(grammar.first_candidates(self.space), width=2)
            expanded: set[tuple[str, bool]] = set()
            for stage in STAGES[: 1 + [stage.effort for stage in STAGES].index(effort)]:
                self._run_stage(stage, expanded)
        finally:
            self._record(self._racing)

    def _run_stage(self, stage: Stage, expanded: set[tuple[str, bool]]) -> None:
        idle = 0
        for _ in range(stage.rounds):
            before = self.best
            if before is None:
                return
            if (before.name, stage.is_wide) in expanded and idle >= stage.patience * (self._size(before) - 4):
                return
            waiting = [
                c for c in self.records.values() if (c.name, stage.is_wide) not in expanded and self._leads(c)
            ]
            parents = sorted(waiting, key=lambda c: (c.name != before.name, c.standing))[: stage.width]
            expanded.update((parent.name, stage.is_wide) for parent in parents)
            proposals = (
                child for parent in parents for child in grammar.children(parent, self.space, stage.is_wide)
            )
            self.race(proposals, stage.width)
            idle = 0 if self.best and self.best.score < before.score - 0.5 else idle + 1

    def _size(self, candidate: Candidate) -> int:
        return count_parameters(candidate.kernel, self.space.problems[candidate.transform])

    def _leads(self, candidate: Candidate) -> bool:
        """A parent plus a useless part leads only where the parent does."""
        parent = self.records.get(candidate.parent or "")
        is_padding = parent and candidate.score > parent.score and self._size(candidate) > self._size(parent)
        return not candidate.failure and not is_padding

    def race(self, proposals: Iterable[Candidate], width: int) -> None:
        fresh = {}
        for proposal in proposals:
            if (start := proposal.start) not in self._starts:
                fresh[start] = proposal
                self._starts.add(start)
        self._racing = runners = list(fresh.values())
        for places, heat in _RACE:
            runners.sort(key=lambda candidate: candidate.standing)
            self._heat(
                [
                    at
                    for at, c in enumerate(runners)
                    if at < places * width
                    and not c.converged
                    or (heat.settles and at < places * width and not c.failure and "@" in c.name)
                ],
                heat,
            )
        self._heat(self._contenders(runners), FINAL)
        self._record(runners)
        self._racing = []

    def _contenders(self, runners: Sequence[Candidate]) -> list[int]:
        """The runner that may have the best score so far, and the one that may have the lowest plain BIC."""
        places = set()
        for measure in (lambda c: c.score, lambda c: c.bic):
            lead = min(map(measure, self.finalists.values()), default=math.inf)
            ranked = sorted(range(len(runners)), key=lambda at: round(measure(runners[at]), 4))
            places |= {at for at in ranked[:1] if measure(runners[at]) < lead + _NEAR}
        return sorted(places)

    def _heat(self, places: list[int], heat: Heat) -> None:
        entrants = [self._racing[place] for place in places]
        for place, result in zip(places, self.evaluator.run(entrants, self.space, heat), strict=True):
            self._racing[place] = result
            if time.monotonic() > self.deadline and not result.failure:
                raise OutOfTime
            if self.watch:
                self.watch(
                    Progress(len(self.records) + sum(c.nll < math.inf for c in self._racing), self.best)
                )

    def _record(self, runners: Sequence[Candidate]) -> None:
        for candidate in runners:
            if candidate.failure or candidate.nll < math.inf:
                self._starts.add(candidate.start)
                self.edges.setdefault((candidate.parent, candidate.name), candidate.move)
                for table in (self.records, self.finalists)[: 1 + candidate.is_exact]:
                    if candidate.score <= table.get(candidate.name, candidate).score:
                        table[candidate.name] = candidate
