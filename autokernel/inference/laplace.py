"""The Laplace approximation to the likelihood of classes (Rasmussen and Williams 2006, chapters 3 and 5).

Every latent function has the same prior K. W is the curvature of the NLL at the mode, and R = (K + W^-1)^-1
plays the part that K^-1 has in regression. Vectors are (latents, rows).
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from autokernel.arrays import Floats
from autokernel.inference.class_mode import find_mode, shares
from autokernel.inference.covariance import Covariance
from autokernel.inference.dense import inverse_of
from autokernel.inference.pairs import ProductOnPairs
from autokernel.inference.solver import NotPositiveDefinite
from autokernel.inference.triangle import Triangle

_LEAST_CURVATURE = 1e-10


class Curvature:
    """R, through E = (K + D^-1)^-1 for each latent, where D is W's diagonal part.

    With one latent R is E. With a softmax, R = E - E (sum of E)^-1 E over all pairs of latents.
    """

    def __init__(self, matrix: Floats, probabilities: Floats) -> None:
        latents, n = probabilities.shape
        self.is_coupled = latents > 1
        self.cost = 0.03 * (4 * latents - 2.5) * n**3 + (30 + 70 * latents) * n * n + 2e6
        self.diagonal = np.maximum(
            probabilities * (1 if self.is_coupled else 1 - probabilities), _LEAST_CURVATURE
        )
        self.log_determinant, self.blocks, self._own = 0.0, np.empty((latents, n, n)), np.empty((latents, n))
        for block, own, diagonal in zip(self.blocks, self._own, self.diagonal, strict=True):
            roots = np.outer(*[np.sqrt(diagonal)] * 2)
            np.multiply(matrix, roots, out=block).flat[:: n + 1] += 1
            upper = inverse_of(self._factor(block)).T
            own[:] = (1 - upper.diagonal()) / diagonal
            np.add(upper, upper.T, out=block).flat[:: n + 1] /= 2
            block *= roots
        if self.is_coupled:
            self._root = lapack.dtrtri(self._factor(self.blocks.sum(axis=0)))[0]

    def _factor(self, matrix: Floats) -> Floats:
        """U, where matrix = U' U. Its determinant joins that of I + K W."""
        upper, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        if failed:
            raise NotPositiveDefinite
        self.log_determinant += 2 * float(np.log(upper.diagonal()).sum())
        return upper

    def solve(self, vectors: Floats) -> Floats:
        """R times each of `vectors`, which are (count, latents, rows)."""
        solved = vectors.swapaxes(0, 1) @ self.blocks
        if self.is_coupled:
            solved -= solved.sum(axis=0) @ self._root @ self._root.T @ self.blocks
        return solved.swapaxes(0, 1)

    def coupling(self, solved: Floats) -> Floats:
        """From rows v' E for each latent, the rows whose products give v' E (sum of E)^-1 E v."""
        coupled = np.empty((solved.shape[1], len(solved), solved.shape[2]))
        for place, rows in enumerate(solved):
            coupled[:, place] = blas.dtrmm(1.0, self._root, rows.T, trans_a=1).T
        return coupled

    @cached_property
    def summaries(self) -> tuple[Floats, Floats]:
        """R's diagonal blocks summed, and each row's posterior covariance as (rows, latents, latents).

        That covariance is right only for differences between latents, which are all that matter.
        """
        latents, n = self.diagonal.shape
        total, covariances = self.blocks.sum(axis=0), self._own.T[:, :, None] * np.eye(latents)
        if self.is_coupled:
            coupled = self.coupling(self.blocks)
            flat = coupled.reshape(n, -1)
            total -= flat @ flat.T
            coupled /= self.diagonal.T[:, :, None]
            covariances += coupled @ coupled.swapaxes(1, 2)
        return total, covariances


