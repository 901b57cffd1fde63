"""The most probable log odds, by Newton steps that need only products with K.

Arrays are (latents, rows). One latent is the log odds of two classes, and several go through a softmax.
"""

import numpy as np

from autokernel.arrays import Floats
from autokernel.inference.compiled import compiled
from autokernel.inference.solver import NotPositiveDefinite

_SETTLED = 1e-9
_MOST_STEPS = 60


def shares(latent: Floats, truth: Floats) -> tuple[Floats, float]:
    """The probability that goes with each latent value, and the NLL of the classes that `truth` marks."""
    if len(latent) == 1:
        totals = np.logaddexp(latent[0], 0.0)
    else:
        top = latent.max(axis=0)
        totals = top + np.log(np.exp(latent - top).sum(axis=0))
    return np.exp(latent - totals), float(totals.sum() - np.vdot(truth, latent))


def find_mode(matrix: Floats, truth: Floats) -> tuple[Floats, Floats, float]:
    """The weights a, the mode f = K a, and a' f / 2 plus the NLL at f, which the mode minimises."""
    weights, latent = np.zeros((2, *truth.shape))
    probabilities, loss = shares(latent, truth)
    for _ in range(_MOST_STEPS):
        weight_step, latent_step, promised = _newton_step(
            matrix, probabilities, truth - probabilities - weights
        )
        for size in 0.5 ** np.arange(20):
            moved = weights + size * weight_step, latent + size * latent_step
            probabilities, misfit = shares(moved[1], truth)
            if (moved_loss := misfit + float(np.vdot(*moved)) / 2) < loss + 1e-7:
                break
        else:
            break
        (weights, latent), loss = moved, moved_loss
        if promised < _SETTLED:
            return weights, latent, loss
    raise NotPositiveDefinite("the most probable log odds could not be found")


@compiled
def _newton_step(matrix: Floats, probabilities: Floats, slope: Floats) -> tuple[Floats, Floats, float]:
    """Solves (K^-1 + W) df = slope by conjugate gradients, with K to precondition. Gives da, df and the gain.

    Each direction is carried both before and after K, so K is never inverted and may be singular.
    """
    latents, n = slope.shape
    weight_step, latent_step = np.zeros((latents, n)), np.zeros((latents, n))
    before, after, bent = np.zeros((latents, n)), np.zeros((latents, n)), np.zeros((latents, n))
    gain, last = 0.0, 1.0
    for _ in range(2 * n + 20):
        pushed = np.dot(matrix, slope[0]).reshape(1, n) if latents == 1 else np.dot(slope, matrix)
        size = np.dot(slope.ravel(), pushed.ravel())
        # What is left to gain is under `size`. Far from the mode a rough step does as well as an exact one.
        if size <= 1e-13 + min(0.3, gain) * gain:
            break
        for i in range(n):
            mean = 0.0
            for c in range(latents):
                before[c, i] = slope[c, i] + size / last * before[c, i]
                after[c, i] = pushed[c, i] + size / last * after[c, i]
                mean += probabilities[c, i] * after[c, i]
            for c in range(latents):
                bent[c, i] = before[c, i] + probabilities[c, i] * (after[c, i] - mean)
        length = size / np.dot(after.ravel(), bent.ravel())
        for c in range(latents):
            for i in range(n):
                weight_step[c, i] += length * before[c, i]
                latent_step[c, i] += length * after[c, i]
                slope[c, i] -= length * bent[c, i]
        gain, last = gain + length * size / 2, size
    return weight_step, latent_step, gain
