"""Starting values for the parameters that a user's kernel leaves out."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from autokernel.data.transform import Transform
from autokernel.inference import COARSE, Likelihood, evaluate, maximise
from autokernel.kernels import CW, RW, WN, Base, C, Cos, Kernel, Matern12, Per, Product, Role, sum_of
from autokernel.search import periodogram, scans
from autokernel.search.dates import between_rows
from autokernel.search.products import off_grid
from autokernel.search.space import Space

_FEW_ROWS = 250
"""Below this, a table is cheap enough to fit from several starts."""


def missing_roles(kernel: Kernel) -> set[Role]:
    pairs = (pair for node in kernel.walk() for pair in zip(node.parameters, node.values, strict=True))
    return {parameter.role for parameter, value in pairs if math.isnan(value)}


def starts(kernel: Kernel, space: Space, transform: Transform, count: int) -> list[Kernel]:
    """Up to `count` completions. Periods and dates come from the data, and lengthscales are random."""
    missing = missing_roles(kernel)
    guesser = _Guesser(space, transform, bool(missing & {Role.PERIOD, Role.DATE}))
    if not space.inputs.is_series and Role.PERIOD not in missing:
        count = 4 if len(space.times) < _FEW_ROWS else 1
    return [
        guesser.complete(kernel, attempt)
        for attempt in range(count if missing - {Role.SCALE, Role.ORIGIN} else 1)
    ]


class _Guesser:
    def __init__(self, space: Space, transform: Transform, needs_hints: bool) -> None:
        self.space, self.problem = space, space.problems[transform]
        self.jump = max(float(np.sqrt(np.mean(np.diff(self.problem.y) ** 2) / 2)), 1e-3)
        self.periods, self.spells = [0.5], [(0.0, 0.5)]
        if needs_hints and space.inputs.is_series:
            pilot = self._pilot()
            waves = periodogram.missed_waves(pilot, space, 4 if space.is_even else 12)
            self.periods = [wave.period for wave in waves] or self.periods
            self.periods[1:1] = [*space.calendar, 2 * self.periods[0]]
            steps, windows = scans.level_shifts(pilot)
            shifts = sorted(
                [*steps[:3], *windows[:2], *scans.variance_shifts(pilot)], key=lambda shift: -shift.gain
            )
            edges = [(between_rows(space.times, s.first), between_rows(space.times, s.last)) for s in shifts]
            self.spells = edges or self.spells

    def _pilot(self) -> Likelihood:
        level = C(sd=self.problem.magnitude, fixed=["sd"])
        rough = sum_of([level, Matern12(sd=1, lengthscale=0.3), WN(sd=self.jump), *self.space.effects])
        return evaluate(maximise(rough, self.problem, 6, tolerance=COARSE).kernel, self.problem, COARSE)

    def complete(self, kernel: Kernel, attempt: int) -> Kernel:
        self._rng = np.random.default_rng([self.space.seed, attempt])
        self._turns = {role: itertools.count(attempt // 2) for role in (Role.PERIOD, Role.DATE)}
        self._rungs: Iterator[float] = itertools.cycle([0.95, 0.5, 0.1, 0.7, 0.3])
        self._reaches: Iterator[float] = itertools.cycle([1.0, 0.3, 2.0])
        self._is_random = attempt % 2 == 1 or (attempt > 0 and not self.space.inputs.is_series)
        return self._node(kernel, in_product=False, has_scale=True)

    def _node(self, node: Kernel, in_product: bool, has_scale: bool) -> Kernel:
        is_product = isinstance(node, Product)
        children = [
            self._node(
                child,
                in_product or is_product,
                has_scale and (not isinstance(node, Product) or at == node.carrier),
            )
            for at, child in enumerate(node.children)
        ]
        guesses = self._guesses(node, in_product, has_scale)
        pairs = zip(node.parameters, node.values, strict=True)
        values = [guesses.get(p.name, 1.0) if math.isnan(value) else value for p, value in pairs]
        node = node.evolve(children=tuple(children), values=tuple(values))
        return off_grid(node) if self.space.inputs.is_grid else node

    def _guesses(self, node: Kernel, in_product: bool, has_scale: bool) -> dict[str, float]:
        gap = self.space.gap if self.space.inputs.is_series else 0.2
        guesses = {
            "sd": 0.7,
            "location": -3.0,
            "origin": -1 - self.space.inputs.gaps[node.input],
            "steepness": max(0.3 / gap, 5.0),
        }
        roles = {parameter.role for parameter in node.parameters}
        if not self.space.inputs.is_series:
            reach = math.exp(self._rng.uniform(-1.5, 1.5)) if self._is_random else 1.0
            reach *= 1.0 if in_product else next(self._reaches)
            for parameter in node.parameters:
                if parameter.role is Role.LENGTH:
                    guesses[parameter.name] = reach * (
                        self.space.inputs.deviations[parameter.column or node.input] or 1.0
                    )
            guesses["sd"] = 1.0
        elif Role.LENGTH in roles:
            rung = (
                self._rng.uniform(0.4 * in_product, 1)
                if self._is_random
                else 0.9
                if in_product
                else next(self._rungs)
            )
            guesses["lengthscale"] = max(gap * (2 / gap) ** rung, 0.5 * bool(node.input))
            guesses["sd"] = min(self.jump, 1.0) ** (1 - rung)
        if isinstance(node, Per | Cos) and math.isnan(node["period"]):
            guesses["period"] = self.periods[next(self._turns[Role.PERIOD]) % len(self.periods)]
        if Role.DATE in roles:
            start, end = self.spells[next(self._turns[Role.DATE]) % len(self.spells)]
            guesses |= (
                {"location": (start + end) / 2, "width": end - start}
                if isinstance(node, CW)
                else {"location": start}
            )
        if isinstance(node, Base) and node.is_noise:
            guesses["sd"] = self.jump / 2 if self.space.inputs.is_series else 0.3
        elif isinstance(node, C | RW):
            guesses["sd"] = self.problem.magnitude if isinstance(node, C) else self.jump / math.sqrt(gap) / 2
        return guesses if has_scale else guesses | {"sd": 1.0}
