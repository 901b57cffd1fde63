"""How other models stand against the winner."""

from typing import NamedTuple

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
    ours, theirs = ({g.name: g for g in group_terms(dataset, each.model)} for each in (winner, other))
    said = []
    if other.model.transform is not winner.model.transform:
        said.append("its parts multiply" if other.model.transform is Transform.LOG else "its parts add up")
    if extra := [name for name in theirs if name not in ours and name != "level"]:
        said.append(f"it adds {join(_with_article(theirs[name]) for name in extra)}")
    if missing := [name for name in ours if name not in theirs and name != "level"]:
        said.append(f"it lacks the {join(missing)}")
    shared = [name for name in ours if name in theirs]
    if dated := [name for name in shared if len(ours[name].edges) != len(theirs[name].edges)]:
        said.append(f"it has other dated changes in the {join(dated)}")

    def form(ranked: Ranked, group: Group) -> list[str]:
        return sorted(ranked.model.terms[number].kernel.signature for number in group.terms)

    if formed := [n for n in shared if n not in dated and form(winner, ours[n]) != form(other, theirs[n])]:
        said.append(f"it gives another form to the {join(formed)}")
    return capital("; ".join(said) or "it has the same parts, with other values") + "."


def _with_article(group: Group) -> str:
    return f"a {group.name}" if group.kind in ("trend", "level", "periodic") else group.name


def comparison_text(winner: Ranked, theirs: Ranked) -> str:
    """The verdict on a user's own kernel. The winner pays for the periods and dates that were searched."""
    gap = theirs.score - winner.score

    def scored(ranked: Ranked) -> str:
        paid = f", or {ranked.score:.1f} with the price of its searched periods and dates" * (
            ranked.price > 0.05
        )
        return f"a BIC of {ranked.model.bic:.1f}{paid}"

    verdict = "The data cannot tell the two apart."
    if abs(gap) > 2:
        favoured = "the model found" if gap > 0 else "your kernel"
        verdict = f"The gap of {rounded_to(abs(gap), 0.1)} is {strength(abs(gap))} evidence for {favoured}."
    return (
        f"Your kernel has {scored(theirs)}. The model found has {scored(winner)}. Lower is better. {verdict}"
    )
