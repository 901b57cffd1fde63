"""What can be said of a table's inputs, terms and noise."""

import math
from collections.abc import Sequence

import numpy as np

from autokernel.explain.tables.fit import Response, TableFit
from autokernel.explain.words import figure, heading, join, percent
from autokernel.inference.pairs import kind_of
from autokernel.kernels import RW, Cat, Cos, Lin, Mix, Outliers, Per, Term
from autokernel.search.products import columns_of, is_radial, lengths_of

_SLIGHT = 0.1
"""A turn smaller than this share of a curve's range does not count as one."""
_TEXTURES = {
    "SE": "smooth",
    "RQ": "smooth on several scales",
    "Matern52": "smooth",
    "Matern32": "fairly smooth",
}


def inputs_of(term: Term) -> tuple[int, ...]:
    own = {column for factor in term.factors for column in columns_of(factor)}
    return tuple(sorted(own | {gate.change.input for gate in term.gates}))


def _moves(fit: TableFit, change: float) -> str:
    return f"{'rises' if change > 0 else 'falls'} by {_size(fit, change)}"


def _size(fit: TableFit, change: float) -> str:
    if fit.voice.is_log and change > math.log(3):
        return f"a factor of {figure(math.exp(min(change, 700)))}"
    return fit.voice.size(change)


def course(fit: TableFit, response: Response) -> str:
    """How the average response runs, such as "strength rises by 20 as age goes from 3 to 90"."""
    curve, name, span = response.mean, fit.names[response.column], float(np.ptp(response.mean))
    low, high = int(curve.argmin()), int(curve.argmax())
    first, last, lowest, highest = (fit.show(response.column, response.x[at]) for at in (0, -1, low, high))
    if response.dependent_variance > 0.8 * response.variance:
        return f"the effect of {name} on {fit.subject} depends almost wholly on the other inputs"
    if span < 1e-9 * fit.model.problem.spread:
        return f"{fit.subject} hardly changes with {name}"
    higher = f"higher by {_size(fit, span)}"
    if fit.labels(response.column):
        return f"{fit.subject} is {higher} where {name} is {highest} than where it is {lowest}"
    over = (
        f"from {first} to {last}"
        if fit.is_time(response.column)
        else f"as {name} goes from {first} to {last}"
    )

    def reversal(values: np.ndarray) -> float:
        return float((np.maximum.accumulate(values) - values).max())

    if (
        reversal(curve * np.sign(curve[-1] - curve[0])) < _SLIGHT * span
        and abs(curve[-1] - curve[0]) > span / 2
    ):
        return f"{fit.subject} {_moves(fit, curve[-1] - curve[0])} {over}"
    for sign, turn, where in ((1, high, highest), (-1, low, lowest)):
        is_one_turn = max(reversal(sign * curve[: turn + 1]), reversal(-sign * curve[turn:])) < _SLIGHT * span
        if is_one_turn and 0 < turn < len(curve) - 1:
            there, back = _moves(fit, curve[turn] - curve[0]), _moves(fit, curve[-1] - curve[turn])
            return f"{over}, {fit.subject} {there} until about {where}, and then {back}"
    return f"{fit.subject} goes up and down {over}, and is {higher} at {highest} than at {lowest}"


def sentence(clause: str) -> str:
    return f"{heading(clause)}."


def slope(fit: TableFit, response: Response, terms: Sequence[int]) -> str:
    """For a straight line."""
    width, axis = float(np.ptp(response.x)), fit.dataset.axis
    step = 10.0 ** math.floor(math.log10(width / 2)) if len(response.x) > 2 else width
    unit = f"{step:,.6g} more of {fit.names[response.column]}"
    if axis and fit.is_time(response.column):
        unit, step = axis.natural_unit(width)
    draws = fit.draws(response, terms)
    change, sd = (
        (response.mean[-1] - response.mean[0]) * step / width,
        (draws[:, -1] - draws[:, 0]).std() * step / width,
    )
    interval = fit.voice.interval(change, sd)
    return f"It is a straight line, which {_moves(fit, change)} for each {unit} (95% interval {interval})."


def form(fit: TableFit, term: Term) -> str:
    """A term's factors in words, such as "smooth over about 20 in age, and linear in dose"."""
    textures: dict[str, list[str]] = {}
    for factor in filter(is_radial, term.factors):
        texture = _TEXTURES.get(kind_of(factor).__name__, "rough")
        if kind_of(factor).__name__ in ("Matern", "PowerExp"):
            texture = (
                "fairly smooth" if factor.values[-1] > 1 + (factor.name == "PowerExp") * 0.8 else "rough"
            )
        for column, length in lengths_of(factor).items():
            is_broad = length > np.ptp(fit.known(column))
            scale = "its whole range" if is_broad else fit.length(column, length)
            textures.setdefault(texture, []).append(f"{fit.names[column]} (over {scale})")
    said = [f"{texture} in {join(names, 6)}" for texture, names in textures.items()]
    for factor in term.factors:
        name = fit.names[factor.input]
        if isinstance(factor, Per | Cos):
            said.append(f"periodic in {name}, with a period of {fit.length(factor.input, factor['period'])}")
        elif isinstance(factor, Lin | RW | Cat | Mix):
            opening = {Lin: "linear in", RW: "a random walk in"}.get(type(factor), "different for each")
            said.append(f"{opening} {name}")
    for gate in term.gates:
        column = gate.change.input
        said.append(
            f"switched where {fit.names[column]} is {join(fit.show(column, e) for e in gate.change.edges)}"
        )
    return ", and ".join(dict.fromkeys(said))


