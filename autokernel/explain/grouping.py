"""Gathering the terms of a normal form into the parts that a reader would name."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from autokernel.arrays import Floats
from autokernel.data import Dataset
from autokernel.explain.records import Kind
from autokernel.explain.voice import at
from autokernel.explain.words import join
from autokernel.inference import Model
from autokernel.kernels import C, Cos, Lin, Outliers, Per, Stationary, Term

_SLOW = 0.15
"""Variation is part of the trend if its lengthscale is at least this share of the span."""
_OVERSHOOT = 0.05
_Key = tuple[Kind, Hashable]
_CALENDAR = {"day": "daily", "week": "weekly", "year": "yearly"}


@dataclass(frozen=True)
class Edge:
    """A time at which some terms start or stop. `ramp` is how long the middle 80% of the change takes."""

    time: float
    ramp: float


@dataclass(frozen=True)
class Group:
    """`terms` are positions in `model.terms`. One group `has_level`: it holds the constant mean."""

    name: str
    kind: Kind
    terms: tuple[int, ...]
    edges: tuple[Edge, ...]
    periods: tuple[float, ...]
    has_level: bool


def periods_of(term: Term) -> tuple[float, ...]:
    return tuple(sorted({f["period"] for f in term.factors if isinstance(f, Per | Cos)}))


def inputs_of(term: Term) -> tuple[int, ...]:
    """The columns other than time that the term depends on."""
    nodes = [*term.factors, *(gate.change for gate in term.gates)]
    return tuple(sorted({node.input for node in nodes if not isinstance(node, C)} - {0}))


def is_static(term: Term) -> bool:
    """Whether the term is the same at all times."""
    return not term.gates and all(factor.input or isinstance(factor, C) for factor in term.factors)


def line_of(term: Term) -> Lin | None:
    """The term's one factor, if it is just a line in a regressor."""
    line, *others = term.factors
    return line if isinstance(line, Lin) and line.input and not others and not term.gates else None


def memory_of(term: Term) -> float:
    """The shortest time over which the term forgets its past."""
    fading = [f for f in term.factors if isinstance(f, Stationary) and not isinstance(f, Per | Cos)]
    return min((factor["lengthscale"] for factor in fading if not factor.input), default=math.inf)


def has(term: Term, *kinds: type) -> bool:
    return any(isinstance(factor, kinds) for factor in term.factors)


def is_open(term: Term, time: float) -> bool:
    """Whether `time` is on the term's side of each of its changes in time."""
    gates = [gate for gate in term.gates if not gate.change.input]
    return all(sum(time > edge for edge in gate.change.edges) % 2 == gate.side for gate in gates)


def calendar_name(dataset: Dataset, period: float) -> str | None:
    """ "day", "week" or "year", if the period keeps step with it through the whole span."""
    assert dataset.axis
    span = dataset.x[-1, 0] - dataset.x[0, 0]
    lengths = dataset.axis.calendar_periods().items()
    return next(
        (name for name, length in lengths if abs(period / length - 1) < min(0.01, length / span / 12)), None
    )


def group_terms(dataset: Dataset, model: Model) -> list[Group]:
    """The level's group comes first, and is left out only if the model has neither a mean nor a trend."""
    first, last = dataset.x[[0, -1], 0]
    keyed: dict[_Key, list[int]] = {("trend", None): []}
    periods_seen = [period for term in model.terms for period in periods_of(term)]
    for number, term in enumerate(model.terms):
        keyed.setdefault(_key(term, dataset, periods_seen), []).append(number)
    trend = keyed["trend", None]
    for key in [key for key in keyed if key[0] == "level"]:
        # A jump that the trend's own terms take part in has no size of its own.
        own, others = (_edges([model.terms[n] for n in ns], first, last) for ns in (keyed[key], trend))
        near = 1.5 * (last - first) / dataset.n
        if any(abs(a.time - b.time) < near + a.ramp + b.ramp for a in own for b in others):
            trend += keyed.pop(key)
    for key in sorted((key for key in keyed if key[0] == "smooth"), key=lambda key: bool(key[1])):
        if _completes_trend(dataset, model, keyed, key):
            trend += keyed.pop(key)
    groups: list[Group] = []
    for (kind, mark), numbers in keyed.items():
        terms, has_level = [model.terms[number] for number in numbers], numbers is trend
        if not terms and not model.problem.has_mean:
            continue
        if has_level and all(_is_flat(term) for term in terms):
            kind = "level"
        edges = _edges(terms, first, last)
        periods = mark if kind == "periodic" and isinstance(mark, tuple) else ()
        name = "level" if has_level and kind == "level" else _name(dataset, kind, terms, edges, periods)
        name = _unused(name, [group.name for group in groups])
        groups.append(Group(name, kind, tuple(sorted(numbers)), edges, periods, has_level))
    return groups


