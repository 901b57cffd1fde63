"""Doubling an image's resolution with a searched kernel, beside bicubic interpolation and the SE kernel.

Every other row and column of a picture is kept, and the PSNR is over the whole picture. The search sees
the middle 20 by 20 of the kept pixels.
"""

import argparse
import time

import numpy as np
from matplotlib import cbook, image
from scipy import ndimage
from sklearn.datasets import load_sample_image
from threadpoolctl import threadpool_limits

import autokernel as ak
from benchmarks.common import print_table

KERNELS = ["RQ", "Matern32", "Matern12", "WN"]


def pictures(size):
    down, across = np.indices((size, size)) / size
    disc, wedge = np.hypot(down - 0.6, across - 0.62) < 0.27, down + 0.6 * across < 0.4
    box = (abs(down - 0.4) < 0.22) & (abs(across - 0.33) < 0.2)
    yield "Drawn shapes", 0.1 + 0.45 * disc + 0.35 * box + 0.3 * wedge
    china, flower = (load_sample_image(f"{name}.jpg").mean(axis=2) / 255 for name in ("china", "flower"))
    yield "Roof against the sky", china[70 : 70 + size, 230 : 230 + size]
    yield "Petals", flower[100 : 100 + size, 200 : 200 + size]
    portrait = image.imread(cbook.get_sample_data("grace_hopper.jpg")).mean(axis=2) / 255
    yield "Collar and tie", portrait[340 : 340 + size, 210 : 210 + size]


def cubic_convolution(small):
    """Keys' bicubic, as image editors have it, which halfway between pixels weighs four of them."""
    spread = np.zeros(2 * np.array(small.shape) + 3)
    spread[::2, ::2] = np.pad(small, 1, "edge")
    weights = np.array([-1, 0, 9, 16, 9, 0, -1]) / 16
    return ndimage.convolve(spread, np.outer(weights, weights), mode="constant")[2:-2, 2:-2]


def steered(best, known, small, wanted):
    """The kernel, drawn out in each of eight directions. Each counts most where its errors are least."""
    guesses, weights = [], []
    for angle in np.arange(8) * np.pi / 8:
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [0.5, 1.5]
        inverse = np.linalg.inv(best.kernel(known @ turn))
        alpha = inverse @ (small.ravel() - best.mean)
        errors = ndimage.gaussian_filter((alpha / inverse.diagonal()).reshape(small.shape) ** 2, 1.0)
        weights.append((ndimage.zoom(errors, 2 - 1 / len(small), order=1).ravel() + 1e-9) ** -4)
        guesses.append(best.kernel(wanted @ turn, known @ turn) @ alpha + best.mean)
    return np.average(guesses, axis=0, weights=weights)


def psnr(guess, picture):
    """Every method keeps the pixels that it was given."""
    errors = guess.reshape(picture.shape).clip(0, 1) - picture
    errors[::2, ::2] = 0
    return -10 * np.log10(np.mean(errors**2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=32, help="pixels on a side of the small image")
    size = 2 * parser.parse_args().size - 1
    places = np.indices((size, size))
    wanted = places.reshape(2, -1).T - size // 2
    known = wanted.reshape(size, size, 2)[::2, ::2].reshape(-1, 2)
    tile = (abs(known) < 20).all(axis=1)
    rows = []
    for name, picture in pictures(size):
        small, start = picture[::2, ::2], time.process_time()
        with threadpool_limits(1):
            found = ak.KernelSearchRegressor(kernels=KERNELS, value_transform="none").fit(
                known[tile], small.ravel()[tile]
            )
            seconds = time.process_time() - start
            smooth = ak.KernelSearchRegressor("SE[0] * SE[1] + WN").fit(known, small.ravel())
            guesses = [
                cubic_convolution(small),
                ndimage.map_coordinates(small, places / 2, order=3, mode="mirror"),
                smooth.predict(wanted),
                *(steered(model.result_.best, known, small, wanted) for model in (smooth, found)),
            ]
        scores = [f"{psnr(guess, picture):.2f}" for guess in guesses]
        rows.append((name, *scores, f"{seconds:.1f}", f"`{found.kernel_.structure}`"))
    methods = ("Bicubic", "Cubic spline", "SE", "SE, rotated", "Found, rotated")
    print_table(("PSNR in dB", *methods, "CPU seconds", "Kernel"), rows)


if __name__ == "__main__":
    main()
