"""The way that the search took to its winner."""

import math
from collections import defaultdict
from typing import NamedTuple

from autokernel.search import Outcome


class Stop(NamedTuple):
    """A structure on the way. `behind` and `passed_over` are scores above the winner's.

    `passed_over` holds the other structures that were tried from the stop before.
    """

    move: str
    structure: str
    behind: float
    passed_over: list[float]


def route(outcome: Outcome) -> list[Stop]:
    steps, best = {step.name: step for step in outcome.steps}, outcome.ranking[0].score
    children = defaultdict(set)
    for parent, child, _ in outcome.edges:
        children[parent].add(child)
    others = set(steps) - {child for _, child, _ in outcome.edges}
    stops = []
    for move, name in outcome.path:
        scores = sorted(steps[other].score - best for other in others - {name} if other in steps)
        passed_over = [max(score, 0.0) for score in scores if math.isfinite(score)]
        behind = max(steps[name].score - best, 0.0)
        stops.append(Stop(move.replace("_", " "), steps[name].structure, behind, passed_over))
        others = children[name]
    return stops
