"""Moves that bring in changes at a date, and outliers."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from autokernel.kernels import (
    CP,
    CW,
    RW,
    WN,
    C,
    Change,
    Cos,
    Kernel,
    Lin,
    Outliers,
    Per,
    Product,
    Sum,
    Zero,
    factors,
    product_of,
    sum_of,
    summands,
)
from autokernel.search import scans
from autokernel.search.dates import abrupt, between_rows
from autokernel.search.moves.terms import decay, decays, is_decay
from autokernel.search.parent import Parent
from autokernel.search.rewriting import at_each_node, has, is_noise, with_child

_MOST_OUTLIERS = 200


def _change(parent: Parent, shift: scans.Shift, outside: Kernel, inside: Kernel, rows: float = 0) -> Change:
    """An abrupt change, or one that starts out taking about `rows` rows and is free to take more."""
    times = parent.space.times
    edges = [between_rows(times, row) for row in (shift.first, shift.last) if row < len(times)]
    change = (
        CP(outside, inside, location=edges[0])
        if len(edges) == 1
        else CW(outside, inside, location=sum(edges) / 2, width=edges[1] - edges[0])
    )
    return (
        change.with_values(steepness=max(2 / (rows * parent.space.gap), 5.0))
        if rows
        else abrupt(change, times)
    )


def _hints(parent: Parent, shifts: list[scans.Shift], parameters: int, count: int = 1) -> list[scans.Shift]:
    return [shift for shift in shifts[: count + parent.is_wide] if parent.promising(shift.gain, parameters)]


def add_step(parent: Parent) -> Iterator[Kernel]:
    """The level shifts for good, or for a while."""
    steps, windows = parent.level_shifts
    for shift in _hints(parent, steps, 3, 2) + _hints(parent, windows, 5) if parent.space.allows(C) else ():
        yield parent.kernel + _change(parent, shift, Zero(), C(sd=abs(shift.size)))


def add_bend(parent: Parent) -> Iterator[Kernel]:
    for shift in _hints(parent, scans.bends(parent.likelihood), 4) if parent.space.allows(Lin) else ():
        line = Lin(sd=abs(shift.size), location=float(parent.space.times[shift.first - 1]))
        yield parent.kernel + _change(parent, shift, Zero(), line)


def add_unsettled_spell(parent: Parent) -> Iterator[Kernel]:
    """More noise, or more short-term variation, on one side of a change."""
    space = parent.space
    for shift in parent.variance_shifts:
        if parent.promising(shift.gain, 3 if shift.last == parent.problem.n else 5):
            sd = parent.surprise * min(max(shift.size, 1 / shift.size) - 0.7, 10)
            extras = [WN(sd=sd)] + [decay(kind, sd, 2 * space.gap) for kind in decays(space)[-1:]]
            for extra in extras:
                sides = (Zero(), extra) if shift.size > 1 else (extra, Zero())
                yield parent.kernel + _change(parent, shift, *sides)


def wrap_terms(parent: Parent) -> Iterator[Kernel]:
    """Several terms stop together where the data turn quiet, or start together where they turn lively."""
    terms = summands(parent.kernel)
    plain = [term for term in terms if not isinstance(term, C | Outliers) and not has(term, Change)]
    signal = [term for term in plain if not is_noise(term)]
    for shift in parent.variance_shifts if signal else ():
        if not parent.promising(shift.gain, 5):
            continue
        calm = [WN(sd=parent.surprise * min(shift.size, 1 / shift.size)), C(sd=1.0)]
        choices = [(plain, calm), (signal, calm[1:])]
        choices += [([term], []) for term in signal] if len(signal) > 1 else []
        for wrapped, instead in choices:
            outside, inside = (sum_of(wrapped), sum_of(instead))[:: 1 if shift.size < 1 else -1]
            rest = [term for term in terms if term not in wrapped]
            yield sum_of([_change(parent, shift, outside, inside, rows=3), *rest])


def rescale_terms(parent: Parent) -> Iterator[Kernel]:
    """All that varies quickly is larger or smaller on one side of a change, in the same proportion."""
    shifts = [
        s for s in parent.variance_shifts if parent.promising(s.gain, 3 if s.last == parent.problem.n else 5)
    ]

    shifts = [shift for shift in shifts if 1 / 6 < shift.size < 6]  # Beyond that, terms simply stop.

    def rule(node: Kernel) -> Iterator[Kernel]:
        quick = [term for term in node.children if _is_quick(term)] if isinstance(node, Sum) else []
        for shift in shifts if len(quick) > 1 or (quick and is_noise(quick[0])) else ():
            scaled = sum_of(quick) * _change(parent, shift, C(sd=1.0), C(sd=shift.size))
            yield sum_of([scaled, *(term for term in node.children if term not in quick)])

    return at_each_node(parent.kernel, rule)


def silence_terms(parent: Parent) -> Iterator[Kernel]:
    """Terms that are only smaller on one side of a change may be absent there, and the slow ones too."""
    terms = summands(parent.kernel)
    slow = [term for term in terms if is_decay(term)]
    for term in terms:
        if isinstance(term, Product) and isinstance(change := term.children[-1], Change):
            sds = [side["sd"] for side in change.children]
            gradual = change.with_values(steepness=max(0.2 / parent.space.gap, 5.0)).evolve(fixed=frozenset())
            noise = WN(sd=parent.surprise * min(sds) / max(sds))
            for joined, calm in (([], noise), (slow, noise + C(sd=1.0))):
                loud = sum_of([product_of(term.children[:-1]).times(max(sds)), *joined])
                sides = (loud, calm) if sds[0] > sds[1] else (calm, loud)
                rest = [other for other in terms if other is not term and other not in joined]
                yield sum_of([gradual.evolve(children=sides), *rest])


def _is_quick(term: Kernel) -> bool:
    parts = factors(term)
    is_short = any(is_decay(part) and part["lengthscale"] < 0.1 for part in parts)
    return not has(term, (Change, Per, Cos)) and (is_short or any(isinstance(part, WN) for part in parts))


def split_terms(parent: Parent) -> Iterator[Kernel]:
    """A term, or all of them, starts afresh after a change. A random walk cannot: it would hide a step."""
    terms = summands(parent.kernel)
    plain = [term for term in terms if not has(term, (Change, Outliers, C, RW))]
    hints = _hints(parent, parent.level_shifts[0], 5) + _hints(parent, parent.variance_shifts, 5)
    for shift in hints if plain else ():
        for group in [plain, *([term] for term in plain if len(plain) > 1 and not is_noise(term))]:
            if len(group) <= 2 or parent.is_wide:
                change = _change(parent, shift, sum_of(group), sum_of(group), rows=1)
                yield sum_of([change, *(term for term in terms if term not in group)])


def merge_sides(parent: Parent) -> Iterator[Kernel]:
    """What differs between the sides of a change may be only their level."""

    def rule(node: Kernel) -> Iterator[Kernel]:
        if isinstance(node, Change) and not any(isinstance(child, Zero | C) for child in node.children):
            step = abrupt(node.evolve(children=(Zero(), C(sd=1.0))), parent.space.times)
            yield from (child + step for child in node.children)

    return at_each_node(parent.kernel, rule) if parent.space.allows(C) else iter(())


def move_across_change(parent: Parent) -> Iterator[Kernel]:
    """A term joins one side of a change beside it, or leaves one."""

    def rule(node: Kernel) -> Iterator[Kernel]:
        terms = node.children if isinstance(node, Sum) else ()
        for change, term in itertools.permutations(terms, 2):
            if isinstance(change, Change) and not isinstance(term, Change | Outliers):
                rest = [other for other in terms if other is not change and other is not term]
                for side, child in enumerate(change.children):
                    yield sum_of([with_child(change, side, child + term), *rest])
        for side, child in enumerate(node.children) if isinstance(node, Change) else ():
            for term in child.children if isinstance(child, Sum) else ():
                yield (
                    with_child(node, side, sum_of(other for other in child.children if other is not term))
                    + term
                )

    return at_each_node(parent.kernel, rule, into_products=False)


def add_inside_change(parent: Parent) -> Iterator[Kernel]:
    """One side of a change gains a level, noise, a line or variation of its own."""
    space = parent.space

    def rule(node: Kernel) -> Iterator[Kernel]:
        for side, child in enumerate(node.children) if isinstance(node, Change) else ():
            present = {type(term) for term in summands(child)}
            terms: list[Kernel] = [C(sd=0.5), WN(sd=parent.surprise / 2)]
            terms += [decay(kind, parent.surprise, 3 * space.gap) for kind in decays(space)[-1:]]
            if parent.is_wide:
                terms += [Lin(sd=0.3, location=node["location"])]
                terms += [
                    decay(kind, 2 * parent.surprise, math.sqrt(space.gap)) for kind in decays(space)[:1]
                ]
            for term in terms:
                if space.allows(type(term)) and (type(term) not in present or len(term.values) > 1):
                    yield with_child(node, side, child + term)

    return at_each_node(parent.kernel, rule)


def change_pace(parent: Parent) -> Iterator[Kernel]:
    """An abrupt change becomes gradual, or the reverse."""

    def rule(node: Kernel) -> Iterator[Kernel]:
        if isinstance(node, Change) and node.fixed:
            yield node.with_values(steepness=max(0.7 / parent.space.gap, 5.0)).evolve(fixed=frozenset())
        elif isinstance(node, Change):
            yield abrupt(node, parent.space.times)

    return at_each_node(parent.kernel, rule)


def release_outlier(parent: Parent) -> Iterator[Kernel]:
    """The least odd of the rows set aside may have come in only with the others."""

    def rule(node: Kernel) -> Iterator[Kernel]:
        if isinstance(node, Outliers) and len(node.at) > 1:
            rows = np.searchsorted(parent.space.times, np.array(node.at) - 1e-12)
            mildest = int(np.abs(parent.likelihood.alpha[rows]).argmin())
            yield node.evolve(at=node.at[:mildest] + node.at[mildest + 1 :])

    return at_each_node(parent.kernel, rule) if parent.space.likely_periods is None else iter(())


def set_aside_outliers(parent: Parent) -> Iterator[Kernel]:
    """The worst row, the worst few, or all that stand out, get a noise of their own."""
    if not parent.space.allows(Outliers):
        return
    rows, sizes = scans.outlying_rows(parent.likelihood, math.sqrt(2 * parent.log_n + 3))
    old = next((term for term in summands(parent.kernel) if isinstance(term, Outliers)), Outliers(sd=0.0))
    rest = [term for term in summands(parent.kernel) if term is not old]
    most = min(len(rows), _MOST_OUTLIERS - len(old.at), max(parent.problem.n // 20, 1) - len(old.at))
    for count in sorted({1, (most + 1) // 2, most}) if most > 0 else ():
        at = sorted({*old.at, *parent.space.times[rows[:count]].tolist()})
        sd = math.sqrt((float(np.sum(sizes[:count] ** 2)) + len(old.at) * old["sd"] ** 2) / len(at))
        yield sum_of([*rest, Outliers(sd=sd, at=at)])
