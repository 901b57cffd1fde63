"""Periods that a fitted model has missed, from the periodogram of K^-1 (y - mean)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from autokernel.arrays import Floats
from autokernel.inference import Likelihood
from autokernel.search.space import Space

_OVERSAMPLING = 6


class Wave(NamedTuple):
    """A sinusoid's period, its fitted standard deviation, and twice the log likelihood that it would gain."""

    period: float
    sd: float
    gain: float


def fit_waves(likelihood: Likelihood, periods: Floats) -> list[Wave]:
    angles = np.outer(math.tau / periods, likelihood.problem.x[:, 0])
    whitened = likelihood.whiten(np.concatenate([np.cos(angles), np.sin(angles)]))
    pairs = whitened.reshape(2, len(periods), -1).transpose(1, 0, 2)
    grams, projections = pairs @ pairs.transpose(0, 2, 1), pairs @ likelihood.innovations
    # The ridge keeps a wave that the rows cannot see, as at two rows a cycle, from a huge amplitude.
    grams += (1e-3 * grams.trace(axis1=1, axis2=2) + 1e-12)[:, None, None] * np.eye(2)
    weights = np.linalg.solve(grams, projections[..., None])[..., 0]
    sds, gains = np.sqrt((weights**2).sum(axis=1) / 2), (weights * projections).sum(axis=1)
    return [Wave(*row) for row in zip(periods.tolist(), sds.tolist(), gains.tolist(), strict=True)]


def missed_waves(likelihood: Likelihood, space: Space, count: int) -> list[Wave]:
    """The best `count` peaks, strongest first."""
    known = space.likely_periods
    periods = peak_periods(likelihood, space, 2 * count + 4) if known is None else np.array(known)
    batches = np.array_split(periods, 1 + len(periods) * likelihood.problem.n // 4_000_000)
    waves = [wave for batch in batches if len(batch) for wave in fit_waves(likelihood, batch)]
    return sorted(waves, key=lambda wave: -wave.gain)[:count]


def peak_periods(likelihood: Likelihood, space: Space, count: int) -> Floats:
    return _peaks(likelihood.problem.x[:, 0], likelihood.alpha, space, count, _background)


def strongest_periods(values: Floats, space: Space, count: int) -> list[float]:
    """The highest peaks, on a tilt halfway between favouring a trend and favouring noise."""
    if space.likely_periods is not None:
        periods = np.array(space.likely_periods)
        sizes = np.abs(np.exp(np.outer(math.tau * 1j / periods, space.times)) @ (values - values.mean()))
        return periods[np.argsort(-sizes)[:count]].tolist()
    return _peaks(space.times, values - values.mean(), space, count, lambda _, places: places**-0.5).tolist()


def dominant_waves(values: Floats, space: Space) -> list[Wave]:
    """The sinusoid, if any, that holds most of what a straight line leaves. Its gain is its share.

    On uneven rows its aliases hold about as much, so they come too.
    """
    rest = values - np.polyval(np.polyfit(space.times, values, 1), space.times)
    if space.likely_periods is None:
        periods = _peaks(space.times, rest, space, 1 if space.is_even else 6, lambda _, at: np.ones(len(at)))
    else:
        periods = np.array(strongest_periods(rest, space, 1))
    variances = 2 * np.abs(np.exp(np.outer(math.tau * 1j / periods, space.times)) @ rest / len(rest)) ** 2
    least = (0.55 if space.is_even else 0.4) * rest.var()
    pairs = zip(periods.tolist(), variances.tolist(), strict=True)
    return [Wave(period, v**0.5, v / float(rest.var())) for period, v in pairs if v > least > 0]


def _peaks(
    times: Floats, values: Floats, space: Space, count: int, baseline: Callable[[Floats, Any], Floats]
) -> Floats:
    """The periods of the peaks that stand highest above a baseline."""
    fewest, most = 2 / space.period_range[1], 2 / space.period_range[0]
    if most <= fewest:
        return np.empty(0)
    cycles, power = _periodogram(times, values, most, space.is_even)
    padded = np.concatenate([power, power[-2:-1]])
    is_peak = (power[1:] > power[:-1]) & (power[1:] >= padded[2:])
    peaks = np.flatnonzero(is_peak & (cycles[1:] >= fewest) & (cycles[1:] <= most)) + 1
    peaks = peaks[np.argsort(-power[peaks] / baseline(power, peaks))[:count]]
    left, top, right = (padded[peaks + shift] for shift in (-1, 0, 1))
    return 2 / (cycles[peaks] + cycles[1] * (right - left) / (2 * (2 * top - left - right)))


def _periodogram(times: Floats, values: Floats, most_cycles: float, is_even: bool) -> tuple[Floats, Floats]:
    """Power against cycles over the span, with each value shared between the two nearest cells of a grid."""
    cells = int(most_cycles * (4 if len(times) > 20_000 or not is_even else 8)) + 2
    places = (times + 1) * (cells / 2)
    below = places.astype(np.int64)
    upper = values * (places - below)
    grid = np.bincount(below, values - upper, cells + 2) + np.bincount(below + 1, upper, cells + 2)
    size = fft.next_fast_len(cells * _OVERSAMPLING, real=True)
    kept = int(most_cycles * size / cells) + 3
    return np.arange(kept) * (cells / size), np.abs(fft.rfft(grid, size)[:kept]) ** 2


def _background(power: Floats, places: Floats) -> Floats:
    """The typical power near `places`: medians in bands that widen with the frequency."""
    edges = [0]
    while edges[-1] < len(power):
        edges.append(max(edges[-1] + 12 * _OVERSAMPLING, int(edges[-1] * 1.4)))
    bands = [power[start:end] for start, end in zip(edges, edges[1:], strict=False)]
    medians = [np.partition(band, len(band) // 2)[len(band) // 2] + 1e-300 for band in bands]
    return np.exp(np.interp(places, np.add(edges[1:], edges[:-1]) / 2, np.log(medians)))
