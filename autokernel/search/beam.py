"""The search itself: expand the best structures, race their children, and stop when nothing improves.

Each level of effort goes on from where the one below stopped, so more effort never gives a worse score.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from autokernel.inference import count_parameters
from autokernel.kernels import Change
from autokernel.search import grammar, table_grammar
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import FINAL, Heat
from autokernel.search.rewriting import has
from autokernel.search.space import Space


class Stage(NamedTuple):
    """A stage ends after its `rounds`, or its `work` in estimated seconds, or once it stops improving.

    `patience` is how many rounds it goes without a better winner, for each parameter past the fourth.
    """

    effort: str
    rounds: int
    work: float
    width: int
    patience: float
    is_wide: bool


STAGES = (
    Stage("quick", rounds=2, work=1.0, width=1, patience=0.0, is_wide=False),
    Stage("default", rounds=24, work=4.0, width=1, patience=0.2, is_wide=False),
    Stage("thorough", rounds=30, work=30.0, width=3, patience=0.3, is_wide=True),
)
_RACE = ((None, Heat(2)), (10, Heat(4)), (3, Heat(20, settles=True)))
"""How many of each parent's children enter each heat."""
_TABLE_RACE = ((None, Heat(2)), (3, Heat(3, 0.1)), (1, Heat(15, 0.1)))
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
        self.grammar = grammar if space.inputs.is_series else table_grammar
        self.records: dict[str, Candidate] = {}
        self.edges: dict[tuple[str | None, str], str] = {}
        self.finalists: dict[str, Candidate] = {}
        self._starts: set[tuple[object, ...]] = set()
        self._racing: list[Candidate] = []
        self._work = 0.0
        self._coarse_leads = {"score": math.inf, "bic": math.inf}

    @property
    def best(self) -> Candidate | None:
        return min(self.finalists.values(), key=lambda candidate: candidate.standing, default=None)

    def run(self, effort: str) -> None:
        try:
            self.race(self.grammar.first_candidates(self.space), width=2)
            expanded: set[tuple[str, bool]] = set()
            for stage in STAGES[: 1 + [stage.effort for stage in STAGES].index(effort)]:
                self._run_stage(stage, expanded)
        finally:
            self._record(self._racing)

    def _run_stage(self, stage: Stage, expanded: set[tuple[str, bool]]) -> None:
        idle = 0
        for _ in range(stage.rounds):
            before = self.best
            if before is None or (self._work > stage.work and expanded):
                return
            if (before.name, stage.is_wide) in expanded and idle >= stage.patience * (self._size(before) - 4):
                return
            waiting = [
                c for c in self.records.values() if (c.name, stage.is_wide) not in expanded and self._leads(c)
            ]
            parents = sorted(waiting, key=lambda c: (c.name != before.name, c.standing))[: stage.width]
            expanded.update((parent.name, stage.is_wide) for parent in parents)
            proposals = (
                child
                for parent in parents
                for child in self.grammar.children(parent, self.space, stage.is_wide)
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
        for places, heat in _RACE if self.space.inputs.is_series else _TABLE_RACE:
            runners.sort(key=lambda candidate: candidate.standing)
            leaders = enumerate(runners[: places and places * width])
            self._heat([at for at, candidate in leaders if _can_gain(candidate, heat)], heat)
        self._heat(self._contenders(runners), FINAL)
        self._record(runners)
        self._racing = []

    def _contenders(self, runners: Sequence[Candidate]) -> list[int]:
        """The runner that may have the best score so far, and the one that may have the lowest plain BIC."""
        places = set()
        for measure, coarse_lead in self._coarse_leads.items():
            exact_lead = min((getattr(c, measure) for c in self.finalists.values()), default=math.inf)
            values = [round(getattr(runner, measure), 4) for runner in runners]
            if values and min(values) < max(coarse_lead, exact_lead) + _NEAR:
                places.add(values.index(min(values)))
            self._coarse_leads[measure] = min([coarse_lead, *values])
        return sorted(places)

    def _heat(self, places: list[int], heat: Heat) -> None:
        entrants = [self._racing[place] for place in places]
        for place, result in zip(places, self.evaluator.run(entrants, self.space, heat), strict=True):
            self._racing[place] = result
            self._work += result.work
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


def _can_gain(candidate: Candidate, heat: Heat) -> bool:
    has_date = heat.settles and not candidate.failure and has(candidate.kernel, Change)
    return has_date or not candidate.converged
