"""The exact solver for one product and constant noise on a full grid, by its axes' eigenvectors."""

import math
from collections.abc import Sequence

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import Dense
from autokernel.inference.grid import along_axes, axes_of, is_separable, outer_product
from autokernel.inference.problem import Problem
from autokernel.inference.solver import Slopes, Solver

_QUERY_CELLS = 1 << 20


class Kronecker(Solver):
    def __init__(self, problem: Problem, covariance: Covariance, noise: Floats, tolerance: float) -> None:
        super().__init__(problem, covariance, noise, tolerance)
        inputs, self.cost = problem.inputs, math.inf
        if (
            is_separable(covariance, inputs)
            and len(covariance.layout.signal_terms) == 1
            and not np.ptp(noise)
        ):
            sizes = [len(levels) for levels in inputs.levels]
            if inputs.rows_by_cell is not None:
                self.cost = sum(size**2 * (150 + size) + 3 * problem.n * size for size in sizes) + 1e6

    def factorise(self) -> None:
        ((self._number, self._axes),) = axes_of(self.covariance, self.problem.inputs).items()
        self._cells, self._rows = self.problem.inputs.cells, self.problem.inputs.rows_by_cell
        self._spectra, self._bases = zip(*(axis.eigen for axis in self._axes), strict=True)
        self._signal = outer_product(self._spectra)
        self.pivots = self._signal + self.noise[0]

    def _to_rows(self, matrices: Sequence[Floats], cells: Floats) -> Floats:
        return along_axes(matrices, cells)[..., self._cells]

    def whiten(self, vectors: Floats) -> Floats:
        return along_axes([basis.T for basis in self._bases], vectors[:, self._rows]) / np.sqrt(self.pivots)

    def finish_solve(self, whitened: Floats) -> Floats:
        return self._to_rows(self._bases, whitened / np.sqrt(self.pivots))

    def colour(self, whitened: Floats) -> Floats:
        return self._to_rows(self._bases, whitened * np.sqrt(self.pivots))

    def multiply(self, masks: Floats, vectors: Floats) -> Floats:
        matrices = [axis.matrix for axis in self._axes]
        return masks[:, [self._number]] * self._to_rows(matrices, vectors[:, self._rows])

    def _diagonal(self, eigenvalues: Floats) -> Floats:
        return self._to_rows([basis**2 for basis in self._bases], eigenvalues)

    def inverse_diagonal(self) -> Floats:
        return self._diagonal(1 / self.pivots)

    def slopes(self, alpha: Floats, masks: Floats) -> Slopes:
        count, weights = len(self.covariance.theta), alpha[self._rows]
        traces, products = np.zeros(count), np.zeros((count, self.problem.n))
        matrices, shares = [axis.matrix for axis in self._axes], self._signal / self.pivots
        scales = np.flatnonzero(self.covariance.layout.scale_powers[self._number])
        traces[scales], products[scales] = 2 * shares.sum(), 2 * self._to_rows(matrices, weights)
        for place, (axis, basis) in enumerate(zip(self._axes, self._bases, strict=True)):
            for at, slope in axis.slopes(self.covariance):
                spectra = [
                    *self._spectra[:place],
                    (basis * (slope @ basis)).sum(axis=0),
                    *self._spectra[place + 1 :],
                ]
                traces[at] += outer_product(spectra) @ (1 / self.pivots)
                products[at] += self._to_rows([*matrices[:place], slope, *matrices[place + 1 :]], weights)
        row_sums = np.outer(masks[:, self._number], self._diagonal(shares))
        return Slopes(traces, products, row_sums, self.inverse_diagonal())

    def condition(self, x: Floats, terms: Sequence[int], vectors: Floats) -> tuple[Floats, Floats]:
        weights = self.whiten(vectors) / np.sqrt(self.pivots)
        means, variances = np.empty((len(vectors), len(x))), self.kernel_of(terms).diagonal(x)
        size = max(1, _QUERY_CELLS // max(self.problem.n // len(self._bases[0]), len(self._bases[0])))
        for start in range(0, len(x), size):
            part, crosses = slice(start, start + size), []
            for axis, basis, column in zip(self._axes, self._bases, x[part].T, strict=True):
                positions, places = np.unique(column, return_inverse=True)
                crosses.append((axis.between(positions) @ basis)[places])
            means[:, part] = [_at_points(crosses, cells) for cells in weights]
            variances[part] -= _at_points([cross**2 for cross in crosses], 1 / self.pivots)
        return means, variances

    deviations = Dense.deviations


def _at_points(crosses: Sequence[Floats], cells: Floats) -> Floats:
    """For each point: the Kronecker product of its row in each of `crosses`, times `cells`."""
    result = crosses[0] @ cells.reshape(crosses[0].shape[1], -1)
    for cross in crosses[1:]:
        result = np.einsum("ij,ijk->ik", cross, result.reshape(*cross.shape, -1))
    return result[:, 0]
