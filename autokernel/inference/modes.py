"""Compiled code that writes each term as damped sinusoids, using as few as the data's noise can tell apart.

A term's strength is its variance over the noise's, summed over the rows. Leaving out a harmonic with
a share w of the variance moves the NLL by about w * strength / 2.
"""

import math
from typing import Any

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.inference.compiled import compiled, inlined
from autokernel.inference.lanes import WIDTH
from autokernel.inference.recursions import CROSSED, DIRECT, FREQUENCY, IS_FIRST, IS_SECOND, PHASE, RATE
from autokernel.inference.spectra import LOWEST_SNR, NO_DECAY, SE_ORDERS, SNR_STEP

NUMBER, FAMILY, DECAY_AT, IS_LOCKED, WALKS, ENVELOPE, LEFT, RIGHT, COPIES, CURVE_AT = range(10)
"""Columns of the table of terms. A name that ends in AT is a position in theta, or -1.

A term is locked if all its periods are fixed. It is repeated COPIES times, with consecutive envelopes.
"""
ROUGH, PERIODIC, COSINE = range(3)
"""Kinds in the table of factors, whose columns are (row in the table of terms, kind, AT)."""

_MOST_HARMONICS = 3000
_REAL, _IMAGINARY, _RATE, _ANGULAR, _TERM, _COPY, _SLOPES = range(7)


@inlined
def _roughness(row: int, factors: Ints, values: Floats) -> float:
    rate = 0.0
    for f in range(len(factors)):
        if factors[f, 0] == row and factors[f, 1] == ROUGH:
            rate += 1 / values[factors[f, 2]]
    return rate


@compiled
def strengths(
    terms: Ints,
    factors: Ints,
    values: Floats,
    variances: Floats,
    envelopes: Floats,
    noise: Floats,
    gap: float,
) -> Floats:
    """The part of a rough term that is new at each row counts as noise."""
    levels, out = noise.copy(), np.zeros(len(terms))
    for row in range(len(terms)):
        white = math.tanh(_roughness(row, factors, values) * gap / 2) + (terms[row, WALKS] == 1) * gap / 4
        if terms[row, FAMILY] == 0:
            rows = max(values[terms[row, DECAY_AT]] / gap, 0.32)
            white = max(white, 5 * rows * math.exp(-min(4.94 * rows * rows, 100.0)))
        white *= variances[terms[row, NUMBER]]
        for i in range(len(noise)):
            levels[i] += white * envelopes[terms[row, ENVELOPE], i] ** 2
    for i in range(len(noise)):
        levels[i] = 1 / levels[i]
    for row in range(len(terms)):
        summed = 0.0
        for i in range(len(noise)):
            summed += envelopes[terms[row, ENVELOPE], i] ** 2 * levels[i]
        out[row] = summed * variances[terms[row, NUMBER]]
    return out


@inlined
def _harmonics(kind: int, lengthscale: float) -> Floats:
    """Rows of (share of the variance, derivative of its log by the log lengthscale), from harmonic 1."""
    a = max(lengthscale**-2.0, 1e-100) if kind == PERIODIC else 1e-100
    out = np.empty((int(min(math.sqrt(56 * a) + (12 if a > 1e-50 else 1), _MOST_HARMONICS)), 2))
    ratio = 0.0
    for k in range(len(out), 0, -1):  # Ratios of Bessel functions, I_k / I_(k-1), are stable downwards.
        out[k - 1, 1] = -2 * (a * ratio + k)
        ratio = out[k - 1, 0] = 1 / (2 * k / a + ratio)
    share, whole, mean_slope = 1.0, 0.0, 0.0
    for k in range(len(out)):
        share = out[k, 0] = max(share * out[k, 0], 1e-200)
        whole += share
        mean_slope += share * out[k, 1]
    for k in range(len(out)):
        out[k, 0] /= whole
        out[k, 1] -= mean_slope / whole
    return out


