import pickle

import numpy as np
import pytest
from sklearn.gaussian_process import kernels as peer

import autokernel as ak
from autokernel.kernels import normal_form

X = np.random.default_rng(0).normal(size=(8, 2))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SE[0, 1](sd=1, lengthscale=2)", peer.RBF(2)),
        ("Matern12[0, 1](sd=1, lengthscale=[2, 0.5])", peer.Matern([2, 0.5], nu=0.5)),
        ("Matern32[1, 0](sd=1, lengthscale=[0.5, 2])", peer.Matern([2, 0.5], nu=1.5)),
        ("Matern[0, 1](sd=1, lengthscale=2, order=0.8)", peer.Matern(2, nu=0.8)),
        ("Matern[0, 1](sd=1, lengthscale=2, order=7)", peer.Matern(2, nu=7)),
        ("RQ[0, 1](sd=1, lengthscale=2, alpha=0.3)", peer.RationalQuadratic(2, 0.3)),
        ("PowerExp[0, 1](sd=1, lengthscale=2, power=1)", peer.Matern(2, nu=0.5)),
        ("PowerExp[0, 1](sd=1, lengthscale=2, power=2)", peer.RBF(2**0.5)),
    ],
)
def test_groups_match_scikit_learn_and_survive_text_and_pickling(text, expected):
    kernel = ak.parse_kernel(text)
    for copy in (kernel, ak.parse_kernel(str(kernel)), pickle.loads(pickle.dumps(kernel))):
        np.testing.assert_allclose(copy(X), expected(X), atol=1e-9)


def test_categories():
    codes = [0, 2, 2]
    np.testing.assert_allclose(ak.parse_kernel("Cat(sd=2, contrast=1)")(codes)[1], [4 / np.e, 4, 4])
    np.testing.assert_allclose(ak.parse_kernel("Mix(sd=1, weights=[2, 1, -3])")(codes)[0], [4, -6, -6])
    assert ak.parse_kernel("Mix(sd=1, weights=[1, 2])")([0], [5]) == 1.5


def test_a_polynomial_fits_and_extends_a_quadratic():
    assert len(normal_form(ak.parse_kernel("Poly[0, 1](degree=2)"))) == 9
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 60))
    table = {"a": a, "b": b, "out": a * b - a**2 + b + 0.01 * rng.standard_normal(60)}
    result = ak.fit(table, "Poly[a, b](degree=2) + WN", value="out", inputs=["a", "b"])
    assert result.predict({"a": [2.0], "b": [3.0]})["yhat"][0] == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "SE[0, 0]",
        "SE[()]",
        "Per[0, 1]",
        "SE[0, 1](lengthscale=[1])",
        "SE[0, 1](aspect=[1, 0])",
        "PowerExp(power=2.5)",
        "Matern(order=500)",
        "Mix",
        "Mix(weights=[0, 1])",
        "Mix(weights=[1, 1], at=[1, 0])",
        "Poly(degree=2.5)",
        "Poly[0, 1, 2](degree=7)",
    ],
)
def test_bad_text_is_refused(text):
    with pytest.raises(ak.InputError, match="Bad kernel text"):
        ak.parse_kernel(text)
