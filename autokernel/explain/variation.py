"""Sentences for what has no fixed pattern: passing variation, noise and outliers."""

from functools import partial

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.explain.grouping import degree, has, memory_of
from autokernel.explain.part import Part, Spell
from autokernel.explain.records import Account
from autokernel.explain.voice import at
from autokernel.explain.words import join
from autokernel.kernels import RW, Matern12, Matern32, Outliers, product_of

NEGLIGIBLE = 1e-3
"""Noise below this share of the values' spread is about the floor that every fit keeps."""


def describe_variation(part: Part) -> Account:
    fit, rows = part.fit, part.active_rows
    size = float(np.sqrt(np.mean(part.values[rows] ** 2)))
    # The strongest term speaks for the rest.
    term = part.terms[int(fit.model.parts[list(part.group.terms)].std(axis=1).argmax())]
    memory = fit.duration(memory_of(term))
    manner = "Irregular" if has(term, Matern12, Matern32, RW) else "Smooth"
    lasting = f"{manner} ups and downs come and go over about {memory}"
    if memory_of(term) < 2 * fit.axis.step:
        lasting = "Brief ups and downs fade within a few rows"
    headline = f"{lasting}, and typically move values by {fit.voice.either_way(size)}."
    row = int(np.abs(part.values).argmax())
    verb = "lifts" if part.values[row] > 0 else "lowers"
    details = [f"The largest {verb} values by {fit.voice.size(part.values[row])} {at(fit.date(row))}."]
    if len(part.terms) == 1 and (degree(term) or has(term, RW)):
        course = _course(part, np.sqrt(product_of(term.factors).diagonal(fit.dataset.x[rows])), rows)
        details += [f"Their expected size {course}."] if course else []
    outlook = f"The latest departure fades over about {memory}, and new ones widen the bands."
    if part.has_ended:
        outlook = "This variation has stopped, and does not come back."
    presence = part.presence().replace("It is", "They are")
    return Account(f"{headline} {presence}".strip(), outlook, details + part.switches() + part.dating(), size)


def _course(part: Part, sds: Floats, rows: Ints) -> str:
    """How a standard deviation moves over some rows, or nothing if it hardly does."""
    size, least = partial(part.fit.voice.either_way, beside=sds.max()), int(sds.argmin())
    if sds.max() < 1.2 * sds.min():
        return ""
    if sds[least] < 0.8 * min(sds[0], sds[-1]):
        turn = part.fit.rough_date(rows[least])
        return f"shrinks from {size(sds[0])} to its least around {turn}, then grows to {size(sds[-1])}"
    if max(sds[0], sds[-1]) < 0.8 * sds.max():
        return f"varies between {size(sds.min())} and {size(sds.max())}"
    return f"{'grows' if sds[-1] > sds[0] else 'shrinks'} from {size(sds[0])} to {size(sds[-1])}"


def describe_noise(part: Part) -> Account:
    fit, voice = part.fit, part.fit.voice
    sds = np.sqrt(fit.model.noise_variance(fit.dataset.x, part.group.terms))
    typical, floor = float(np.sqrt(np.mean(sds**2))), NEGLIGIBLE * fit.model.problem.spread
    beyond = " beyond the error bars" if fit.dataset.error is not None else ""
    if sds.max() < floor:
        return Account(f"There is next to no noise{beyond}.", "Noise adds next to nothing.", [], typical)

    size = partial(voice.either_way, beside=sds.max())

    def within(spell: Spell) -> str:
        low, middle, high = np.quantile(sds[spell.rows], [0.1, 0.5, 0.9])
        is_sharp = not any(edge and fit.is_gradual(edge) for edge in (spell.start, spell.end))
        if middle < floor or not spell.is_active:
            # Where the values are as rough as ever, another part has only taken the noise's place.
            is_rough = _roughness(fit.values[spell.rows]) > _roughness(fit.values) / 2
            return "not separable from the other parts" if is_rough else "next to nothing"
        if high > 1.3 * low and not is_sharp:
            return f"around {size(middle)}"
        if high > 1.3 * low:
            return f"between {join(size(end(sds[spell.rows])) for end in (np.min, np.max))}"
        return size(middle)

    if part.group.edges:
        sizes = join(f"{within(spell)} {part.during(spell)}" for spell in _distinct(part.spells, sds))
        headline = f"The random noise{beyond} changes in size. Its standard deviation is {sizes}."
        if names := [f"the {other.group.name}" for other in part.followers]:
            headline += f" The same change of scale applies to {join(names)}."
    elif not (course := _course(part, sds, np.arange(len(sds)))):
        headline = f"Random noise{beyond} typically moves a value by {voice.either_way(typical)}."
    else:
        headline = f"The standard deviation of the random noise{beyond} {course}."
    outlook = "Noise cannot be predicted, so it only widens the bands."
    if part.has_ended:
        outlook = "This noise has stopped, and does not come back."
    details = ["It is uncorrelated: one row's noise says nothing about the next.", *part.dating()]
    return Account(headline, outlook, details, typical)


