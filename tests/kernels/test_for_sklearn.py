import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import autokernel as ak

X = np.random.default_rng(0).normal(size=(30, 2))
Y = np.sin(2 * X[:, 0]) + X[:, 1]
NEW = X[:7] + 0.1
OURS = ak.parse_kernel("SE[0, 1](sd=1, lengthscale=0.5) + WN(sd=0.3)")
GAMMA = 2.0


@pytest.mark.parametrize(
    ("machine", "y", "method"),
    [
        (SVC, Y > 0, "decision_function"),
        (SVR, Y, "predict"),
        (KernelRidge, Y, "predict"),
        (lambda **options: KernelPCA(2, **options), None, "transform"),
    ],
)
def test_each_machine_gives_what_its_own_rbf_gives(machine, y, method):
    expected = getattr(machine(kernel="rbf", gamma=GAMMA).fit(X, y), method)(NEW)
    direct = machine(kernel=OURS.to_sklearn())
    through_matrix = make_pipeline(ak.KernelMatrix(OURS), machine(kernel="precomputed"))
    for model in (direct, through_matrix):
        fitted = pickle.loads(pickle.dumps(clone(model).fit(X, y)))
        np.testing.assert_allclose(getattr(fitted, method)(NEW), expected, atol=1e-6)


def test_a_gaussian_process_sees_the_noise():
    ours = GaussianProcessRegressor(OURS.to_sklearn()).fit(X, Y)
    theirs = GaussianProcessRegressor(RBF(0.5) + WhiteKernel(0.09), optimizer=None).fit(X, Y)
    np.testing.assert_allclose(ours.predict(NEW, return_std=True), theirs.predict(NEW, return_std=True))
    assert ours.log_marginal_likelihood_value_ == pytest.approx(theirs.log_marginal_likelihood_value_)


def test_it_combines_with_kernels_that_are_optimised():
    rest = RBF(0.5, "fixed") + WhiteKernel(0.09, "fixed")
    ours, theirs = (
        GaussianProcessRegressor(ConstantKernel() * k).fit(X, Y) for k in (OURS.to_sklearn(), rest)
    )
    np.testing.assert_allclose(ours.kernel_.theta, theirs.kernel_.theta, atol=1e-5)


def test_a_grid_search_chooses_among_kernels():
    line, spikes = "Lin[1](sd=1, location=0)", "SE(sd=1, lengthscale=0.001)"
    pipeline = make_pipeline(StandardScaler(), SVR(kernel=OURS.to_sklearn()))
    search = GridSearchCV(pipeline, {"svr__kernel__expression": [spikes, line]}, cv=3).fit(X, Y)
    assert search.best_estimator_[-1].kernel.expression == line


@pytest.mark.parametrize(
    "text",
    [
        "C(sd=2)",
        "WN(sd=2)",
        "RQ[0, 1](sd=1, lengthscale=[1, 2], alpha=1) * Lin[1](sd=1, location=1)",
        "CP(Per(sd=1, lengthscale=1, period=2), RW(sd=1, origin=-9), location=0, steepness=3)",
    ],
)
def test_one_pair_of_rows_gives_its_cell_of_the_matrix(text):
    kernel = ak.parse_kernel(text).to_sklearn()
    np.testing.assert_allclose([[kernel(a, b) for b in NEW] for a in NEW], kernel(NEW, NEW))
    np.testing.assert_allclose(kernel.diag(NEW), kernel(NEW).diagonal())
    assert kernel.is_stationary() == np.allclose(kernel(NEW), kernel(NEW + 1))


def test_refusals():
    with pytest.raises(ak.InputError, match="without values"):
        ak.parse_kernel("SE").to_sklearn()
    with pytest.raises(ak.InputError, match="acts on input 1"):
        OURS.to_sklearn()(X[:, :1])
    with pytest.raises(ak.InputError, match="missing"):
        OURS.to_sklearn()(X * np.nan)


def test_without_scikit_learn_it_says_what_to_install():
    script = """
import sys
sys.modules["sklearn"] = None
from autokernel import InputError
import autokernel as ak
assert "KernelSearchRegressor" not in dir(ak)
for use in (lambda: ak.KernelSearchRegressor, ak.parse_kernel("C(sd=1)").to_sklearn):
    try:
        use()
    except ImportError as error:
        print(error)
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.count("needs scikit-learn. Install the extra") == 2
