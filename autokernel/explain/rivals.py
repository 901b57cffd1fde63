"""How other models stand against the winner."""

from typing import NamedTuple

import numpy as np

from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.explain.grouping import Group, group_terms
from autokernel.explain.words import capital, join, rounded_to, strength
from autokernel.search import Ranked

_CLOSE = 10.0
_MOST = 4


class Rival(NamedTuple):
    """`behind` is in BIC, after each model's price."""

    ranked: Ranked
    behind: float
    difference: str


def close_rivals(dataset: Dataset, ranking: list[Ranked]) -> list[Rival]:
    winner, *others = ranking
    close = [other for other in others if other.score - winner.score < _CLOSE][:_MOST]
    return [Rival(other, other.score - winner.score, difference(dataset, winner, other)) for other in close]


def difference(dataset: Dataset, winner: Ranked, other: Ranked) -> str:
    """What `other` says that `winner` does not."""
    ours, theirs = (group_terms(dataset, each.model) for each in (winner, other))
    pairs, missing = [], []
    for group in ours:
        if twin := next((each for each in theirs if _match(dataset, group, each)), None):
            theirs.remove(twin)
            pairs.append((group, twin))
        elif group.name != "level":
            missing.append(group.name)

    def form(ranked: Ranked, group: Group) -> list[str]:
        return sorted(ranked.model.terms[number].kernel.signature for number in group.terms)

    dated = [a.name for a, b in pairs if len(a.edges) != len(b.edges)]
    lists = {
        "it adds": [_with_article(group) for group in theirs if group.name != "level"],
        "it lacks the": missing,
        "it has other dated changes in the": dated,
        "it gives another form to the": [
            a.name for a, b in pairs if a.name not in dated and form(winner, a) != form(other, b)
        ],
    }
    said = [f"{opening} {join(names)}" for opening, names in lists.items() if names]
    if other.model.transform is not winner.model.transform:
        said.insert(0, "its parts multiply" if other.model.transform is Transform.LOG else "its parts add up")
    return capital("; ".join(said) or "it has the same parts, with other values") + "."


def _match(dataset: Dataset, one: Group, other: Group) -> bool:
    """Whether two models' parts are the same part, allowing for slightly different periods and dates."""
    if one.kind != other.kind or len(one.periods) != len(other.periods):
        return False
    if one.periods:
        span = np.ptp(dataset.x[:, 0])
        return all(abs(span / a - span / b) < 1 for a, b in zip(one.periods, other.periods, strict=True))
    return one.kind == "smooth" or one.name == other.name


def _with_article(group: Group) -> str:
    return f"a {group.name}" if group.kind in ("trend", "level", "periodic") else group.name


def comparison_text(winner: Ranked, theirs: Ranked) -> str:
    """The verdict on a user's own kernel. The winner pays for the periods and dates that were searched."""
    gap = theirs.score - winner.score

    def scored(ranked: Ranked) -> str:
        paid = (
            f", or {ranked.score:.1f} with the price of its searched periods and dates"
            if ranked.price > 0.05
            else ""
        )
        return f"a BIC of {ranked.model.bic:.1f}{paid}"

    verdict = "The data cannot tell the two apart."
    if abs(gap) > 2:
        favoured = "the model found" if gap > 0 else "your kernel"
        verdict = f"The gap of {rounded_to(abs(gap), 0.1)} is {strength(abs(gap))} evidence for {favoured}."
    return (
        f"Your kernel has {scored(theirs)}. The model found has {scored(winner)}. Lower is better. {verdict}"
    )