def noise(fit: TableFit, terms: Sequence[int]) -> list[str]:
    """Its typical size, and then each way in which that varies."""

    def sd(x: np.ndarray) -> float:
        return math.sqrt(float(fit.model.noise_variance(x, terms).mean()))

    def sd_at(column: int, value: float) -> str:
        x = fit.dataset.x[fit.sample]
        x[:, column] = value
        return fit.voice.either_way(sd(x))

    beyond = "Beyond the chance in the counts, the" if fit.is_rate else "The"
    beyond = beyond if fit.dataset.error is None else "Beyond the error bars, the"
    said = [
        f"{beyond} noise has a standard deviation of {fit.voice.either_way(sd(fit.dataset.x[fit.sample]))}."
    ]
    factors = [factor for number in terms for factor in fit.model.terms[number].factors]
    for column in sorted({factor.input for factor in factors if isinstance(factor, Lin)}):
        ends = [
            f"{sd_at(column, at)} where {fit.names[column]} is {fit.show(column, at)}"
            for at in fit.points(column)[[0, -1]]
        ]
        said.append(f"That is {join(ends)}.")
    for column in sorted({factor.input for factor in factors if isinstance(factor, Outliers)}):
        if np.isnan(fit.dataset.x[:, column]).any():
            said.append(f"It is {sd_at(column, math.nan)} where {fit.names[column]} is missing.")
    return said


def sharing(fit: TableFit, column: int) -> list[tuple[bool, str]]:
    """For each term on other inputs: whether the categories of `column` mostly share it, and how they do."""
    said, labels = [], fit.labels(column) or ()
    for term in fit.model.terms:
        if term.is_noise or not set(inputs_of(term)) - {column}:
            continue
        own = [factor for factor in term.factors if isinstance(factor, Cat | Mix) and factor.input == column]
        rest = form(fit, Term(tuple(factor for factor in term.factors if factor not in own), term.gates))
        correlation = math.exp(-sum(factor["contrast"] for factor in own if isinstance(factor, Cat)))
        shown = "over 0.99" if correlation > 0.99 else f"{correlation:.2f}"
        how = f"has a correlation of {shown} between any two"
        if correlation < 0.1:
            how = "is separate for each"
        elif not any(isinstance(factor, Cat) for factor in own):
            how = "is one latent pattern" if own else "is the same for all"
        is_shared = correlation > 0.5
        for mix in (factor for factor in own if isinstance(factor, Mix)):
            weights = mix.weights / mix.weights[np.abs(mix.weights).argmax()]
            names = [labels[round(code)] if code > -0.5 else "missing" for code in mix.at]
            how += ", with the weights " + join(map("{:.2f} for {}".format, weights, names))
            is_shared &= bool(weights.min() > 0.3)
        said.append((is_shared, f"One part is {rest}. It {how}."))
    return said


def shared_parts(name: str, said: Sequence[tuple[bool, str]]) -> str:
    count = sum(is_shared for is_shared, _ in said)
    parts = "the model's one part" if len(said) == 1 else f"{count} of the model's {len(said)} parts"
    verb = "are" if count > 1 else "is"
    return f"Across {name}, {parts if count else 'no part'} {verb} mostly or wholly shared."


def extremes(fit: TableFit, columns: Sequence[int]) -> str:
    """Where a surface is highest and lowest, among the rows."""
    x = fit.dataset.x[fit.sample]
    x = np.where(np.isnan(x), fit.typical, x)
    fitted = fit.mean(x)
    highest, lowest = (
        f"{fit.voice.level(fitted[row])} where "
        + join(f"{fit.names[j]} is {fit.show(j, x[row, j])}" for j in columns)
        for row in (fitted.argmax(), fitted.argmin())
    )
    return f"The fit to {fit.subject} ranges from about {lowest}, up to about {highest}."


def accuracy(fit: TableFit) -> str:
    held = fit.held_out
    covered = f"{percent(held.coverage, 0.01)} of the values fall within their 95% intervals"
    opening = "Predicting each row from the others"
    if fit.is_rate:
        typical = fit.voice.either_way(held.scaled_rmse)
        return f"{opening}, the rate is off by {typical} (root mean square), and {covered}."
    return (
        f"{opening}, the error is {fit.voice.amount(held.rmse)} (root mean square), "
        f"against {fit.voice.amount(held.baseline_rmse)} for the average alone, and {covered}."
    )
