"""The grammar for tables. Its moves far outnumber what can be fitted, so each gets a score test first."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.pairs import kind_of
from autokernel.kernels import (
    SE,
    UNRELATED,
    WN,
    Cat,
    Group,
    Kernel,
    Lin,
    Mix,
    Outliers,
    Per,
    Stationary,
    factors,
    product_of,
)
from autokernel.search.products import (
    columns_of,
    is_radial,
    lengths_of,
    narrowed,
    off_grid,
    radial,
    replaced,
    widened,
)
from autokernel.search.table import Table, TableParent

_PAIRED_INPUTS = 13
_FEW_LEVELS = 8
_MOST_MIXED = 12
_PEAK = 7.0
"""How far above its median a periodogram must rise before a cycle is tested."""
_QUIET = 1.2
"""Where growing noise would vanish. It lies past the data, so that no row is ever fitted exactly."""


class Idea(NamedTuple):
    """`new` takes the place of `old`, or is added at the size that the test of the product `probe` suggests.

    Ideas of one `family` differ only in their starting values.
    """

    new: Kernel
    probe: Sequence[Kernel]
    old: Kernel | None = None
    family: object = None


def main_effects(table: Table, column: int) -> Iterator[Kernel]:
    if column in table.inputs.labelled:
        if table.space.allows(Cat):
            yield Cat(input=column, sd=1.0, contrast=UNRELATED, fixed=["contrast"])
        return
    if table.space.allows(Lin):
        yield table.line(column)
    yield from table.walks(column)
    if table.count(column) > 2:
        yield from filter(None, (table.factor(column, reach) for reach in (1.0, 0.3, 0.08)))


def add_effect(parent: TableParent) -> Iterator[Idea]:
    for column in parent.table.varying:
        yield from (Idea(effect, [effect]) for effect in main_effects(parent.table, column))


def add_interaction(parent: TableParent) -> Iterator[Idea]:
    """Of two inputs. In a wide table, only among those that the parent uses or most lacks."""
    table, columns = parent.table, parent.table.varying
    smooth = {column: factor for column in columns if (factor := table.factor(column, 0.8))}
    if len(columns) > _PAIRED_INPUTS:
        used = {column for term in parent.signal for column in columns_of(term)}
        hints = parent.screen.hints([[factor] for factor in smooth.values()])
        gains = {column: hint.gain for column, hint in zip(smooth, hints, strict=True)}
        columns = sorted(columns, key=lambda j: -gains.get(j, 0.0) - 4 * (j in used))[:_PAIRED_INPUTS]
    lines = {j: table.line(j) for j in table.numeric if j in columns and parent.space.allows(Lin)}
    for family in (smooth, lines):
        for first, second in itertools.combinations([family[j] for j in sorted(columns) if j in family], 2):
            yield Idea(first * second, [first, second])


def add_scale(parent: TableParent) -> Iterator[Idea]:
    """A faster or slower copy of a term, or variation over all the inputs at once."""
    table = parent.table
    for term in parent.signal:
        parts = [part for part in factors(term) if is_radial(part)]
        lengths = {column: length for part in parts for column, length in lengths_of(part).items()}
        for ratio in (0.05, 0.25, 3.0) if len(lengths) > 1 and SE in table.kinds else ():
            if not any(map(table.is_projected, lengths)):
                copy = replaced(term, parts, radial(SE, {j: length * ratio for j, length in lengths.items()}))
                yield Idea(copy, [copy])
    for reach in (0.3, 1.0):
        reach *= math.sqrt(len(table.varying) / 2)
        if everything := list(filter(None, (table.factor(column, reach) for column in table.varying))):
            yield Idea(product_of(everything), [product_of(everything)])


def widen_term(parent: TableParent) -> Iterator[Idea]:
    """A term comes to depend on one more input, or gains a copy that does."""
    table = parent.table
    for term in parent.signal:
        for column in sorted(set(table.varying) - set(columns_of(term))):
            if (probe := table.factor(column, 1.0)) and (gentle := table.factor(column, 3.0)):
                yield Idea(widened(term, gentle, table.inputs.is_grid), [term, probe], term)
                if len(columns_of(term)) < 3:
                    yield Idea(term * probe, [term, probe])
            if column in table.numeric and parent.space.allows(Lin) and len(columns_of(term)) < 3:
                yield Idea(term * table.line(column), [term, table.line(column)])
            yield from (Idea(term * walk, [term, walk]) for walk in table.walks(column))


def mix_latent(parent: TableParent) -> Iterator[Idea]:
    """Categories each take their own multiple of a term, or one of them has a copy of it to itself."""
    table = parent.table
    for column in sorted(table.inputs.labelled) if parent.space.allows(Mix) else ():
        codes, own = table.inputs.levels[column].tolist(), Cat(input=column, sd=1.0, contrast=UNRELATED)
        for term in parent.signal if 1 < len(codes) <= _MOST_MIXED else ():
            is_mixed = any(isinstance(part, Mix) for part in factors(term))
            if not is_mixed and columns_of(shared := narrowed(term, column)):
                mixed = term * Mix(input=column, sd=1.0, weights=[1.0] * len(codes), at=codes)
                yield Idea(mixed, [shared, own], term)
                for weights in np.eye(len(codes)) + 0.1:
                    latent = shared * Mix(input=column, sd=1.0, weights=weights.tolist(), at=codes)
                    yield Idea(latent, [latent])


def grow_term(parent: TableParent) -> Iterator[Idea]:
    """A term's size changes along an input."""
    table = parent.table
    for term in parent.signal if parent.space.allows(Lin) else ():
        if not any(isinstance(part, Lin) for part in factors(term)):
            for column, end in itertools.product(set(columns_of(term)) & set(table.numeric), (-1.0, 1.0)):
                envelope = table.line(column, 2 * end).evolve(fixed=frozenset())
                yield Idea(term * envelope, [term, table.line(column, end)], term)


