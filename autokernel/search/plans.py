"""How each kind of data is searched: its grammar, how children are raced, and when to stop."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from autokernel.search import grammar, table_grammar
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import FINAL, Heat
from autokernel.search.moves import MAIN_MOVES, SERIES_MOVES, SIMPLIFICATIONS
from autokernel.search.space import Space
from autokernel.search.table import FEW_ROWS


class Stage(NamedTuple):
    """One level of effort. It expands `width` parents in each round, with long shots too if it `is_wide`.

    It ends after its `rounds`, or at its `work` in estimated seconds, or once it stops improving: `patience`
    is how many rounds it goes without a better winner, for each parameter past the fourth.
    """

    rounds: int
    work: float
    width: int = 1
    patience: float = 0.0
    is_wide: bool = False
    least_gain: float = -math.inf
    """A round that gains less ends the stage."""
    widens: bool = False
    """Whether it turns to long shots once the winner's usual children have failed."""


class Lap(NamedTuple):
    """The best `places` for each parent run this heat, if they are within `margin` of the lead."""

    heat: Heat
    places: int = 10_000
    margin: float = math.inf


class Plan(NamedTuple):
    """`stages` are for quick, default and thorough effort. A new leader runs any `final` heat."""

    first_candidates: Callable[[Space], Iterable[Candidate]]
    children: Callable[[Candidate, Space, bool], Iterable[Candidate]]
    race: tuple[Lap, ...]
    stages: tuple[Stage, ...]
    final: Heat | None = FINAL
    simpler: Callable[[Candidate, Space, bool], Iterable[Candidate]] | None = None
    """Tried after each stage, so that a winner that ran out of work keeps no part that it can do without."""


_SHORT_SERIES = Plan(
    grammar.first_candidates,
    grammar.children,
    race=(Lap(Heat(2)), Lap(Heat(4), 10, 15.0), Lap(Heat(20, settles=True), 3, 6.0)),
    stages=(Stage(2, 1.0), Stage(24, 4.0, patience=0.2), Stage(30, 30.0, 3, patience=0.3, is_wide=True)),
    simpler=partial(grammar.children, moves=SIMPLIFICATIONS),
)
_SERIES = _SHORT_SERIES._replace(
    race=(Lap(Heat(1)), Lap(Heat(2), 14), Lap(Heat(4), 5, 20.0), Lap(Heat(15, settles=True), 2, 8.0))
)
SAMPLE = _SERIES._replace(
    children=lambda c, space, is_wide: grammar.children(
        c, space, is_wide, SERIES_MOVES if is_wide else MAIN_MOVES
    ),
    race=(Lap(Heat(1)), Lap(Heat(2, 0.2), 7), Lap(Heat(6, 0.2, settles=True), 2, 20.0)),
    stages=(Stage(12, 2.5), Stage(0, 2.5), Stage(24, 40.0, 2, patience=0.1, is_wide=True)),
    final=None,
)
"""For the sample of a long series. The passes over all rows cost most, so quick is the same as default."""
TABLE = Plan(
    table_grammar.first_candidates,
    table_grammar.children,
    race=(Lap(Heat(2)), Lap(Heat(3, 0.1), 3, 12.0), Lap(Heat(15, 0.1), 1)),
    stages=(Stage(2, 3.0), Stage(16, 4.0, patience=0.2), Stage(30, 60.0, 2, patience=0.3, is_wide=True)),
)
_SMALL_TABLE = TABLE._replace(race=(Lap(Heat(3)), Lap(Heat(5, 0.1), 6), Lap(Heat(15, 0.1), 2)))
_GRID = TABLE._replace(
    race=(Lap(Heat(2, 0.5)), Lap(Heat(3, 0.5), 2), Lap(Heat(10, 0.5), 1)),
    stages=(Stage(1, 10.0), Stage(16, 40.0), Stage(30, 240.0, 2, patience=0.1, is_wide=True)),
    final=None,
)


def plan_for(space: Space) -> Plan:
    if not space.inputs.is_series:
        return _GRID if space.inputs.is_grid else _SMALL_TABLE if len(space.times) < FEW_ROWS else TABLE
    n = len(space.times)
    plan = _SHORT_SERIES if n < 600 else _SERIES
    # A short series can support only a few parts, and people bring thousands of them.
    default = Stage(24, work=min(n / 300 * max(n / 130, 1), 4.0), patience=0.2, widens=n >= 200)
    return plan._replace(stages=(plan.stages[0], default, plan.stages[2]))
