"""Maximum likelihood by Newton steps on the average information, with Levenberg-Marquardt damping."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from autokernel.arrays import Floats
from autokernel.inference.bounds import bounds
from autokernel.inference.covariance import Covariance
from autokernel.inference.likelihood import FINE, evaluate, likelihood_of
from autokernel.inference.problem import Problem
from autokernel.inference.solver import NotPositiveDefinite
from autokernel.kernels import Kernel

_RETRIES = 5
_OVERHEAD = 2e5
"""Nanoseconds of Python in each step."""


@dataclass(frozen=True)
class Fit:
    """A kernel in scaled units, and its NLL in the user's. `work` is in estimated seconds, never timed."""

    kernel: Kernel
    nll: float
    converged: bool
    work: float
    last_gain: float = 0.0


@dataclass(frozen=True)
class Prior:
    """A Gaussian on the free values of a layout's theta. `precision` may be singular."""

    mean: Floats
    precision: Floats

    def penalty(self, values: Floats) -> float:
        return float((values - self.mean) @ self.precision @ (values - self.mean)) / 2


def maximise(
    kernel: Kernel,
    problem: Problem,
    steps: int = 200,
    precision: float = 1e-3,
    tolerance: float = FINE,
    prior: Prior | None = None,
) -> Fit:
    """Start from the values of `kernel`, and stop once a step gains and promises less than `precision`.

    With a `prior` it finds the posterior's mode, and `nll` is still that of the data alone.
    Raises NotPositiveDefinite only if the start itself fails.
    """
    best = evaluate(kernel, problem, tolerance)
    layout, nodes = best.covariance.layout, best.covariance.nodes
    theta, nll, free = best.covariance.theta, best.nll, layout.free
    cost, evaluations = (best.solver.cost + _OVERHEAD) / 1e9, 0.3
    if not steps or not len(free):
        return Fit(kernel, nll, not len(free), cost * evaluations)
    lower, upper, largest = bounds(layout, theta, problem)
    damping, gained, converged = 0.0, 0.0, False
    last: tuple[Floats, Floats] | None = None
    for _ in range(steps):
        gradient, information = best.derivatives()
        here, converged, evaluations = theta[free], True, evaluations + 1
        if prior:
            gradient += prior.precision @ (here - prior.mean)
            information += prior.precision
        if not problem.inputs.is_series:
            if last:
                information = _corrected(information, here - last[0], gradient - last[1])
            last = here, gradient.copy()
        gradient[((here <= lower) & (gradient > 0)) | ((here >= upper) & (gradient < 0))] = 0.0
        for _ in range(_RETRIES):
            step = _step(gradient, information, largest, damping)
            if not -(gradient @ step) > precision:
                break
            moved = theta.copy()
            moved[free] = np.minimum(np.maximum(here + step, lower), upper)
            step = moved[free] - here
            promised = -(gradient @ step) - step @ information @ step / 2
            del best  # On long series, two factorisations at once would double the memory.
            try:
                best = likelihood_of(problem, Covariance(layout, nodes, moved, problem.x), tolerance)
                gained = nll - best.nll + (prior.penalty(here) - prior.penalty(moved[free]) if prior else 0.0)
            except NotPositiveDefinite:
                best, gained = None, -1.0  # type: ignore[assignment]
            if gained < promised / 4 or gained <= 0:
                damping = max(4 * damping, 1.0)
            elif gained > promised * 0.7:
                damping /= 4
            if gained > 0:
                theta, nll, converged = moved, best.nll, max(gained, float(promised)) < precision
                break
        if converged:
            break
    return Fit(layout.kernel(kernel, theta), nll, converged, cost * evaluations, max(gained, 0.0))


def _corrected(information: Floats, step: Floats, change: Floats) -> Floats:
    """With the curvature that the last step met (a damped BFGS update). On tables this halves the steps."""
    expected = information @ step
    if (curvature := step @ expected) < 1e-12:
        return information
    if step @ change < 0.2 * curvature:
        change = expected + (change - expected) * (0.8 * curvature / (curvature - step @ change))
    return information - np.outer(expected, expected / curvature) + np.outer(change, change / (step @ change))


def _step(gradient: Floats, information: Floats, largest: Floats, damping: float) -> Floats:
    # The term in |gradient| limits the step along flat directions, and vanishes at the optimum.
    ridge = (1 + damping) * np.abs(gradient) / largest + 1e-4 + 1e12 * (gradient == 0)
    if damping:
        ridge += damping * (1 / largest**2 + 0.05 * information.diagonal())
    system = information.copy()
    system.flat[:: len(ridge) + 1] += ridge
    step = -lapack.dposv(system, gradient)[1]
    return step / max(1.0, float((np.abs(step) / largest).max()))
