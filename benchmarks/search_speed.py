"""The default search beside scikit-learn's one fit and other searches: python -m benchmarks.search_speed.

AUTOKERNEL_SEARCH_PEERS names an interpreter with GPy-ABCD and autostat, which need an old numpy.
"""

import json
import math
import os
import subprocess
import warnings
from pathlib import Path

import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ExpSineSquared, RationalQuadratic, WhiteKernel

import autokernel as ak
from benchmarks.common import print_table, reference, side_by_side


def hand_built_fit(frame):
    """The kernel of Rasmussen and Williams, section 5.4.3. Its BIC counts 11 values and the mean."""
    kernel = 50**2 * RBF(50) + 2**2 * RBF(100) * ExpSineSquared(1, 1, periodicity_bounds="fixed")
    kernel += 0.5**2 * RationalQuadratic(1, 1) + 0.1**2 * RBF(0.1) + WhiteKernel(0.1**2)
    fitted = GaussianProcessRegressor(kernel).fit(frame[["year"]], frame["value"] - frame["value"].mean())
    return -2 * fitted.log_marginal_likelihood_value_ + 12 * math.log(len(frame))


def row(label, ours, theirs):
    return (
        label,
        f"{ours[0]:.2f}",
        f"{ours[1]:.1f}",
        f"{theirs[0]:.1f}",
        f"{theirs[1]:.1f}",
        f"{theirs[0] / ours[0]:.1f}",
    )


def rows():
    paths = sorted((reference() / "data/tsdl").glob("[01]*.csv"))
    airline, _, mauna = (pd.read_csv(path) for path in paths[:3])
    ours, fit = side_by_side(lambda: ak.search(mauna).best.bic, lambda: hand_built_fit(mauna), repeats=3)
    yield row("Mauna Loa; scikit-learn's one fit", ours, fit)
    seconds = sum(ak.search(path).outcome.seconds for path in paths)
    yield "All 13 series", f"{seconds:.1f}", "", f"{seconds / fit[0]:.1f} such fits", "", ""
    (ours,) = side_by_side(lambda: ak.search(airline).best.bic)
    for peer in ("autostat", "GPy-ABCD") if "AUTOKERNEL_SEARCH_PEERS" in os.environ else ():
        command = [
            os.environ["AUTOKERNEL_SEARCH_PEERS"],
            Path(__file__).with_name("search_peers.py"),
            peer,
            paths[0],
        ]
        done = subprocess.run(
            command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.PIPE, check=True
        )
        yield row(f"Airline; {peer}", ours, json.loads(done.stdout.splitlines()[-1]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_table(("Job; peer", "Our seconds", "Our BIC", "Its seconds", "Its BIC", "Times faster"), rows())
