"""The way that the search took to its winner."""

import math
from collections import defaultdict
from typing import NamedTuple

from autokernel.search import Outcome


class Stop(NamedTuple):
    """A structure on the way. `behind` and `passed_over` are scores above the winner's.

    `passed_over` holds the other structures that were tried from the stop before.
    A stop that `is_sampled` was scored on some of the rows, against the best on those rows.
    """

    move: str
    behind: float
    passed_over: list[float]
    is_sampled: bool


def route(outcome: Outcome) -> list[Stop]:
    steps, winner = {step.name: step for step in outcome.steps}, outcome.ranking[0]
    children = defaultdict(set)
    for parent, child, _ in outcome.edges:
        children[parent].add(child)
    others = set(steps) - {child for _, child, _ in outcome.edges}
    stops = []
    for move, name in outcome.path:
        step = steps[name]
        # Scores compare only among models of the same rows.
        peers = {key: other.score for key, other in steps.items() if other.rows == step.rows}
        is_sampled = step.rows != steps[winner.name].rows
        best = min(peers.values()) if is_sampled else winner.score
        scores = sorted(peers[other] - best for other in others - {name} if other in peers)
        passed_over = [max(score, 0.0) for score in scores if math.isfinite(score)]
        stops.append(Stop(move.replace("_", " "), max(step.score - best, 0.0), passed_over, is_sampled))
        others = children[name]
    return stops
