"""Moves that add, multiply, swap and drop base kernels."""

import itertools
import math
from collections.abc import Iterator

from autokernel.kernels import (
    BASE_KERNELS,
    RW,
    SE,
    WN,
    Base,
    C,
    Change,
    Cos,
    Kernel,
    Lin,
    Matern12,
    Outliers,
    Per,
    Product,
    Stationary,
    Sum,
    Zero,
    factors,
    sum_of,
    summands,
)
from autokernel.search.parent import Parent
from autokernel.search.rewriting import at_each_node, at_each_term, has, is_noise, with_child
from autokernel.search.space import Space

_FLAT = Lin(sd=0.2, location=-5.0)
"""An envelope near 1, so that a product starts where its parent ended."""


def decays(space: Space) -> list[type[Base]]:
    """The kernels with a lengthscale that the search may use."""
    kinds = [kind for kind in BASE_KERNELS.values() if issubclass(kind, Stationary) and space.allows(kind)]
    return [kind for kind in kinds if not issubclass(kind, Per | Cos)]


def decay(kind: type[Kernel], sd: float, lengthscale: float) -> Kernel:
    """A kernel that forgets about as fast as an SE of `lengthscale` does."""
    kernel = kind(sd=sd, lengthscale=lengthscale * (2 if kind is Matern12 else 1))
    return kernel.evolve(values=tuple(1.0 if math.isnan(value) else value for value in kernel.values))


def is_decay(node: Kernel) -> bool:
    return isinstance(node, Stationary) and not isinstance(node, Per | Cos) and not node.input


def add_smooth(parent: Parent) -> Iterator[Kernel]:
    """A new scale of variation, in each wide gap between the scales that the parent has."""
    space, terms = parent.space, summands(parent.kernel)
    scales = [(min(term["lengthscale"], 2.0), min(term["sd"], 2.0)) for term in terms if is_decay(term)]
    ladder = sorted([(space.gap / 3, parent.surprise / 2), *scales, (4.0, parent.surprise)])
    for (short, short_sd), (long, long_sd) in itertools.pairwise(ladder):
        if long < 3 * short:
            continue
        rungs = min(int(math.log(long / short) / 2.2) + 1, 3)
        for rung in range(rungs):
            lengthscale = short * (long / short) ** ((rung + 0.5) / rungs)
            for kind in decays(space):
                if kind is not Matern12 or rung == rungs // 2:
                    yield parent.kernel + decay(kind, min(short_sd, long_sd) * 0.8, lengthscale)


def add_simple(parent: Parent) -> Iterator[Kernel]:
    """A line, a random walk, noise or a constant, if the parent has none."""
    space, present = parent.space, {type(term) for term in summands(parent.kernel)}
    terms = [Lin(sd=0.3, location=-1.5), space.walk(parent.surprise / math.sqrt(space.gap) / 4)]
    terms += [WN(sd=parent.surprise / 2)] + [C(sd=parent.problem.magnitude)] * (not parent.problem.has_mean)
    return (parent.kernel + term for term in terms if space.allows(type(term)) and type(term) not in present)


def add_curve(parent: Parent) -> Iterator[Kernel]:
    for column in parent.space.curves:
        if all(node.input != column for node in parent.kernel.walk()):
            yield parent.kernel + SE(input=column, sd=0.5, lengthscale=0.7)


def grow_term(parent: Parent) -> Iterator[Kernel]:
    """A term's size changes in proportion to time."""

    def rule(term: Kernel) -> Iterator[Kernel]:
        lines = sum(isinstance(factor, Lin) for factor in factors(term))
        if lines < 1 + (parent.is_wide or isinstance(term, Lin)) and not (
            isinstance(term, C | Outliers) or term.input
        ):
            yield term * _FLAT

    return at_each_term(parent.kernel, rule) if parent.space.allows(Lin) else iter(())


