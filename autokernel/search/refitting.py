"""Carrying a search's models over to more data, and testing whether the new rows still follow the winner."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from autokernel.arrays import Bools, Floats
from autokernel.data import Dataset
from autokernel.inference import FINE, Model, NotPositiveDefinite
from autokernel.kernels import Kernel, Outliers, simplify, sum_of, summands
from autokernel.search.candidates import Candidate
from autokernel.search.fitting import Heat, run_heat
from autokernel.search.outcome import Outcome, Ranked
from autokernel.search.rewriting import everywhere
from autokernel.search.space import Space

_HEATS = Heat(8, 0.05, FINE, is_judged=False), Heat(1, 0.05, FINE, is_judged=False)
"""For the winner and the runner-up. The other models are dropped."""
_RARE = 1e-4


def carried_over(model: Model, old: Space, new: Space) -> Kernel:
    """The model's kernel in the scaled units of `new`, with the lines for the inputs that vary there."""
    effects = {effect.signature for effect in old.effects}
    terms = summands(model.scaled_kernel)
    own = model.problem.to_user(sum_of(term for term in terms if term.signature not in effects))
    if not new.inputs.is_series:
        own = everywhere(own, lambda node: _at_new_fill(node, old.inputs.fills, new.inputs.fills))
    lacking = effects - {term.signature for term in terms}  # A given kernel may have its own terms for these.
    added = [effect for effect in new.effects if effect.signature not in lacking]
    return simplify(sum_of([new.problems[model.transform].to_scaled(own), *added]))


def _at_new_fill(node: Kernel, old: Floats, new: Floats) -> Kernel:
    """The noise for a table's missing cells follows the value that stands in for them."""
    is_for_gaps = isinstance(node, Outliers) and np.allclose(node.at, old[node.input], rtol=1e-9)
    return node.evolve(at=(float(new[node.input]),)) if is_for_gaps else node


def refit(outcome: Outcome, space: Space) -> Outcome | None:
    """The winner stays first. None if it cannot be fitted, as when its log meets a value of zero."""
    ranking = []
    for ranked, heat in zip(outcome.ranking, _HEATS, strict=False):
        if (transform := ranked.model.transform) in space.problems:
            start = Candidate(carried_over(ranked.model, outcome.space, space), transform, "update")
            if not (fit := run_heat(start, space, heat)).failure:
                model = Model(fit.kernel, space.problems[transform], fit.nll)
                ranking.append(Ranked(model, ranked.price, ranked.name))
        if not ranking:
            return None
    return replace(outcome, space=space, ranking=ranking)


def new_rows(old: Dataset, new: Dataset) -> Bools:
    """The rows of `new` that `old` lacks, going by the first column and the value."""
    return ~np.isin(new.x[:, 0] + 1j * new.y, old.x[:, 0] + 1j * old.y)


def misfit(outcome: Outcome, space: Space, *groups: Bools) -> str | None:
    """How one of some groups of rows departs from the winner's one-step predictions, before any refit."""
    best, is_series = outcome.best, space.inputs.is_series
    model = Model(carried_over(best, outcome.space, space), space.problems[best.transform])
    try:
        errors = model.innovations()[0] if is_series else np.divide(*model.leave_one_out())
    except NotPositiveDefinite:
        return "cannot be predicted by it"
    usual = errors[~np.any(groups, axis=0)]
    freedom = max(best.problem.n - best.n_parameters, 1)
    return next(
        filter(None, (_departure(errors[rows], usual, freedom, is_series) for rows in groups if rows.any())),
        None,
    )


def _departure(errors: Floats, usual: Floats, freedom: int, is_ordered: bool) -> str | None:
    """It must be rare by chance, and large beside the `usual` errors, which the search accepted."""
    usual = usual if len(usual) else np.zeros(freedom)
    size = max(float(np.mean(usual**2)), 1.0)
    shift = float(errors.mean() - usual.mean()) / math.sqrt(size)
    ratio = float(np.mean(errors**2)) / size
    if ratio > 2 and fdtrc(len(errors), freedom, ratio) < _RARE:
        return f"are {math.sqrt(ratio):,.1f} times as far from its predictions as they should be"
    if abs(shift) > max(0.5, 4 * math.sqrt(1 / len(errors) + 1 / len(usual))):
        return f"run {'above' if shift > 0 else 'below'} its predictions"
    if is_ordered and _persistence(errors) - max(_persistence(usual), 0.0) > max(
        0.3, 4 / math.sqrt(len(errors))
    ):
        return "stay on one side of its predictions for long runs"
    return None


def _persistence(errors: Floats) -> float:
    """The correlation of neighbouring errors."""
    return float(errors[1:] @ errors[:-1]) / max(float(errors @ errors), 1e-300)
