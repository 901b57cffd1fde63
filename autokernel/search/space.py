"""What one search ranges over: the data on each scale, and the kernels and periods that it may use."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace

import numpy as np

from autokernel.arrays import Floats
from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.inference import Inputs, Problem
from autokernel.inference.classes import Classes
from autokernel.inference.counts import working_rates
from autokernel.inference.semiseparable import affordable_screening
from autokernel.inference.threads import one_thread
from autokernel.inference.vecchia import DENSE_ROWS
from autokernel.kernels import RW, Kernel, Lin
from autokernel.search.options import SERIES_KERNELS, TABLE_KERNELS, SearchOptions
from autokernel.search.sampling import learned_metric

LEAST_CYCLES = 3.0
"""How often a searched period must repeat. A calendar period needs two passes."""
UNEVEN_CYCLES = (5_000, 50_000)
"""Uneven rows can show periods below their spacing. The shortest tried repeats between this many times."""
MOST_TABLE_ROWS, MOST_INPUTS = 2_000_000, 500


@dataclass(frozen=True)
class Space:
    """All lengths and kernels are in scaled units, in which time runs from -1 to 1.

    `effects` are in every model: a line for each regressor, event and holiday. Their prior is fixed and
    vague, so even an effect of nil gets an honest interval. `curves` are the regressors that may bend.
    """

    problems: dict[Transform, Problem]
    kernels: frozenset[str]
    calendar: tuple[float, ...]
    period_range: tuple[float, float]
    is_even: bool
    effects: tuple[Kernel, ...]
    curves: tuple[int, ...]
    seed: int
    likely_periods: tuple[float, ...] | None = None
    """Where the rows are a sample: the peaks of the whole series' periodogram."""
    has_time: bool = True

    @classmethod
    def of(cls, dataset: Dataset, options: SearchOptions) -> Space:
        if is_table(dataset):
            return cls._of_table(dataset, options)
        if {"Cat", "Mix"} & set(options.kernels or ()):
            raise InputError("Cat and Mix act on the inputs of a table. Name those with --input.")
        inputs = Inputs(dataset.x)
        problems = _problems(inputs, dataset.y, dataset.error, options)
        stretch, gap = float(inputs.stretches[0]), inputs.gaps[0]
        grid = rough_grid(inputs.x[:, 0], gap)
        shortest = 1.98 * grid if grid else 2 / min(max(20 / gap, UNEVEN_CYCLES[0]), UNEVEN_CYCLES[1])
        low, high = shortest, 2 / LEAST_CYCLES
        calendar = (
            [period / stretch for period in dataset.axis.calendar_periods().values()] if dataset.axis else []
        )
        calendar = [period for period in sorted(calendar) if shortest <= period <= 1 + gap * 0.51]
        if options.period_range:
            low, high = (limit / stretch for limit in options.period_range)
            calendar = [period for period in calendar if low <= period <= high]
            if high < shortest * bool(grid) or low > 2:
                raise InputError(
                    f"No period in that range can be seen in this data. "
                    f"It can show periods from {shortest * stretch:.3g} to {2 * stretch:.3g}."
                )
            low, high = max(low, shortest * bool(grid)), min(high, 2.0)
        varying = [j for j in range(1, inputs.x.shape[1]) if np.ptp(inputs.x[:, j]) > 0]
        measured = [j for j in varying if dataset.columns[j].role == "regressor"]
        return cls(
            problems=problems,
            kernels=frozenset(options.kernels or SERIES_KERNELS),
            calendar=tuple(calendar),
            period_range=(low, high),
            is_even=bool(grid),
            effects=tuple(_effect(inputs.x[:, j], j) for j in varying),
            curves=tuple(j for j in measured if len(np.unique(inputs.x[:, j])) > 4),
            seed=options.seed,
        )

    @classmethod
    def _of_table(cls, dataset: Dataset, options: SearchOptions) -> Space:
        if dataset.n > MOST_TABLE_ROWS or len(dataset.columns) > MOST_INPUTS:
            raise InputError(f"A table is limited to {MOST_TABLE_ROWS:,} rows and {MOST_INPUTS} inputs.")
        labelled = [j for j, column in enumerate(dataset.columns) if column.categories is not None]
        inputs, values, error = Inputs(dataset.x, False, labelled), dataset.y, dataset.error
        if dataset.value_categories is not None:
            classes = Classes.of(dataset, inputs, options.mean == "constant")
            names = frozenset(options.kernels or TABLE_KERNELS)
            return cls(
                {Transform.NONE: classes}, names, (), (1e-3, 1.0), False, (), (), options.seed, has_time=False
            )
        if dataset.exposure is not None:
            values, error = working_rates(inputs.x, values, dataset.exposure)
            options = replace(options, transform="log")
        problems, kernels = _problems(inputs, values, error, options), options.kernels or TABLE_KERNELS
        for problem in problems.values():
            problem.errors_recur = dataset.exposure is None
        if dataset.n > DENSE_ROWS:
            with one_thread():
                inputs.measure_by(learned_metric(list(problems.values())[-1]))
        periods = (
            np.array([*dataset.axis.calendar_periods().values()] if dataset.axis else [])
            / inputs.stretches[0]
        )
        calendar = tuple(
            period for period in sorted(periods.tolist()) if 1.98 * inputs.gaps[0] <= period <= 1
        )
        return cls(
            problems,
            frozenset(kernels),
            calendar,
            (1e-3, 1.0),
            False,
            (),
            (),
            options.seed,
            has_time=bool(dataset.axis),
        )

    @property
    def inputs(self) -> Inputs:
        return next(iter(self.problems.values())).inputs

    @property
    def times(self) -> Floats:
        return self.inputs.x[:, 0]

    @property
    def gap(self) -> float:
        return self.inputs.gaps[0]

    def screened_for(self, kernel: Kernel, transform: Transform) -> Space:
        """With one tolerance for every coarse fit of kernels like this one, so that their scores compare."""
        if not self.inputs.is_series:  # Only the solver for series has a limit on rank.
            return self
        screening = affordable_screening(kernel, self.problems[transform])
        problems = {transform: copy.copy(problem) for transform, problem in self.problems.items()}
        for problem in problems.values():
            problem.screening = screening
        return replace(self, problems=problems)

    def allows(self, kind: type[Kernel]) -> bool:
        return kind.__name__ in self.kernels

    def walk(self, sd: float) -> RW:
        """A random walk that starts a step before the data."""
        return RW(sd=sd, origin=-1 - self.gap)


