"""Changepoints and change windows: (1 - w(x))(1 - w(x')) k0 + w(x) w(x') k1."""

from scipy.special import expit

from autokernel.arrays import Floats
from autokernel.kernels.parameters import Parameter, Role
from autokernel.kernels.tree import Kernel

_LOCATION = Parameter("location", Role.DATE, 1)
_STEEPNESS = Parameter("steepness", Role.STEEPNESS, -1)


class Change(Kernel):
    """Two kernels, weighted by sigmoids g(u) = (1 + tanh(steepness u)) / 2."""

    @property
    def edges(self) -> tuple[float, ...]:
        """Where the two kernels trade places."""
        raise NotImplementedError

    def weight(self, x: Floats, side: int) -> Floats:
        """The weight of child `side` at positions `x`."""
        rate = 2 * self["steepness"]
        start, *end = self.edges
        after = expit(rate * (x - start))
        if side:
            return after * expit(rate * (end[0] - x)) if end else after
        before = expit(rate * (start - x))
        return before + after * expit(rate * (x - end[0])) if end else before

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats | float:
        first, second = x1[..., self.input], x2[..., self.input]
        return sum(
            self.weight(first, side) * self.weight(second, side) * child.covariance(x1, x2, same_row)
            for side, child in enumerate(self.children)
        )


class CP(Change):
    """The first kernel before `location` and the second after it."""

    parameters = (_LOCATION, _STEEPNESS)
    rank = 102

    @property
    def edges(self) -> tuple[float, ...]:
        return (self.values[0],)


class CW(Change):
    """The second kernel inside a window of `width` centred on `location`, and the first outside it."""

    parameters = (_LOCATION, Parameter("width", Role.WIDTH, 1), _STEEPNESS)
    rank = 103

    @property
    def edges(self) -> tuple[float, ...]:
        location, width, _ = self.values
        return (location - width / 2, location + width / 2)
