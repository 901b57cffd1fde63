"""One search by GPy-ABCD or autostat, with their defaults, on one core. Run by the peers' interpreter."""

import contextlib
import io
import json
import sys
import time
import warnings

import matplotlib
import numpy as np


def gpy_abcd(x, y):
    from GPy_ABCD.Models.modelSearch import explore_model_space, fit_mods_not_parallel

    began = time.perf_counter()
    models = explore_model_space(x, y, model_list_fitter=fit_mods_not_parallel, verbose=False)[0]
    return time.perf_counter() - began, float(min(model.cached_utility_function for model in models))


def autostat(x, y):
    from autostat.kernel_search import kernel_search
    from autostat.kernel_tree_types import NpDataSet
    from autostat.kernel_trees_sklearn import SklearnGPModel

    x = np.interp(x, (x.min(), x.max()), (-1, 1))  # It assumes this range, and fails on years.
    began = time.perf_counter()
    scores = kernel_search(NpDataSet(x, y.ravel(), x, y.ravel()), SklearnGPModel)
    return time.perf_counter() - began, float(min(score.bic for score in scores.values()))


if __name__ == "__main__":
    matplotlib.use("Agg")
    warnings.simplefilter("ignore")
    table = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1)
    with contextlib.redirect_stdout(io.StringIO()):
        result = {"GPy-ABCD": gpy_abcd, "autostat": autostat}[sys.argv[1]](table[:, :1], table[:, 1:])
    print(json.dumps(result))
