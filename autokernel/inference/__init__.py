"""Solvers, the likelihood and its gradient, the optimiser and posteriors."""

from autokernel.inference.inputs import Inputs
from autokernel.inference.likelihood import Likelihood, evaluate
from autokernel.inference.model import Model, bic, count_parameters
from autokernel.inference.optimiser import Fit, Prior, maximise
from autokernel.inference.problem import NOISE_FLOOR, Problem
from autokernel.inference.solver import COARSE, FINE, NotPositiveDefinite
