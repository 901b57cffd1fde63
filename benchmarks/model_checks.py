"""How often the model checks fail a right model, and how often they catch a wrong one.

Each series is drawn from a kernel with known values. That kernel is then fitted to it, and checked.
"""

import argparse

import numpy as np

from autokernel.data import ReadOptions, load
from autokernel.explain.checks import check_model
from autokernel.explain.fit import Fit
from autokernel.kernels import parse_kernel
from autokernel.search import SearchOptions, fit_kernel
from benchmarks.common import print_table

SIGNALS = (
    "C(sd=1)",
    "Lin(sd=0.02, location=-20)",
    "SE(sd=3, lengthscale=30)",
    "Matern12(sd=1.5, lengthscale=10)",
    "RW(sd=0.3, origin=-1) + Per(sd=2, lengthscale=1, period=12)",
    "SE(sd=2, lengthscale=150) * Per(sd=1, lengthscale=1, period=20)",
)
FAULTS = {
    "None (false alarms)": lambda t, rng: rng.normal(size=len(t)),
    "A cycle with half the noise's variance": lambda t, rng: (
        rng.normal(size=len(t)) + np.sin(2 * np.pi * (t / rng.uniform(4.3, 9) + rng.random()))
    ),
    "Noise from Student's t with 3 degrees of freedom": lambda t, rng: rng.standard_t(3, len(t)),
}


def fails(fault, rows, seed):
    rng = np.random.default_rng([rows, seed])
    t = np.arange(float(rows)) if seed // len(SIGNALS) % 2 else np.sort(rng.uniform(0, rows, rows))
    signal = SIGNALS[seed % len(SIGNALS)]
    covariance = parse_kernel(signal)(t) + 1e-8 * np.eye(rows)
    dataset = load(
        np.linalg.cholesky(covariance) @ rng.normal(size=rows) + fault(t, rng), ReadOptions(time=t)
    )
    outcome = fit_kernel(dataset, parse_kernel(f"{signal} + WN(sd=1)"), SearchOptions())
    return any(check.has_failed for check in check_model(Fit(dataset, outcome.best, outcome.space)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=120, help="for each cell of the table")
    count, lengths = parser.parse_args().series, (100, 200, 500)
    print_table(
        ["Fault", *(f"{rows} rows" for rows in lengths)],
        [
            [
                name,
                *(f"{np.mean([fails(fault, rows, seed) for seed in range(count)]):.0%}" for rows in lengths),
            ]
            for name, fault in FAULTS.items()
        ],
    )


if __name__ == "__main__":
    main()
