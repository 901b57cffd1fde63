"""Running a search from a dataset to its outcome."""

import math
import time
from collections.abc import Callable

from autokernel.data import Dataset
from autokernel.errors import InputError
from autokernel.inference import FINE, Model
from autokernel.inference.threads import one_thread
from autokernel.search import classes, long_series, long_tables
from autokernel.search.beam import Beam, OutOfTime, Progress
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import SCORE_ONLY, Heat
from autokernel.search.options import SearchOptions
from autokernel.search.outcome import Outcome, Ranked, Step
from autokernel.search.plans import SAMPLE, TABLE, Plan, plan_for
from autokernel.search.space import Space

_RANKED = 12


def search(
    dataset: Dataset,
    options: SearchOptions,
    evaluator: Evaluator | None = None,
    watch: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Ctrl-C and the time limit both end the search early, with the best so far."""
    began = time.monotonic()
    outcome = Outcome(Space.of(dataset, options), [])

    def run(space: Space, plan: Plan) -> Beam:
        deadline = began + (0.0 if outcome.stopped else options.time_limit or math.inf)
        beam = Beam(space, plan, evaluator or Evaluator(), deadline, watch)
        try:
            beam.run(options.effort)
        except OutOfTime:
            outcome.stopped = outcome.stopped or "time limit"
        except KeyboardInterrupt:
            if all(candidate.failure for candidate in beam.records.values()):
                raise
            outcome.stopped = "interrupt"
        return beam

    with one_thread():
        space = outcome.space
        long, sample_plan = (long_series, SAMPLE) if space.inputs.is_series else (long_tables, TABLE)
        if is_classes := bool(classes.classes_of(space)):
            long, sample_plan = classes, classes.PLAN
        if long.is_long(space):
            sample = run(long.sample_of(space), sample_plan)
            _add_steps(outcome, sample, long_series.sample_name)
            winners = _leaders(sample, 1) if outcome.stopped else sample.winners
            winners += (
                classes.best_starts(sample.records.values()) if is_classes and not outcome.stopped else []
            )
            screened = space.screened_for(winners[-1].kernel, winners[-1].transform) if winners else space
            beam = run(screened, long.plan_for_all_rows(winners, dataset.n))
            # Screening left out the weakest harmonics, so one more step suits the values to all of them.
            ranking = _ranking(
                beam, _leaders(beam, 1), Heat(0 if outcome.stopped else 1, 1.0, FINE, is_judged=False)
            )
        else:
            beam = run(space, classes.PLAN if is_classes else plan_for(space))
            leaders = _leaders(beam, 1 if outcome.stopped else _RANKED)
            ranking = _ranking(beam, [*leaders, *beam.finalists.values()], SCORE_ONLY)
    beam.records |= {candidate.name: candidate for candidate in ranking}
    _add_steps(outcome, beam, str)
    for candidate in ranking:
        model = Model(candidate.kernel, space.problems[candidate.transform], candidate.nll)
        outcome.ranking.append(Ranked(model, candidate.score - candidate.bic, candidate.name))
    outcome.seconds = time.monotonic() - began
    return outcome


def _add_steps(outcome: Outcome, beam: Beam, rename: Callable[[str], str]) -> None:
    rows = len(beam.space.times)
    for c in beam.records.values():
        outcome.steps.append(
            Step(rename(c.name), c.kernel.structure, c.transform.value, c.bic, c.score, c.failure, rows)
        )
    for (parent, child), move in beam.edges.items():
        if parent and parent != child:
            outcome.edges.append((rename(parent), rename(child), move))


def _leaders(beam: Beam, count: int) -> list[Candidate]:
    fitted = [candidate for candidate in beam.records.values() if not candidate.failure]
    return sorted(fitted, key=lambda candidate: candidate.standing)[:count]


def _ranking(beam: Beam, candidates: list[Candidate], closing: Heat) -> list[Candidate]:
    """The candidates, scored exactly and in order, with the lowest plain BIC among them."""
    rough = [c for c in candidates if not c.is_exact and not beam.finalists.get(c.name, c).is_exact]
    exact = [c for c in candidates if c.is_exact]
    for before, after in zip(rough, beam.evaluator.run(rough, beam.space, closing), strict=True):
        if not after.failure:
            beam.edges.setdefault((before.name, after.name), "refit")
            exact.append(after)
    if not exact:
        causes = {candidate.failure for candidate in beam.records.values()}
        raise InputError(f"No model could be fitted to this data: {'; '.join(sorted(filter(None, causes)))}.")
    by_name = {c.name: c for c in sorted(exact, key=lambda candidate: candidate.standing, reverse=True)}
    ranking = sorted(by_name.values(), key=lambda candidate: candidate.standing)
    lowest = min(ranking, key=lambda candidate: candidate.bic)
    return ranking[:_RANKED] + [lowest] * (lowest not in ranking[:_RANKED])
