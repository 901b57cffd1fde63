import numpy as np
from scipy.optimize import minimize

from autokernel.inference import Inputs, Prior, Problem, evaluate, maximise
from autokernel.kernels import WN, Matern12


def test_a_fit_with_a_prior_finds_the_mode_that_a_simplex_search_does():
    rng = np.random.default_rng(0)
    problem = Problem(Inputs(np.arange(40.0)), rng.normal(size=40).cumsum() + rng.normal(size=40))
    prior = Prior(np.log([0.5, 1.0, 0.6]), np.array([[4.0, 0.0, -2.0], [0.0, 9.0, 0.0], [-2.0, 0.0, 1.0]]))

    def kernel_at(logs):
        sd, lengthscale, noise = np.exp(logs)
        return Matern12(sd=sd, lengthscale=lengthscale) + WN(sd=noise)

    def cost(logs):
        offset = logs - prior.mean
        return evaluate(kernel_at(logs), problem).nll + offset @ prior.precision @ offset / 2

    mode = minimize(cost, prior.mean, method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-9}).x
    fit = maximise(kernel_at(prior.mean), problem, precision=1e-8, prior=prior)
    found = [value for node in fit.kernel.walk() for value in node.values]
    np.testing.assert_allclose(np.log(found), mode, atol=2e-3)
    np.testing.assert_allclose(fit.nll, evaluate(fit.kernel, problem).nll, rtol=1e-9)
