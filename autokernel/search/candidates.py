"""The records of a search: what a move proposes, and what came of fitting it."""

import math
from dataclasses import dataclass

from autokernel.data.transform import Transform
from autokernel.kernels import Change, Cos, Group, Kernel, Per, Role


@dataclass(frozen=True)
class Candidate:
    """A kernel in scaled units, with the `move` that made it from the candidate named `parent`.

    `score` is `bic` plus the price of having searched for its periods and dates. Both are infinite until it
    is fitted, and stay so if it has a `failure`. `is_exact` says that `nll` is fit to be reported.
    """

    kernel: Kernel
    transform: Transform
    move: str
    parent: str | None = None
    nll: float = math.inf
    bic: float = math.inf
    score: float = math.inf
    converged: bool = False
    is_exact: bool = False
    failure: str | None = None
    work: float = 0.0
    """The estimated seconds of its last fit."""
    pace: float = 0.0
    """The BIC that its last step gained."""

    @property
    def name(self) -> str:
        """Candidates of one name are one structure, with about the same periods and dates."""
        if "_name" not in vars(self):
            marks = [mark for node in self.kernel.walk() for mark in _marks(node)]
            vars(self)["_name"] = " ".join([f"{self.transform}: {self.kernel.signature}", *marks])
        return vars(self)["_name"]

    @property
    def start(self) -> tuple[object, ...]:
        """Candidates of one start would end at the same optimum."""
        lengths = [
            round(math.log(value) / 1.3)
            for node in self.kernel.walk()
            for parameter, value in zip(node.parameters, node.values, strict=True)
            if parameter.role is Role.LENGTH
        ]
        # What is left after a cut is nearly fitted, so it may end better than a fresh start did.
        return self.name, self.move.startswith("drop_") and self.parent, *lengths

    @property
    def standing(self) -> tuple[float, str]:
        """The sort key. Rounding and the name keep ties from falling to chance."""
        return round(self.score, 4), self.name


def _marks(node: Kernel) -> list[str]:
    if isinstance(node, Per | Cos):
        return [f"~{2 / node['period']:.0f}"]
    if isinstance(node, Change):
        return [f"@{(edge + 1) * 50:.0f}" for edge in node.edges]
    if isinstance(node, Group) and set(node.aspect or ()) == {1.0}:
        return ["by range"]
    return [f"#{len(node.at)}"] if node.at else []
