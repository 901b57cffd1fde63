"""Moves that make a table's kernel simpler. The standard errors of its values say which may cost least."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from autokernel.inference.pairs import kind_of
from autokernel.kernels import WN, Cat, Group, Kernel, Lin, Role, factors, sum_of
from autokernel.search.moves.tables import found_cycles, main_effects, tied
from autokernel.search.products import columns_of, is_radial, lengths_of, narrowed, replaced
from autokernel.search.table import TableParent


class Cut(NamedTuple):
    """`loss` is a guess at the rise in twice the NLL."""

    move: str
    kernel: Kernel
    loss: float


def cuts(parent: TableParent) -> Iterator[Cut]:
    firmness = _firmness(parent)
    idle = []
    for term in parent.terms:
        if isinstance(term, WN):
            continue
        loss = firmness.get((id(term), None), 0.0)
        if loss > 1 and _is_drift(parent, term):
            idle.append(term)
            continue
        yield Cut("drop_term", sum_of(parent.others(term)), max(loss, _sole_worth(parent, term)))
        weak = [column for column in columns_of(term) if firmness.get((id(term), column), math.inf) < 1]
        if len(weak) < len(columns_of(term)) and loss > 0.3:
            idle.append(narrowed(term, *weak))
        for column in columns_of(term) if term in parent.signal else ():
            if len(columns_of(term)) > 1 and (id(term), column) in firmness:
                rest = narrowed(term, column)
                yield Cut("drop_input", sum_of([rest, *parent.others(term)]), firmness[id(term), column])
                yield from _separated(parent, term, column, firmness[id(term), column])
        if term in parent.signal:
            for move, new, loss in _plainer(parent, term):
                yield Cut(move, sum_of([new, *parent.others(term)]), loss)
    noise = [term for term in parent.terms if isinstance(term, WN)]
    if sum(value < 1 for (_, column), value in firmness.items() if column is not None) > 1:
        yield Cut("drop_idle_inputs", sum_of([*idle, *noise]), 0.0)


def _sole_worth(parent: TableParent, term: Kernel) -> float:
    """A strong, simple term has an uncertain scale, yet little can stand in for an input's only term."""
    covered = {column for other in parent.signal if other is not term for column in columns_of(other)}
    is_sole = term in parent.signal and not covered.issuperset(columns_of(term))
    return 0.1 * parent.screen.explained(term) if is_sole and not parent.problem.own_likelihood else 0.0


def _is_drift(parent: TableParent, term: Kernel) -> bool:
    """A random walk can stand in for a trend at little cost in BIC, but its projection is then flat."""
    in_time = [part for part in factors(term) if columns_of(part) == [0]]
    return (
        parent.table.is_projected(0) and term in parent.signal and [type(part) for part in in_time] == [Lin]
    )


def _separated(parent: TableParent, term: Kernel, column: int, firmness: float) -> Iterator[Cut]:
    """An input that hardly bends an interaction leaves it, to act alone."""
    table = parent.table
    lengths = [
        lengths_of(part)[column] for part in factors(term) if is_radial(part) and column in part.columns
    ]
    is_gentle = min(lengths, default=math.inf) > 3 * table.inputs.deviations[column]
    is_alone = any(columns_of(other) == [column] for other in parent.signal)
    if is_gentle and firmness > 1 and not is_alone and (effect := next(main_effects(table, column), None)):
        kernel = sum_of([narrowed(term, column), effect.times(0.3), *parent.others(term)])
        yield Cut("separate_input", kernel, 1.0)


def _firmness(parent: TableParent) -> dict[tuple[int, int | None], float]:
    """By term and input, or by term alone: the squared z-score of the value whose zero would remove it."""
    likelihood = parent.screen.likelihood
    layout, information = likelihood.covariance.layout, likelihood.derivatives()[1]
    variances = np.linalg.inv(information + 1e-3 * np.eye(len(information))).diagonal()
    owners = [term for term in parent.terms for node in term.walk() for _ in node.values]
    firmness: dict[tuple[int, int | None], float] = {}
    for at, variance, own in zip(layout.free.tolist(), variances, information.diagonal(), strict=True):
        node, parameter = layout.parameters[at]
        if parameter.role is Role.SCALE:
            firmness[id(owners[at]), None] = math.sqrt(own / variance)
        elif isinstance(node, Cat) or (parameter.role is Role.LENGTH and not getattr(node, "aspect", None)):
            firmness[id(owners[at]), parameter.column or node.input] = math.sqrt(own / variance)
    return firmness


def _plainer(parent: TableParent, term: Kernel) -> Iterator[tuple[str, Kernel, float]]:
    table, space = parent.table, parent.space
    parts = [part for part in factors(term) if is_radial(part)]
    lengths = {column: length for part in parts for column, length in lengths_of(part).items()}
    for column, length in lengths.items() if len(columns_of(term)) < 4 else ():
        reach = length / table.inputs.deviations[column]
        if space.allows(Lin) and reach > 1.5:
            yield "straighten", narrowed(term, column) * table.line(column), 20 / reach**2
        for cycle in found_cycles(parent, column, term) if reach < 0.4 else ():
            if factors(cycle)[0]["period"] < 15 * length:
                yield "make_periodic", narrowed(term, column) * cycle, -2.0
    is_tied = any(isinstance(part, Group) and part.aspect for part in parts)
    if len(lengths) > 1 and not is_tied and not table.inputs.is_grid:
        columns = sorted(lengths)
        logs = np.log([lengths[column] * table.inputs.stretches[column] for column in columns])
        if np.ptp(logs) < 1 and np.ptp(np.log(table.inputs.stretches[columns])) < 1.2:
            length = math.exp(logs.mean()) / table.inputs.stretches[columns[0]]
            new = tied(table, kind_of(parts[0]), columns, length)
            yield "share_lengthscale", replaced(term, parts, new), 40 * float(logs.var()) * len(columns)