def pull_out_term(parent: TableParent) -> Iterator[Idea]:
    """An interaction gains a copy that lacks one of its inputs."""
    least = 2 if parent.table.inputs.is_grid else 3
    for term in parent.signal:
        for column in columns_of(term) if least <= len(columns_of(term)) < 6 else ():
            yield Idea(rest := narrowed(term, column), [rest])


def swap_roughness(parent: TableParent) -> Iterator[Idea]:
    """On a grid each factor has its own, so that terms stay separable. Elsewhere a term has one."""
    table = parent.table
    for term in parent.signal:
        parts = [part for part in factors(term) if is_radial(part)]
        for old in [[part] for part in parts] if table.inputs.is_grid else [parts] * bool(parts):
            lengths = {column: length for part in old for column, length in lengths_of(part).items()}
            for kind in table.kinds_on(old[0].input):
                if kind is not kind_of(old[0]):
                    ratio = _reach(kind) / _reach(kind_of(old[0]))
                    new = radial(kind, {column: length * ratio for column, length in lengths.items()})
                    if isinstance(old[0], Group) and old[0].aspect:
                        new = tied(table, kind, list(lengths), lengths[old[0].input] * ratio)
                    yield Idea(swapped := replaced(term, old, new), [swapped], term)


def _reach(kind: type[Kernel]) -> float:
    """About the lengthscale at which `kind` fits what an SE fits at 1."""
    return {"SE": 1.0, "RQ": 1.1, "Matern52": 1.6, "Matern12": 4.0}.get(kind.__name__, 2.0)


def tied(table: Table, kind: type[Stationary], columns: Sequence[int], lengthscale: float) -> Kernel:
    """One lengthscale, in the user's units, for all `columns`."""
    stretches = table.inputs.stretches[list(columns)]
    shape: dict[str, Any] = {parameter.name: 1.0 for parameter in kind.parameters[2:]}
    return Group(kind, columns, lengthscale, aspect=(stretches[0] / stretches).tolist(), sd=1.0, **shape)