@inlined
def _waves(
    row: int, factors: Ints, values: Floats, least: float, is_locked: bool, step: float, room: int
) -> Any:
    """A term's periodic factors, multiplied out: rows of (share, frequency, derivatives), and a count."""
    size = len(values)
    waves, count = np.zeros((1, 2 + 2 * size)), 1
    waves[0, 0] = 1
    for f in range(len(factors)):
        if factors[f, 0] != row or factors[f, 1] == ROUGH:
            continue
        at = factors[f, 2]
        period_at = at + (factors[f, 1] == PERIODIC)
        harmonics = _harmonics(factors[f, 1], values[at])
        product, made = np.empty((min(2 * count * len(harmonics), room) + 1, 2 + 2 * size)), 0
        for old in range(count):
            signs = 1 if waves[old, 1] == 0 else 2
            for choice in range(len(harmonics) * signs):
                k, sign = choice // signs, 1 - 2 * (choice % signs)
                part = harmonics[k, 0] / signs
                if waves[old, 0] * part < least and k:
                    break
                own = sign * (k + 1) / values[period_at]
                frequency, new = waves[old, 1] + own, made
                if is_locked:  # On a grid, aliases are one wave. So are equal sums of commensurate cycles.
                    frequency = abs(frequency - np.rint(frequency * step) / step if step else frequency)
                    frequency = frequency if frequency > 1e-7 else 0.0
                    for earlier in range(made):
                        if abs(product[earlier, 1] - frequency) < 1e-7:
                            new = earlier
                if new == made:
                    if made == len(product):
                        return product, -1
                    for c in range(2 + 2 * size):
                        product[new, c] = waves[old, c] if c >= 2 + size else 0.0
                    product[new, 1] = frequency
                    product[new, 2 + size + period_at] -= own
                    made += 1
                product[new, 0] += waves[old, 0] * part
                for p in range(size):
                    product[new, 2 + p] += waves[old, 2 + p] * part
                product[new, 2 + at] += waves[old, 0] * part * harmonics[k, 1]
        waves, count = product, made
    return waves, count


@inlined
def _se_order(strength: float, lengthscales: float, errors: Floats, tolerance: float) -> int:
    """The fewest modes that do, for data that span `lengthscales`."""
    ratio = strength / lengthscales * min(1.0, lengthscales**2)
    place = min(max(int((math.log10(ratio + 1e-30) - LOWEST_SNR) / SNR_STEP) + 1, 0), errors.shape[1] - 1)
    for order in range(SE_ORDERS):
        if errors[order, place] * (1 + lengthscales) < tolerance * min(tolerance, 1.0):
            return order
    return SE_ORDERS - 1


