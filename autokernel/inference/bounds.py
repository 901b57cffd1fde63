"""How far each free value may go, and how far in one step."""

import math

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.layout import Layout
from autokernel.inference.problem import NOISE_FLOOR, Problem
from autokernel.kernels import Per, Role

SMOOTHEST_CURVE = 0.35
"""The shortest lengthscale on a regressor. It allows two or three bends, and keeps the rank low."""

_LARGEST_STEP = {Role.PERIOD: 0.1, Role.DATE: 0.2, Role.CROSSING: 0.7, Role.WIDTH: 0.7, Role.WEIGHT: 1.0}


def bounds(layout: Layout, theta: Floats, problem: Problem) -> tuple[Floats, Floats, Floats]:
    """(lower, upper, largest step) for the free values in `theta`. A start is never out of bounds."""
    log_sds = (layout.scale_powers @ theta / 2).tolist()
    values = theta.tolist()
    rows = []
    for at in layout.free.tolist():
        node, parameter = layout.parameters[at]
        role, gap = parameter.role, problem.inputs.gaps[parameter.column or node.input]
        low, high = -math.inf, math.inf
        if role is Role.SCALE:
            # The bound is on the scale of whole terms, which other factors share in.
            terms = np.flatnonzero(layout.scale_powers[:, at]).tolist()
            offset = values[at] - max(log_sds[number] for number in terms)
            least = 1.001 * math.sqrt(NOISE_FLOOR) if layout.terms[terms[0]].is_noise else 1e-6
            low, high = offset + math.log(least), offset + math.log(1e3 * problem.magnitude)
        elif role is Role.DATE:
            low, high = -1.0, 1.0
        elif role not in (Role.CROSSING, Role.WEIGHT):
            low, high = map(math.log, _limits(role, gap) or parameter.limits)
            if role is Role.LENGTH and node.input and problem.inputs.is_series:
                low = math.log(SMOOTHEST_CURVE)
            if role is Role.SHAPE and isinstance(node, Per) and problem.inputs.step and not node.input:
                # Features much narrower than the grid cannot be told apart.
                low = max(low, min(0.0, math.log(2 * problem.inputs.step) - values[at + 1]))
        rows.append((min(low, values[at]), max(high, values[at]), _LARGEST_STEP.get(role, 1.5)))
    lower, upper, steps = np.array(rows).reshape(-1, 3).T
    return lower, upper, steps


def _limits(role: Role, gap: float) -> tuple[float, float] | None:
    """In scaled units, where the data span 2."""
    return {
        Role.LENGTH: (min(gap, 0.1) / 5, 500.0),
        Role.PERIOD: (1e-7, 8.0),
        Role.WIDTH: (gap / 2, 4.0),
        Role.STEEPNESS: (5.0, max(20 / gap, 10.0)),
    }.get(role)
