"""Where a search starts, and the children of each candidate."""

import math
from collections.abc import Iterator, Sequence

from autokernel.data.transform import Transform
from autokernel.inference import Problem
from autokernel.kernels import RW, SE, WN, C, Kernel, Lin, Product, count_terms, simplify, sum_of
from autokernel.search.candidates import Candidate
from autokernel.search.moves import SERIES_MOVES, Move
from autokernel.search.moves.periods import cycles, on_calendar
from autokernel.search.moves.terms import add_simple, constant_like, decay, decays
from autokernel.search.parent import Parent
from autokernel.search.periodogram import dominant_waves
from autokernel.search.prices import is_tangled
from autokernel.search.rewriting import everywhere
from autokernel.search.space import Space, typical_jump

_MOST_TERMS = 14


def first_candidates(space: Space) -> Iterator[Candidate]:
    for transform, problem in space.problems.items():
        for kernel in _simple_kernels(space, problem):
            yield Candidate(_completed(kernel, space), transform, "start")


def _simple_kernels(space: Space, problem: Problem) -> Iterator[Kernel]:
    """Noise, alone and with each kind of trend, with and without the calendar's cycles."""
    jump = typical_jump(problem)
    level = [C(sd=problem.magnitude)] * (space.allows(C) and not problem.has_mean)
    trends: list[Kernel] = [
        decay(kind, 1.0, min(max(space.gap / jump, 2 * space.gap), 0.3)) for kind in decays(space)
    ]
    trends += [SE(sd=1.0, lengthscale=0.7)] * space.allows(SE) + [Lin(sd=0.5, location=-1.5)] * space.allows(
        Lin
    )
    trends += [space.walk(jump / math.sqrt(space.gap) / 2)] * space.allows(RW)
    seasons = [cycle for period in space.calendar for cycle in cycles(space, period, jump, drifts=False)]
    yield sum_of([*level, WN(sd=1.0)])
    yield from _nested_cycles(space, [*level, *[space.walk(0.3)] * space.allows(RW)], jump)
    line = [Lin(sd=0.5, location=-1.5)] * space.allows(Lin)
    for wave in (wave for wave in dominant_waves(problem.y, space) if not on_calendar(wave.period, space)):
        for cycle in cycles(space, wave.period, wave.sd, drifts=False):
            yield sum_of([*level, *line, cycle, WN(sd=wave.sd * max(1 - wave.gain, 1e-2) ** 0.5)])
    for trend in trends:
        yield sum_of([*level, trend, WN(sd=jump * 0.7)])
        if seasons:
            yield sum_of([*level, trend, *seasons, WN(sd=jump * 0.5)])


def _nested_cycles(space: Space, trends: list[Kernel], jump: float) -> Iterator[Kernel]:
    """The usual shape of hourly or daily data, which would take many rounds to build up."""
    steady = [cycle for period in space.calendar for cycle in cycles(space, period, 0.4, drifts=False)]
    if len(steady) > 1 and (kinds := decays(space)):
        wandering = steady[0].with_values(sd=0.15, lengthscale=1.2) * decay(
            kinds[-1], 1.0, 2 * space.calendar[0]
        )
        rough = decay(kinds[-1], 0.3, 4 * space.gap)
        yield sum_of([*trends, rough, *steady, wandering, WN(sd=jump * 0.3)])


def children(
    candidate: Candidate, space: Space, is_wide: bool, moves: Sequence[Move] = SERIES_MOVES
) -> Iterator[Candidate]:
    parent = Parent(candidate, space, is_wide)
    for move in moves:
        for kernel in move(parent):
            if 0 < count_terms(kernel) <= _MOST_TERMS and not is_tangled(child := _completed(kernel, space)):
                yield Candidate(child, candidate.transform, move.__name__, candidate.name)
    for transform in space.problems if add_simple in moves else ():
        if transform is not candidate.transform:
            kernel = (
                everywhere(parent.kernel, _without_growth) if transform is Transform.LOG else parent.kernel
            )
            yield Candidate(_completed(kernel, space), transform, "switch_transform", candidate.name)


def _without_growth(node: Kernel) -> Kernel:
    """The log takes care of swings that grow with the level."""
    if isinstance(node, Product) and not all(isinstance(child, Lin) for child in node.children):
        return Product(
            *(constant_like(child) if isinstance(child, Lin) else child for child in node.children)
        )
    return node


def _completed(kernel: Kernel, space: Space) -> Kernel:
    return simplify(sum_of([kernel, *space.effects]))