def treat_as_labels(parent: TableParent) -> Iterator[Idea]:
    """Numbers with a few levels may be codes, whose order means nothing."""
    table = parent.table
    for term in parent.signal if parent.space.allows(Cat) else ():
        for part in factors(term):
            for column, length in lengths_of(part).items() if is_radial(part) else ():
                if 2 < table.count(column) <= min(_FEW_LEVELS, parent.problem.n / 10):
                    contrast = min((table.inputs.deviations[column] / length) ** 2, 3.0)
                    new = narrowed(term, column) * Cat(input=column, sd=1.0, contrast=contrast)
                    yield Idea(new, [new], term)


def add_cycle(parent: TableParent) -> Iterator[Idea]:
    table = parent.table
    for period in parent.space.calendar if parent.space.allows(Per) else ():
        if all(node["period"] != period for node in parent.kernel.walk() if isinstance(node, Per)):
            yield Idea(season := Per(sd=1.0, lengthscale=1.0, period=period, fixed=["period"]), [season])
    for column in table.numeric:
        yield from (Idea(cycle, [cycle]) for cycle in found_cycles(parent, column))


def found_cycles(parent: TableParent, column: int, term: Kernel | None = None) -> Iterator[Kernel]:
    """The strongest cycle along an input, steady or growing: in what `term` fits, or in the residuals."""
    count, screen = parent.table.count(column), parent.screen
    if count < 20 or not parent.space.allows(Per):
        return
    periods = 2 / np.arange(2.5, min(count / 4, 25), 0.25)
    values = screen.residuals(term)
    envelope = [rest] if term and columns_of(rest := narrowed(term, column)) else []
    values, line = values - values.mean(), off_grid(parent.table.line(column).evolve(fixed=frozenset()))
    steady = screen.power(envelope, values, column, periods)
    least = _PEAK * np.median(steady)
    if steady.max() > least:
        yield Per(input=column, sd=1.0, lengthscale=1.2, period=_peak(periods, steady))
    if parent.space.allows(Lin) and not envelope:
        slopes = line["sd"] * (parent.sample.x[:, column] - line["location"])
        if (growing := screen.power([], values * slopes, column, periods)).max() > max(steady.max(), least):
            yield Per(input=column, sd=1.0, lengthscale=1.2, period=_peak(periods, growing)) * line


def _peak(periods: Floats, power: Floats) -> float:
    """Between the grid's points, by a parabola through the highest three."""
    top = int(np.clip(power.argmax(), 1, len(power) - 2))
    before, here, after = power[top - 1 : top + 2]
    shift = (after - before) / (4 * here - 2 * before - 2 * after) if here > max(before, after) else 0.0
    return float(1 / np.interp(top + shift, np.arange(len(periods)), 1 / periods))


def vary_noise(parent: TableParent) -> Iterator[Idea]:
    """More noise toward one end of an input, or where it is missing."""
    table, x = parent.table, parent.problem.x
    fills = table.inputs.scaled(np.full((1, x.shape[1]), np.nan))[0]
    for column in table.varying:
        if (x[:, column] == fills[column]).any():
            yield Idea(gaps := Outliers(input=column, sd=1.0, at=[fills[column]]), [gaps])
        for end in (-_QUIET, _QUIET) if column in table.numeric and parent.space.allows(Lin) else ():
            yield Idea(extra := WN(sd=1.0) * table.line(column, end), [extra], family=("noise", column))


IDEAS: tuple[Callable[[TableParent], Iterable[Idea]], ...] = (
    add_effect,
    add_interaction,
    add_scale,
    widen_term,
    mix_latent,
    grow_term,
    pull_out_term,
    swap_roughness,
    treat_as_labels,
    add_cycle,
    vary_noise,
)
