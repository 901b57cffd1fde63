"""The compiled passes over the rows of a semiseparable matrix.

Below the diagonal K[i, j] = u[i] . v[j], and K = L D L' with L[i, j] = u[i] . g[j] / D[j]. The decay of
each column is folded into u and v, so they would overflow over a long span. Rows are therefore cut into
segments at `starts`, and a pass multiplies what it carries by `shrink[s]` on crossing into segment s from
the one before, or back. Two neighbouring columns hold one complex mode: u as (re, im), v as (re, -im).
"""

import math
from typing import Any

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference.compiled import compiled, inlined
from autokernel.inference.lanes import WIDTH, cos_of_turns, exp, load, spread, store, swapped, total

RATE, FREQUENCY, PHASE, DIRECT, CROSSED, IS_FIRST, IS_SECOND = range(7)
"""The rows of a table of columns."""

SOLVE, EXCLUDE_ROW, INCLUDE_ROW = range(3)
"""What `sweep` carries on: its own results, or the given values without or with the current row's."""

_LARGEST_EXPONENT = 60.0
_SMALLEST_EXPONENT = -200.0  # Any smaller, and products become denormal, which is slow.


@compiled
def generators(
    times: Floats, columns: Floats, envelopes: Floats, sides: Ints, u: Floats, v: Floats
) -> tuple[Ints, Floats]:
    """Fill u and v. `sides` has rows of (column, its envelope in u, its envelope in v)."""
    n, rank = u.shape
    fastest = 0.0
    for c in range(rank):
        fastest = max(fastest, columns[RATE, c])
    starts = np.empty(n + 1, np.int64)
    count, origin = 0, times[0]
    for i in range(n):
        if i == 0 or (times[i] - origin) * fastest > _LARGEST_EXPONENT:
            starts[count], origin = i, times[i]
            count += 1
        for c in range(0, rank, WIDTH):
            wave = cos_of_turns(
                load(columns, FREQUENCY * rank + c) * times[i] + load(columns, PHASE * rank + c)
            )
            growth = exp(load(columns, RATE * rank + c) * (times[i] - origin))
            turned = load(columns, DIRECT * rank + c) * wave + load(columns, CROSSED * rank + c) * swapped(
                wave
            )
            store(u, i * rank + c, turned / growth)
            store(v, i * rank + c, wave * growth)
        for k in range(len(sides)):
            u[i, sides[k, 0]] *= envelopes[sides[k, 1], i]
            v[i, sides[k, 0]] *= envelopes[sides[k, 2], i]
    starts[count] = n
    shrink = np.empty((count, rank))
    for s in range(count):
        gap = times[starts[s]] - times[starts[max(s - 1, 0)]]
        for c in range(rank):
            shrink[s, c] = max(-columns[RATE, c] * gap, _SMALLEST_EXPONENT)
        for c in range(0, rank, WIDTH):
            store(shrink, s * rank + c, exp(load(shrink, s * rank + c)))
    return starts[: count + 1], shrink


@inlined
def _rescale(state: Floats, square: int, shrink: Floats, segment: int) -> None:
    """Scale every row of `state` along its length, and its first `square` rows across as well."""
    rank = state.shape[1]
    for r in range(len(state)):
        across = shrink[segment, r] if r < square else 1.0
        for c in range(0, rank, WIDTH):
            store(state, r * rank + c, load(state, r * rank + c) * load(shrink, segment * rank + c) * across)


@inlined
def _update_and_apply(state: Floats, vectors: Floats, row: int, out: Floats, rank_two: bool) -> None:
    """`state` holds S, then p, then q. Add p p' or p q' + q p' to S, and put -S vectors[row] in out[row]."""
    rank = state.shape[1]
    p_at, q_at, out_at = rank * rank, rank * rank + rank, row * rank
    for r in range(0, rank, WIDTH):
        p0, p1, p2, p3 = state[rank, r], state[rank, r + 1], state[rank, r + 2], state[rank, r + 3]
        q0, q1, q2, q3 = state[-1, r], state[-1, r + 1], state[-1, r + 2], state[-1, r + 3]
        x0, x1, x2, x3 = vectors[row, r], vectors[row, r + 1], vectors[row, r + 2], vectors[row, r + 3]
        for c in range(0, rank, WIDTH):
            at = r * rank + c
            p = load(state, p_at + c)
            q = load(state, q_at + c) if rank_two else p
            s0, s1 = load(state, at) + q * p0, load(state, at + rank) + q * p1
            s2, s3 = load(state, at + 2 * rank) + q * p2, load(state, at + 3 * rank) + q * p3
            if rank_two:
                s0, s1, s2, s3 = s0 + p * q0, s1 + p * q1, s2 + p * q2, s3 + p * q3
            store(state, at, s0)
            store(state, at + rank, s1)
            store(state, at + 2 * rank, s2)
            store(state, at + 3 * rank, s3)
            so_far = load(out, out_at + c) if r else spread(0.0)
            store(out, out_at + c, so_far - (s0 * x0 + s1 * x1 + s2 * x2 + s3 * x3))


