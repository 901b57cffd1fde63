"""Sentences for regressors, events and holidays."""

from itertools import pairwise

import numpy as np

from autokernel.explain.grouping import inputs_of
from autokernel.explain.part import Part
from autokernel.explain.records import Account, Curve
from autokernel.explain.trends import turning_points
from autokernel.explain.words import Z95, figure, join, rounded_to
from autokernel.kernels import C, Lin

_GRID = 80


def is_dated(part: Part) -> bool:
    """Whether the part is the constant effect of one event or holiday."""
    if part.group.kind != "regressor" or len(part.terms) > 1 or part.terms[0].gates:
        return False
    line, *others = part.terms[0].factors
    return not others and isinstance(line, Lin) and part.fit.dataset.columns[line.input].role != "regressor"


def describe_effect(part: Part) -> Account:
    fit, inputs = part.fit, inputs_of(part.terms[0])
    column, name = fit.dataset.columns[inputs[0]], part.group.name
    outlook = "The effect stays the same, and follows the future values that were given."
    if column.role != "regressor":
        outlook = "The effect applies again on each date to come."
    varies = any(
        term.gates or any(not factor.input and not isinstance(factor, C) for factor in term.factors)
        for term in part.terms
    )
    if varies or len(inputs) > 1:
        size = float(part.values.std())
        how = "changes over time" if varies else "depends on their combination"
        headline = f"The effect of {name} {how}, and typically moves values by {fit.voice.either_way(size)}."
        outlook = "The effect goes on from its latest form."
        return Account(f"{headline} {part.presence()}".strip(), outlook, part.dating(), size)
    observed = fit.dataset.x[:, inputs[0]]
    x = fit.rows_at(np.full(_GRID, fit.times[-1]))
    x[:, inputs[0]] = np.linspace(observed.min(), observed.max(), _GRID)
    response = part.at(x)._replace(x=x[:, inputs[0]])
    line = [factor for term in part.terms for factor in term.factors]
    if len(line) == 1 and isinstance(line[0], Lin):
        account = Account(*_line(part, response, line[0]["location"], outlook))
    else:
        account = Account(_curve(part, response), outlook, [], float(np.ptp(response.mean)))
    account.response = response
    if column.role == "regressor":
        account.details.append("This is an association in the data, which need not be a cause.")
    return account


def _line(part: Part, response: Curve, crossing: float, outlook: str) -> tuple[str, str, list[str], float]:
    fit, voice, name = part.fit, part.fit.voice, part.group.name
    place = inputs_of(part.terms[0])[0]
    observed, role = fit.dataset.x[:, place], fit.dataset.columns[place].role
    far = int(np.abs(response.x - crossing).argmax())
    reach = response.x[far] - crossing
    slope, error = float(response.mean[far] / reach), float(response.sd[far] / abs(reach))
    is_switch = role != "regressor" or bool(np.isin(observed, (0, 1)).all())
    stride = 1.0 if is_switch else 10.0 ** np.floor(np.log10(np.ptp(observed) / 2))
    size, sd = slope * stride, error * stride
    rise = f"each rise of {figure(stride)} in {name}"
    when = {"holiday": f"On {name}", "event": f"During {name}"}.get(role, f"When {name} is 1")
    interval = f"95% interval {voice.interval(size, sd)}"
    if abs(size) < Z95 * sd:
        headline = f"There is no clear effect of {name} ({interval}{'' if is_switch else f' for {rise}'})."
    else:
        change = f"about {voice.size(size, sd)} {'higher' if size > 0 else 'lower'}"
        headline = f"{when if is_switch else f'With {rise}'}, values are {change} ({interval})."
    count = int(np.count_nonzero(observed))
    details = [f"This rests on {count:,} row{'s' * (count != 1)}."] if is_switch else []
    return headline, outlook, details, slope


def _curve(part: Part, response: Curve) -> str:
    voice, (x, mean, _) = part.fit.voice, response
    turns = turning_points(mean)
    lowest, highest = int(mean.argmin()), int(mean.argmax())

    def value(place: int) -> str:
        return rounded_to(x[place], float(np.ptp(x)) / 20)

    opening = f"The effect of {part.group.name} is"
    if min(mean[0], mean[-1]) - mean[lowest] > 0.1 * np.ptp(mean) and len(turns) <= 3:
        ends = join(f"{voice.size(mean[end] - mean[lowest])} higher at {value(end)}" for end in (0, -1))
        return f"{opening} U-shaped: values are lowest near {value(lowest)}, and about {ends}."
    if len(turns) > 4:
        gap = voice.size(mean[highest] - mean[lowest])
        return f"{opening} uneven: values are about {gap} higher near {value(highest)} than near {value(lowest)}."
    legs = join(
        f"{'rise' if mean[b] > mean[a] else 'fall'} by about {voice.size(mean[b] - mean[a])} "
        f"as it goes from {value(a)} to {value(b)}"
        for a, b in pairwise(turns)
    )
    return f"{opening} a curve: values {legs}."
