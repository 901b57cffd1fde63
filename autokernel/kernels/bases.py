"""The base kernels. With d = x - x', each is sd^2 times the formula in its docstring."""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
from scipy.special import gammaln, i0e, i1e, kve

from autokernel.arrays import Floats
from autokernel.kernels.parameters import LENGTHSCALE, PERIOD, SD, Parameter, Role
from autokernel.kernels.tree import Base


class C(Base):
    """1: a constant."""

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> float:
        return self.values[0] ** 2


Exp = Callable[[Floats], Floats]
"""An exponential that overwrites its argument. The solvers bring a faster one."""


def _exp(values: Floats) -> Floats:
    return np.exp(values, out=values)


class Stationary(Base, abstract=True):
    """A kernel that depends on |d| alone. Defining one needs only the two methods below."""

    parameters: ClassVar[tuple[Parameter, ...]] = (SD, LENGTHSCALE)

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        """The formula at |d| = `lags`. `shape` holds the values after `sd`."""
        raise NotImplementedError

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        """The derivative of `correlation` by the log of each value in `shape`."""
        raise NotImplementedError

    @classmethod
    def has_lengthscale(cls) -> bool:
        """Whether it depends on d / lengthscale, so that it can act on a group of inputs."""
        return cls.parameters[1].role is Role.LENGTH

    @classmethod
    def radial(cls, squares: Floats, *rest: float, exp: Exp = _exp) -> Floats:
        """The formula at (d / lengthscale)^2 = `squares`. `rest` holds the values after the lengthscale."""
        return cls.correlation(np.sqrt(squares), 1.0, *rest)

    @classmethod
    def radial_slopes(
        cls, squares: Floats, correlation: Floats, *rest: float, exp: Exp = _exp
    ) -> list[Floats]:
        """As `slopes`, but the first is divided by `squares`, so that each input can take its share."""
        by_length, *others = cls.slopes(np.sqrt(squares), correlation, 1.0, *rest)
        return [by_length / (squares + 1e-200), *others]

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        lags = np.abs(x1[..., self.input] - x2[..., self.input])
        return self.values[0] ** 2 * self.correlation(lags, *self.values[1:])


class SE(Stationary):
    """exp(-d^2 / (2 lengthscale^2)): a smooth function."""

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        # The cap keeps denormal numbers, which are slow, out of the factorisation.
        return np.exp(-0.5 * np.minimum((lags / shape[0]) ** 2, 200.0))

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        return [correlation * (lags / shape[0]) ** 2]

    @classmethod
    def radial(cls, squares: Floats, *rest: float, exp: Exp = _exp) -> Floats:
        exponents = np.minimum(squares, 200.0)
        exponents *= -0.5
        return exp(exponents)

    @classmethod
    def radial_slopes(
        cls, squares: Floats, correlation: Floats, *rest: float, exp: Exp = _exp
    ) -> list[Floats]:
        return [correlation]


class RQ(Stationary):
    """(1 + d^2 / (2 alpha lengthscale^2))^-alpha: smooth on many scales at once."""

    parameters = (SD, LENGTHSCALE, Parameter("alpha", Role.SHAPE, limits=(0.02, 1e3)))

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        lengthscale, alpha = shape
        return np.exp(-np.minimum(alpha * np.log1p((lags / lengthscale) ** 2 / (2 * alpha)), 100.0))

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        lengthscale, alpha = shape
        excess = (lags / lengthscale) ** 2 / (2 * alpha)
        share = excess / (1 + excess)
        return [2 * alpha * share * correlation, alpha * (share - np.log1p(excess)) * correlation]


def _matern_lags(lags: Floats, lengthscale: float, twice_order: float) -> Floats:
    return np.minimum(lags * (math.sqrt(twice_order) / lengthscale), 100.0)


def _negative_root(squares: Floats, twice_order: int) -> Floats:
    """-r, in one new array. The kernels that tables use most work in place, to stay in the cache."""
    roots = np.minimum(squares, 1e4 / twice_order)
    np.sqrt(roots, out=roots)
    roots *= -math.sqrt(twice_order)
    return roots


class Matern52(Stationary):
    """(1 + r + r^2 / 3) exp(-r), with r = sqrt(5) |d| / lengthscale."""

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        r = _matern_lags(lags, shape[0], 5)
        return (1 + r + r * r / 3) * np.exp(-r)

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        r = _matern_lags(lags, shape[0], 5)
        return [correlation * r * r * (1 + r) / (3 + 3 * r + r * r)]


class Matern32(Stationary):
    """(1 + r) exp(-r), with r = sqrt(3) |d| / lengthscale."""

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        r = _matern_lags(lags, shape[0], 3)
        return (1 + r) * np.exp(-r)

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        r = _matern_lags(lags, shape[0], 3)
        return [correlation * r * r / (1 + r)]

    @classmethod
    def radial(cls, squares: Floats, *rest: float, exp: Exp = _exp) -> Floats:
        negative = _negative_root(squares, 3)
        decay = exp(negative.copy())
        negative *= decay
        return np.subtract(decay, negative, out=decay)

    @classmethod
    def radial_slopes(
        cls, squares: Floats, correlation: Floats, *rest: float, exp: Exp = _exp
    ) -> list[Floats]:
        slope = _negative_root(squares, 3)
        slope += math.log(3)
        return [exp(slope)]


class Matern12(Stationary):
    """exp(-|d| / lengthscale): a rough function that returns to its mean, as AR(1) does."""

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        return np.exp(-_matern_lags(lags, shape[0], 1))

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        return [correlation * _matern_lags(lags, shape[0], 1)]

    @classmethod
    def radial(cls, squares: Floats, *rest: float, exp: Exp = _exp) -> Floats:
        return exp(_negative_root(squares, 1))

    @classmethod
    def radial_slopes(
        cls, squares: Floats, correlation: Floats, *rest: float, exp: Exp = _exp
    ) -> list[Floats]:
        roots = np.sqrt(squares)
        roots += 1e-100
        return [np.divide(correlation, roots, out=roots)]


