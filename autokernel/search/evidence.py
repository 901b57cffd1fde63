"""How firmly the data support each component, each date, and each period against its aliases."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from autokernel.inference import COARSE, FINE, Model, evaluate
from autokernel.kernels import WN, Base, Cos, Kernel, Per, Zero, multiply_out, normal_form, simplify, sum_of
from autokernel.search import dates, long_series, long_tables, periodogram
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat, run_heat
from autokernel.search.prices import price
from autokernel.search.rewriting import everywhere
from autokernel.search.space import Space

_NEARLY_AS_GOOD = 10.0
"""In BIC, for an alias."""
_ROUGH = 1.0


class Evidence(NamedTuple):
    """The BIC lost without some terms, and what is left of that after the price of searching for them."""

    bic: float
    after_price: float


class Alias(NamedTuple):
    """Another period, in the user's units, and how much worse its BIC is."""

    period: float
    bic: float


def without_terms(kernel: Kernel, terms: Collection[int]) -> Kernel:
    """`kernel` less some terms of its normal form. It keeps its shared factors where it can."""
    products = [{place for place, _ in picks} for picks in multiply_out(kernel)]
    needed = set().union(*(places for number, places in enumerate(products) if number not in terms))

    def pruned(node: Kernel, places: Iterator[int]) -> Kernel:
        is_unused = next(places) not in needed and isinstance(node, Base)
        return (
            Zero()
            if is_unused
            else node.evolve(children=tuple([pruned(child, places) for child in node.children]))
        )

    rest = simplify(pruned(kernel, itertools.count()))
    if len(multiply_out(rest)) == len(products) - len(terms):
        return rest
    return simplify(
        sum_of(term.kernel for number, term in enumerate(normal_form(kernel)) if number not in terms)
    )


def _refitted(kernel: Kernel, model: Model, space: Space, steps: int) -> Candidate:
    """A fit that stays far behind the model stops sooner, since only three digits of the gap are told."""
    candidate = Candidate(kernel, model.transform, "drop")
    if long_series.is_long(space):
        return _refitted_on_sample(candidate, model, space, steps)
    if long_tables.is_long(space):
        candidate = run_heat(candidate, long_tables.sample_of(space), Heat(steps, 0.5, is_judged=False))
    rough = run_heat(candidate, space, Heat(steps, _ROUGH, FINE, is_judged=False))
    if (precision := max((rough.bic - model.bic) / 1000, 0.05)) >= _ROUGH:
        return rough
    return run_heat(rough, space, Heat(steps, precision, FINE, is_judged=False))


def _refitted_on_sample(candidate: Candidate, model: Model, space: Space, steps: int) -> Candidate:
    """A long series is refitted on its sample, then scored on every row, as the model is."""
    winner = Candidate(model.scaled_kernel, model.transform, "start")
    screened = space.screened_for(winner.kernel, winner.transform)
    refit = run_heat(
        candidate, long_series.sample_rows_of(screened), Heat(min(steps, 6), 0.2, is_judged=False)
    )
    base, *fits = (
        run_heat(start, screened, Heat(0, is_judged=False)) for start in (winner, candidate, refit)
    )
    best, offset = min(fits, key=lambda fit: fit.bic), model.bic - base.bic
    return replace(best, bic=best.bic + offset, score=best.score + offset)


def evidence(model: Model, space: Space, terms: Collection[int]) -> Evidence | None:
    """From a refit without `terms`. None for the last of the noise, which no model can do without."""
    rest = without_terms(model.scaled_kernel, terms)
    if not any(term.is_noise for term in normal_form(rest)):
        if any(model.terms[number].is_noise for number in terms):
            return None
        rest += WN(sd=0.5)
    fit = _refitted(rest, model, space, 25)
    if math.isinf(fit.bic):
        return None
    # A search that was cut short leaves its winner unconverged, and any refit would beat that.
    own = (
        model.bic
        if fit.bic > model.bic
        else min(model.bic, _refitted(model.scaled_kernel, model, space, 25).bic)
    )
    return Evidence(fit.bic - own, fit.score - own - price(model.scaled_kernel, space))


def date_intervals(model: Model) -> dict[float, tuple[float, float]]:
    """For each edge of a change in `model.kernel`: the ends of its 95% interval, in the user's units."""
    centre, stretch = float(model.problem.inputs.centres[0]), float(model.problem.inputs.stretches[0])
    nodes = list(model.kernel.walk())
    return {
        nodes[place].edges[edge]: (centre + stretch * low, centre + stretch * high)  # type: ignore[attr-defined]
        for (place, edge), (low, high) in dates.date_intervals(model.scaled_kernel, model.problem).items()
    }


def aliases(model: Model, space: Space) -> dict[float, list[Alias]]:
    """For each searched period in `model.kernel`: others that fit nearly as well. Even spacing has none."""
    found: dict[float, list[Alias]] = {}
    for node, shown in zip(model.scaled_kernel.walk(), model.kernel.walk(), strict=True):
        if isinstance(node, Per | Cos) and "period" not in node.fixed and not space.is_even:
            rivals = sorted(_rivals(model, space, node), key=lambda alias: alias.bic)
            found[shown["period"]] = [alias for alias in rivals if alias.bic < _NEARLY_AS_GOOD][:3]
    return found


def _rivals(model: Model, space: Space, cycle: Kernel) -> Iterator[Alias]:
    kernel, seen = model.scaled_kernel, [cycle["period"]]
    terms = [
        n
        for n, term in enumerate(normal_form(kernel))
        if any(f.values[1:] == cycle.values[1:] for f in term.factors)
    ]
    rest = _refitted(without_terms(kernel, terms) + WN(sd=0.5), model, space, 6)
    for wave in periodogram.missed_waves(evaluate(rest.kernel, model.problem, COARSE), space, 12):
        start = cycle.with_values(period=wave.period, lengthscale=1.0)
        noisy = everywhere(kernel, lambda node, start=start: start if node.values == cycle.values else node)  # type: ignore[misc]
        fit = _refitted(
            everywhere(noisy, lambda node: node.times(2) if isinstance(node, WN) else node), model, space, 25
        )
        periods = [node["period"] for node in fit.kernel.walk() if isinstance(node, Per | Cos)]
        period = min(periods, key=lambda other: abs(other - wave.period))
        if all(abs(2 / period - 2 / other) > 1 for other in seen):
            seen.append(period)
            yield Alias(period * float(model.problem.inputs.stretches[0]), fit.bic - model.bic)
