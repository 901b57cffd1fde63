"""Sentences for regressors, events and holidays."""

import math
from itertools import pairwise

import numpy as np

from autokernel.explain.grouping import is_static
from autokernel.explain.part import Part
from autokernel.explain.records import Account
from autokernel.explain.responses import Line, Response, is_dated
from autokernel.explain.trends import turning_points
from autokernel.explain.words import Z95, counted, figure, join, rounded_to
from autokernel.search import Evidence


def dated_lines(parts: list[Part]) -> list[Line]:
    return [part for part in parts if isinstance(part, Line) and is_dated(part)]


def line_evidence(line: Line) -> Evidence:
    """By the Savage-Dickey ratio, with the other parameters held. That saves a refit for every holiday."""
    lost = (line.slope / line.error) ** 2 - 2 * math.log(line.terms[0].factors[0]["sd"] / line.error)
    return Evidence(lost, lost)


def dated_finding(lines: list[Line]) -> str:
    """One sentence for many events and holidays."""
    kinds = f"the {len(lines)} {join(sorted({f'{line.column.role}s' for line in lines}))}"
    if not (clear := [line for line in lines if abs(line.slope) > Z95 * line.error]):
        return f"None of {kinds} has a clear effect."
    largest = max(clear, key=lambda line: abs(line.slope))
    count = "one has" if len(clear) == 1 else f"{'all' if len(clear) == len(lines) else len(clear)} have"
    which = "That" if len(clear) == 1 else "The largest"
    return f"Of {kinds}, {count} a clear effect. {which} is {largest.group.name}, when {_change(largest, 1)}."


def _change(line: Line, stride: float) -> str:
    size = line.fit.voice.size(line.slope * stride, line.error * stride)
    return f"values are about {size} {'higher' if line.slope > 0 else 'lower'}"


def describe_effect(part: Part) -> Account:
    if not isinstance(part, Response):
        size = float(part.values.std())
        how = "depends on their combination" if all(map(is_static, part.terms)) else "changes over time"
        moves = f"typically moves values by {part.fit.voice.either_way(size)}"
        headline = f"The effect of {part.group.name} {how}, and {moves}. {part.presence()}".strip()
        return Account(headline, "The effect goes on from its latest form.", part.dating(), size)
    if isinstance(part, Line):
        account = _line(part)
    else:
        account = Account(_curve(part), "", [], float(np.ptp(part.response.mean)))
    if part.column.role == "regressor":
        account.outlook = "The effect stays the same, and follows the future values that were given."
        account.details.append("This is an association in the data, which need not be a cause.")
    else:
        account.outlook = "The effect applies again on each date to come."
    return account


def _line(line: Line) -> Account:
    name, is_switch = line.group.name, bool(np.isin(line.observed, (0, 1)).all())
    stride = 1.0 if is_switch else 10.0 ** math.floor(math.log10(np.ptp(line.observed) / 2 or 1))
    rise = f"each rise of {figure(stride)} in {name}"
    when = {"holiday": f"On {name}", "event": f"During {name}"}.get(line.column.role, f"When {name} is 1")
    interval = f"95% interval {line.fit.voice.interval(line.slope * stride, line.error * stride)}"
    if abs(line.slope) > Z95 * line.error:
        headline = f"{when if is_switch else f'With {rise}'}, {_change(line, stride)} ({interval})."
    else:
        headline = f"There is no clear effect of {name} ({interval}{'' if is_switch else f' for {rise}'})."
    count = int(np.count_nonzero(line.observed))
    return Account(
        headline, "", ([f"This rests on {counted(f'{count:,}', 'row')}."] if is_switch else []), line.slope
    )


def _curve(part: Response) -> str:
    voice, (x, mean, _) = part.fit.voice, part.response
    turns = turning_points(mean)
    lowest, highest = int(mean.argmin()), int(mean.argmax())

    def value(place: int) -> str:
        return rounded_to(x[place], float(np.ptp(x)) / 20)

    opening = f"The effect of {part.group.name} is"
    if min(mean[0], mean[-1]) - mean[lowest] > 0.1 * np.ptp(mean) and len(turns) <= 3:
        ends = join(f"{voice.size(mean[end] - mean[lowest])} higher at {value(end)}" for end in (0, -1))
        return f"{opening} U-shaped: values are lowest near {value(lowest)}, and about {ends}."
    if len(turns) > 4:
        gap = f"{voice.size(mean[highest] - mean[lowest])} higher near {value(highest)}"
        return f"{opening} uneven: values are about {gap} than near {value(lowest)}."
    legs = join(
        f"{'rise' if mean[b] > mean[a] else 'fall'} by about {voice.size(mean[b] - mean[a])} "
        f"as it goes from {value(a)} to {value(b)}"
        for a, b in pairwise(turns)
    )
    return f"{opening} a curve: values {legs}."
