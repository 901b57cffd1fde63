import math

import numpy as np
import pytest

from autokernel.data import load
from autokernel.errors import InputError
from autokernel.inference import NotPositiveDefinite
from autokernel.kernels import parse_kernel
from autokernel.search import SearchOptions, Space, fitting, grammar, search
from autokernel.search.candidates import Candidate
from autokernel.search.prices import is_tangled

SERIES = np.sin(np.arange(80) / 2) + np.random.default_rng(0).normal(0, 0.2, 80)


def test_a_failed_fit_is_recorded_and_the_search_goes_on(monkeypatch):
    maximise = fitting.maximise

    def fails_on_lines(kernel, *arguments):
        if "Lin" in kernel.structure:
            raise NotPositiveDefinite
        return maximise(kernel, *arguments)

    monkeypatch.setattr(fitting, "maximise", fails_on_lines)
    outcome = search(load(SERIES), SearchOptions())
    assert "Per" in outcome.best.kernel.structure
    assert {step.failure for step in outcome.steps if "Lin" in step.structure} == {
        "the covariance is not positive definite"
    }


def test_an_interrupt_gives_the_best_so_far():
    def interrupt(progress):
        if progress.candidates >= 10:
            raise KeyboardInterrupt

    outcome = search(load(SERIES), SearchOptions(), watch=interrupt)
    assert outcome.stopped == "interrupt"
    assert outcome.ranking[0].score < min(step.score for step in outcome.steps) + 1


@pytest.mark.parametrize("repeats", [1, 60])
def test_a_time_limit_still_gives_a_model(repeats):
    outcome = search(load(np.tile(SERIES, repeats)), SearchOptions(time_limit=1e-9))
    assert outcome.stopped == "time limit"
    assert outcome.best.problem.n == 80 * repeats
    assert math.isfinite(outcome.best.bic)


@pytest.mark.parametrize(
    "options",
    [
        {"kernels": ["Foo"]},
        {"kernels": []},
        {"effort": "max"},
        {"period_range": (5, 2)},
        {"seed": -1},
        {"transform": "log"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        search(load(SERIES), SearchOptions(**options))


def test_a_child_that_is_tangled_only_once_simplified_is_not_proposed():
    space = Space.of(load(np.random.default_rng(0).normal(size=100)), SearchOptions())
    change = "CP(WN(sd=1), 0, location=0.1, steepness=50)"
    kernel = parse_kernel(f"Lin(sd=1, location=-2) * ({change} + WN(sd=0.5))")
    children = list(grammar.children(Candidate(kernel, next(iter(space.problems)), "start"), space, True))
    assert any(child.move == "drop" for child in children)
    assert not any(is_tangled(child.kernel) for child in children)