@compiled
def list_modes(
    terms: Ints,
    factors: Ints,
    values: Floats,
    variances: Floats,
    scale_powers: Floats,
    strength: Floats,
    table: Any,
    errors: Floats,
    span: float,
    step: float,
    tolerance: float,
    max_rank: int,
) -> tuple[Floats, int]:
    """One row for each mode, with the derivatives of its log amplitude, rate and angular frequency.

    Also the number of columns that they need, or -1 if that is over `max_rank`.
    """
    size = len(values)
    modes, count, rank = np.empty((max_rank, _SLOPES + 3 * size)), 0, 0
    for row in range(len(terms)):
        number, decay_at = terms[row, NUMBER], terms[row, DECAY_AT]
        least = tolerance / (strength[row] + 1e-300)
        waves, wave_count = _waves(
            row, factors, values, least / 2, terms[row, IS_LOCKED] == 1, step, 2 * max_rank
        )
        if wave_count < 0:
            return modes, -1
        roughness = _roughness(row, factors, values)
        lengthscale = values[decay_at] if decay_at >= 0 else 1.0
        for w in range(wave_count):
            share, angular = waves[w, 0], math.tau * waves[w, 1]
            if w and share < least:
                continue
            family = terms[row, FAMILY]
            if family == 0:
                family = _se_order(strength[row] * share, span / lengthscale, errors, tolerance)
            for m in range(1 if family == NO_DECAY else SE_ORDERS):
                amplitude, decay = table[family, m, 0], table[family, m, 1] * (1 / lengthscale)
                signs = 2 if angular != 0 and decay.imag != 0 else 1
                for choice in range(signs * terms[row, COPIES] * (amplitude.real != 0)):
                    copy, sign = choice // signs, 1 - 2 * (choice % signs)
                    frequency = decay.imag + sign * angular
                    rank += 1 if frequency == 0 else 2
                    if rank > max_rank:
                        return modes, -1
                    scale = variances[number] * share / signs
                    modes[count, _REAL], modes[count, _IMAGINARY] = (
                        amplitude.real * scale,
                        amplitude.imag * scale,
                    )
                    modes[count, _RATE], modes[count, _ANGULAR] = decay.real + roughness, frequency
                    modes[count, _TERM], modes[count, _COPY] = row, copy
                    for p in range(size):
                        modes[count, _SLOPES + p] = scale_powers[number, p] + waves[w, 2 + p] / share
                        modes[count, _SLOPES + size + p] = 0.0
                        modes[count, _SLOPES + 2 * size + p] = sign * math.tau * waves[w, 2 + size + p]
                    if copy:
                        modes[count, _SLOPES + terms[row, CURVE_AT]] -= 2 * copy
                    if decay_at >= 0:
                        modes[count, _SLOPES + size + decay_at] -= decay.real
                        modes[count, _SLOPES + 2 * size + decay_at] -= decay.imag
                    for f in range(len(factors)):
                        if factors[f, 0] == row and factors[f, 1] == ROUGH:
                            modes[count, _SLOPES + size + factors[f, 2]] -= 1 / values[factors[f, 2]]
                    count += 1
    return modes[:count], rank


@compiled
def lay_out(modes: Floats, rank: int, terms: Ints, term_count: int) -> tuple[Floats, Ints, Floats, Floats]:
    """Columns for the modes, complex ones first, padded to whole lanes.

    Gives the tables of columns and of envelopes for `generators`, each term's mask of columns, and the
    Jacobian that turns the results of `mode_traces` and `mode_products` into derivatives by theta.
    """
    size, width = (modes.shape[1] - _SLOPES) // 3, max(-(-rank // WIDTH), 1) * WIDTH
    columns, jacobian = np.zeros((IS_SECOND + 1, width)), np.zeros((2 * width, size))
    sides, masks = np.empty((rank, 3), np.int64), np.zeros((term_count, width))
    front, back, enveloped = 0, rank, 0
    for m in range(len(modes)):
        row, copy, is_complex = int(modes[m, _TERM]), int(modes[m, _COPY]), modes[m, _ANGULAR] != 0
        first = front if is_complex else back - 1
        front, back = (front + 2, back) if is_complex else (front, back - 1)
        for second in range(1 + is_complex):
            c = first + second
            columns[RATE, c], columns[FREQUENCY, c] = modes[m, _RATE], modes[m, _ANGULAR] / math.tau
            columns[PHASE, c], columns[DIRECT, c] = second / 4, modes[m, _REAL]
            if is_complex:
                columns[CROSSED, c] = modes[m, _IMAGINARY] * (2 * second - 1)
                columns[IS_FIRST + second, c] = 1
            masks[terms[row, NUMBER], c] = 1
            for p in range(size):
                jacobian[c, p] = modes[m, _SLOPES + p]
                jacobian[width + c, p] = modes[m, _SLOPES + (1 + second) * size + p] * (2 * second - 1)
            if terms[row, RIGHT]:
                sides[enveloped, 0] = c
                sides[enveloped, 1], sides[enveloped, 2] = terms[row, LEFT] + copy, terms[row, RIGHT] + copy
                enveloped += 1
    return columns, sides[:enveloped], masks, jacobian
