"""The data of one fit, in the scaled units in which all fitting is done."""

from __future__ import annotations

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data.transform import Transform
from autokernel.inference.inputs import Inputs
from autokernel.kernels import Kernel

NOISE_FLOOR = 1e-8
"""The least variance of any row's noise, as a share of the values' variance."""


class Problem:
    """`y` is the transformed values, less `centre`, over `spread`.

    `has_mean` fits a constant mean. `chose_transform` counts the transform as a parameter.
    """

    own_likelihood: Any = None
    """Where the values are not Gaussian: a method from a `Covariance` to what stands for a `Likelihood`."""

    errors_recur = True
    """Whether a new value has a typical error bar. A rate is predicted without the chance in its count."""

    screening: float = 0.0
    """The least tolerance of a coarse fit, for each row. It keeps the columns of long series affordable."""

    def __init__(
        self,
        inputs: Inputs,
        values: Floats,
        *,
        error: Floats | None = None,
        transform: Transform = Transform.NONE,
        has_mean: bool = True,
        chose_transform: bool = False,
    ) -> None:
        transformed, slopes = transform.forward(values), transform.slope(values)
        size = float(np.abs(transformed).max()) or 1.0
        is_constant = np.ptp(transformed / size) < 1e-15
        self.inputs, self.transform = inputs, transform
        self.has_mean, self.chose_transform = has_mean, chose_transform
        self.centre = float((transformed / size).mean()) * size if has_mean else 0.0
        self.spread = size if is_constant else float((transformed / size).std()) * size
        self.y: Floats = (transformed - self.centre) / self.spread
        self.known_noise = np.zeros(len(values)) if error is None else (error * slopes / self.spread) ** 2
        self.log_slopes: Floats = np.log(slopes) - math.log(self.spread)

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def x(self) -> Floats:
        return self.inputs.x

    @property
    def extra_parameters(self) -> int:
        return self.has_mean + self.chose_transform

    @cached_property
    def nll_offset(self) -> float:
        """What turns half the misfit plus half the log determinant into the NLL in the user's units."""
        return self.n * math.log(math.tau) / 2 - float(self.log_slopes.sum())

    @cached_property
    def targets(self) -> Floats:
        """The values, and the column of ones that the mean multiplies."""
        return np.array([self.y, np.ones(self.n)])

    @cached_property
    def magnitude(self) -> float:
        return max(1.0, float(np.abs(self.y).max()))

    def take(self, rows: Ints | slice) -> Problem:
        """Some of the rows, in the same units."""
        other = copy.copy(self)
        for name in ("nll_offset", "targets"):
            vars(other).pop(name, None)
        other.inputs = self.inputs.with_rows(self.x[rows])
        other.y, other.known_noise, other.log_slopes = (
            self.y[rows],
            self.known_noise[rows],
            self.log_slopes[rows],
        )
        return other

    def to_scaled(self, kernel: Kernel) -> Kernel:
        return self.inputs.scale_kernel(kernel).times(1 / self.spread)

    def to_user(self, kernel: Kernel) -> Kernel:
        return self.inputs.unscale_kernel(kernel.times(self.spread))
