"""What a kernel pays, in BIC, for choices that were searched, and which kernels may not win at all.

BIC charges ln n for a parameter. That is too little for one picked from many separate optima: the best of M
tries gains about 2 ln M by chance alone.
"""

import math

import numpy as np

from autokernel.kernels import (
    RW,
    SE,
    C,
    Change,
    Cos,
    Kernel,
    Lin,
    Matern12,
    Per,
    Product,
    Role,
    Stationary,
    Zero,
    factors,
    free_values,
    multiply_out,
    summands,
)
from autokernel.search.products import columns_of
from autokernel.search.rewriting import is_noise
from autokernel.search.space import Space

LEAST_ROWS = 3
LEAST_ROWS_OF_A_REGIME = 8
"""On each side of a step in level, and of any other change."""


def price(kernel: Kernel, space: Space) -> float:
    if not space.inputs.is_series:
        return _table_price(kernel, space)
    log_n = math.log(len(space.times))
    low, high = space.period_range
    total = 0.0
    for node in kernel.walk():
        if isinstance(node, Per | Cos) and "period" not in node.fixed:
            # Each octave is as likely as any other, and holds more separate periods the shorter they are.
            tries = min(4 / low - 4 / high, max(4 / node["period"] * math.log(high / low), len(space.times)))
            total += max(2 * math.log(2 + max(tries, 0.0)) - log_n, 0.0)
            total += (60 / len(space.times)) ** 2  # Some period will pass through a dozen points exactly.
        elif isinstance(node, Change):
            total += log_n * len(node.edges)
            # In the last hundredth of a series, a few odd rows would pass for a new level and be forecast.
            total += 6 * log_n * (node.edges[0] > 0.98)
        elif isinstance(node, Product):
            # A line that crosses zero in the data silences its term there, which also picks a date.
            total += 2 * log_n * sum(_crosses_zero(child) for child in node.children if _varies(node))
        total += 2 * log_n * len(node.at)
    return total


def _table_price(kernel: Kernel, space: Space) -> float:
    """Each input of each term was picked from them all, and each period from some dozens."""
    n, width = space.inputs.x.shape
    is_classes = next(iter(space.problems.values())).own_likelihood
    # The first pattern was also picked from many kinds. Without this, one random table in eight shows one.
    total = 4.0 * (not is_classes and any(map(columns_of, summands(kernel))))
    for term in summands(kernel):
        choices = 2 * math.log(math.comb(width, len(columns_of(term)))) + 3
        if is_classes:
            # With any less, a third of small tables of random classes would show a pattern.
            total += choices * bool(columns_of(term))
        else:
            total += max(choices - sum(free_values(term)) * math.log(n), 0.0)
        if isinstance(term, Product) and _varies(term):
            total += 2 * math.log(n) * sum(map(_crosses_zero, term.children))
            # A term can grow along an input in many ways, and growth found by chance extrapolates badly.
            lines = sum(isinstance(child, Lin) for child in term.children)
            total += math.log(n) * lines * (not is_noise(term))
    return total + 4.0 * sum(isinstance(node, Per) for node in kernel.walk())


def _table_flaw(kernel: Kernel) -> str | None:
    for parts in map(factors, summands(kernel)):
        if any(isinstance(part, RW) for part in parts) and any(map(_crosses_zero, parts)):
            return "a random walk is pinned within the data, where its projection would have no spread"
        if any(isinstance(part, Per) and not part.fixed and part["period"] > 1 for part in parts):
            return "a period is out of range"
    return None


def _varies(product: Product) -> bool:
    return not all(isinstance(child, Lin) for child in product.children)


def _crosses_zero(node: Kernel) -> bool:
    return isinstance(node, Lin) and not node.fixed and abs(node["location"]) <= 1.001


def flaw(kernel: Kernel, space: Space) -> str | None:
    """Why a fitted kernel would claim something that the data cannot show."""
    if not space.inputs.is_series:
        return _table_flaw(kernel)
    low, high = space.period_range
    cycles, forgotten = [], []
    for node in kernel.walk():
        if isinstance(node, Per | Cos):
            cycles.append(node["period"])
            if "period" not in node.fixed and not low <= node["period"] <= high:
                return "a period is out of range"
        elif isinstance(node, Change) and not node.input and _is_cramped(node, space):
            return "a change leaves too few rows on one side"
        elif isinstance(node, Product) and _memory(node) < _shortest_period(node) < math.inf:
            forgotten.append(_shortest_period(node))
    if space.inputs.is_series and any(
        forgotten.count(period) == cycles.count(period) for period in forgotten
    ):
        return "a cycle is forgotten within one period, and no other term has that period"
    return None


def is_tangled(kernel: Kernel) -> bool:
    """For plain sentences, a term may obey only one change, and a change in a product may only rescale."""
    changes = {place for place, node in enumerate(kernel.walk()) if isinstance(node, Change)}
    if not changes:
        return False
    scales = [
        c
        for node in kernel.walk()
        if isinstance(node, Product)
        for c in node.children
        if isinstance(c, Change)
    ]
    return any(not isinstance(side, C) for change in scales for side in change.children) or any(
        sum(place in changes for place, _ in picks) > 1 for picks in multiply_out(kernel)
    )


def _is_cramped(change: Change, space: Space) -> bool:
    """One row can show that a shift in level is over. Anything else needs more."""
    rows = np.diff([0, *np.searchsorted(space.times, change.edges), len(space.times)])
    if not all(isinstance(child, C | Zero) for child in change.children):
        return bool(rows.min() < LEAST_ROWS_OF_A_REGIME)
    return bool(rows[:2].min() < LEAST_ROWS or rows[-1] < 1)


def _memory(product: Product) -> float:
    """The lag at which a product's decaying factors have fallen to about 1 / e."""
    rates = [
        1 / (value * (1.0 if isinstance(child, Matern12) else 1.4 if isinstance(child, SE) else 1.2))
        for child in product.children
        if isinstance(child, Stationary) and not child.input
        for parameter, value in zip(child.parameters, child.values, strict=True)
        if parameter.role is Role.LENGTH
    ]
    return 1 / sum(rates) if rates else math.inf


def _shortest_period(product: Product) -> float:
    return min(
        (child["period"] for child in product.children if isinstance(child, Per | Cos)), default=math.inf
    )