def overshoot(course: Floats, values: Floats) -> float:
    """How far a course goes beyond the values' range, as a share of that range. A little counts as none."""
    beyond = max(course.max() - values.max(), values.min() - course.min()) / (np.ptp(values) or math.inf)
    return float(beyond) if beyond > _OVERSHOOT else 0.0


def _completes_trend(dataset: Dataset, model: Model, keyed: dict[_Key, list[int]], key: _Key) -> bool:
    """Whether some variation cancels part of the trend, or is nearly all of the series' course."""
    slow = [
        number for (kind, _), numbers in keyed.items() if kind in ("trend", "level") for number in numbers
    ]
    course, extra = (model.parts[numbers].sum(axis=0) for numbers in (slow, keyed[key]))
    course, values = course + model.mean, model.transform.forward(dataset.y)
    if overshoot(course + extra, values) < overshoot(course, values) / 2:
        return True
    memory = min(memory_of(model.terms[number]) for number in keyed[key])
    return bool(memory > _SLOW / 2 * np.ptp(dataset.x[:, 0]) and np.ptp(extra) > 0.8 * np.ptp(values))


def _is_flat(term: Term) -> bool:
    return all(isinstance(factor, C) for factor in term.factors)


def _is_short(term: Term, dataset: Dataset) -> bool:
    assert dataset.axis
    return memory_of(term) < max(3 * dataset.axis.step, (dataset.x[-1, 0] - dataset.x[0, 0]) / 50)


def _keep_step(period: float, other: float, span: float) -> bool:
    """Whether two cycles drift apart by too little of a pass for the data to tell them apart."""
    return abs(period / other - 1) < min(0.01, other / span / 2)


def _fundamental(period: float, dataset: Dataset, periods_seen: list[float]) -> float:
    """A cycle that keeps step with a harmonic of another, through many passes, is a detail of its shape."""
    span = dataset.x[-1, 0] - dataset.x[0, 0]
    longer = (seen for seen in sorted(periods_seen) if 1.5 * period < seen < span / 20)
    whole = (seen for seen in longer if _keep_step(period, seen / round(seen / period), span))
    return period if calendar_name(dataset, period) else next(whole, period)


def _key(term: Term, dataset: Dataset, periods_seen: list[float]) -> _Key:
    first, last = dataset.x[[0, -1], 0]
    if term.is_noise:
        return "outliers" if has(term, Outliers) else "noise", None
    if inputs := inputs_of(term):
        return "regressor", inputs
    if periods := periods_of(term):
        if len(periods) == 1:
            periods = (_fundamental(periods[0], dataset, periods_seen),)
        return "periodic", tuple(
            next(seen for seen in periods_seen if _keep_step(period, seen, last - first))
            for period in periods
        )
    if _is_flat(term) and (edges := _edges([term], first, last)):
        return "level", edges
    if memory_of(term) < _SLOW * (last - first):
        return "smooth", _is_short(term, dataset)
    return "trend", None


def _edges(terms: list[Term], first: float, last: float) -> tuple[Edge, ...]:
    """Edges within the data at which one of the terms really starts or stops."""
    found = {
        edge: Edge(edge, 2.2 / gate.change["steepness"])
        for term in terms
        for gate in term.gates
        for edge in gate.change.edges
        if first < edge < last and is_open(term, edge) != is_open(term, math.nextafter(edge, math.inf))
    }
    return tuple(found[time] for time in sorted(found))


def _name(
    dataset: Dataset, kind: Kind, terms: list[Term], edges: tuple[Edge, ...], periods: tuple[float, ...]
) -> str:
    axis = dataset.axis
    assert axis
    if kind == "regressor":
        return join(dataset.columns[column].name for column in inputs_of(terms[0]))
    if kind == "level":
        times = dataset.x[:, 0]
        start = axis.format_time(times[np.searchsorted(times, edges[0].time)])
        return f"step {at(start)}" if len(edges) == 1 else f"shift from {start}"
    if kind == "smooth":
        return "short-term variation" if _is_short(terms[0], dataset) else "medium-term variation"
    if kind == "periodic":
        name, *others = (calendar_name(dataset, period) for period in periods)
        cycle = f"{_CALENDAR[name]} cycle" if name else f"cycle of {axis.format_duration(periods[0])}"
        longer = [
            f"the {name}" if name else axis.format_duration(period)
            for name, period in zip(others, periods[1:], strict=True)
        ]
        return f"{cycle} through {join(longer)}" if longer else cycle
    return kind


def _unused(name: str, taken: Iterable[str]) -> str:
    """Names head the columns of a table, beside these and their own with "_sd"."""
    used = {"ds", "y", "fit", "fit_sd"} | {
        form for t in taken for form in (t, f"{t}_sd", t.removesuffix("_sd"))
    }
    options = (f"{name} {count}" if count > 1 else name for count in range(1, len(used) + 2))
    return next(option for option in options if option not in used)


def degree(term: Term) -> int:
    return sum(isinstance(factor, Lin) for factor in term.factors)
