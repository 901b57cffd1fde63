"""Fitting a round of candidates."""

from collections.abc import Iterator, Sequence

from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat, run_heat
from autokernel.search.space import Space


class Evaluator:
    """Fits in this process. Each fit depends on its arguments alone, so a subclass may run it anywhere."""

    def run(self, candidates: Sequence[Candidate], space: Space, heat: Heat) -> Iterator[Candidate]:
        """The results in the order given. The caller may stop early."""
        return (run_heat(candidate, space, heat) for candidate in candidates)
