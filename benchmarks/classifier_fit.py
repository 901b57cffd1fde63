"""One classifier fit, values included, beside scikit-learn's with the same kernel and the same start.

Inputs are standardised. With two classes both maximise one function, so their NLLs can be compared.
With more, scikit-learn fits one model for each class against the rest.
"""

import argparse
import time
import warnings

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import autokernel as ak
from benchmarks.common import print_table


def cases(is_quick):
    cancer, wine = datasets.load_breast_cancer(return_X_y=True), datasets.load_wine(return_X_y=True)
    yield "Breast cancer", *cancer, False
    yield "Wine", *wine, False
    if not is_quick:
        yield "Breast cancer, first 10 inputs", cancer[0][:, :10], cancer[1], True


def cpu_seconds(model, x, y, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        model.fit(x, y)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only one lengthscale for all inputs")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = []
    for name, x, y, has_each in cases(arguments.quick):
        x, width = scale(x), x.shape[1]
        start = [width**0.5] * width if has_each else width**0.5
        ours = ak.KernelSearchClassifier(f"SE{list(range(width))}(sd=1, lengthscale={start})", mean="zero")
        theirs = GaussianProcessClassifier(1.0 * RBF(start))
        with threadpool_limits(1):
            ours.fit(x, y)
            our_seconds, their_seconds = (cpu_seconds(m, x, y, arguments.repeats) for m in (ours, theirs))
        nlls = f"{ours.result_.best.nll:.2f} and {-theirs.log_marginal_likelihood_value_:.2f}"
        seconds = (f"{our_seconds:.3f}", f"{their_seconds:.3f}", f"{their_seconds / our_seconds:.1f}")
        rows.append((name, "each" if has_each else "one", *seconds, nlls if y.max() == 1 else ""))
    print_table(("Table", "Lengthscales", "CPU seconds", "scikit-learn's", "Times faster", "NLLs"), rows)


if __name__ == "__main__":
    main()
