"""Parts that depend on one regressor alone, and the choice of class for each part of a model."""

from functools import cached_property

import numpy as np

from autokernel.arrays import Floats
from autokernel.explain.fit import Fit
from autokernel.explain.grouping import Group, group_terms, inputs_of, is_static, line_of
from autokernel.explain.part import Part
from autokernel.explain.records import Curve
from autokernel.kernels import C

_GRID = 80


class Response(Part):
    """An effect that is the same at all times."""

    def __init__(self, fit: Fit, group: Group) -> None:
        super().__init__(fit, group)
        (self.input,) = inputs_of(self.terms[0])
        self.column, self.observed = fit.dataset.columns[self.input], fit.dataset.x[:, self.input]

    def rows(self, values: Floats) -> Floats:
        x = self.fit.rows_at(np.full(len(values), self.fit.times[-1]))
        x[:, self.input] = values
        return x

    @cached_property
    def grid(self) -> Floats:
        return np.linspace(self.observed.min(), self.observed.max(), _GRID)

    @cached_property
    def response(self) -> Curve:
        """The effect against the regressor's own values."""
        return self.at(self.rows(self.grid))._replace(x=self.grid)


class Line(Response):
    def __init__(self, fit: Fit, group: Group) -> None:
        super().__init__(fit, group)
        self.slope, self.error = fit.slopes[group.terms[0]]

    def at(self, x: Floats) -> Curve:
        reach = x[:, self.input] - self.terms[0].factors[0]["location"]
        return Curve(x[:, 0], self.slope * reach, self.error * np.abs(reach))


class Bend(Response):
    """The data fix a curve's shape but not its height, so it is measured from the regressor's mean."""

    def anchor(self, level: Part) -> None:
        self.offset = float(super().at(self.rows(self.fit.usual[[self.input]])).mean[0])
        level.borrowed.append(self)

    def at(self, x: Floats) -> Curve:
        times, mean, sd = super().at(x)
        if self.offset:
            # Beyond the data the curve's own error soon dwarfs that of its height.
            values = x[:, self.input]
            is_within = (values >= self.grid[0]) & (values <= self.grid[-1])
            sd = np.where(is_within, np.interp(values, self.grid, self._contrast_sd), sd)
        return Curve(times, mean - self.offset, sd)

    @cached_property
    def _contrast_sd(self) -> Floats:
        fit, x = self.fit, self.rows(np.r_[self.fit.usual[self.input], self.grid])
        count, rng = int(np.clip(2e6 / fit.dataset.n, 20, 1000)), np.random.default_rng(fit.space.seed)
        draws = fit.model.sample(x, count, rng, self.group.terms)
        return (draws[:, 1:] - draws[:, :1]).std(axis=0, ddof=1)


def parts_of(fit: Fit) -> list[Part]:
    parts = []
    for group in group_terms(fit.dataset, fit.model):
        terms, kind = [fit.model.terms[number] for number in group.terms], Part
        if group.kind == "regressor" and all(map(is_static, terms)) and len(inputs_of(terms[0])) == 1:
            kind = Line if len(terms) == 1 and line_of(terms[0]) else Bend
        parts.append(kind(fit, group))
    for part in parts:
        if isinstance(part, Bend) and parts[0].group.has_level:
            part.anchor(parts[0])
    for noise in (part for part in parts if part.group.kind == "noise"):
        noise.followers = [part for part in parts if _is_rescaled_with(part, noise)]
        for part in noise.followers:
            part.is_follower = True
    return parts


def _is_rescaled_with(part: Part, noise: Part) -> bool:
    """Whether all that happens at the part's edges is a change of scale that the noise shares."""
    own, shared = ({gate.change for term in each.terms for gate in term.gates} for each in (part, noise))
    is_scale = all(isinstance(side, C) for change in own for side in change.children)
    return part.group.kind in ("smooth", "periodic") and bool(part.group.edges) and is_scale and own <= shared


def is_dated(part: Part) -> bool:
    """Whether the part is the constant effect of one event or holiday."""
    return isinstance(part, Line) and part.column.role != "regressor"
