"""Moves that add cycles and correct their periods."""

import math
from collections.abc import Iterator

import numpy as np

from autokernel.kernels import Cos, Kernel, Per, factors, product_of, sum_of
from autokernel.search.moves.terms import decay, decays, is_decay
from autokernel.search.parent import Parent
from autokernel.search.periodogram import Wave, dominant_waves, fit_waves, strongest_periods
from autokernel.search.rewriting import at_each_node, at_each_term, has
from autokernel.search.space import Space


def cycles(space: Space, period: float, sd: float, drifts: bool = True) -> Iterator[Kernel]:
    """A cycle that repeats exactly, and one whose shape drifts. A calendar period is fixed."""
    fixed = ["period"] * (period in space.calendar)
    if space.allows(Per):
        exact: Kernel = Per(sd=sd, lengthscale=0.8 if fixed else 1.2, period=period, fixed=fixed)
    elif space.allows(Cos):
        exact = Cos(sd=sd, period=period, fixed=fixed)
    else:
        return
    yield exact
    if drifts and decays(space):
        yield exact * decay(decays(space)[-1], 1.0, max(1.5 if fixed else 0.5, 4 * period))


def on_calendar(period: float, space: Space) -> float | None:
    """The calendar period that `period` may be a measurement of."""
    near = [known for known in space.calendar if abs(2 / known - 2 / period) < max(0.75, 0.02 * 2 / known)]
    return near[0] if near else None


def add_calendar_cycle(parent: Parent) -> Iterator[Kernel]:
    missing = [period for period in parent.space.calendar if not parent.has_period(period)]
    for wave in fit_waves(parent.likelihood, np.array(missing)) if missing else ():
        for cycle in cycles(parent.space, wave.period, max(wave.sd, parent.surprise / 2)):
            yield parent.kernel + cycle


def add_missed_cycle(parent: Parent) -> Iterator[Kernel]:
    """Only the clearest, for when each fit is dear."""
    missing = np.array([period for period in parent.space.calendar if not parent.has_period(period)])
    waves = [*(fit_waves(parent.likelihood, missing) if len(missing) else ()), *parent.waves[:1]]
    for wave in waves:
        is_new = not _is_overtone(wave.period, [node["period"] for node in parent.cycles])
        is_large = wave.sd > 0.1 * parent.surprise and parent.promising(wave.gain, 12)
        if parent.promising(wave.gain, 2) if wave.period in missing else is_new and is_large:
            yield from (parent.kernel + c for c in cycles(parent.space, wave.period, wave.sd, drifts=False))


def _is_overtone(period: float, known: list[float]) -> bool:
    """A peak at or beside a harmonic, or at a sum of two, shows only that a known cycle is unsteady."""
    offsets = [(math.remainder(2 / period, 2 / own), own) for own in known]
    return any(
        abs(offset) < 1 + 0.04 / own
        or any(abs(math.remainder(offset, 2 / other)) < 0.35 for other in known if other > own)
        for offset, own in offsets
    )


def add_found_cycle(parent: Parent) -> Iterator[Kernel]:
    space, waves = parent.space, [wave for wave in parent.waves if parent.promising(wave.gain, 3)]
    for rank, wave in enumerate(waves[: 2 + 2 * parent.is_wide] if space.is_even else waves):
        known = on_calendar(wave.period, space)
        if known and abs(2 / known - 2 / wave.period) < 0.3 and not parent.has_period(known):
            continue
        periods = [wave.period, *(_fundamentals(wave, waves, space) if rank == 0 else ())]
        for period in periods:
            for cycle in cycles(space, period, wave.sd, drifts=rank == 0 or parent.is_wide):
                yield parent.kernel + cycle


def make_cyclic(parent: Parent) -> Iterator[Kernel]:
    """Smooth variation may have soaked up a cycle, so that the residuals show none."""
    space = parent.space

    def rule(term: Kernel) -> Iterator[Kernel]:
        smooth = next(filter(is_decay, factors(term)), None)
        if smooth is None or has(term, (Per, Cos)) or not space.gap / 2 < smooth["lengthscale"] < 0.3:
            return
        others = [part for part in factors(term) if part is not smooth]
        found = strongest_periods(parent.part(smooth), space, 2 + parent.is_wide)
        periods = [on_calendar(period, space) or period for period in found if not parent.has_period(period)]
        steady = [c for period in periods for c in cycles(space, period, 0.7 * smooth["sd"], drifts=False)]
        for rank, cycle in enumerate(steady):
            yield product_of([cycle, *others]) + term.times(0.7)
            if rank == 0 or parent.is_wide:
                wave = cycle.with_values(lengthscale=2.5) * decay(decays(space)[-1], 1.0, 3 * cycle["period"])
                drifting = product_of([wave, *others])
                yield drifting + term.times(0.6)
                yield drifting + product_of([decay(type(smooth), smooth["sd"], 2 * cycle["period"]), *others])
        # The term's values suit the soaking, which is a local optimum, so also start with it slow.
        slow = product_of([decay(type(smooth), 0.5 * smooth["sd"], 0.7), *others])
        for count in range(1, min(len(steady), 2) + 1):
            yield sum_of([*(product_of([cycle, *others]) for cycle in steady[:count]), slow])

    return at_each_term(parent.kernel, rule)