class Matern(Stationary):
    """2^(1 - order) / Gamma(order) r^order K_order(r), with r = sqrt(2 order) |d| / lengthscale.

    Orders 1/2, 3/2 and 5/2 are the three kernels above, and a high order tends to SE.
    """

    parameters = (SD, LENGTHSCALE, Parameter("order", Role.SHAPE, limits=(0.1, 20.0)))

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        return np.where(lags > 0, np.minimum(_bessel_term(lags, shape, 0), 1.0), 1.0)

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        lengthscale, order = shape
        # The derivative of a Bessel function by its order has no closed form.
        by_order = (Matern.correlation(lags, lengthscale, order * math.exp(1e-6)) - correlation) / 1e-6
        return [np.where(correlation < 1, _bessel_term(lags, shape, 1), 0.0), by_order]


def _bessel_term(lags: Floats, shape: Sequence[float], lower: int) -> Floats:
    """2^(1 - order) / Gamma(order) r^(order + lower) K_(order - lower)(r)."""
    lengthscale, order = shape
    r = np.maximum(_matern_lags(lags, lengthscale, 2 * order), 1e-100)
    logs = (order + lower) * np.log(r) - r + np.log(kve(order - lower, r))
    return np.exp(logs + (1 - order) * math.log(2) - gammaln(order))


class PowerExp(Stationary):
    """exp(-(|d| / lengthscale)^power), with a power up to 2: from very rough to smooth."""

    parameters = (SD, LENGTHSCALE, Parameter("power", Role.SHAPE, limits=(0.1, 2.0)))

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        return np.exp(-np.minimum((lags / shape[0]) ** shape[1], 100.0))

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        logs = np.log(correlation)
        return [-shape[1] * logs * correlation, logs * np.log(np.maximum(-logs, 1e-300)) * correlation]


class RW(Base):
    """min(x, x') - origin, or 0 before the origin: a random walk."""

    parameters = (Parameter("sd", Role.SCALE, -0.5), Parameter("origin", Role.ORIGIN, 1))

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        sd, origin = self.values
        return sd**2 * np.maximum(np.minimum(x1[..., self.input], x2[..., self.input]) - origin, 0.0)


class Per(Stationary):
    """(exp(a cos(2 pi d / period)) - I0(a)) / (exp(a) - I0(a)), with a = 1 / lengthscale^2.

    A cycle of any shape, with mean zero. The lengthscale has no unit; a large one gives a sinusoid.
    """

    parameters = (SD, Parameter("lengthscale", Role.SHAPE, limits=(0.04, 30.0)), PERIOD)

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        lengthscale, period = shape
        a = max(lengthscale**-2, 1e-100)
        cosine = np.cos(lags * (2 * math.pi / period))
        if a > 1:
            return (np.exp(a * (cosine - 1)) - i0e(a)) / (1 - i0e(a))
        excess = _i0_minus_one(a)
        return (np.expm1(a * cosine) - excess) / (math.expm1(a) - excess)

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        lengthscale, period = shape
        a = max(lengthscale**-2, 1e-100)
        angle = lags * (2 * math.pi / period)
        spread = 1 - i0e(a) if a > 1 else (math.expm1(a) - _i0_minus_one(a)) * math.exp(-a)
        peak = correlation * spread + i0e(a)
        by_a = np.cos(angle) * peak - i1e(a) - correlation * (1 - i1e(a))
        return [by_a * (-2 * a / spread), peak * np.sin(angle) * angle * (a / spread)]


def _i0_minus_one(a: float) -> float:
    """I0(a) - 1 for a <= 1, by its series, since the subtraction would cancel."""
    return sum((a / 2) ** (2 * order) / math.factorial(order) ** 2 for order in range(1, 10))


class Cos(Stationary):
    """cos(2 pi d / period): a sinusoid."""

    parameters = (SD, PERIOD)

    @staticmethod
    def correlation(lags: Floats, *shape: float) -> Floats:
        return np.cos(lags * (2 * math.pi / shape[0]))

    @staticmethod
    def slopes(lags: Floats, correlation: Floats, *shape: float) -> list[Floats]:
        angle = lags * (2 * math.pi / shape[0])
        return [np.sin(angle) * angle]


class WN(Base):
    """1 for the same row, else 0: uncorrelated noise."""

    is_noise = True

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats | float:
        return self.values[0] ** 2 * same_row


class Outliers(Base):
    """Uncorrelated noise on the rows at the positions `at`, and nothing elsewhere."""

    is_noise = True

    def marks(self, x: Floats) -> Floats:
        """1 where `x` is one of the positions, allowing for the rounding of a change of units."""
        positions = np.sort(self.at)
        nearest = positions[np.searchsorted((positions[1:] + positions[:-1]) / 2, x)]
        return (np.abs(x - nearest) <= 1e-13 * np.maximum(np.abs(x), 1e3 * (np.abs(x) <= 1))).astype(float)

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        return self.values[0] ** 2 * same_row * self.marks(x1[..., self.input])


class Lin(Base):
    """(x - location)(x' - location): a straight line."""

    parameters = (Parameter("sd", Role.SCALE, -1), Parameter("location", Role.CROSSING, 1))

    def covariance(self, x1: Floats, x2: Floats, same_row: Floats | float) -> Floats:
        sd, location = self.values
        return sd**2 * (x1[..., self.input] - location) * (x2[..., self.input] - location)
