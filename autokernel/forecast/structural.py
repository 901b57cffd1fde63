"""The structural model: a wandering level, a damped slope, a drift and drifting seasons, fitted under priors.

BIC keeps only the parts that the data proves, and then trusts them fully. A forecast does better with every
part present and shrunk. So this model takes from the winner only what a fixed form cannot know: its
periods, its changes, its outliers and its regressors' effects. Everything here is in scaled units.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.data import TimeAxis
from autokernel.data.transform import Transform
from autokernel.inference import COARSE, Model, Prior, maximise
from autokernel.inference.layout import layout_of
from autokernel.kernels import (
    RW,
    WN,
    C,
    Cos,
    Kernel,
    Lin,
    Matern12,
    Matern32,
    Per,
    Role,
    Term,
    Zero,
    normal_form,
    sum_of,
    summands,
)
from autokernel.search import Space, sample_rows_of

FITTED_ROWS = 4000
"""A longer series takes its priors from this many recent rows, and its values from a sample of all."""
_STEPS, _PRECISION = 15, 0.02
_SHORT_ROWS = 150
"""A longer series can show that its drift itself changes, slowly."""
_WEEKDAY_MONTHS = 1 / (365.25 / 12 / 7 % 1)
"""Months differ in how many of each weekday they hold. This is the week's period, seen once a month."""


class _Part(NamedTuple):
    """A term at its prior medians, and the prior's standard deviation for the log of each free value."""

    kernel: Kernel
    widths: tuple[float, ...]


class Fitted(NamedTuple):
    """`misfit` is the NLL of the fitted rows plus the prior's penalty."""

    model: Model
    misfit: float


def is_allowed(space: Space) -> bool:
    """Whoever narrows the kernels, or sets the mean to zero, gets a forecast from those models alone."""
    has_mean = all(problem.has_mean for problem in space.problems.values())
    return space.inputs.is_series and has_mean and all(map(space.allows, (WN, Lin, Per, Matern12, RW)))


