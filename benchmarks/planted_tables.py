"""Recovery of the seven planted kernels of Duvenaud et al. (2013), with the paper's base kernels.

Each data set has 300 points, uniform from -2 to 2. The lengthscales and periods are those of
the paper's script generate_synthetic_data.m. A kernel is recovered if the winner multiplies out to the same
terms, noise aside. A miss is BIC's own where the planted kernel, fitted from its true values, scores worse.
"""

import argparse
import time

import numpy as np

import autokernel as ak
from autokernel.kernels import WN, normal_form
from benchmarks.common import print_table

LONG, SHORT = np.e, 1 / np.e


def se(column, lengthscale=1.0):
    return f"SE[{column}](sd=1, lengthscale={lengthscale})"


PLANTED = [
    (1, f"{se(0)} + RQ(sd=1, lengthscale={SHORT}, alpha={SHORT**2})"),
    (1, f"Lin(sd=1, location=0) * Per(sd=1, lengthscale=1, period={SHORT})"),
    (2, f"{se(0, LONG)} + RQ[1](sd=1, lengthscale={SHORT}, alpha={SHORT})"),
    (3, f"{se(0, LONG)} + {se(1)} * Per(sd=1, lengthscale={SHORT}, period={SHORT}) + {se(2, SHORT)}"),
    (4, f"{se(0, LONG)} * {se(1)}"),
    (4, f"{se(0)} * {se(1, LONG)} + {se(1, SHORT)} * {se(2)}"),
    (4, f"({se(0)} + {se(1)}) * ({se(2)} + {se(3)})"),
]


def terms(kernel):
    """Each term as its kinds and their inputs. An SE on a group is a product of SEs."""
    signal = (term for term in normal_form(kernel) if not term.is_noise)
    return sorted(sorted((f.name, column) for f in term.factors for column in f.columns) for term in signal)


def trial(width, kernel, noise, seed):
    rng = np.random.default_rng([seed, width])
    x = rng.uniform(-2, 2, (300, width))
    signal = np.linalg.cholesky(kernel(x) + 1e-6 * np.eye(len(x))) @ rng.standard_normal(len(x))
    names = [f"x{column}" for column in range(width)]
    table = dict(zip(names, x.T, strict=True)) | {
        "y": signal / signal.std() + noise * rng.standard_normal(len(x))
    }
    winner = ak.search(table, value="y", inputs=names, kernels=["WN", "SE", "RQ", "Lin", "Per"]).best
    planted = ak.fit(table, value="y", inputs=names, kernel=kernel + WN(sd=noise)).best
    return winner.kernel, winner.bic < planted.bic


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=5, help="data sets for each kernel")
    parser.add_argument("--ratio", choices=["sd", "variance"], nargs="+", default=["sd", "variance"])
    arguments = parser.parse_args()
    for ratio in arguments.ratio:
        rows, counts, began = [], np.zeros(arguments.draws, int), time.process_time()
        for width, text in PLANTED:
            kernel = ak.parse_kernel(text)
            found = [
                trial(width, kernel, 0.1 if ratio == "sd" else 0.1**0.5, seed)
                for seed in range(arguments.draws)
            ]
            hits = [terms(winner) == terms(kernel) for winner, _ in found]
            misses = [miss for miss, hit in zip(found, hits, strict=True) if not hit]
            instead = "; ".join(sorted({winner.structure for winner, _ in misses}))
            rows.append(
                (kernel.structure, f"{sum(hits)} of {len(hits)}", sum(own for _, own in misses), instead)
            )
            counts += hits
        print(f"Signal to noise of 10 in {ratio}: recovered {counts.tolist()} of 7 in each draw.")
        print(f"The paper recovered 4. CPU time: {time.process_time() - began:.0f} s.\n")
        print_table(("Planted", "Recovered", "Misses that BIC prefers", "Found instead"), rows)


if __name__ == "__main__":
    main()
