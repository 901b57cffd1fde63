"""Counts with exposures, restated as log rates with known Gaussian errors."""

import numpy as np

from autokernel.arrays import Floats

_NEIGHBOURS = 9
_TRUST = 10.0
"""How many events the neighbours' rate is worth against a row's own count."""


def working_rates(x: Floats, counts: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """Rates and their errors, from the Poisson likelihood expanded about a guess at each expected count.

    A large count is its own guess. A small one leans on its neighbours, so a count of zero has a finite log.
    """
    from scipy.spatial import KDTree

    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in x.T])
    expected = np.full(len(counts), np.nan)
    tree, size = KDTree(ranks), _NEIGHBOURS
    while len(rows := np.flatnonzero(np.isnan(expected))):
        # Where events are rare, the neighbourhood grows until it holds a few.
        size = min(size, len(counts))
        near = tree.query(ranks[rows], range(1, size + 1))[1]
        events = counts[near].sum(axis=1)
        pooled = (events + 0.5) / exposure[near].sum(axis=1)
        typical = np.median(counts[near] / exposure[near], axis=1)
        rates = np.where(typical * exposure[rows] > 3, typical, pooled)
        is_done = (events >= _TRUST) | (size == len(counts)) | (size > 200)
        expected[rows[is_done]] = (rates * exposure[rows])[is_done]
        size *= 3
    guess = (counts + _TRUST) / (1 + _TRUST / expected)
    rates = guess / exposure * np.exp(np.minimum(counts / guess - 1, 30.0))
    return rates, rates / np.sqrt(guess)