class Structural:
    def __init__(self, winner: Model, space: Space, axis: TimeAxis) -> None:
        self._space, self._terms = space, normal_form(winner.scaled_kernel)
        self._first_row = max(len(space.times) - FITTED_ROWS, 0)
        self._span = float(space.times[-1] - space.times[self._first_row])
        self._seasons = self._find_seasons()
        self._own = [*self._trend(axis), *map(self._season, self._seasons)]

    def fit(self, transform: Transform, earlier: Model | None = None) -> Fitted:
        """Start from the prior's medians, or from an `earlier` fit to fewer rows."""
        problem = self._space.problems[transform]
        # Fitted to neighbouring rows alone, it would take passing spells for trends and carry them on.
        fitted = sample_rows_of(self._space).problems[transform] if self._first_row else problem
        own = [part.kernel.times(_typical_jump(problem.y[self._first_row :])) for part in self._own]
        # The constant makes the fit pay for not knowing the level, as restricted maximum likelihood does.
        others = [*self._borrowed(), C(sd=3 * problem.magnitude, fixed=["sd"])]
        prior = self._prior(sum_of(own + others))
        if earlier:
            saved = list(summands(problem.to_scaled(earlier.kernel)))[: len(own)]
            if [term.signature for term in saved] == [term.signature for term in own]:
                own = list(map(_with_free_values, own, saved))
        fit = maximise(sum_of(own + others), fitted, _STEPS, _PRECISION, COARSE, prior)
        return Fitted(Model(fit.kernel, problem), fit.nll + prior.penalty(_free_logs(fit.kernel)))

    def _trend(self, axis: TimeAxis) -> Iterator[_Part]:
        """Only the ratios of the scales count. Slopes matter more where rows are further apart."""
        gap, year = self._space.gap, axis.calendar_periods().get("year")
        months = 12 * axis.step / year if year else 12.0 if axis.unit else 1.0
        sparseness = float(np.clip(months, 1, 3))
        yield _Part(WN(sd=0.26), (2.2,))
        yield _Part(Matern12(sd=0.5, lengthscale=2 * gap), self._loosened(0.9, 0.7))
        yield _Part(self._space.walk(0.2 / math.sqrt(gap)), self._loosened(0.5))
        steady = _steadiness(next(iter(self._space.problems.values())).y[self._first_row :])
        swing, drift = math.hypot(0.74, steady), math.hypot(0.026 * sparseness, 0.2 * steady)
        fading = Matern32(sd=swing, lengthscale=20 * gap / math.sqrt(sparseness))
        yield _Part(fading, self._loosened(0.4, 0.4))
        yield _Part(Lin(sd=drift / gap, location=0, fixed=["location"]), self._loosened(0.4))
        if len(self._space.times) > _SHORT_ROWS:
            slow = self._span / 3
            yield _Part(Matern32(sd=0.18 * math.sqrt(slow / gap), lengthscale=slow), self._loosened(0.5, 0.3))
        if year and abs(months - 1) < 0.01:
            month = axis.step / float(self._space.inputs.stretches[0])
            yield _Part(Cos(sd=0.11, period=_WEEKDAY_MONTHS * month, fixed=["period"]), (2.0,))

    def _season(self, period: float) -> _Part:
        cycle = Per(sd=0.23, lengthscale=0.37, period=period, fixed=["period"])
        shape = 0.35 if period < 13 * self._space.gap else 1.0
        return _Part(cycle * Matern12(sd=1, lengthscale=25 * period), (2.3, shape, *self._loosened(0.7)))

    def _loosened(self, *widths: float) -> tuple[float, ...]:
        """The priors describe short series. A longer one has more of a say, beyond its greater evidence."""
        factor = float(np.clip(math.sqrt(len(self._space.times) / 100), 1, 3))
        return tuple(factor * width for width in widths)

    def _find_seasons(self) -> list[float]:
        """The calendar's periods, and those of the winner's steady cycles that are a whole number of rows."""
        space = self._space
        seasons = [period for period in space.calendar if not self._first_row or period <= self._span / 2]
        for term in self._terms if space.is_even and not space.calendar else ():
            if len(periods := _values(term, Role.PERIOD)) == 1 and not term.gates:
                whole = max(round(periods[0] / space.gap), 2) * space.gap
                is_steady = min([self._span, *_values(term, Role.LENGTH)]) > 3.5 * whole
                if is_steady and _is_among(periods[0], [whole]) and not _is_among(whole, seasons):
                    seasons.append(whole)
        return seasons

    def _borrowed(self) -> list[Kernel]:
        """Each of the winner's changes becomes a shift in level, whatever else it changed there."""
        kept = [term.kernel for term in self._terms if self._is_particular(term)]
        changes = [gate.change for term in self._terms for gate in term.gates if not gate.change.input]
        shifts = dict.fromkeys(change.evolve(children=(Zero(), C(sd=0.5))) for change in changes)
        return [_held(kernel) for kernel in (*kept, *shifts)]

    def _is_particular(self, term: Term) -> bool:
        if any(factor.input or factor.at for factor in term.factors):
            return True
        if term.is_noise:
            return bool(term.gates)
        periods = _values(term, Role.PERIOD)
        return len(periods) > 1 or any(not _is_among(period, self._seasons) for period in periods)

    def _prior(self, kernel: Kernel) -> Prior:
        """The first free values are the model's own. Their scales share one factor, which has no prior."""
        layout, own = layout_of(kernel), [width for part in self._own for width in part.widths]
        # The winner's scales come from all the rows, so a fit to some of them should hardly move them.
        widths = np.array(own + [0.3 if self._first_row else 1.5] * (len(layout.free) - len(own)))
        shared = np.array([layout.parameters[at][1].role is Role.SCALE for at in layout.free]) / widths**2
        shared[len(own) :] = 0
        return Prior(_free_logs(kernel), np.diag(widths**-2) - np.outer(shared, shared) / shared.sum())


def _typical_jump(values: Floats) -> float:
    """The root mean square change from row to row, unless a few rows make up most of it."""
    jumps = np.abs(np.diff(values))
    return max(min(math.sqrt(np.mean(jumps**2)), 2.5 * float(np.quantile(jumps, 0.8)) or math.inf), 1e-3)


def _steadiness(values: Floats) -> float:
    """About the mean change over the changes' spread, where that is large, and otherwise near 0.

    The priors would take a few rows of plain, steady growth for a random walk, and stop it short.
    """
    jumps = np.diff(values)
    ratio = math.sqrt(np.clip(jumps.mean() ** 2 / (jumps.var() + 1e-12) - 1 / len(jumps), 0, 900))
    return ratio * min(ratio, 1)


def _values(term: Term, role: Role) -> list[float]:
    pairs = (pair for factor in term.factors for pair in zip(factor.parameters, factor.values, strict=True))
    return [value for parameter, value in pairs if parameter.role is role]


def _is_among(period: float, periods: list[float]) -> bool:
    """Whether it stays within a fifth of a cycle of one of them, over the whole of the data."""
    return any(abs(2 / period - 2 / other) < 0.2 for other in periods)


def _held(kernel: Kernel) -> Kernel:
    """Only its scale is left free."""
    names = {parameter.name for parameter in kernel.parameters if parameter.role is not Role.SCALE}
    return kernel.evolve(children=tuple(map(_held, kernel.children)), fixed=kernel.fixed | names)


def _free_logs(kernel: Kernel) -> Floats:
    layout = layout_of(kernel)
    return layout.theta(kernel)[layout.free]


def _with_free_values(kernel: Kernel, source: Kernel) -> Kernel:
    layout = layout_of(kernel)
    theta = layout.theta(kernel)
    theta[layout.free] = _free_logs(source)
    return layout.kernel(kernel, theta)
