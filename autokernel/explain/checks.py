"""Checks of a model against its data.

If the model is right, each row's error when predicted from the rows before it, over its standard deviation,
is an independent standard normal draw. Each check looks for one way in which these errors are not.
All take time in proportion to the rows, but for a Fourier transform.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from autokernel.arrays import Floats
from autokernel.explain.fit import Fit
from autokernel.explain.words import figure, percent

LEVEL = 0.05
"""The chance that a right model fails any of the checks."""
LEAST_ROWS = 20
_REPLICATES = 999
_SIMULATED_ROWS = 1000
_MOST_CELLS = 1 << 18
_TIME_BINS, _ERROR_BINS = 20, 24


class Trace(NamedTuple):
    """A statistic along `x`, and the limits within which a right model keeps it."""

    x: Floats
    y: Floats
    low: Floats | float
    high: Floats | float


class Witness(NamedTuple):
    """Where errors are denser (positive) or sparser than they should be, as (error bins, time bins)."""

    time_edges: Floats
    error_edges: Floats
    excess: Floats


@dataclass(frozen=True)
class Check:
    """`p` is corrected for the number of checks. A departure that is real but slight does not fail."""

    name: str
    question: str
    p: float
    is_large: bool
    fault: str
    cause: str
    clearance: str
    picture: Trace | Witness

    @property
    def has_failed(self) -> bool:
        return bool(self.p < LEVEL and self.is_large)

    @property
    def verdict(self) -> str:
        if self.has_failed:
            return f"{self.fault} {self.cause}"
        if self.p < LEVEL:
            return f"{self.fault} This many rows can detect it, but it is too slight to matter."
        return self.clearance


def check_model(fit: Fit) -> list[Check]:
    """Nothing for a short series, or for one that the model fits exactly."""
    errors, sds = fit.model.innovations()
    if len(errors) < LEAST_ROWS or np.median(np.abs(errors * sds)) < 3e-5 * fit.model.problem.spread:
        return []
    rng = np.random.default_rng(fit.space.seed)
    checks = [
        _correlation(fit, errors),
        _periodogram(fit, errors),
        _shape(errors, rng),
        _drift(fit, errors, rng),
    ]
    corrected = holm([check.p for check in checks])
    return [replace(check, p=p) for check, p in zip(checks, corrected, strict=True)]


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)].tolist()


def _correlation(fit: Fit, errors: Floats) -> Check:
    """Ljung and Box's test of the first lags, beside a test of the largest correlation at any lag."""
    n = len(errors)
    lags = np.arange(1, min(n // 4, max(24, 2 * fit.axis.season + 2), 400) + 1)
    power = np.abs(fft.rfft(errors - errors.mean(), fft.next_fast_len(n + len(lags), real=True))) ** 2
    products = fft.irfft(power, fft.next_fast_len(n + len(lags), real=True))
    correlations = products[lags] / products[0]
    sds = np.sqrt((n - lags) / (n * (n + 2.0)))
    scores = correlations / sds
    worst = int(np.abs(scores).argmax())
    pooled = special.chdtrc(len(scores[:10]), float(np.sum(scores[:10] ** 2)))
    largest = len(lags) * 2 * special.ndtr(-abs(scores[worst]))
    limit = -special.ndtri(LEVEL / 2 / len(lags)) * sds
    apart = "in neighbouring rows" if worst == 0 else f"{lags[worst]} rows apart"
    if worst and fit.axis.unit and abs(fit.span / fit.axis.step / (n - 1) - 1) < 0.005:
        apart = f"{fit.axis.format_duration(float(lags[worst]) * fit.axis.step)} apart"
    return Check(
        "Autocorrelation",
        "Does one error predict the next?",
        min(2 * float(min(pooled, largest)), 1.0),
        abs(correlations[worst]) > 0.1,
        f"Errors {apart} are related, with a correlation of {correlations[worst]:.2f}.",
        "The model probably misses some short-term or repeating pattern, so forecasts could be sharper.",
        "No. The errors show no more correlation than chance would give.",
        Trace(lags.astype(float), correlations, -limit, limit),
    )


def _periodogram(fit: Fit, errors: Floats) -> Check:
    """The highest peak of the Lomb-Scargle periodogram, against Baluev's (2008) bound for pure noise."""
    n, times = len(errors), fit.times - fit.times[0]
    # Scattered times can show periods well below their spacing.
    fineness, reach = (1, 1) if fit.grid else (6, 10)
    cell = max((fit.grid or fit.axis.step) / fineness / reach, fit.span / max(_MOST_CELLS, 2 * n))
    places = np.rint(times / cell).astype(np.int64)
    size = fft.next_fast_len(int(places[-1] + 1) * (4 if places[-1] < 100_000 else 2), real=True)
    kept = np.arange(max(int(2 * size * cell / fit.span), 1), max(size // (2 * fineness), 3))
    kept = kept if len(kept) else np.array([size // 2])
    waves = fft.rfft(np.bincount(places, (errors - errors.mean()) / errors.std()), size)[kept]
    doubled = fft.rfft(np.bincount(places).astype(float), size)[np.minimum(2 * kept, size - 2 * kept)] / n
    doubled = np.where(4 * kept > size, doubled.conj(), doubled)
    power = np.abs(waves) ** 2 - (waves**2 * doubled.conj()).real
    power /= n * np.maximum(1 - np.abs(doubled) ** 2, 1e-3)
    frequencies, top = kept / (size * cell), int(power.argmax())
    width = float(frequencies[-1]) * math.sqrt(4 * math.pi * times.var())

    def chance(height: Floats) -> Floats:
        left = np.maximum(1 - 2 * height / n, 1e-300)
        return np.minimum((1 + width * np.sqrt(height)) * left ** ((n - 4) / 2), 1.0)

    heights = np.linspace(1, 30, 300)
    limit = float(heights[np.argmax(chance(heights) < LEVEL)])
    period = fit.duration(1 / frequencies[top], 1 / frequencies[top] ** 2 / fit.span)
    return Check(
        "Periodogram",
        "Is a cycle left in the errors?",
        float(chance(power[top])),
        2 * power[top] / n > 0.01,
        f"A rhythm of about {period} makes up {percent(2 * power[top] / n)} of the errors' variance.",
        "The model probably misses a cycle, or part of the shape of one.",
        "No. No period stands out from the rest.",
        Trace(1 / frequencies, power, 0.0, limit),
    )


def _moments(errors: Floats) -> tuple[Floats, Floats, Floats]:
    """Skewness, excess kurtosis, and Jarque and Bera's sum of the two, along the last axis."""
    centred = errors - errors.mean(axis=-1, keepdims=True)
    squares = centred * centred
    variance = squares.mean(axis=-1)
    skew, excess = (
        (squares * centred).mean(axis=-1) / variance**1.5,
        (squares**2).mean(axis=-1) / variance**2 - 3,
    )
    return skew, excess, errors.shape[-1] * (skew**2 + excess**2 / 4) / 6


def _shape(errors: Floats, rng: np.random.Generator) -> Check:
    n = len(errors)
    skew, excess, statistic = map(float, _moments(errors))
    p = math.exp(-statistic / 2)
    if n <= _SIMULATED_ROWS:  # The chi-squared limit is reached slowly.
        p = _rank(statistic, _moments(rng.standard_normal((_REPLICATES, n)))[2])
    ends = np.arange(1, min(n, 40) + 1)
    ranks = np.unique(np.r_[ends, np.linspace(1, n, 200).round(), n + 1 - ends]).astype(np.int64)
    low, middle, high = (
        special.ndtri(special.betaincinv(ranks, n + 1 - ranks, q)) for q in (0.005, 0.5, 0.995)
    )
    if excess > 0 and excess**2 / 4 > skew**2:
        fault = (
            f"Large errors are too common: the largest is {figure(np.abs(errors).max())} standard deviations."
        )
        cause = "One-off events are the likely cause, so expect the odd value far outside the bands."
    elif excess**2 / 4 > skew**2:
        fault = "The errors have fewer extremes than a bell curve has."
        cause = "Bounded or rounded values are the likely cause, so the outer bands may be too wide."
    else:
        fault = f"The errors are lopsided: the large ones are mostly {'upward' if skew > 0 else 'downward'}."
        cause = "Spikes or a limit on the values are the likely cause, so the bands may be off centre."
    return Check(
        "QQ plot",
        "Do the errors follow a bell curve?",
        p,
        abs(skew) > 0.4 or not -0.5 < excess < 1,
        fault,
        cause,
        "Yes. Large and small errors come about as often as the model expects.",
        Trace(middle, np.sort(errors)[ranks - 1], low, high),
    )


def _rank(statistic: float, replicates: Floats) -> float:
    return float(1 + np.sum(replicates >= statistic)) / (1 + len(replicates))


def _drift(fit: Fit, errors: Floats, rng: np.random.Generator) -> Check:
    """The maximum mean discrepancy between (row, error) pairs and the model's, with a Gaussian kernel.

    The pairs are counted in bins, so replicates cost the same for any number of rows.
    """
    n, edges = len(errors), np.linspace(-3, 3, _ERROR_BINS + 1)
    chances = np.diff(np.r_[0, special.ndtr(edges[1:-1]), 1])
    columns = np.arange(n) * _TIME_BINS // n
    cells = columns * _ERROR_BINS + np.searchsorted(edges[1:-1], errors)
    counts = np.bincount(cells, minlength=_TIME_BINS * _ERROR_BINS).reshape(_TIME_BINS, -1)
    sizes = counts.sum(axis=1)
    expected = sizes[:, None] * chances
    gaps = (
        np.concatenate([counts[None], rng.multinomial(sizes, chances, (_REPLICATES, _TIME_BINS))]) - expected
    )
    over_time, over_errors = (
        np.exp(-0.5 * (np.subtract.outer(np.arange(bins), np.arange(bins)) / width) ** 2)
        for bins, width in ((_TIME_BINS, 2.5), (_ERROR_BINS, 3.0))
    )
    witnesses = over_time @ gaps @ over_errors
    discrepancies = (witnesses * gaps).sum(axis=(1, 2))
    excess = witnesses[0] / (over_time @ expected @ over_errors).max()
    worst = int(np.abs(excess).max(axis=1).argmax())
    rows = np.flatnonzero(np.abs(columns - worst) <= 2)
    mean, size = float(errors[rows].mean()), float(np.median(np.abs(errors[rows]))) / 0.6745
    if abs(mean) > abs(math.log(max(size, 1e-9))):
        how, cause = (
            f"values run {'above' if mean > 0 else 'below'} the model",
            "a shift or bend that it misses",
        )
    else:
        how = f"typical errors are {'larger' if size > 1 else 'smaller'} than the model expects"
        cause = "that the data are calmer at some times than at others"
    return Check(
        "MMD",
        "Does the model fit equally well throughout?",
        _rank(float(discrepancies[0]), discrepancies[1:]),
        float(np.abs(excess).max()) > 0.12,
        f"From about {fit.rough_date(rows[0])} to {fit.rough_date(rows[-1])}, {how}.",
        f"The likely cause is {cause}.",
        "Yes. No stretch of the data differs from what the model would produce.",
        Witness(np.r_[fit.times[np.cumsum(sizes) - sizes], fit.times[-1]], edges, excess.T),
    )
