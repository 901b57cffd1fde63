"""Samples of a table's rows, and the distance between rows that says which are near."""

import math

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference import Inputs, Problem, bic, maximise
from autokernel.kernels import WN, Group, Matern32

_CLUSTER_ROWS = 12
_PILOT_ROWS = 500


def sample_rows(inputs: Inputs, count: int, seed: int) -> Ints:
    """Half lie in small clusters, since scattered rows alone would hide any short lengthscale."""
    order = np.random.default_rng(seed).permutation(len(inputs.x))
    clusters = inputs.nearest(inputs.x[order[: count // 2 // _CLUSTER_ROWS]], _CLUSTER_ROWS)
    rows = np.concatenate([clusters.ravel(), order])
    return np.sort(rows[np.sort(np.unique(rows, return_index=True)[1])[:count]])


def learned_metric(problem: Problem) -> Floats:
    """The weight of each input in a distance, from a pilot fit. Inputs that play no part get little."""
    inputs = problem.inputs
    columns = [column for column, levels in enumerate(inputs.levels) if len(levels) > 1]
    if len(columns) < 2 or inputs.is_grid:
        return inputs.metric
    sample = problem.take(sample_rows(inputs, _PILOT_ROWS, 0))
    lengths = [inputs.deviations[column] * math.sqrt(len(columns) / 4) for column in columns]
    even = Group(Matern32, columns, lengths[0], aspect=[length / lengths[0] for length in lengths], sd=1.0)
    pilots = (even, Group(Matern32, columns, lengths, sd=1.0))
    fits = [maximise(pilot + WN(sd=0.3), sample, 12, 0.3) for pilot in pilots]
    best = min(fits, key=lambda fit: bic(fit.nll, fit.kernel, sample)).kernel.children[0]
    metric = np.zeros(len(inputs.metric))
    metric[columns] = np.reciprocal(best.split(best.values[1:])[0])  # type: ignore[attr-defined]
    return metric
