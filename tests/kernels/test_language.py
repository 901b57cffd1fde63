import pickle

import mpmath
import numpy as np
import pytest
from random_kernels import BASES, random_base, random_tree
from sklearn.gaussian_process import kernels as theirs

from autokernel.errors import InputError
from autokernel.kernels import (
    RQ,
    SE,
    WN,
    Matern12,
    Matern32,
    Matern52,
    Per,
    free_values,
    normal_form,
    parse_kernel,
    restate,
    simplify,
)

X = np.linspace(-1, 1, 12)


@pytest.mark.parametrize("kind", BASES)
def test_each_base_kernel_is_a_covariance(kind):
    kernel = random_base(np.random.default_rng(0), kind)
    assert np.linalg.eigvalsh(kernel(X)).min() > -1e-10
    np.testing.assert_allclose(kernel.diagonal(X), kernel(X).diagonal())


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        (SE(sd=1, lengthscale=0.4), theirs.RBF(0.4)),
        (RQ(sd=1, lengthscale=0.4, alpha=0.7), theirs.RationalQuadratic(0.4, 0.7)),
        (Matern12(sd=1, lengthscale=0.4), theirs.Matern(0.4, nu=0.5)),
        (Matern32(sd=1, lengthscale=0.4), theirs.Matern(0.4, nu=1.5)),
        (Matern52(sd=1, lengthscale=0.4), theirs.Matern(0.4, nu=2.5)),
    ],
)
def test_matches_scikit_learn(ours, expected):
    np.testing.assert_allclose(ours(X), expected(X[:, None]), atol=1e-12)


@pytest.mark.parametrize("lengthscale", [0.01, 0.3, 1.0, 50.0, 1e5])
def test_per_keeps_its_precision_at_any_lengthscale(lengthscale):
    with mpmath.workdps(60):
        a = mpmath.mpf(lengthscale) ** -2
        mean = mpmath.besseli(0, a)
        expected = [
            (mpmath.exp(a * mpmath.cos(2 * mpmath.pi * d / 0.7)) - mean) / (mpmath.exp(a) - mean) for d in X
        ]
    found = Per(sd=1, lengthscale=lengthscale, period=0.7)([0.0], X)[0]
    np.testing.assert_allclose(found, np.array(expected, float), atol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_rewriting_keeps_the_covariance(seed):
    kernel = random_tree(np.random.default_rng(seed), depth=3)
    matrix = kernel(X)
    np.testing.assert_array_equal(
        parse_kernel(str(kernel))(X), parse_kernel(str(parse_kernel(str(kernel))))(X)
    )
    for same in (parse_kernel(str(kernel)), simplify(kernel), pickle.loads(pickle.dumps(kernel))):
        np.testing.assert_allclose(same(X), matrix, atol=1e-10)
    np.testing.assert_allclose(sum(term.kernel(X) for term in normal_form(kernel)), matrix, atol=1e-10)
    np.testing.assert_allclose(restate(kernel, [1990.0], [25.0])(1990 + 25 * X), matrix, atol=1e-8)
    assert simplify(simplify(kernel)).structure == simplify(kernel).structure


def test_noise_is_only_on_the_diagonal_of_one_set_of_rows():
    assert np.array_equal(WN(sd=2)([1, 1]), 4 * np.eye(2))
    assert not WN(sd=2)([1, 1], [1, 1]).any()


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("WN + SE + WN", "SE + WN"),
        ("SE * C * SE", "SE"),
        ("Per * WN * Lin", "WN * Lin"),
        ("Per * SE + C", "C + SE * Per"),
    ],
)
def test_simplifies_as_published(text, simple):
    assert simplify(parse_kernel(text)).structure == simple


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("SE * Per", 4),
        ("WN * Lin", 2),
        ("CP(C, C)", 4),
        ("CW(SE, C)", 6),
        ("Lin * (SE + WN)", 4),
        ("Per(period=fixed(1))", 2),
    ],
)
def test_counts_parameters_as_published(text, count):
    assert sum(free_values(parse_kernel(text))) == count


@pytest.mark.parametrize(
    "text",
    [
        "",
        "SE +",
        "Foo",
        "SE(2)",
        "SE(period=1)",
        "SE(sd=-1)",
        "SE(sd=1e999)",
        "CP(SE)",
        "SE - WN",
        "0",
        "print(1)",
        "SE\0",
    ]
    + ["(" * 500 + "SE" + ")" * 500, " * ".join(["(SE + Per)"] * 12), "SE + " * 30_000 + "WN"],
    ids=lambda text: repr(text[:20]),
)
def test_bad_text_gets_one_line(text):
    with pytest.raises(InputError) as raised:
        parse_kernel(text)
    assert "\n" not in str(raised.value)


def test_damaged_text_parses_or_is_refused():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(2000):
        text = list(format(random_tree(rng), ".2g"))
        for place in rng.integers(len(text), size=rng.integers(1, 4)):
            text[place] = rng.choice([*"()[],=*+-.0e9 '\\", "", "fixed(", "[1]", "at=[1]", "é"])
        try:
            kernel = parse_kernel("".join(text))
        except InputError:
            refused += 1
        else:
            assert parse_kernel(str(kernel)) == kernel
    assert 0 < refused < 2000