def grow_together(parent: Parent) -> Iterator[Kernel]:
    """Several terms share one such envelope, which takes the place of their own."""
    if not parent.space.allows(Lin):
        return
    terms = [term for term in summands(parent.kernel) if not isinstance(term, C | Outliers)]
    others = [term for term in summands(parent.kernel) if isinstance(term, C | Outliers)]
    scaled = [term for term in terms if isinstance(term, Product) and isinstance(term.children[-1], Lin)]
    plain = [term for term in terms if term not in scaled]
    if len(plain) > 1 and not scaled:
        yield sum_of([sum_of(plain) * _FLAT, *others])
    for host in scaled:
        line = host.children[-1]
        typical = line["sd"] * math.hypot(line["location"], 0.5)
        for guest in [term for term in terms if term is not host]:
            own = guest.children[-1] if guest in scaled else None
            inner = Product(*guest.children[:-1]) if own else guest
            size = own["sd"] * math.hypot(own["location"], 0.5) if own else 1.0
            shared = (Product(*host.children[:-1]) + inner.times(size / typical)) * line
            yield sum_of(
                [shared, *others, *(term for term in terms if term is not host and term is not guest)]
            )


def let_drift(parent: Parent) -> Iterator[Kernel]:
    """A cycle's shape, or a line's slope, changes slowly."""

    def rule(term: Kernel) -> Iterator[Kernel]:
        parts = factors(term)
        periods = [part["period"] for part in parts if isinstance(part, Per | Cos)]
        if any(map(is_decay, parts)) or not (periods or (parent.is_wide and isinstance(term, Lin))):
            return
        for kind in decays(parent.space):
            yield term * decay(kind, 1.0, max(1.5, 3 * max(periods, default=0)))
            if periods and kind is decays(parent.space)[-1] and min(periods) < 0.05:
                yield term * decay(kind, 1.0, math.sqrt(3 * min(periods)))

    return at_each_term(parent.kernel, rule)


def swap_factor(parent: Parent) -> Iterator[Kernel]:
    space = parent.space

    def rule(node: Kernel) -> Iterator[Kernel]:
        if is_decay(node):
            sd, lengthscale = node["sd"], node["lengthscale"]
            if isinstance(node, Matern12):
                lengthscale = math.sqrt(lengthscale * min(lengthscale, 0.1))
            yield from (decay(kind, sd, lengthscale) for kind in decays(space) if kind is not type(node))
        if isinstance(node, Per) and space.allows(Cos):
            yield Cos(sd=node["sd"], period=node["period"], fixed=node.fixed)
        if isinstance(node, Cos) and space.allows(Per):
            yield Per(sd=node["sd"], lengthscale=2.0, period=node["period"], fixed=node.fixed)

    return at_each_node(parent.kernel, rule)


def swap_trend(parent: Parent) -> Iterator[Kernel]:
    """Lines, random walks and slow variation stand in for each other, and noise for fast variation."""
    space = parent.space

    def rule(term: Kernel) -> Iterator[Kernel]:
        if is_decay(term):
            sd, lengthscale = term["sd"], term["lengthscale"]
            if space.allows(RW) and lengthscale > 2 * space.gap:
                yield space.walk(
                    sd * math.sqrt(2 / lengthscale) if isinstance(term, Matern12) else min(sd, 1.0)
                )
            if lengthscale < 0.7 * space.gap:
                yield WN(sd=sd)
            if space.allows(Lin) and lengthscale > 0.5:
                yield Lin(sd=min(sd, 1.0), location=-1.5)
        elif isinstance(term, RW) and space.allows(Matern12):
            yield Matern12(sd=term["sd"] * math.sqrt(0.15), lengthscale=0.3)
        elif all(isinstance(part, Lin | C) for part in factors(term)) and has(term, Lin) and space.allows(SE):
            yield SE(sd=parent.problem.magnitude, lengthscale=2.0)

    return at_each_term(parent.kernel, rule)


def drop(parent: Parent) -> Iterator[Kernel]:
    """A term, a factor or one side of a change goes."""

    def rule(node: Kernel) -> Iterator[Kernel]:
        for place, child in enumerate(node.children):
            if isinstance(node, Sum):
                yield with_child(node, place, Zero())
            elif isinstance(node, Product) and isinstance(child, Base) and not is_noise(child):
                yield with_child(node, place, constant_like(child))
            elif isinstance(node, Change) and not isinstance(child, Zero):
                yield child
                yield with_child(node, place, Zero())

    return at_each_node(parent.kernel, rule)


def constant_like(factor: Base) -> C:
    return C(sd=factor["sd"] * (math.hypot(factor["location"], 0.5) if isinstance(factor, Lin) else 1.0))
