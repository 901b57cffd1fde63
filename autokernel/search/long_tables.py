"""Tables too long to fit every candidate to. The search starts on a sample of rows, and goes on with all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autokernel.search import table_grammar
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat
from autokernel.search.long_series import sample_name
from autokernel.search.plans import TABLE, Lap, Plan, Stage
from autokernel.search.sampling import sample_rows
from autokernel.search.space import Space

LONG, LONG_GRID = 1000, 40_000
_SAMPLE_ROWS = 700


def is_long(space: Space) -> bool:
    inputs = space.inputs
    return not inputs.is_series and len(inputs.x) > (LONG_GRID if inputs.is_grid else LONG)


def sample_of(space: Space) -> Space:
    rows = sample_rows(space.inputs, _SAMPLE_ROWS, space.seed)
    return replace(
        space, problems={transform: problem.take(rows) for transform, problem in space.problems.items()}
    )


def plan_for_all_rows(winners: Sequence[Candidate], n: int) -> Plan:
    """Refit the sample's winners, then try what more rows can pay for."""

    def first_candidates(space: Space) -> Iterator[Candidate]:
        return (Candidate(c.kernel, c.transform, "use_all_rows", sample_name(c.name)) for c in winners)

    work = 25 + n * 8e-4
    return TABLE._replace(
        first_candidates=first_candidates,
        race=(Lap(Heat(1)), Lap(Heat(2, 0.5), 2), Lap(Heat(8, 0.5), 1)),
        stages=(Stage(0, work), Stage(12, work), Stage(24, 6 * work, patience=0.2, is_wide=True)),
        final=None,
        simpler=table_grammar.simpler,
    )
