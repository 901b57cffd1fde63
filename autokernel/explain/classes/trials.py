"""Smaller models, fitted to learn what the winner owes to each input and each term."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from autokernel.arrays import Floats, Ints
from autokernel.explain.words import percent
from autokernel.inference import Model, bic, maximise
from autokernel.inference.class_posterior import ClassPosterior
from autokernel.kernels import Kernel, product_of
from autokernel.search import Space, classes
from autokernel.search.table import Table


class Trial:
    """How a model does on each row that is left out in turn."""

    def __init__(self, posterior: ClassPosterior) -> None:
        self.posterior, self.codes = posterior, posterior.problem.codes
        self.bic = bic(posterior.nll, posterior.kernel, posterior.problem)
        self.held_out: Floats = posterior.leave_one_out()

    @cached_property
    def confusion(self) -> Ints:
        """Rows by their class, and by the class predicted."""
        counts = np.zeros((self.held_out.shape[1],) * 2, np.int64)
        np.add.at(counts, (self.codes, self.held_out.argmax(axis=1)), 1)
        return counts

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.codes))

    @property
    def score(self) -> str:
        """The accuracy in words. A row left out tips even classes against itself, so a guess can score 0."""
        beats_guess = self.confusion.trace() > self.confusion.sum(axis=1).max()
        return f"{percent(self.accuracy)} right" if beats_guess else "no more right than a guess"

    @property
    def log_loss(self) -> float:
        return -float(np.log(self.held_out[np.arange(len(self.codes)), self.codes]).mean())

    @property
    def mix_ups(self) -> Floats:
        """For each pair of classes, the probability that their rows give to each other."""
        given = np.eye(self.held_out.shape[1])[self.codes].T @ self.held_out
        return np.triu(given + given.T, 1)


class Trials:
    """A long table's trials share the sample that it was searched on, where `whole` is the winner."""

    def __init__(self, model: Model, space: Space, steps: int) -> None:
        self._space = classes.sample_of(space) if classes.is_long(space) else space
        problem = classes.classes_of(self._space)
        assert problem
        self.problem, self.kernel, self._steps = problem, model.scaled_kernel, steps
        self.is_sample = problem.n < model.problem.n
        self.whole = self.refitted(self.kernel) if self.is_sample else Trial(ClassPosterior.of(model))

    def refitted(self, kernel: Kernel, steps: int | None = None) -> Trial:
        if steps := self._steps if steps is None else steps:
            kernel = maximise(kernel, self.problem, steps, 0.1).kernel
        return Trial(ClassPosterior(kernel, self.problem))

    def without(self, column: int) -> Trial:
        return self.refitted(classes.without_inputs(self.kernel, [column]))

    def only(self, columns: Sequence[int]) -> Trial:
        """A smooth kernel on just these inputs."""
        table = Table(self._space)
        parts = [table.factor(j, math.sqrt(2 * len(columns))) or table.line(j) for j in columns]
        return self.refitted(product_of(parts).times(1.5), 4)
