"""The one call that a search makes of inference: from a candidate to a scored record."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autokernel.inference import COARSE, FINE, Model, bic, maximise
from autokernel.inference.model import EXACT_ROWS
from autokernel.kernels import simplify
from autokernel.search.candidates import Candidate
from autokernel.search.dates import settle_dates
from autokernel.search.prices import flaw, price
from autokernel.search.space import Space


class Heat(NamedTuple):
    """How hard to fit. A heat that `settles` also tries other rows for abrupt changes.

    One that `is_judged` fails a kernel with a flaw.
    """

    steps: int
    precision: float = 0.05
    tolerance: float = COARSE
    settles: bool = False
    is_judged: bool = True


FINAL = Heat(6, 0.02, FINE)
SCORE_ONLY = Heat(0, 0.0, FINE)


def run_heat(candidate: Candidate, space: Space, heat: Heat) -> Candidate:
    """Never raises for a fit that fails: the record says why it did."""
    problem, is_exact = space.problems[candidate.transform], heat.tolerance <= FINE
    try:
        with np.errstate(all="ignore"):
            kernel = settle_dates(candidate.kernel, problem) if heat.settles else candidate.kernel
            if kernel is not candidate.kernel and flaw(kernel, space):
                kernel = candidate.kernel
            fit = maximise(kernel, problem, heat.steps, heat.precision, heat.tolerance)
            kernel = simplify(fit.kernel)
            is_rescored = is_exact and problem.n <= EXACT_ROWS and not problem.own_likelihood
            nll = Model(kernel, problem).nll if is_rescored else fit.nll
        failure = flaw(kernel, space) if heat.is_judged else None
        failure = failure if math.isfinite(nll) else "the likelihood is not finite"
    except (ArithmeticError, ValueError) as error:
        failure = str(error) or "the covariance is not positive definite"
    if failure:
        return replace(candidate, nll=math.inf, bic=math.inf, score=math.inf, converged=True, failure=failure)
    plain = bic(nll, kernel, problem)
    return Candidate(
        kernel,
        candidate.transform,
        candidate.move,
        candidate.parent,
        nll,
        plain,
        plain + price(kernel, space),
        fit.converged,
        is_exact,
        work=fit.work,
        pace=2 * fit.last_gain,
    )
