"""On a grid, each product term is a Kronecker product of one small matrix for each input."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.covariance import Covariance
from autokernel.inference.inputs import Inputs
from autokernel.kernels import Change, Group, Kernel, Stationary, multiply_out

_MOST_LEVELS = 2000


def is_separable(covariance: Covariance, inputs: Inputs) -> bool:
    """Whether the rows lie on a grid, and every factor acts on one of its axes."""
    if not inputs.is_grid or max(map(len, inputs.levels)) > _MOST_LEVELS:
        return False
    nodes = covariance.layout.nodes
    return bool(covariance.layout.signal_terms) and not any(
        isinstance(node, Group | Change) for node in nodes
    )


class Axis:
    """The factors of one term that act on one input, by their places in the kernel."""

    def __init__(self, factors: dict[int, Kernel], levels: Floats) -> None:
        self._factors, self.levels = {place: node.evolve(input=0) for place, node in factors.items()}, levels
        self.matrix = self.between(levels)

    def between(self, positions: Floats, without: int = -1) -> Floats:
        """The covariance of `positions` with the levels."""
        first, second = positions[:, None, None], self.levels[None, :, None]
        parts = (
            node.covariance(first, second, 0.0) for place, node in self._factors.items() if place != without
        )
        return functools.reduce(np.multiply, parts, np.ones((len(positions), len(self.levels))))

    @functools.cached_property
    def eigen(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self.matrix)
        return np.maximum(values, 0.0), vectors

    def slopes(self, covariance: Covariance) -> Iterator[tuple[int, Floats]]:
        """The derivative of `matrix` by each free value that is neither a scale nor in an envelope."""
        lags = np.abs(self.levels[:, None] - self.levels)
        for place, node in self._factors.items():
            if isinstance(node, Stationary):
                sd, *shape = node.values
                others = sd**2 * self.between(self.levels, without=place)
                slopes = node.slopes(lags, node.correlation(lags, *shape), *shape)
                for at, slope in enumerate(slopes, covariance.layout.first[place] + 1):
                    if covariance.layout.is_free[at]:
                        yield at, others * slope


def axes_of(covariance: Covariance, inputs: Inputs) -> dict[int, list[Axis]]:
    """For each term but the noise."""
    kernel = covariance.kernel
    nodes, products = list(kernel.walk()), multiply_out(kernel)
    return {
        number: [
            Axis(
                {place: nodes[place] for place, _ in products[number] if nodes[place].input == column}, levels
            )
            for column, levels in enumerate(inputs.levels)
        ]
        for number in covariance.layout.signal_terms
    }


def along_axes(matrices: Sequence[Floats], cells: Floats) -> Floats:
    """The Kronecker product of `matrices` times each row of `cells`, or times `cells` if it is one vector."""
    result = cells.reshape(-1, cells.shape[-1]).T
    for matrix in matrices:
        result = result.reshape(matrix.shape[1], -1).T @ matrix.T
    return result.reshape(*cells.shape[:-1], -1)


def outer_product(vectors: Sequence[Floats]) -> Floats:
    return functools.reduce(np.multiply.outer, vectors).ravel()