def typical_jump(problem: Problem) -> float:
    """The noise that would explain the differences between close neighbours."""
    is_close = np.diff(problem.x[:, 0]) <= 1.5 * problem.inputs.gaps[0]
    differences = np.diff(problem.y)[is_close if is_close.any() else slice(None)]
    return max(float(np.sqrt(np.mean(differences**2) / 2)), 1e-3)


def is_table(dataset: Dataset) -> bool:
    has_inputs = any(column.role == "input" for column in dataset.columns)
    return dataset.axis is None or has_inputs or dataset.exposure is not None


def _problems(
    inputs: Inputs, values: Floats, error: Floats | None, options: SearchOptions
) -> dict[Transform, Problem]:
    return {
        transform: Problem(
            inputs,
            values,
            error=error,
            transform=transform,
            has_mean=options.mean == "constant",
            chose_transform=options.transform == "auto" and transform is Transform.LOG,
        )
        for transform in _transforms(values, options.transform)
    }


def _transforms(values: Floats, asked: str) -> list[Transform]:
    if asked == "log" and values.min() <= 0:
        raise InputError(f"The log transform needs positive values, but the smallest is {values.min():g}.")
    if asked != "auto":
        return [Transform(asked)]
    # Over a narrow range the log is a straight line, so it has nothing to offer.
    return list(Transform) if 0 < values.min() < values.max() / 1.1 else [Transform.NONE]


def _effect(column: Floats, number: int) -> Lin:
    """An on-off input acts when it is on. Any other acts as it departs from its mean."""
    is_switch = np.all(np.abs(column) > 1 - 1e-9)
    location, sd = (-1.0, 1.0) if is_switch else (float(column.mean()), 1 / float(column.std()))
    return Lin(input=number, sd=sd, location=location, fixed=("sd", "location"))


def rough_grid(times: Floats, gap: float) -> float:
    """The step of a grid that the times follow but for gaps and slight jitter, or 0 if there is none."""
    steps = np.diff(times)
    steps = steps[steps > 1e-9]
    if not len(steps) or np.mean(np.abs(steps / gap - 1) < 0.12) > 0.8:
        return gap
    base = float(np.median(steps[steps < 1.5 * np.quantile(steps, 0.1)]))
    short = steps[steps < 8.5 * base]
    multiples = np.rint(short / base)
    base = float(short.sum() / multiples.sum())
    return base if np.mean(np.abs(short / base - multiples) < 0.012) > 0.95 else 0.0
