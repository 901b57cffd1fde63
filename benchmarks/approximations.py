"""Nearest neighbours against low-rank knots and tapering, on a map small enough to solve exactly.

Each method evaluates the true kernel's likelihood, at sizes that bracket the others' time.
The gap is its NLL less the exact one, and the error is that of its predictions of the field.
"""

import argparse

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

import autokernel as ak
from autokernel.inference import FINE, Inputs, Problem, evaluate
from autokernel.inference.neighbours import earlier_neighbours
from autokernel.inference.vecchia import Vecchia
from benchmarks.common import print_table, timed
from benchmarks.large_map import NOISE, field

SIGNAL = ak.parse_kernel("Matern32[0, 1](sd=1, lengthscale=20) + Matern32[0, 1](sd=0.5, lengthscale=1.5)")


def nll(y, alpha, log_determinant):
    return (y @ alpha + log_determinant + len(y) * np.log(2 * np.pi)) / 2


def exact(x, y):
    matrix = np.vstack([SIGNAL(rows, x) for rows in np.array_split(x, 20)])
    matrix.flat[:: len(x) + 1] += NOISE**2
    factor = linalg.cho_factor(matrix.T, overwrite_a=True)
    alpha = linalg.cho_solve(factor, y)
    return nll(y, alpha, 2 * np.log(factor[0].diagonal()).sum()), lambda new: SIGNAL(new, x) @ alpha


def neighbours(x, y, count):
    problem = Problem(Inputs(x, is_series=False), y, has_mean=False)
    problem.inputs.neighbours = earlier_neighbours(x, count)
    likelihood = evaluate(problem.to_scaled(SIGNAL + ak.kernels.WN(sd=NOISE)), problem, FINE, [Vecchia])
    return likelihood.nll, lambda new: likelihood.solver.condition(
        problem.inputs.scaled(new), [0, 1], y[None]
    )[0][0]


def knots(x, y, count):
    """A predictive process on an even grid of knots, with the lost variance put back on the diagonal."""
    side = np.linspace(x.min(), x.max(), round(count**0.5))
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    root = linalg.cholesky(SIGNAL(grid), lower=True)
    features = linalg.solve_triangular(root, SIGNAL(grid, x), lower=True)
    noise = SIGNAL.diagonal(x) - (features**2).sum(axis=0) + NOISE**2
    scaled = features / np.sqrt(noise)
    factor = linalg.cho_factor(np.eye(len(grid)) + scaled @ scaled.T)
    weights = linalg.cho_solve(factor, features @ (y / noise))
    log_determinant = np.log(noise).sum() + 2 * np.log(factor[0].diagonal()).sum()
    value = nll(y, (y - weights @ features) / noise, log_determinant)
    return value, lambda new: weights @ linalg.solve_triangular(root, SIGNAL(grid, new), lower=True)


def taper(x, y, count):
    """The kernel times a Wendland function, whose radius takes in about `count` rows."""
    radius, tree = np.ptp(x) * np.sqrt(count / len(x) / np.pi), KDTree(x)

    def tapered(rows):
        pairs = KDTree(rows).sparse_distance_matrix(tree, radius, output_type="ndarray")
        near = pairs["v"] / radius
        cells = SIGNAL.covariance(rows[pairs["i"]], x[pairs["j"]], 0.0) * (1 - near) ** 4 * (1 + 4 * near)
        return sparse.csc_array((cells, (pairs["i"], pairs["j"])), (len(rows), len(x)))

    matrix = (tapered(x) + NOISE**2 * sparse.eye_array(len(x))).tocsc()
    factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    alpha = factor.solve(y)
    return nll(y, alpha, np.log(factor.U.diagonal()).sum()), lambda new: tapered(new) @ alpha


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=8000)
    rows, rng = parser.parse_args().rows, np.random.default_rng(0)
    points = rng.uniform(0, 100 * np.sqrt(rows / 100_000), (rows + 1000, 2))
    truth = field(points, rng)
    x, y, new = points[:rows], truth[:rows] + NOISE * rng.standard_normal(rows), points[rows:]
    neighbours(x, y, 3)  # Loads the compiled code.
    sizes = {neighbours: (10, 20, 40), knots: (100, 200, 400, 900), taper: (15, 30, 60, 120)}
    runs = [("exact", "", *timed(lambda: exact(x, y)))]
    runs += [
        (m.__name__, size, *timed(lambda m=m, size=size: m(x, y, size))) for m in sizes for size in sizes[m]
    ]
    table = []
    for name, size, (value, predict), seconds in runs:
        error = np.sqrt(np.mean((predict(new) - truth[rows:]) ** 2))
        table.append((name, size, f"{seconds:.2f}", f"{value - runs[0][2][0]:.1f}", f"{error:.4f}"))
    print_table(("Method", "Size", "CPU, s", "Gap in NLL", "RMSE"), table)


if __name__ == "__main__":
    main()
