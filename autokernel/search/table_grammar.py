"""Where a search of a table starts, and which of a candidate's many children are worth a fit."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from autokernel.kernels import (
    SE,
    WN,
    C,
    Kernel,
    Lin,
    Matern12,
    Matern32,
    Stationary,
    free_values,
    product_of,
    simplify,
    sum_of,
)
from autokernel.search.candidates import Candidate
from autokernel.search.moves.pruning import cuts
from autokernel.search.moves.tables import IDEAS, Idea, main_effects
from autokernel.search.products import columns_of, is_radial, lengths_of, radial
from autokernel.search.screening import Hint
from autokernel.search.space import Space
from autokernel.search.table import Table, TableParent

_MOST_TERMS = 14
_IDEAS_FITTED = 6
_CUTS_FITTED = 3
_OF_ONE_MOVE = 2


class _Tested(NamedTuple):
    promise: float
    move: str
    idea: Idea
    hint: Hint

    @property
    def term(self) -> Kernel:
        return self.idea.new if self.idea.old else self.idea.new.times(min(self.hint.scale, 2.0))


def first_candidates(space: Space) -> Iterator[Candidate]:
    """Noise alone, every input alone as a line or a curve, and all of them together."""
    table = Table(space)
    together = [table.factor(column, max(1.0, math.sqrt(len(table.varying) / 8))) for column in table.varying]
    alone = [effects for column in table.varying if (effects := list(main_effects(table, column)))]
    signals = [[product_of(filter(None, together))]] if any(together) else []
    if 1 < len(alone) < _MOST_TERMS:
        signals += [[effects[:count][-1].times(len(alone) ** -0.5) for effects in alone] for count in (1, 2)]
    if table.is_projected(0) and table.kinds:
        signals = [list(_drifting_profile(table))]
    for transform, problem in space.problems.items():
        level = [C(sd=problem.magnitude)] * (space.allows(C) and not problem.has_mean)
        noise = 0.03 if problem.known_noise.any() else 0.35
        for signal in ([], *signals):
            yield Candidate(
                simplify(sum_of([*level, *signal, WN(sd=noise if signal else 1)])), transform, "start"
            )


def _drifting_profile(table: Table) -> Iterator[Kernel]:
    """As in the Lee-Carter model: a profile over the other inputs, each point of which drifts and wanders."""

    def profile(reach: float, kind: type[Stationary]) -> list[Kernel]:
        parts = filter(None, (table.factor(column, reach) for column in table.varying[1:]))
        return [
            radial(kind, lengths_of(part))
            if is_radial(part) and kind in table.kinds
            else part.with_values(contrast=0.1)
            for part in parts
        ]

    yield product_of([C(sd=1.0), *profile(2.0, Matern12)])
    if table.space.allows(Lin):
        yield product_of([table.line(0).times(0.2), *profile(1.0, Matern32)])
    yield from (product_of([walk.times(0.05), *profile(0.6, SE)]) for walk in table.walks(0))


def children(candidate: Candidate, space: Space, is_wide: bool) -> Iterator[Candidate]:
    parent = TableParent(candidate, space, is_wide)
    for move, kernel in (*_grown(parent), *_pruned(parent)):
        yield Candidate(simplify(kernel), candidate.transform, move, candidate.name)
    for transform in space.problems:
        if transform is not candidate.transform:
            yield Candidate(candidate.kernel, transform, "switch_transform", candidate.name)


def simpler(candidate: Candidate, space: Space, is_wide: bool) -> Iterator[Candidate]:
    for move, kernel in _pruned(TableParent(candidate, space, is_wide)):
        yield Candidate(simplify(kernel), candidate.transform, move, candidate.name)


def _size(kernel: Kernel | None) -> int:
    return sum(free_values(kernel)) if kernel else 0


def _grown(parent: TableParent) -> Iterator[tuple[str, Kernel]]:
    has_room = len(parent.terms) < _MOST_TERMS
    ideas = [(move.__name__, idea) for move in IDEAS for idea in move(parent) if idea.old or has_room]
    hints = parent.screen.hints([idea.probe for _, idea in ideas])
    rows = parent.problem.n / parent.sample.n
    tested = [
        _Tested(
            hint.gain * math.sqrt(rows) - 0.5 * parent.log_n * (_size(idea.new) - _size(idea.old)),
            move,
            idea,
            hint,
        )
        for (move, idea), hint in zip(ideas, hints, strict=True)
        if hint.gain > 0.3
    ]
    chosen: dict[object, _Tested] = {}
    for test in sorted(tested, key=lambda test: -round(test.promise, 6)):
        rivals = sum(other.move == test.move for other in chosen.values())
        if test.promise > -parent.log_n / 2 * parent.breadth and rivals < _OF_ONE_MOVE * parent.breadth:
            chosen.setdefault(test.idea.family or (test.idea.new.signature, id(test.idea.old)), test)
    best = list(chosen.values())[: _IDEAS_FITTED * parent.breadth]
    for test in best:
        yield test.move, _applied(parent, [test])
    if len(several := _compatible([test for test in best if test.promise > parent.log_n])) > 1:
        yield "several_at_once", _applied(parent, several)


def _compatible(tests: list[_Tested]) -> list[_Tested]:
    """Those that change different terms, and bring in different inputs."""
    kept, taken = [], set[object]()
    for test in tests:
        old, new = test.idea.old, frozenset(columns_of(test.idea.new))
        marks = {id(old), *(new - set(columns_of(old)))} if old else set(new)
        if not marks & taken:
            kept.append(test)
            taken |= marks
    return kept


def _applied(parent: TableParent, tests: list[_Tested]) -> Kernel:
    kept = parent.others(*(test.idea.old for test in tests if test.idea.old))
    return sum_of([*kept, *(test.term for test in tests)])


def _pruned(parent: TableParent) -> Iterator[tuple[str, Kernel]]:
    size = _size(parent.kernel)
    scored = [(cut.loss - parent.log_n * (size - _size(simplify(cut.kernel))), cut) for cut in cuts(parent)]
    scored.sort(key=lambda pair: round(pair[0], 6))
    for change, cut in scored[: _CUTS_FITTED * parent.breadth]:
        if change < 2 * parent.log_n * parent.breadth:
            yield cut.move, cut.kernel