def _roughness(values: Floats) -> float:
    return float(np.median(np.abs(np.diff(values, 2)))) if len(values) > 2 else 0.0


def _distinct(spells: list[Spell], sds: Floats) -> list[Spell]:
    """Neighbours that differ little in size count as one, as long as some change is left to tell."""
    merged = spells[:1]
    for spell in spells[1:]:
        low, high = sorted(np.median(sds[each.rows]) for each in (merged[-1], spell))
        if high < 1.15 * low:
            merged[-1] = merged[-1]._replace(
                end=spell.end, rows=slice(merged[-1].rows.start, spell.rows.stop)
            )
        else:
            merged.append(spell)
    return merged if len(merged) > 1 else spells


def outlier_rows(part: Part) -> Ints:
    """The rows set aside, the furthest out first."""
    marks = [f.marks(part.fit.times) for t in part.terms for f in t.factors if isinstance(f, Outliers)]
    rows = np.flatnonzero(np.sum(marks, axis=0))
    rows = rows[[_stands_out(part, row) for row in rows.tolist()]] if len(rows) else rows
    return rows[np.argsort(-np.abs(part.values[rows]), kind="stable")]


def _stands_out(part: Part, row: int) -> bool:
    """A mark covers every row at its time, though only some of them may be odd."""
    fit, size = part.fit, abs(part.values[row])
    tied = slice(*(np.searchsorted(fit.times, fit.times[row], side) for side in ("left", "right")))
    if size < np.abs(part.values[tied]).max() / 3:
        return False
    offsets = fit.axis.times.offset
    if offsets is None or not np.ptp(offsets[tied]):
        return True
    # When clocks go back, rows an hour apart share a time, so they may differ by an hour's usual move.
    lag = min(max(round(1 / 24 / fit.axis.step), 1), fit.dataset.n - 1)
    return bool(size > np.quantile(np.abs(fit.values[lag:] - fit.values[:-lag]), 0.99))


def describe_outliers(part: Part) -> Account:
    fit, rows = part.fit, outlier_rows(part)
    outlook = "Outliers are not repeated, and do not widen the bands."
    if not len(rows):
        if part.values.any():
            return Account(
                "No row is an outlier, but the hour that repeats when clocks go back counts for less.",
                outlook,
            )
        return Account("No row lies at a time that was marked as an outlier.", outlook)

    def named(row: int) -> str:
        value = fit.dataset.y[row]
        written = f"{value:,.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:,.6g}"
        return f"{fit.voice.with_unit(written)} {at(fit.date(row))}"

    count = "One outlier is" if len(rows) == 1 else f"{len(rows):,} outliers are"
    headline = f"{count} set aside: {join(map(named, rows), most=3)}."
    expected = fit.voice.level(fit.values[rows[0]] - part.values[rows[0]])
    where = "There" if len(rows) == 1 else "For the first,"
    details = [f"{where} the rest of the model expects about {expected}."]
    if len(rows) > 4:
        details.append(f"The others are {join(map(named, rows[3:]), most=6)}.")
    return Account(headline, outlook, details, float(np.abs(part.values[rows]).max()))
