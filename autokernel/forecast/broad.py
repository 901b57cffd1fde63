"""A model of a table with no searched structure. Averaged with the winner, it undoes some overfitting."""

from contextlib import suppress

import numpy as np

from autokernel.inference import Model, NotPositiveDefinite, maximise
from autokernel.kernels import Cat, Kernel, Matern32, normal_form, product_of, sum_of
from autokernel.search import Space
from autokernel.search.products import columns_of, radial

_MOST_ROWS, _MOST_INPUTS = 1000, 20
_STEPS = 5
_OPTIMISM = 2.5
"""The winner was chosen on these rows, so its leave-one-out errors flatter it against any other model."""


def broad_member(winner: Model, space: Space) -> tuple[Model, float] | None:
    """Each input that the winner uses, alone and with all the others. Also its weight, at most a half."""
    problem, inputs = winner.problem, space.inputs
    is_allowed = problem.has_mean and space.allows(Matern32) and space.allows(Cat)
    if space.has_time or not is_allowed:
        return None
    used = sorted({j for term in winner.terms if not term.is_noise for j in columns_of(term.kernel)})
    if problem.n > _MOST_ROWS or not 1 < len(used) <= _MOST_INPUTS:
        return None

    def together(columns: list[int], reach: float) -> Kernel:
        lengths = {j: reach * inputs.deviations[j] for j in columns if j not in inputs.labelled}
        labels = [Cat(input=j, sd=1.0, contrast=reach**-2) for j in columns if j in inputs.labelled]
        return product_of([*labels, radial(Matern32, lengths)] if lengths else labels)

    noise = [term.kernel for term in normal_form(winner.scaled_kernel) if term.is_noise]
    terms = [*(together([j], 2.0).times(0.3) for j in used), together(used, 3.0).times(0.7), *noise]
    with suppress(NotPositiveDefinite):
        model = Model(maximise(sum_of(terms), problem, _STEPS, 0.1).kernel, problem)
        errors, others = (each.leave_one_out()[0] / problem.spread for each in (winner, model))
        gaps = errors - others
        weight = min(_OPTIMISM * float(errors @ gaps / np.maximum(gaps @ gaps, 1e-300)), 0.5)
        return (model, weight) if weight > 0.05 else None
    return None
