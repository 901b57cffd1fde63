"""The scale on which values are modelled."""

from enum import StrEnum

import numpy as np

from autokernel.arrays import Floats


class Transform(StrEnum):
    NONE = "none"
    LOG = "log"

    def forward(self, values: Floats) -> Floats:
        return np.log(values) if self is Transform.LOG else values

    def inverse(self, values: Floats) -> Floats:
        return np.exp(np.minimum(values, 700.0)) if self is Transform.LOG else values

    def slope(self, values: Floats) -> Floats:
        """The derivative of `forward`."""
        return 1 / values if self is Transform.LOG else np.ones_like(values)
