"""Rows labelled with classes, as the data of a fit."""

from __future__ import annotations

import math

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.data import Dataset
from autokernel.data.reading import quoted
from autokernel.errors import InputError
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import MAX_ROWS
from autokernel.inference.inputs import Inputs
from autokernel.inference.laplace import Laplace
from autokernel.inference.problem import Problem

_LOG_ODDS = 4.0
"""The unit of a scaled kernel. The grammar's terms start at about 1, which should part two classes."""
LEVEL_SD = 10.0
"""The vague prior on each class's constant level, in log odds."""
MOST_CLASSES = 50
_MOST_CELLS = 64_000_000
"""Each class has matrices of its own."""


class Classes(Problem):
    """`y` holds each row's class, from 0 to `count` - 1. A kernel in the user's units is for log odds."""

    def __init__(self, inputs: Inputs, codes: Floats, count: int, has_mean: bool) -> None:
        super().__init__(inputs, codes, has_mean=has_mean)
        self.y, self.count, self.centre, self.spread = codes, count, 0.0, _LOG_ODDS
        self.magnitude = 0.1  # The bounds then stop a term at 400 in log odds, where Laplace says little.

    @classmethod
    def of(cls, dataset: Dataset, inputs: Inputs, has_mean: bool) -> Classes:
        name, count = quoted(dataset.value_name), len(dataset.value_categories or ())
        if dataset.error is not None or dataset.exposure is not None:
            raise InputError(f"{name} holds classes, which take no error and no exposure.")
        if dataset.axis:
            raise InputError(f"{name} holds classes, which cannot be forecast. Give the time as an --input.")
        if not np.ptp(dataset.y):
            raise InputError(f"{name} has only one class, so there is nothing to tell apart.")
        if count > MOST_CLASSES:
            raise InputError(f"{name} has {count:,} classes, and the limit is {MOST_CLASSES}.")
        if dataset.n > (most := min(MAX_ROWS, math.isqrt(_MOST_CELLS // count))):
            raise InputError(
                f"With {count} classes the limit is {most:,} rows, and there are {dataset.n:,}. Use a sample."
            )
        return cls(inputs, dataset.y, count, has_mean)

    @property
    def codes(self) -> Ints:
        return self.y.astype(np.int64)

    @property
    def latents(self) -> int:
        """Two classes need one function, their log odds. More need one each."""
        return 1 if self.count == 2 else self.count

    def own_likelihood(self, covariance: Covariance) -> Laplace:
        truth = (self.y == np.arange(self.count)[-self.latents :, None]).astype(float)
        return Laplace(covariance, truth, self.spread**2, self.has_mean * LEVEL_SD**2)