@inlined
def _dot(first: Floats, first_row: int, second: Floats, second_row: int) -> float:
    rank = first.shape[1]
    lanes = spread(0.0)
    for c in range(0, rank, WIDTH):
        lanes = lanes + load(first, first_row * rank + c) * load(second, second_row * rank + c)
    return total(lanes)


@inlined
def _complex_product(like_u: Any, like_v: Any, columns: Floats, c: int) -> Any:
    """(re, im) of the product for a complex mode, and the plain product for a real one."""
    rank = columns.shape[1]
    first, second = load(columns, IS_FIRST * rank + c), load(columns, IS_SECOND * rank + c)
    direct = like_u - second * (like_u + swapped(like_u))
    return direct * like_v + (first * swapped(like_u) + second * like_u) * swapped(like_v)


@compiled
def factorise(
    u: Floats,
    v: Floats,
    starts: Ints,
    shrink: Floats,
    noise: Floats,
    g: Floats,
    pivots: Floats,
    gains: Floats,
) -> bool:
    """Fill g, D and 1 / D. A row with negative noise is unobserved: it has no noise, and its gain is 0."""
    rank = u.shape[1]
    state = np.zeros((rank + 1, rank))
    for s in range(len(shrink)):
        _rescale(state, rank, shrink, s)
        for i in range(starts[s], starts[s + 1]):
            _update_and_apply(state, u, i, g, False)
            for c in range(i * rank, (i + 1) * rank, WIDTH):
                store(g, c, load(g, c) + load(v, c))
            pivots[i] = _dot(u, i, g, i) + max(noise[i], 0.0)
            if noise[i] >= 0 and not 0.5 * noise[i] < pivots[i] < 1e300:
                return False
            gains[i] = 1 / pivots[i] if noise[i] >= 0 else 0.0
            root = math.sqrt(gains[i])
            for c in range(0, rank, WIDTH):
                store(state, rank * rank + c, load(g, i * rank + c) * root)
    return True


@compiled
def sweep(
    read: Floats,
    write: Floats,
    starts: Ints,
    shrink: Floats,
    gains: Floats,
    masks: Floats,
    values: Floats,
    mode: int,
    backward: bool,
) -> Floats:
    """For each row r of `values`: a triangular solve, or a triangular product with the columns masks[r]."""
    rank, count = read.shape[1], len(shrink)
    out = np.empty(values.shape)
    carried = np.zeros((len(values), rank))
    for step in range(count):
        s = count - 1 - step if backward else step
        if step:
            _rescale(carried, 0, shrink, s + 1 if backward else s)
        for place in range(starts[s + 1] - starts[s]):
            i = starts[s + 1] - 1 - place if backward else starts[s] + place
            for r in range(len(values)):
                amount = values[r, i]
                if mode == SOLVE:
                    amount = out[r, i] = amount - _dot(read, i, carried, r)
                elif mode == EXCLUDE_ROW:
                    out[r, i] = _dot(read, i, carried, r)
                amount *= gains[i]
                for c in range(0, rank, WIDTH):
                    added = load(write, i * rank + c)
                    if mode != SOLVE:
                        added = added * load(masks, r * rank + c)
                    store(carried, r * rank + c, load(carried, r * rank + c) + added * amount)
                if mode == INCLUDE_ROW:
                    out[r, i] = _dot(read, i, carried, r)
    return out


