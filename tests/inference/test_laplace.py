import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.gaussian_process import GaussianProcessClassifier

from autokernel.inference import Inputs, evaluate
from autokernel.inference.class_posterior import ClassPosterior
from autokernel.inference.classes import LEVEL_SD, Classes
from autokernel.inference.covariance import Covariance
from autokernel.kernels import parse_kernel

KERNELS = [
    "SE[0, 1](sd=3, lengthscale=1)",
    "SE(sd=30, lengthscale=2) * SE[1](sd=1, lengthscale=3) + Cat[2](sd=1, contrast=1)",
    "RQ[0, 1](sd=2, lengthscale=[1, 2], alpha=2) * Lin[1](sd=1, location=-4) + WN(sd=0.5)",
    "Lin(sd=2, location=fixed(0)) + Per[1](sd=1, lengthscale=1, period=2)",
]


def planted(count, n=40, has_mean=True):
    rng = np.random.default_rng(count)
    x = np.c_[rng.normal(size=(n, 2)), rng.integers(3, size=n)]
    codes = (3 * x[:, :2] @ rng.normal(size=(2, count)) + rng.gumbel(size=(n, count))).argmax(axis=1)
    return x, Classes(Inputs(x, False, [2]), codes.astype(float), count, has_mean)


@pytest.mark.parametrize("text", KERNELS)
def test_two_classes_agree_with_scikit_learn(text):
    (x, problem), kernel = planted(2, has_mean=False), parse_kernel(text)
    theirs = GaussianProcessClassifier(kernel.to_sklearn(), optimizer=None).fit(x, problem.y)
    scaled = problem.to_scaled(kernel)
    assert evaluate(scaled, problem).nll == pytest.approx(-theirs.log_marginal_likelihood_value_, abs=1e-3)
    new = x + [0.3, -0.2, 0]
    means, covariances = ClassPosterior(scaled, problem).moments(new)
    expected = theirs.kernel_(new, x) @ (problem.y - theirs.base_estimator_.pi_)
    np.testing.assert_allclose(means[:, 1], expected, atol=0.02)
    weighted = np.linalg.solve(
        theirs.base_estimator_.L_, theirs.base_estimator_.W_sr_[:, None] * kernel(x, new)
    )
    np.testing.assert_allclose(
        covariances[:, 1, 1], kernel.diagonal(new) - (weighted**2).sum(axis=0), rtol=2e-3
    )


def test_several_classes_agree_with_dense_algebra():
    (x, problem), kernel = planted(3, n=20), parse_kernel(KERNELS[2])
    truth, prior = np.eye(3)[problem.codes].T, block_diag(*[kernel(x) + LEVEL_SD**2] * 3)
    root = np.linalg.cholesky(prior)

    def loss(white):
        logs = log_softmax((root @ white).reshape(3, -1), axis=0)
        return white @ white / 2 - (truth * logs).sum(), white - root.T @ (truth - np.exp(logs)).ravel()

    best = minimize(loss, np.zeros(60), jac=True, tol=1e-10)
    p = softmax((root @ best.x).reshape(3, -1), axis=0)
    stacked = np.vstack([np.diag(row) for row in p])
    curvature = np.diag(p.ravel()) - stacked @ stacked.T
    system = np.eye(60) + prior @ curvature
    scaled = problem.to_scaled(kernel)
    assert evaluate(scaled, problem).nll == pytest.approx(
        best.fun + np.linalg.slogdet(system)[1] / 2, abs=1e-4
    )

    new = np.array([[0.2, -0.4, 1.0]])
    cross = block_diag(*[kernel(new, x) + LEVEL_SD**2] * 3)
    expected = (kernel(new) + LEVEL_SD**2) * np.eye(3) - cross @ curvature @ np.linalg.solve(system, cross.T)
    means, covariances = ClassPosterior(scaled, problem).moments(new)
    np.testing.assert_allclose(means[0], cross @ (truth - p).ravel(), atol=1e-3)
    np.testing.assert_allclose(covariances[0], expected, atol=1e-3)


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("text", KERNELS)
def test_the_gradient_matches_finite_differences(text, count):
    problem = planted(count)[1]
    laplace = evaluate(problem.to_scaled(parse_kernel(text)), problem)
    here = laplace.covariance

    def nll(shift):
        return problem.own_likelihood(Covariance(here.layout, here.nodes, here.theta + shift, here.x)).nll

    steps = 1e-4 * np.eye(len(here.theta))[here.layout.free]
    expected = [(nll(step) - nll(-step)) / 2e-4 for step in steps]
    np.testing.assert_allclose(laplace.derivatives()[0], expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("count", [2, 4])
def test_leave_one_out_is_close_to_refitting(count):
    x, problem = planted(count, n=60)
    scaled = problem.to_scaled(parse_kernel(KERNELS[0]))
    posterior, refitted = ClassPosterior(scaled, problem), []
    for row in range(60):
        without = ClassPosterior(scaled, problem.take(np.delete(np.arange(60), row)))
        without.doubt = posterior.doubt
        refitted.append(without.probabilities(x[[row]])[0])
    error = np.abs(posterior.leave_one_out() - refitted).mean()
    assert error < 0.005
    assert error < np.abs(posterior.probabilities(x) - refitted).mean() / 3
