"""Fitting a round of candidates, here or on workers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat, run_heat
from autokernel.search.space import Space
from autokernel.search.workers import Task, Workers

_LEAST_WORK, _MOST_WORK = 10_000, 60_000
"""Rows times passes over them in one batch: worth sending, yet short enough to meet a time limit."""


class Evaluator:
    """Each fit depends on its arguments alone, so where it runs changes nothing."""

    def __init__(self, workers: Workers | None = None) -> None:
        self.workers = workers or Workers()

    def run(self, candidates: Sequence[Candidate], space: Space, heat: Heat) -> Iterator[Candidate]:
        """The results in the order given. The caller may stop early."""
        if len(candidates) == 1:
            yield run_heat(candidates[0], space, heat)
            return
        early: dict[int, Candidate] = {}
        turn = 0
        for place, result in self._as_they_finish(candidates, space, heat):
            early[place] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1

    def _as_they_finish(
        self, candidates: Sequence[Candidate], space: Space, heat: Heat
    ) -> Iterator[tuple[int, Candidate]]:
        def task(places: Sequence[int]) -> Task:
            return Task(places, partial(_fit_all, [candidates[place] for place in places], heat))

        batches, lost = _batches(len(candidates), self.workers.count, space, heat), []
        for places, results in self.workers.each(map(task, batches), space):
            if results:
                yield from zip(places, results, strict=True)
            else:
                lost += places
        if lost:  # Only the fit that kills its worker fails, and not the rest of its batch.
            for (place,), results in self.workers.each([task([place]) for place in lost], space):
                yield place, results[0] if results else _killed(candidates[place])


def _killed(candidate: Candidate) -> Candidate:
    failure = "the fit killed its worker"
    return replace(candidate, nll=math.inf, bic=math.inf, score=math.inf, converged=True, failure=failure)


def _fit_all(candidates: list[Candidate], heat: Heat, space: Space) -> list[Candidate]:
    return [run_heat(candidate, space, heat) for candidate in candidates]


def _batches(count: int, workers: int, space: Space, heat: Heat) -> Iterator[range]:
    """They shrink towards the end, so that the workers finish together."""
    rows = len(space.times)
    work = rows * (heat.steps + 1) * (1 if space.inputs.is_series else 1 + (rows // 150) ** 2)
    least = max(min(_LEAST_WORK // work, count // 4), 1)
    start = 0
    while start < count:
        size = 1 if workers == 1 else max(min((count - start) // (3 * workers), _MOST_WORK // work), least)
        yield range(start, min(start + size, count))
        start += size
