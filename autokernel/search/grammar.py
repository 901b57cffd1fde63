"""Where a search starts, and the children of each candidate."""

import math
from collections.abc import Iterator

import numpy as np

from autokernel.data.transform import Transform
from autokernel.inference import Problem
from autokernel.kernels import RW, SE, WN, C, Kernel, Lin, Product, count_terms, simplify, sum_of
from autokernel.search.candidates import Candidate
from autokernel.search.moves import SERIES_MOVES
from autokernel.search.moves.periods import cycles
from autokernel.search.moves.terms import constant_like, decay, decays
from autokernel.search.parent import Parent
from autokernel.search.rewriting import everywhere
from autokernel.search.space import Space

_MOST_TERMS = 14


def first_candidates(space: Space) -> Iterator[Candidate]:
    for transform, problem in space.problems.items():
        for kernel in _simple_kernels(space, problem):
            yield Candidate(_completed(kernel, space), transform, "start")


def _simple_kernels(space: Space, problem: Problem) -> Iterator[Kernel]:
    """Noise, alone and with each kind of trend, with and without the calendar's cycles."""
    jump = max(float(np.sqrt(np.mean(np.diff(problem.y) ** 2) / 2)), 1e-3)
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
    for trend in trends:
        yield sum_of([*level, trend, WN(sd=jump * 0.7)])
        if seasons:
            yield sum_of([*level, trend, *seasons, WN(sd=jump * 0.5)])


def children(candidate: Candidate, space: Space, is_wide: bool) -> Iterator[Candidate]:
    parent = Parent(candidate, space, is_wide)
    for move in SERIES_MOVES:
        for kernel in move(parent):
            if 0 < count_terms(kernel) <= _MOST_TERMS:
                yield Candidate(_completed(kernel, space), candidate.transform, move.__name__, candidate.name)
    for transform in space.problems:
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
