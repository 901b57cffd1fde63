"""How much each part helps to predict stretches of the data that are hidden from it."""

import numpy as np

from autokernel.arrays import Floats
from autokernel.explain.fit import Fit
from autokernel.explain.part import Part

BLOCKS = 10
MOST_ROWS = 20_000
"""A longer series is judged on its latest rows."""


def block_errors(fit: Fit, steps: list[list[Part]]) -> Floats:
    """The mean absolute error, in the user's units, of the mean alone and then of each step's parts.

    Each block is predicted from the other rows. The parameters stay as they were fitted to all rows.
    """
    model = fit.model.given(slice(-MOST_ROWS, None)) if fit.dataset.n > MOST_ROWS else fit.model
    values, solver = fit.dataset.y[-MOST_ROWS:], model.likelihood.solver
    masks = np.zeros((len(steps), len(model.terms)))
    for mask, parts in zip(masks, steps, strict=True):
        mask[[term for part in parts for term in part.group.terms]] = 1.0
    shifts = np.array([[sum(part.shift for part in parts)] for parts in steps])
    predicted = np.empty((len(steps) + 1, len(values)))
    for block in np.array_split(np.arange(len(values)), min(BLOCKS, len(values))):
        others = np.delete(np.arange(len(values)), block)
        rest, weights = model.given(others), np.zeros(len(values))
        # With no weight on the block, one product with the whole covariance predicts it for every step.
        weights[others] = rest.likelihood.alpha
        sums = solver.multiply(masks, np.tile(weights, (len(steps), 1)))[:, block]
        predicted[0, block] = fit.values[-MOST_ROWS:][others].mean()
        predicted[1:, block] = rest.mean + shifts + model.problem.spread * sums
    return np.abs(model.transform.inverse(predicted) - values).mean(axis=1)
