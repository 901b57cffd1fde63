"""The search of a table whose value is a class. It is the table's own grammar, less the noise."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autokernel.inference import evaluate
from autokernel.inference.classes import Classes
from autokernel.kernels import WN, Group, Kernel, Lin, factors, product_of, simplify, sum_of, summands
from autokernel.search import long_tables, table_grammar
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat
from autokernel.search.plans import TABLE, Lap, Plan, Stage
from autokernel.search.products import columns_of, lengths_of, narrowed, radial, replaced, shape_of
from autokernel.search.rewriting import is_noise
from autokernel.search.space import Space
from autokernel.search.table import Table, TableParent

CHANCE = WN(sd=1e-3, fixed=["sd"])
"""The kernel by which no input says anything of the class."""
_FEW_INPUTS = 16
_SEARCHED_ROWS = 700
_REFITTED_ROWS = 1200
"""More rows get only the one closing step that every long search takes."""


def classes_of(space: Space) -> Classes | None:
    problem = next(iter(space.problems.values()))
    return problem if isinstance(problem, Classes) else None


def first_candidates(space: Space) -> Iterator[Candidate]:
    """Those of any table, and all the inputs at one lengthscale.

    A row tells far less of a class than of a number, so few tables can pay for a lengthscale on each input.
    """
    table, starts = Table(space), list(table_grammar.first_candidates(space))
    yield from (c for c in map(_noiseless, starts) if c.kernel is CHANCE or len(table.varying) <= _FEW_INPUTS)
    if len(columns := table.numeric) > 1 and table.kinds:
        kind, deviations = table.kinds[0], np.array(space.inputs.deviations)[columns]
        shape: dict[str, Any] = {parameter.name: 1.0 for parameter in kind.parameters[2:]}
        labels = [f for j in table.varying if j not in columns and (f := table.factor(j, 3.0))]
        # Each input is measured by its standard deviation, or by its range, which suits sparse ones.
        for units in (deviations, np.ones(len(columns))):
            reach = 1.5 * float(np.linalg.norm(deviations / units)) * units[0]
            together = Group(kind, columns, reach, aspect=(units / units[0]).tolist(), sd=2.0, **shape)
            for kernel in {together: None, product_of([together, *labels]): None}:
                yield Candidate(simplify(kernel), starts[0].transform, "start")


def children(candidate: Candidate, space: Space, is_wide: bool) -> Iterator[Candidate]:
    for child in table_grammar.children(candidate, space, is_wide):
        # A term that grows along an input moves no boundary. It would fit only the approximation's error.
        if not any(isinstance(node, Lin) and not node.fixed for node in child.kernel.walk()):
            yield _noiseless(child)
    for move, kernel in _regrouped(TableParent(candidate, space, is_wide)):
        yield Candidate(simplify(kernel), candidate.transform, move, candidate.name)


def _regrouped(parent: TableParent) -> Iterator[tuple[str, Kernel]]:
    """Inputs that share a lengthscale get one each, or lose those that would most like a longer one."""
    for term in parent.signal:
        for group in (part for part in factors(term) if isinstance(part, Group) and part.aspect):
            lengths = lengths_of(group)
            untied = _like(group, list(lengths), list(lengths.values()))
            kernel = sum_of([replaced(term, [group], untied), *parent.others(term)])
            likelihood = evaluate(kernel, parent.sample)
            layout, gradient = likelihood.covariance.layout, likelihood.derivatives()[0]
            owners = (layout.parameters[at] for at in layout.free)
            slopes = {
                parameter.column: slope
                for (node, parameter), slope in zip(owners, gradient.round(6), strict=True)
                if node.values[1:] == untied.values[1:] and parameter.column is not None
            }
            idle = sorted((j for j in slopes if slopes[j] < 0), key=slopes.__getitem__)[: len(lengths) - 1]
            for count in sorted({1, len(idle) // 2, len(idle)} - {0}) if idle else ():
                yield "drop_idle_inputs", without_inputs(parent.kernel, idle[:count], term)
            if len(lengths) <= _FEW_INPUTS // 3:
                split = radial(group.kind, lengths, **shape_of(group))
                yield "split_lengthscale", sum_of([replaced(term, [group], split), *parent.others(term)])


def _like(group: Group, columns: list[int], lengthscale: float | list[float], **rest: Any) -> Group:
    rest |= shape_of(group)
    return Group(group.kind, columns, lengthscale, sd=1.0, **rest)


def without_inputs(kernel: Kernel, columns: Collection[int], only: Kernel | None = None) -> Kernel:
    """A sum of products less some inputs, in one term or in all. A shared lengthscale stays shared."""

    def reduced(term: Kernel) -> Kernel:
        for group in [part for part in factors(term) if isinstance(part, Group) and part.aspect]:
            kept = {j: length for j, length in lengths_of(group).items() if j not in columns}
            if len(kept) > 1:
                first = next(iter(kept.values()))
                aspect = [length / first for length in kept.values()]
                rest = _like(group, list(kept), first, aspect=aspect)
                term = replaced(term, [group], rest)
        return narrowed(term, *columns)

    return _signal(sum_of(reduced(term) if only in (None, term) else term for term in summands(kernel)))


def _signal(kernel: Kernel) -> Kernel:
    """The class's own chance stands for the noise, and each class has its level."""
    terms = [term for term in summands(kernel) if columns_of(term) and not is_noise(term)]
    return sum_of(terms) if terms else CHANCE


def _noiseless(candidate: Candidate) -> Candidate:
    return replace(candidate, kernel=_signal(candidate.kernel))


PLAN = TABLE._replace(first_candidates=first_candidates, children=children, final=None)


def _searched_rows(space: Space) -> int:
    """A fit's cost grows with the classes times the cube of the rows."""
    problem = classes_of(space)
    assert problem
    return max(round(_SEARCHED_ROWS / problem.latents ** (1 / 3)), 10 * problem.count)


def is_long(space: Space) -> bool:
    return len(space.times) > 1.2 * _searched_rows(space)


def sample_of(space: Space) -> Space:
    """Every class gives the same number of rows, or all that it has, so that a rare one is not lost."""
    problem = classes_of(space)
    assert problem
    order = np.random.default_rng(space.seed).permutation(problem.n)
    turns = np.empty(problem.n)
    for code in range(problem.count):
        own = order[problem.y[order] == code]
        turns[own] = np.arange(len(own))
    rows = np.sort(np.argsort(turns, kind="stable")[: _searched_rows(space)])
    return replace(space, problems={problem.transform: problem.take(rows)})


def best_starts(tried: Iterable[Candidate]) -> list[Candidate]:
    """They join the sample's winners, since all the rows may need inputs that the sample could do without."""
    starts = (c for c in tried if c.move == "start" and not c.failure and c.kernel != CHANCE)
    return sorted(starts, key=lambda candidate: candidate.standing)[:3]


def plan_for_all_rows(winners: Sequence[Candidate], n: int) -> Plan:
    """Choose among the sample's winners, and refit that one."""
    race = (Lap(Heat(0)), Lap(Heat(4, 1.0), 1))
    plan = long_tables.plan_for_all_rows(winners, n)
    return plan._replace(
        race=race if n < _REFITTED_ROWS else race[:1], stages=(Stage(0, 0.0),) * 3, simpler=None
    )
