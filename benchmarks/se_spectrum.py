"""Fit the rational spectra that stand for SE in the semiseparable solver, and print them as source.

The spectrum of order J is a ratio of two sums of squares in x = omega^2, so it is never negative and its
kernel is positive definite. Errors count relative to the SE spectrum plus a noise level, as they do in a
likelihood. Each order is fitted for the noise level at which the solver picks it.
"""

import numpy as np
from scipy.optimize import least_squares

NOISE_LEVELS = {2: 1e-1, 4: 3e-3, 6: 1e-4, 8: 2e-6, 10: 3e-8, 12: 3e-10, 14: 3e-12}
OMEGA = np.concatenate([np.linspace(0, 12, 600), np.geomspace(12, 200, 100)])
TARGET = np.sqrt(2 * np.pi) * np.exp(-(OMEGA**2) / 2)


def unpack(values, order):
    roots = values[1::2] + 1j * values[2::2]
    return np.exp(values[0]), roots[: order // 2], roots[order // 2 :]


def errors(values, order):
    gain, poles, zeros = unpack(values, order)
    x = OMEGA[:, None] ** 2
    spectrum = gain * np.prod(abs(x - zeros) ** 2, axis=1) / np.prod(abs(x - poles) ** 2, axis=1)
    return np.log((spectrum + NOISE_LEVELS[order]) / (TARGET + NOISE_LEVELS[order]))


def fit(order, rng):
    best = None
    for _ in range(6):
        ladder = np.arange(order // 2)
        poles = -order * 0.8 + ladder**2 * 0.9 + 1j * (2 + 5 * ladder) * rng.uniform(0.8, 1.2)
        zeros = -2 * np.log(NOISE_LEVELS[order]) * 1.5 ** (ladder[1:] * rng.uniform(0.7, 1.5)) + 1j
        roots = np.concatenate([poles, zeros])
        gain = np.log(TARGET[0] * np.prod(abs(poles) ** 2) / np.prod(abs(zeros) ** 2))
        start = np.concatenate([[gain], np.column_stack([roots.real, roots.imag]).ravel()])
        found = least_squares(errors, start, args=(order,), method="lm", x_scale="jac", max_nfev=4000)
        best = found if best is None or found.cost < best.cost else best
    return unpack(best.x, order)


def modes(gain, poles, zeros):
    """(a, z) such that k(d) = sum of Re(a exp(-z |d|)), by partial fractions, with k(0) = 1."""
    all_poles, all_zeros = np.concatenate([poles, poles.conj()]), np.concatenate([zeros, zeros.conj()])
    rates = np.sqrt(-poles)
    residues = [np.prod(p - all_zeros) / np.prod(p - np.delete(all_poles, k)) for k, p in enumerate(poles)]
    amplitudes = gain * np.array(residues) / rates
    return zip(amplitudes / amplitudes.real.sum(), rates, strict=True)


if __name__ == "__main__":
    for order in NOISE_LEVELS:
        print("    (")
        for amplitude, rate in modes(*fit(order, np.random.default_rng(order))):
            print(f"        ({complex(amplitude)!r}, {complex(rate)!r}),")
        print("    ),")