class Laplace:
    """`truth` marks each row's class. K is `variance` times the kernel of `covariance`, plus `level`.

    It has what the optimiser asks of a `Likelihood`. `alpha` is K^-1 times the mode, `latent`.
    """

    def __init__(self, covariance: Covariance, truth: Floats, variance: float, level: float) -> None:
        self.covariance, self.truth, self.variance, self.level = covariance, truth, variance, level
        self.pairs = pairs = Triangle(covariance.x)
        self._terms = {
            n: ProductOnPairs.of_term(covariance, n, pairs) for n in covariance.layout.signal_terms
        }
        whole = np.full(pairs.size, level)
        for number, term in self._terms.items():
            blas.daxpy(term.values, whole, a=variance * covariance.variances[number])
        whole[pairs.diagonal] += variance * covariance.noise()
        upper = lapack.dtpttr(pairs.n, whole)[0]
        self._matrix = np.ascontiguousarray(upper + np.triu(upper, 1).T)
        self.weights, self.latent, loss = find_mode(self._matrix, truth)
        self.probabilities = shares(self.latent, truth)[0]
        self.alpha = truth - self.probabilities
        self.solver = Curvature(self._matrix, self.probabilities)
        self.nll = loss + self.solver.log_determinant / 2
        if not math.isfinite(self.nll):
            raise NotPositiveDefinite

    @cached_property
    def _pulls(self) -> tuple[Floats, Floats]:
        """R's summed blocks on the pairs, and `alpha` adjusted for the mode's own effect on W."""
        total, covariances = self.solver.summaries
        p = self.probabilities
        spread = covariances.diagonal(axis1=1, axis2=2).T - 2 * np.einsum("icd,di->ci", covariances, p)
        slope = p * (spread - (p * spread).sum(axis=0))
        through_mode = slope - self.solver.solve((slope @ self._matrix)[None])[0]
        return lapack.dtrttp(total.T)[0], self.alpha - through_mode

    def apply(self, cells: Floats) -> Floats:
        """The scaled kernel that is `cells` on the pairs, times `alpha`."""
        if len(self.alpha) < 4:
            return self.variance * np.array([self.pairs.apply(cells, row) for row in self.alpha])
        return blas.dsymm(self.variance, lapack.dtpttr(self.pairs.n, cells)[0], self.alpha.T).T

    def response(self, cells: Floats) -> tuple[float, float, Floats]:
        """For a change M in K: a trace, a misfit and M alpha. The NLL's slope is (trace - misfit) / 2."""
        inverse, adjusted = self._pulls
        product = self.apply(cells)
        return self.variance * self.pairs.trace(cells, inverse), float(np.vdot(adjusted, product)), product

    def _changes(self) -> Iterator[tuple[int, Floats]]:
        """Pieces of the derivative of the kernel on the pairs, each with the place of its value."""
        covariance, layout, pairs = self.covariance, self.covariance.layout, self.pairs
        tilts, ones = covariance.tilts(), np.ones(pairs.n)
        for number, term in self._terms.items():
            variance = covariance.variances[number]
            for at in np.flatnonzero(layout.scale_powers[number] * layout.is_free).tolist():
                yield at, 2 * variance * term.values
            for cells, parts in term.slopes(layout.is_free):
                by_value = defaultdict(list)
                for at, column, weight in parts:
                    by_value[at].append((column, variance * weight))
                for at, entries in by_value.items():
                    columns, weights = zip(*entries, strict=True)
                    yield at, cells * (weights[0] if columns[0] < 0 else pairs.squares(columns, weights))
            for at, terms, slope in tilts:
                if terms[number]:
                    sums = lapack.dtrttp(np.outer(slope, ones) + slope)[0]
                    yield at, variance * term.values * sums
        for at, slope in enumerate(covariance.noise_slopes(tilts)):
            if slope.any():
                cells = np.zeros(pairs.size)
                cells[pairs.diagonal] = slope
                yield at, cells

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """For each free value: the gradient of `nll`, and dK alpha."""
        count, free = len(self.covariance.theta), self.covariance.layout.free
        gradient, products = np.zeros(count), np.zeros((count, *self.alpha.shape))
        for at, cells in self._changes():
            trace, misfit, product = self.response(cells)
            gradient[at] += (trace - misfit) / 2
            products[at] += product
        return gradient[free], products[free]

    def derivatives(self) -> tuple[Floats, Floats]:
        """The exact gradient of `nll`, and the average information with W held as it is."""
        gradient, products = self.slopes
        return gradient.copy(), np.tensordot(products, self.solver.solve(products), ((1, 2), (1, 2))) / 2
