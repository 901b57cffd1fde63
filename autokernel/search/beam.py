"""The search itself: expand the best structures, race their children, and stop when nothing improves.

Each level of effort goes on from where the one below stopped, so more effort never gives a worse score.
"""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from autokernel.inference import count_parameters
from autokernel.kernels import Change
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import Heat
from autokernel.search.options import EFFORTS
from autokernel.search.plans import Lap, Plan, Stage
from autokernel.search.rewriting import has
from autokernel.search.space import Space

_SIMPLIFYING = (Lap(Heat(1)), Lap(Heat(4, 0.1), 2, 10.0))
_NEAR = 1.0
"""A candidate this close to the lead may be ahead of it, since a coarse score is no more precise."""


class Progress(NamedTuple):
    candidates: int
    best: Candidate | None


class OutOfTime(Exception):
    pass


class Beam:
    """`records` has the best fit of each structure tried, and `edges` the move between two of them.

    `finalists` have each led at some time. `winners` has the leader at the end of each stage.
    """

    def __init__(
        self,
        space: Space,
        plan: Plan,
        evaluator: Evaluator,
        deadline: float,
        watch: Callable[[Progress], None] | None,
    ) -> None:
        self.space, self.plan, self.evaluator, self.deadline, self.watch = (
            space,
            plan,
            evaluator,
            deadline,
            watch,
        )
        self.records: dict[str, Candidate] = {}
        self.edges: dict[tuple[str | None, str], str] = {}
        self.finalists: dict[str, Candidate] = {}
        self.winners: list[Candidate] = []
        self.best: Candidate | None = None
        self._starts: set[tuple[object, ...]] = set()
        self._expanded: set[tuple[str, bool]] = set()
        self._racing: list[Candidate] = []
        self._work = 0.0
        self._coarse_leads = {"score": math.inf, "bic": math.inf}

    def run(self, effort: str) -> None:
        try:
            self._race(self.plan.first_candidates(self.space), width=2)
            for stage in self.plan.stages[: 1 + EFFORTS.index(effort)]:
                self._run_stage(stage)
                self._simplify()
                self.winners += [self.best] if self.best else []
        finally:
            self._record()

    def _run_stage(self, stage: Stage) -> None:
        idle = 0
        for _ in range(stage.rounds):
            self._level()
            if (before := self.best) is None or (self._work > stage.work and self._expanded):
                return
            is_wide = stage.is_wide or (stage.widens and (before.name, False) in self._expanded)
            if (before.name, is_wide) in self._expanded and idle >= stage.patience * (self._size(before) - 4):
                return
            waiting = [c for c in self.records.values() if (c.name, is_wide) not in self._expanded]
            waiting.sort(key=lambda c: (c.name != before.name, c.standing))
            parents = [c for c in waiting if c.name == before.name or self._leads_on(c)][: stage.width]
            if stage.width > 2 and waiting:  # The prices may be hiding a way on, so follow plain BIC too.
                plain = min(waiting, key=lambda c: round(c.bic, 4))
                parents[-1:] = (
                    parents[-1:] if plain.failure or plain.name in [c.name for c in parents] else [plain]
                )
            self._expanded.update((parent.name, is_wide) for parent in parents)
            families = (self.plan.children(parent, self.space, is_wide) for parent in parents)
            self._race((child for family in families for child in family), stage.width)
            if (gain := before.score - (self.best or before).score) < stage.least_gain:
                return
            idle = 0 if gain > 0.5 else idle + 1

    def _simplify(self) -> None:
        before = None
        while self.plan.simpler and self.best and self.best is not before:
            self._level()
            before = self.best
            self._race(self.plan.simpler(before, self.space, False), 1, _SIMPLIFYING)

    def _level(self) -> None:
        """A coarse leader must be refitted at the tolerance of its children, or they gain on it unfairly."""
        if not (best := self.best) or best.is_exact or not self.plan.simpler:
            return
        space = self.space.screened_for(best.kernel, best.transform)
        if space.problems[best.transform].screening > 3 * self.space.problems[best.transform].screening:
            self.space, self._racing = space, [best]
            self._heat([0], Heat(3, 0.2, is_judged=False))
            if not self._racing[0].failure:
                self.finalists, self._coarse_leads = {}, dict.fromkeys(self._coarse_leads, math.inf)
            self._promote([0])

    def _size(self, candidate: Candidate) -> int:
        return count_parameters(candidate.kernel, self.space.problems[candidate.transform])

    def _leads_on(self, candidate: Candidate) -> bool:
        """A parent plus a useless part leads only where the parent does."""
        parent = self.records.get(candidate.parent or "")
        is_padding = parent and candidate.score > parent.score and self._size(candidate) > self._size(parent)
        return not candidate.failure and not is_padding

    def _race(self, proposals: Iterable[Candidate], width: int, laps: tuple[Lap, ...] = ()) -> None:
        self._racing = runners = []
        for proposal in proposals:
            if (start := proposal.start) not in self._starts:
                runners.append(proposal)
                self._starts.add(start)
        for heat, places, margin in (laps or self.plan.race) if runners else ():
            runners.sort(key=lambda candidate: candidate.standing)
            limit = min(runners[0].score, self._coarse_leads["score"]) + margin * width
            # A round that trails its parent still yields a next parent, so its leader always runs on.
            entrants = [at for at, c in enumerate(runners[: places * width]) if c.score <= limit or not at]
            # A poor start can still win, so a few places go to those whose pace would put them ahead.
            hopes = sorted(
                (round(c.score - 2 * c.pace, 4), at) for at, c in enumerate(runners) if at not in entrants
            )
            entrants += [at for hope, at in hopes[: places * width // 3] if hope < runners[0].score]
            self._heat([at for at in entrants if _can_gain(runners[at], heat)], heat)
        contenders = self._contenders()
        if self.plan.final:
            self._heat(contenders, self.plan.final)
        self._promote(contenders)

    def _promote(self, places: list[int]) -> None:
        for finalist in (self._racing[at] for at in places if not self._racing[at].failure):
            _keep_better(self.finalists, finalist)
        self.best = min(self.finalists.values(), key=lambda candidate: candidate.standing, default=None)
        self._record()

    def _contenders(self) -> list[int]:
        """The runner that may have the best score so far, and the one that may have the lowest plain BIC."""
        places = set()
        for measure, coarse_lead in self._coarse_leads.items():
            exact_lead = min((getattr(c, measure) for c in self.finalists.values()), default=math.inf)
            values = [round(getattr(runner, measure), 4) for runner in self._racing]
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
                fitted = len(self.records) + sum(c.nll < math.inf for c in self._racing)
                self.watch(Progress(fitted, self.best))

    def _record(self) -> None:
        for candidate in self._racing:
            if candidate.failure or candidate.nll < math.inf:
                self._starts.add(candidate.start)
                self.edges.setdefault((candidate.parent, candidate.name), candidate.move)
                _keep_better(self.records, candidate)
        self._racing = []


def _keep_better(table: dict[str, Candidate], candidate: Candidate) -> None:
    if candidate.score <= table.get(candidate.name, candidate).score:
        table[candidate.name] = candidate


def _can_gain(candidate: Candidate, heat: Heat) -> bool:
    has_date = heat.settles and not candidate.failure and has(candidate.kernel, Change)
    return has_date or not candidate.converged
