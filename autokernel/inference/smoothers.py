"""Kernels as weights: Nadaraya-Watson regression and density estimation, with a leave-one-out bandwidth."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

from autokernel.arrays import Floats
from autokernel.errors import InputError
from autokernel.inference.pairs import kind_of
from autokernel.kernels import (
    BASE_KERNELS,
    UNRELATED,
    Cat,
    Group,
    Kernel,
    Role,
    Stationary,
    factors,
    normal_form,
    parse_kernel,
    product_of,
    sum_of,
    summands,
)

_SCORED_ROWS = 1000
_CELLS = 1 << 20
_BANDWIDTHS = np.log(np.geomspace(1e-4, 1e2, 19))


def _is_radial(kind: type) -> bool:
    return issubclass(kind, Stationary) and kind.has_lengthscale()


def weighting(given: str | Kernel, x: Floats) -> Kernel:
    """`given` less its noise. A bare name acts on all of x. A missing lengthscale is its column's spread."""
    width = x.shape[1]
    if isinstance(given, str) and width > 1 and _is_radial(BASE_KERNELS.get(given.strip(), Kernel)):
        given = f"{given.strip()}[{', '.join(map(str, range(width)))}](lengthscale=each)"
    kernel = parse_kernel(given) if isinstance(given, str) else given
    signal = sum_of(term.kernel for term in normal_form(kernel) if not term.is_noise)
    for part in [part for term in summands(signal) for part in factors(term)] or [kernel]:
        if not (_is_radial(kind_of(part)) or isinstance(part, Cat)):
            names = ", ".join(name for name, kind in BASE_KERNELS.items() if _is_radial(kind))
            raise InputError(
                f"{part.structure} cannot serve as a weight, which must be positive and fade with distance. "
                f"Use {names}, or sums and products of them."
            )
        if max(part.columns) >= width:
            raise InputError(
                f"The kernel acts on input {max(part.columns)}, but the last input is {width - 1}."
            )
    spreads = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)

    def completed(part: Kernel) -> Kernel:
        usual = [
            spreads[p.column or part.input]
            if p.role is Role.LENGTH
            else UNRELATED
            if isinstance(part, Cat) and at
            else 1.0
            for at, p in enumerate(part.parameters)
        ]
        return part.evolve(values=tuple(np.where(np.isnan(part.values), usual, part.values).tolist()))

    return _each_factor(signal, completed)


def _each_factor(kernel: Kernel, change: Callable[[Kernel], Kernel]) -> Kernel:
    return sum_of(product_of(map(change, factors(term))) for term in summands(kernel))


def widened(kernel: Kernel, bandwidth: float) -> Kernel:
    """Every lengthscale that is not fixed, times `bandwidth`."""

    def stretched(part: Kernel) -> Kernel:
        free = [p.name for p in part.parameters if p.role is Role.LENGTH and p.name not in part.fixed]
        return part.with_values(**{name: part[name] * bandwidth for name in free})

    return _each_factor(kernel, stretched)


def _weights(kernel: Kernel, rows: Floats, x: Floats) -> Iterator[tuple[slice, Floats]]:
    size = max(_CELLS // len(x), 1)
    for start in range(0, len(rows), size):
        yield slice(start, start + size), kernel(rows[start : start + size], x)


def smooth(kernel: Kernel, x: Floats, y: Floats, rows: Floats) -> Floats:
    """The weighted mean of y at each of `rows`."""
    return np.concatenate([weights @ y / weights.sum(axis=1) for _, weights in _weights(kernel, rows, x)])


def log_density(kernel: Kernel, x: Floats, rows: Floats) -> Floats:
    means = np.concatenate([weights.mean(axis=1) for _, weights in _weights(kernel, rows, x)])
    return np.log(means) - log_mass(kernel, x.shape[1])


def log_mass(kernel: Kernel, width: int) -> float:
    """The log of the kernel's integral over `width` inputs."""
    masses = []
    for term in summands(kernel):
        parts = factors(term)
        columns = sorted(column for part in parts for column in part.columns)
        if columns != list(range(width)) or any(isinstance(part, Cat) for part in parts):
            raise InputError(
                f"{term.structure} is no density, whose every term must fade along each input exactly once. "
                "A bare name, such as SE, acts on them all."
            )
        masses.append(sum(map(_log_mass_of_factor, parts)))
    return float(np.logaddexp.reduce(masses))


def _log_mass_of_factor(part: Kernel) -> float:
    """By quadrature over the log of the radius."""
    lengths, rest = (
        part.split(part.values[1:]) if isinstance(part, Group) else (part.values[1:2], part.values[2:])
    )
    logs, step = np.linspace(-30, 60, 4501, retstep=True)
    heights, count = kind_of(part).radial(np.exp(2 * logs), *rest), len(lengths)
    # Kernels level out below this, to keep denormal numbers away.
    shells = (np.log(heights) + count * logs)[heights > 1e-36]
    if shells[-1] > shells.max() - 9:
        raise InputError(
            f"{part:.3g} fades too slowly to be a density over {count} input{'s' * (count > 1)}."
        )
    sphere = math.log(2) + count / 2 * math.log(math.pi) - gammaln(count / 2)
    return (
        2 * math.log(part["sd"])
        + np.log(lengths).sum()
        + sphere
        + np.logaddexp.reduce(shells)
        + math.log(step)
    )


def _lowest(loss: Callable[[float], float]) -> float:
    """A scan, since the loss may have several dips, and then a finer look at the deepest."""
    best = _BANDWIDTHS[np.argmin([loss(math.exp(log)) for log in _BANDWIDTHS])]
    reach = _BANDWIDTHS[1] - _BANDWIDTHS[0]
    found = minimize_scalar(
        lambda log: loss(math.exp(log)), bounds=(best - reach, best + reach), options={"xatol": 0.005}
    )
    return math.exp(found.x)


def _scored(n: int) -> np.ndarray:
    """The rows left out in turn. Each is still predicted from all the others."""
    return np.random.default_rng(0).permutation(n)[:_SCORED_ROWS]


def smoothing_bandwidth(kernel: Kernel, x: Floats, y: Floats) -> float:
    """With the least squared error."""
    scored = _scored(len(x))

    def loss(bandwidth: float) -> float:
        total = 0.0
        for block, weights in _weights(widened(kernel, bandwidth), x[scored], x):
            weights[np.arange(len(weights)), scored[block]] = 0.0
            total += float(((weights @ y / weights.sum(axis=1) - y[scored[block]]) ** 2).sum())
        return total

    return _lowest(loss)


def density_bandwidth(kernel: Kernel, x: Floats) -> float:
    """With the highest likelihood. A row's copies leave with it, or rounded data would shrink it to 0."""
    scored, groups = _scored(len(x)), np.unique(x, axis=0, return_inverse=True)[1].ravel()
    if (constant := np.ptp(x, axis=0) == 0).any():
        raise InputError(f"Input {constant.argmax()} never varies, so it has no density.")

    def loss(bandwidth: float) -> float:
        wide = widened(kernel, bandwidth)
        total = len(scored) * log_mass(wide, x.shape[1])
        for block, weights in _weights(wide, x[scored], x):
            total -= float(np.log((weights * (groups[scored[block], None] != groups)).sum(axis=1)).sum())
        return total

    return _lowest(loss)
