"""Fitting a kernel that the user gave, without a search over structures."""

import math
import time
from dataclasses import replace

from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.inference import FINE, Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import Kernel, Role, simplify, sum_of
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat, run_heat
from autokernel.search.options import SearchOptions
from autokernel.search.outcome import Outcome, Ranked, Step
from autokernel.search.prices import price
from autokernel.search.space import Space
from autokernel.search.starts import missing_roles, starts

_RACE = (
    (16, Heat(3, is_judged=False)),
    (5, Heat(25, settles=True, is_judged=False)),
    (2, Heat(200, 1e-4, FINE, is_judged=False)),
)


def fit_kernel(dataset: Dataset, kernel: Kernel, options: SearchOptions) -> Outcome:
    """`kernel` is in the user's units, and its values are starts. They are for logs if `options` asks."""
    began = time.monotonic()
    space = Space.of(dataset, replace(options, transform="none") if options.transform == "auto" else options)
    fitted = fit_in(space, kernel, next(iter(space.problems)))
    model = fitted.model
    step = Step(fitted.name, model.kernel.structure, model.transform.value, model.bic, fitted.score, None)
    return Outcome(space, [fitted], [step], seconds=time.monotonic() - began)


def fit_in(space: Space, kernel: Kernel, transform: Transform) -> Ranked:
    """The kernel pays a price only if it left a period or a date to be searched for."""
    problem = space.problems[transform]
    used = {column for node in kernel.walk() for column in node.columns}
    if max(used) >= problem.x.shape[1]:
        raise InputError(
            f"The kernel acts on input {max(used)}, but the last input is {problem.x.shape[1] - 1}."
        )
    effects = [effect for effect in space.effects if effect.input not in used]
    scaled = simplify(sum_of([problem.to_scaled(kernel), *effects]))
    with one_thread():
        runners = [
            Candidate(start, transform, "start") for start in starts(scaled, space, transform, _RACE[0][0])
        ]
        for places, heat in _RACE[0 if len(runners) > 1 else 1 :]:
            runners = sorted(
                (run_heat(c, space, heat) for c in runners[:places]), key=lambda c: round(c.nll, 4)
            )
    if math.isinf((best := runners[0]).nll):
        raise InputError(f"Cannot fit {kernel.structure}: {best.failure}")
    was_searched = missing_roles(scaled) & {Role.PERIOD, Role.DATE}
    return Ranked(
        Model(best.kernel, problem, best.nll), price(best.kernel, space) if was_searched else 0.0, best.name
    )


def compare(outcome: Outcome, kernel: Kernel) -> Ranked:
    """The user's kernel, fitted to a search's data. With no scales given, it may take either transform."""
    space = outcome.space
    has_scale = any(
        not node.children and node.values and not math.isnan(node.values[0]) for node in kernel.walk()
    )
    transforms = [outcome.best.transform] if has_scale else space.problems
    return min(
        (fit_in(space, kernel, transform) for transform in transforms), key=lambda ranked: ranked.score
    )
