"""Seeded random kernel trees and inputs, in scaled units."""

import numpy as np

from autokernel.kernels import CP, CW, RQ, RW, SE, WN, C, Cos, Lin, Matern12, Matern32, Matern52, Per, Zero

SERIES_BASES = (C, SE, Matern52, Matern32, Matern12, RW, Per, Cos, WN, Lin)
BASES = (*SERIES_BASES, RQ)


def random_base(rng, kind, column=0):
    draws = {
        "sd": np.exp(rng.uniform(-1, 0.5)),
        "lengthscale": np.exp(rng.uniform(-0.7, 1) if kind is Per else rng.uniform(-3, 1)),
        "period": np.exp(rng.uniform(-2, 0)),
        "alpha": np.exp(rng.uniform(-1, 1)),
        "location": rng.uniform(-2, 2),
        "origin": -1.1,
    }
    return kind(input=column, **{parameter.name: draws[parameter.name] for parameter in kind.parameters})


def random_tree(rng, depth=2, bases=BASES, columns=1):
    choice = rng.integers(6) if depth else 0
    column = int(rng.integers(columns))
    if choice == 0:
        return random_base(rng, bases[rng.integers(len(bases))], column)
    first, second = (random_tree(rng, depth - 1, bases, columns) for _ in range(2))
    if choice < 3:
        return first + second
    if choice < 5:
        return first * second
    first = Zero() if rng.random() < 0.3 else first
    change = {"input": column, "location": rng.uniform(-0.6, 0.6), "steepness": rng.uniform(5, 40)}
    return CP(first, second, **change) if rng.random() < 0.5 else CW(first, second, width=0.5, **change)


def random_times(rng, n):
    """Even, with gaps, or uneven with repeats."""
    kind = rng.integers(3)
    if kind == 0:
        return np.linspace(-1, 1, n)
    inner = (
        rng.permutation(np.linspace(-1, 1, 2 * n)[1:-1])[: n - 2] if kind == 1 else rng.uniform(-1, 1, n - 2)
    )
    if kind == 2:
        inner[0] = inner[1]
    return np.sort([-1, *inner, 1])


def dense_nll(matrix, values):
    factor = np.linalg.cholesky(matrix)
    whitened = np.linalg.solve(factor, values)
    return whitened @ whitened / 2 + np.log(factor.diagonal()).sum() + len(values) * np.log(2 * np.pi) / 2
