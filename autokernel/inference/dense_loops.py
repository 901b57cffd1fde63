"""Compiled loops over the lower triangle of a matrix whose cells are looked up in a table."""

from typing import Any

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.compiled import compiled
from autokernel.inference.lanes import WIDTH, load, spread, store


@compiled
def add_gathered(matrix: Floats, index: Any, table: Floats, envelope: Floats) -> None:
    for i in range(len(matrix)):
        weight = envelope[i]
        for j in range(i + 1):
            matrix[i, j] += weight * envelope[j] * table[np.uint32(index[i, j])]


@compiled
def multiply_gathered(matrix: Floats, index: Any, table: Floats) -> None:
    for i in range(len(matrix)):
        for j in range(i + 1):
            matrix[i, j] *= table[np.uint32(index[i, j])]


@compiled
def symmetric_row_sums(first: Floats, second: Floats) -> Floats:
    sums = np.zeros(len(first))
    for i in range(len(first)):
        along = first[i, i] * second[i, i]
        for j in range(i):
            cell = first[i, j] * second[i, j]
            along += cell
            sums[j] += cell
        sums[i] = along
    return sums


@compiled
def contract(
    inverse: Floats, weights: Floats, envelope: Floats, index: Any, tables: Floats, alpha: Floats
) -> tuple[Floats, Floats]:
    """tr(inverse M) and M alpha for each M = weights * envelope envelope' * tables[index, p].

    `weights` is a matrix, or one row that stands for every row.
    """
    n, count = len(alpha), tables.shape[1]
    traces, products = np.zeros(count), np.zeros((n, count))
    for i in range(n):
        row, own = i % len(weights), alpha[i]
        for p in range(0, count, WIDTH):
            trace, product = spread(0.0), spread(0.0)
            for j in range(i):
                cell = load(tables, index[i, j] * count + p) * (weights[row, j] * envelope[j] * envelope[i])
                trace = trace + cell * inverse[i, j]
                product = product + cell * alpha[j]
                store(products, j * count + p, load(products, j * count + p) + cell * own)
            cell = load(tables, index[i, i] * count + p) * (weights[row, i] * envelope[i] ** 2)
            store(traces, p, load(traces, p) + trace * 2.0 + cell * inverse[i, i])
            store(products, i * count + p, product + cell * own)
    return traces, products
