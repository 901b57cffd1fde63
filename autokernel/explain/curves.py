"""Posteriors at the times where a plot needs them."""

import numpy as np

from autokernel.arrays import Floats
from autokernel.explain.fit import Fit
from autokernel.explain.part import Part
from autokernel.explain.records import Curve

MANY_ROWS = 1500
"""More rows than a plot can show one by one."""
_MOST_PASSES = 120
_GRID = 400


def is_traceable(fit: Fit, periods: list[float]) -> bool:
    """Whether a line can follow the cycles. Between scattered rows, very many passes would be a blur."""
    shortest = min(periods, default=np.inf)
    is_dense = fit.space.is_even and shortest > 1.9 * fit.span / fit.dataset.n
    return is_dense or fit.span < _MOST_PASSES * shortest


def plot_rows(fit: Fit, periods: list[float]) -> Floats:
    """The data's rows, and where the model depends on time alone, more in the gaps between them."""
    dataset, step = fit.dataset, fit.axis.step
    if dataset.n > MANY_ROWS or dataset.x.shape[1] > 1 or not is_traceable(fit, periods):
        return dataset.x
    count = int(
        np.clip(12 * fit.span / min(periods, default=np.inf), _GRID, MANY_ROWS - min(dataset.n, 1000))
    )
    extra = np.linspace(fit.times[0], fit.times[-1], count)[1:-1]
    if fit.space.is_even:
        extra = extra[
            np.diff(fit.times)[np.searchsorted(fit.times, extra) - 1] > max(2.5 * step, fit.span / 100)
        ]
        extra = fit.times[0] + step * np.rint((extra - fit.times[0]) / step)
    return fit.rows_at(np.union1d(fit.times, extra))


def part_curve(part: Part) -> Curve:
    fit = part.fit
    if fit.dataset.n > MANY_ROWS and part.group.kind not in ("noise", "regressor"):
        return Curve(fit.times, part.values, np.interp(np.arange(fit.dataset.n), fit.probes, part.probed.sd))
    return part.at(plot_rows(fit, list(part.group.periods)))


def fitted_curve(parts: list[Part]) -> Curve:
    """The sum of the parts that are not noise. A long series gets no band, since none would show."""
    fit = parts[0].fit
    if fit.dataset.n > MANY_ROWS:
        total = sum((part.values for part in parts if not part.is_noise), np.zeros(fit.dataset.n))
        return Curve(fit.times, total, np.zeros(fit.dataset.n))
    x = plot_rows(fit, [period for part in parts for period in part.group.periods])
    mean, variance = fit.model.predict(x)
    return Curve(x[:, 0], mean, np.sqrt(variance))
