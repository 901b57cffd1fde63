"""Dates at which a fitted model goes wrong: steps, bends, shifts in variance and outliers."""

from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference import Likelihood
from autokernel.search.prices import LEAST_ROWS, LEAST_ROWS_OF_A_REGIME

_PEAKS = 8


class Shift(NamedTuple):
    """A change from row `first` until before row `last`, and twice the log likelihood it would gain.

    `size` is a step's height, a bend's slope, or the ratio of the standard deviation inside to that outside.
    """

    first: int
    last: int
    size: float
    gain: float


def _peaks(likelihood: Likelihood, ramp: bool) -> tuple[Ints, Floats]:
    """The rows at which a step or a ramp would help most, and those shapes, whitened."""
    times, n = likelihood.problem.x[:, 0], likelihood.problem.n

    def whitened(rows: Ints) -> Floats:
        after = np.arange(n) >= rows[:, None]
        return likelihood.whiten(
            after * (times - times[rows - 1, None]) if ramp else after.astype(np.float64)
        )

    least = LEAST_ROWS_OF_A_REGIME if ramp else LEAST_ROWS
    rows = np.arange(least, n - least + 1)
    rows = rows[times[rows] - times[rows - 1] > 1e-9]
    if not len(rows):
        return rows, np.empty((0, n))
    sums = np.cumsum(likelihood.alpha[::-1])[::-1][rows]
    if ramp:
        sums = np.cumsum((likelihood.alpha * times)[::-1])[::-1][rows] - sums * times[rows - 1]
    # The variance of these sums varies slowly, and is exact at a few knots.
    knots = np.unique(rows[(np.sin(np.linspace(0, np.pi / 2, 9)) ** 2 * (len(rows) - 1)).astype(int)])
    variances = np.exp(np.interp(rows, knots, np.log((whitened(knots) ** 2).sum(axis=1) + 1e-300)))
    gains, chosen = sums**2 / variances, []
    for _ in range(_PEAKS):
        if gains[best := int(gains.argmax())] > 0:
            chosen.append(best)
        radius = max(n // 12 if ramp else n // 50, 2)
        gains[max(best - radius, 0) : best + radius + 1] = 0
    rows = np.sort(rows[chosen])
    return rows, whitened(rows) if chosen else np.empty((0, n))


def _ranked(firsts: Ints, lasts: Ints, projections: Floats, norms: Floats) -> list[Shift]:
    sizes = projections / (norms + 1e-300)
    rows = zip(firsts.tolist(), lasts.tolist(), sizes.tolist(), (sizes * projections).tolist(), strict=True)
    return sorted((Shift(*row) for row in rows), key=lambda shift: -shift.gain)


def level_shifts(likelihood: Likelihood) -> tuple[list[Shift], list[Shift]]:
    """Steps that last, and steps that are undone later. The best come first."""
    rows, shapes = _peaks(likelihood, ramp=False)
    gram, projections = shapes @ shapes.T, shapes @ likelihood.innovations
    norms = gram.diagonal()
    starts, ends = np.nonzero(rows[None] - rows[:, None] >= LEAST_ROWS)
    window_norms = norms[starts] + norms[ends] - 2 * gram[starts, ends]
    return (
        _ranked(rows, np.full(len(rows), likelihood.problem.n), projections, norms),
        _ranked(rows[starts], rows[ends], projections[starts] - projections[ends], window_norms),
    )


def bends(likelihood: Likelihood) -> list[Shift]:
    rows, shapes = _peaks(likelihood, ramp=True)
    lasts = np.full(len(rows), likelihood.problem.n)
    return _ranked(rows, lasts, shapes @ likelihood.innovations, (shapes**2).sum(axis=1))


def variance_shifts(likelihood: Likelihood) -> list[Shift]:
    """The best lasting shift in the size of the one-step errors, and the best passing one."""
    n, least = likelihood.problem.n, LEAST_ROWS_OF_A_REGIME
    if n < 3 * least:
        return []
    squares = likelihood.innovations**2
    sums = np.concatenate([[0], np.cumsum(squares / (squares.mean() + 1e-300) + 1e-6)])

    def best(firsts: Ints, lasts: Ints) -> Shift:
        count = lasts - firsts
        inside = (sums[lasts] - sums[firsts]) / count
        outside = (sums[n] - inside * count) / (n - count)
        gains = -count * np.log(inside) - (n - count) * np.log(outside)
        at = int(gains.argmax())
        return Shift(
            int(firsts[at]), int(lasts[at]), float(np.sqrt(inside[at] / outside[at])), float(gains[at])
        )

    rows = np.arange(least, n - least + 1)
    coarse = rows[:: 1 + n // 120]
    firsts, lasts = (coarse[side] for side in np.nonzero(coarse[None] - coarse[:, None] >= least))
    lasting = best(rows, np.full(len(rows), n))
    return [lasting, best(firsts, lasts)] if len(firsts) else [lasting]


def outlying_rows(likelihood: Likelihood, least: float) -> tuple[Ints, Floats]:
    """Rows that the others miss by `least` robust standard deviations, worst first, and by how much."""
    precision = likelihood.solver.inverse_diagonal()
    scores = np.abs(likelihood.alpha) / np.sqrt(precision)
    typical = max(1.48 * float(np.median(scores)), 0.1 * float(np.sqrt(np.mean(scores**2))))
    # An outlier drags its neighbours' predictions with it, so only a row that is worse than both counts.
    padded = np.concatenate([[0], scores, [0]])
    rows = np.flatnonzero((scores > least * typical) & (scores >= 0.9 * np.maximum(padded[:-2], padded[2:])))
    rows = rows[np.argsort(-scores[rows])]
    return rows, np.abs(likelihood.alpha[rows]) / precision[rows]
