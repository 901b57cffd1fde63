"""Series too long to fit every candidate to. The search runs on a sample of rows, and its winner on all.

A Gaussian process restricted to some rows is the same process, so the sample needs no model of its own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from autokernel.arrays import Ints
from autokernel.inference import COARSE, evaluate
from autokernel.kernels import WN, sum_of
from autokernel.search import grammar, periodogram
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat
from autokernel.search.moves import REPAIRS
from autokernel.search.plans import Lap, Plan, Stage
from autokernel.search.space import Space

LONG = 3000
_CONSECUTIVE, _SCATTERED, _BETWEEN = 600, 700, 700
_STRETCHES = 5


def is_long(space: Space) -> bool:
    return space.inputs.is_series and len(space.times) > LONG


def sample_rows(n: int, seed: int) -> Ints:
    """Pairs of rows at every distance: runs of neighbours, ever thinner stretches, and rows from everywhere.

    The thinning is random, so no cycle is aliased. One stretch of each kind is the most recent.
    """
    rng = np.random.default_rng(seed)
    levels = max(round(math.log(n / _SCATTERED, 4)) - 1, 1)
    strides = np.geomspace(1, n / _SCATTERED, levels + 2)[:-1]
    chosen = [
        np.array([0]),
        ((np.arange(_SCATTERED) + rng.random(_SCATTERED)) * (n / _SCATTERED)).astype(int),
    ]
    for stride, count in zip(strides, [_CONSECUTIVE] + [_BETWEEN // levels] * levels, strict=True):
        size = count // _STRETCHES
        ends = (
            n * (np.arange(1, _STRETCHES + 1) - np.append(rng.random(_STRETCHES - 1) * 0.7, 0)) / _STRETCHES
        )
        back = (np.arange(size) + rng.random((_STRETCHES, size)) * (stride > 1)) * stride
        chosen.append((ends.astype(int)[:, None] - 1 - back.astype(int)).ravel())
    return np.unique(np.maximum(np.concatenate(chosen), 0))


def sample_rows_of(space: Space) -> Space:
    # Rows that share a time set the least noise that a model can have, so the sample needs some.
    repeats = np.flatnonzero(np.diff(space.times) < space.gap / 100)
    repeats = repeats[:: 1 + len(repeats) // 30]
    rows = np.union1d(sample_rows(len(space.times), space.seed), [repeats, repeats + 1])
    return replace(
        space, problems={transform: problem.take(rows) for transform, problem in space.problems.items()}
    )


def sample_of(space: Space) -> Space:
    """The sample to search. Its periods to try come from all the rows, which resolve them far better."""
    # Whatever the scale of the series, this leaves cycles of every length standing out of their background.
    pilot = sum_of([space.walk(0.1 / math.sqrt(space.gap)), WN(sd=0.3), *space.effects])
    periods = periodogram.peak_periods(evaluate(pilot, list(space.problems.values())[-1], COARSE), space, 24)
    return replace(sample_rows_of(space), likely_periods=tuple(periods.tolist()))


def plan_for_all_rows(winners: Sequence[Candidate], n: int) -> Plan:
    """Refit the sample's winners, then add what only all rows can show: weak cycles, steps and outliers."""

    def first_candidates(space: Space) -> Iterator[Candidate]:
        return (Candidate(c.kernel, c.transform, "use_all_rows", sample_name(c.name)) for c in winners)

    steps = 5 if n < 20_000 else 3 if n < 200_000 else 2
    stage = Stage(rounds=4, work=1.5 + n * 2e-5, least_gain=30 + n / 500)
    return Plan(
        first_candidates,
        partial(grammar.children, moves=REPAIRS),
        race=(
            Lap(Heat(0, is_judged=False)),
            Lap(Heat(steps, 1.0, settles=True, is_judged=False), places=1, margin=50.0),
        ),
        stages=(stage, stage._replace(rounds=0), stage._replace(rounds=8, work=8 * stage.work)),
        final=None,
    )


def sample_name(name: str) -> str:
    return f"{name} (sample)"