def make_steady(parent: Parent) -> Iterator[Kernel]:
    """The same, only where a smooth term is plainly one wave, for when each fit is dear."""
    space = parent.space

    def rule(term: Kernel) -> Iterator[Kernel]:
        if is_decay(term) and 10 * space.gap < term["lengthscale"] < 0.3:
            wave = next(iter(dominant_waves(parent.part(term), space)), None)
            if wave and not parent.has_period(wave.period):
                for cycle in cycles(
                    space, on_calendar(wave.period, space) or wave.period, wave.sd, drifts=False
                ):
                    yield cycle
                    yield cycle + term.times(max(1 - wave.gain, 0.01) ** 0.5)

    return at_each_term(parent.kernel, rule)


def _fundamentals(wave: Wave, others: list[Wave], space: Space) -> list[float]:
    """A longer period of which this peak and another are both harmonics."""
    for multiple in (2, 3, 4, 5, 7):
        period = wave.period * multiple
        harmonics = [period / other.period for other in others]
        is_shared = any(abs(k - round(k)) < period / 6 and round(k) % multiple and k < 9 for k in harmonics)
        if is_shared and period <= space.period_range[1]:
            return [period]
    return []


def rescale_period(parent: Parent) -> Iterator[Kernel]:
    """Multiples of the true period are local optima, and so are its harmonics."""
    low, high = parent.space.period_range

    def rule(node: Kernel) -> Iterator[Kernel]:
        if isinstance(node, Per) and "period" not in node.fixed:
            for ratio in (1 / 2, 2, 3, 1 / 3)[: 3 + parent.is_wide]:
                if low <= node["period"] * ratio <= high:
                    lengthscale = min(node["lengthscale"], 1.5) / ratio
                    yield node.with_values(period=node["period"] * ratio, lengthscale=lengthscale)

    return at_each_node(parent.kernel, rule)


def fix_to_calendar(parent: Parent) -> Iterator[Kernel]:
    def rule(node: Kernel) -> Iterator[Kernel]:
        if (
            isinstance(node, Per | Cos)
            and not node.fixed
            and (known := on_calendar(node["period"], parent.space))
        ):
            yield node.with_values(period=known).evolve(fixed=frozenset(["period"]))

    return at_each_node(parent.kernel, rule)


def free_period(parent: Parent) -> Iterator[Kernel]:
    def rule(node: Kernel) -> Iterator[Kernel]:
        if isinstance(node, Per | Cos) and node.fixed and parent.is_wide:
            yield node.evolve(fixed=frozenset())

    return at_each_node(parent.kernel, rule)


def modulate_cycle(parent: Parent) -> Iterator[Kernel]:
    """A short cycle's shape depends on a longer one, as a day's does on the weekday or the season."""
    longer = {node["period"]: node for node in parent.cycles}
    longer |= {
        period: next(cycles(parent.space, period, 1.0)) for period in parent.space.calendar if parent.cycles
    }

    def rule(term: Kernel) -> Iterator[Kernel]:
        own = [part for part in factors(term) if isinstance(part, Per | Cos)]
        for period, node in longer.items() if len(own) == 1 else ():
            if period > 2.5 * own[0]["period"]:
                slow = node.with_values(sd=0.4, lengthscale=1.0)
                yield term + own[0].with_values(sd=term_sd(term), lengthscale=1.0) * slow

    return at_each_term(parent.kernel, rule)


def term_sd(term: Kernel) -> float:
    return float(np.sqrt(term.diagonal(np.linspace(-1, 1, 5)).mean()))


def add_wandering_cycle(parent: Parent) -> Iterator[Kernel]:
    """Beside a steady cycle, a second part at the same period that comes and goes."""
    if decays(parent.space):
        for node in {node["period"]: node for node in parent.cycles}.values():
            if node["period"] < 0.12 or parent.is_wide:
                wandering = node.with_values(sd=parent.surprise / 2, lengthscale=1.5)
                yield parent.kernel + wandering * decay(decays(parent.space)[-1], 1.0, 2 * node["period"])
