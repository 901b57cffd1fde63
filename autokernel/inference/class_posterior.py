"""The probability of each class, at new rows and at rows left out."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp

from autokernel.arrays import Floats
from autokernel.inference.classes import Classes
from autokernel.inference.covariance import covariance_of
from autokernel.inference.laplace import Laplace
from autokernel.inference.model import Model
from autokernel.kernels import Kernel

_QUERY_CELLS = 1 << 21
_DOUBTS = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0)


class ClassPosterior:
    """Rows `x` are in the user's units. Results are (rows, classes)."""

    def __init__(self, scaled_kernel: Kernel, problem: Classes) -> None:
        self.kernel, self.problem = scaled_kernel, problem

    @classmethod
    def of(cls, model: Model) -> ClassPosterior:
        """The same one for all who ask, since each holds several matrices."""
        assert isinstance(model.problem, Classes)
        return vars(model).setdefault("_class_posterior", cls(model.scaled_kernel, model.problem))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_laplace"}

    @cached_property
    def _laplace(self) -> Laplace:
        return self.problem.own_likelihood(covariance_of(self.kernel, self.problem.x))

    @property
    def nll(self) -> float:
        return self._laplace.nll

    def variance_of(self, term: Kernel) -> float:
        """How much one of the kernel's terms moves the log odds, from row to row of the data."""
        return float((term(self.problem.x, self.problem.x) @ self._laplace.weights.T).var(axis=0).sum())

    def _cross(self, x: Floats) -> tuple[Floats, Floats]:
        """The prior covariance of some rows with the data, and their own variances."""
        laplace, rows = self._laplace, self.problem.inputs.scaled(x)
        cross, own = self.kernel(rows, self.problem.x), self.kernel.diagonal(rows)
        return laplace.variance * cross + laplace.level, laplace.variance * own + laplace.level

    def _blocks(self, x: Floats) -> list[Floats]:
        return np.array_split(x, 1 + len(x) * self._laplace.alpha.size // _QUERY_CELLS)

    def log_odds(self, x: Floats) -> Floats:
        """The posterior mean, up to a constant for each row. It costs far less than `probabilities`."""
        return _padded(
            np.concatenate([self._cross(rows)[0] @ self._laplace.weights.T for rows in self._blocks(x)])
        )

    def moments(self, x: Floats) -> tuple[Floats, Floats]:
        """`log_odds` and their covariance, as (rows, classes, classes)."""
        curvature, (cross, own) = self._laplace.solver, self._cross(x)
        solved = cross @ curvature.blocks
        covariances = (own - (solved * cross).sum(axis=2)).T[:, :, None] * np.eye(len(solved))
        if curvature.is_coupled:
            coupled = curvature.coupling(solved)
            covariances += coupled @ coupled.swapaxes(1, 2)
        return _padded(cross @ self._laplace.weights.T), _padded(covariances)

    def probabilities(self, x: Floats) -> Floats:
        return np.exp(
            np.concatenate([_averaged(*self.moments(rows), self.doubt) for rows in self._blocks(x)])
        )

    @cached_property
    def _left_out(self) -> tuple[Floats, Floats]:
        """`moments` at each row of the data, with that row's own term taken out of the approximation."""
        laplace, identity = self._laplace, np.eye(self.problem.count)
        means, covariances = _padded(laplace.latent.T), _padded(laplace.solver.summaries[1])
        p = np.exp(log_softmax(means, axis=1))
        curvatures = p[:, :, None] * (identity - p[:, None])
        covariances = np.linalg.solve(identity - covariances @ curvatures, covariances)
        return means - np.einsum("icd,id->ic", covariances, identity[self.problem.codes] - p), covariances

    def leave_one_out(self) -> Floats:
        return np.exp(_averaged(*self._left_out, self.doubt))

    @cached_property
    def doubt(self) -> float:
        """The share of the approximation's variance that predictions use, chosen by leave-one-out log loss.

        Where classes barely overlap, the Gaussian spreads far to the wrong side. The posterior does not.
        """
        rows = np.arange(self.problem.n), self.problem.codes
        return max(_DOUBTS, key=lambda doubt: _averaged(*self._left_out, doubt)[rows].sum())


def _padded(values: Floats) -> Floats:
    """Of two classes, the first has log odds of exactly 0."""
    return np.pad(values, [(0, 0)] + [(1, 0)] * (values.ndim - 1)) if values.shape[1] == 1 else values


def _averaged(means: Floats, covariances: Floats, doubt: float) -> Floats:
    """The log of the softmax's mean, with MacKay's probit rule on each pair of classes."""
    own = covariances.diagonal(axis1=1, axis2=2)
    variances = np.maximum(own[:, :, None] + own[:, None] - covariances - covariances.swapaxes(1, 2), 0.0)
    leads = (means[:, None] - means[:, :, None]) / np.sqrt(1 + doubt * math.pi / 8 * variances)
    return log_softmax(-logsumexp(leads, axis=2), axis=1)