@compiled
def invert(
    u: Floats, g: Floats, starts: Ints, shrink: Floats, gains: Floats, h: Floats, later: Floats
) -> None:
    """With Z = K^-1, fill h[j] = sum of Z[i, j] u[i] over i > j, and the variance that later rows explain."""
    rank = u.shape[1]
    state = np.zeros((rank + 2, rank))
    for s in range(len(shrink) - 1, -1, -1):
        for i in range(starts[s + 1] - 1, starts[s] - 1, -1):
            _update_and_apply(state, g, i, h, True)
            later[i] = -_dot(g, i, h, i)
            half_diagonal = 0.5 * gains[i] * (1 + gains[i] * later[i])
            for c in range(0, rank, WIDTH):
                below, row = load(h, i * rank + c) * gains[i], load(u, i * rank + c)
                store(h, i * rank + c, below)
                store(state, rank * rank + c, row)
                store(state, rank * rank + rank + c, below + row * half_diagonal)
        _rescale(state, rank, shrink, s)


@compiled
def mode_traces(
    u: Floats,
    v: Floats,
    g: Floats,
    starts: Ints,
    shrink: Floats,
    gains: Floats,
    diagonal: Floats,
    times: Floats,
    columns: Floats,
    h: Floats,
) -> Floats:
    """Sums of Z * M and of Z * M * lag for each mode's matrix M. `h` becomes the row sums of Z * M.

    The sum of Z[i, j] v[j] over j < i is -S (h[i] + Z[i, i] u[i]), so S is rebuilt here and never stored.
    """
    rank = u.shape[1]
    state, sums = np.zeros((rank + 1, rank)), np.zeros(2 * rank)
    through, before = np.zeros((1, rank)), np.zeros((1, rank))
    for s in range(len(shrink)):
        _rescale(state, rank, shrink, s)
        for i in range(starts[s], starts[s + 1]):
            for c in range(0, rank, WIDTH):
                store(through, c, load(h, i * rank + c) + load(u, i * rank + c) * diagonal[i])
            _update_and_apply(state, through, 0, before, False)
            root = math.sqrt(gains[i])
            for c in range(0, rank, WIDTH):
                at = i * rank + c
                left, right, earlier = load(u, at), load(v, at), load(before, c)
                as_row = _complex_product(left, earlier, columns, c)
                as_column = _complex_product(load(h, at), right, columns, c)
                row_sum = left * earlier + load(through, c) * right
                store(h, at, row_sum)
                store(sums, c, load(sums, c) + row_sum)
                store(sums, rank + c, load(sums, rank + c) + (as_row - as_column) * (2 * times[i]))
                store(state, rank * rank + c, load(g, at) * root)
    return sums


@compiled
def mode_products(
    u: Floats,
    v: Floats,
    starts: Ints,
    shrink: Floats,
    times: Floats,
    columns: Floats,
    vector: Floats,
    out: Floats,
) -> None:
    """Fill `out` with M vector and (M * lag) vector for each mode's matrix M, side by side."""
    n, rank = u.shape
    carried = np.zeros((2, rank))
    for s in range(len(shrink)):
        _rescale(carried, 0, shrink, s)
        for i in range(starts[s], starts[s + 1]):
            gap = times[i] - times[max(i - 1, 0)]
            for c in range(0, rank, WIDTH):
                plain, left = load(carried, c), load(u, i * rank + c)
                lagged = load(carried, rank + c) + plain * gap
                store(out, 2 * i * rank + c, left * plain)
                store(out, (2 * i + 1) * rank + c, _complex_product(left, lagged, columns, c))
                store(carried, c, plain + load(v, i * rank + c) * vector[i])
                store(carried, rank + c, lagged)
    carried = np.zeros((2, rank))
    for s in range(len(shrink) - 1, -1, -1):
        for i in range(starts[s + 1] - 1, starts[s] - 1, -1):
            gap = times[min(i + 1, n - 1)] - times[i]
            for c in range(0, rank, WIDTH):
                at, right = 2 * i * rank + c, load(v, i * rank + c)
                lagged = load(carried, rank + c) + load(carried, c) * gap
                plain = load(carried, c) + load(u, i * rank + c) * vector[i]
                store(out, at, load(out, at) + plain * right)
                store(out, at + rank, load(out, at + rank) + _complex_product(lagged, right, columns, c))
                store(carried, c, plain)
                store(carried, rank + c, lagged)
        _rescale(carried, 0, shrink, s)
