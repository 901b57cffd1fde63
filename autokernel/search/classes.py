"""The search of a table whose value is a class. It is the table's own grammar, less the noise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from autokernel.inference.classes import Classes
from autokernel.kernels import WN, Group, Kernel, product_of, simplify, sum_of, summands
from autokernel.search import long_tables, table_grammar
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat
from autokernel.search.plans import TABLE, Lap, Plan, Stage
from autokernel.search.products import columns_of
from autokernel.search.rewriting import is_noise
from autokernel.search.space import Space
from autokernel.search.table import Table

CHANCE = WN(sd=1e-3, fixed=["sd"])
"""The kernel by which no input says anything of the class."""


def classes_of(space: Space) -> Classes | None:
    problem = next(iter(space.problems.values()))
    return problem if isinstance(problem, Classes) else None


def first_candidates(space: Space) -> Iterator[Candidate]:
    """Those of any table, and all the inputs at one lengthscale.

    A row tells far less of a class than of a number, so few tables can pay for a lengthscale on each input.
    """
    table, starts = Table(space), list(table_grammar.first_candidates(space))
    yield from (c for c in map(_noiseless, starts) if len(columns_of_sum(c.kernel)) <= _FEW_INPUTS)
    if len(columns := table.numeric) > 1 and table.kinds:
        kind, deviations = table.kinds[0], np.array(space.inputs.deviations)[columns]
        shape = {parameter.name: 1.0 for parameter in kind.parameters[2:]}
        labels = [f for j in table.varying if j not in columns and (f := table.factor(j, 3.0))]
        # Each input is measured by its standard deviation, or by its range, which suits sparse ones.
        for units in (deviations, np.ones(len(columns))):
            reach = 1.5 * float(np.linalg.norm(deviations / units)) * units[0]
            together = Group(kind, columns, reach, aspect=(units / units[0]).tolist(), sd=2.0, **shape)
            for kernel in {together: None, product_of([together, *labels]): None}:
                yield Candidate(simplify(kernel), starts[0].transform, "start")


_FEW_INPUTS = 16


def columns_of_sum(kernel: Kernel) -> set[int]:
    return {j for term in summands(kernel) for j in columns_of(term)}


def children(candidate: Candidate, space: Space, is_wide: bool) -> Iterator[Candidate]:
    return map(_noiseless, table_grammar.children(candidate, space, is_wide))


def _noiseless(candidate: Candidate) -> Candidate:
    """The class's own chance stands for the noise, and each class has its level."""
    terms = [term for term in summands(candidate.kernel) if columns_of(term) and not is_noise(term)]
    return replace(candidate, kernel=sum_of(terms) if terms else CHANCE)


PLAN = TABLE._replace(first_candidates=first_candidates, children=children, final=None)


def _searched_rows(space: Space) -> int:
    """A fit's cost grows with the classes times the cube of the rows."""
    problem = classes_of(space)
    assert problem
    return max(round(700 / problem.latents ** (1 / 3)), 10 * problem.count)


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


def plan_for_all_rows(winners: Sequence[Candidate], n: int) -> Plan:
    plan = long_tables.plan_for_all_rows(winners, n)
    return plan._replace(
        children=children, race=(Lap(Heat(0)), Lap(Heat(2, 1.0), 1)), stages=(Stage(0, 0.0),) * 3
    )
