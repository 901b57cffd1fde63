"""The findings on a table whose value is a class."""

from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.explain.classes.trials import Trial, Trials
from autokernel.explain.words import figure, join, percent, strength
from autokernel.forecast.class_ensemble import class_frame
from autokernel.forecast.projections import labelled_rows
from autokernel.inference import Model
from autokernel.inference.class_posterior import ClassPosterior
from autokernel.inference.threads import one_thread
from autokernel.kernels import Cos, Kernel, Lin, Per, sum_of, summands
from autokernel.search import Space, classes

_NEEDED = 6.0
"""In BIC: strong evidence."""
_REFITTED_INPUTS = 16
_LEADING = 6


class Role(NamedTuple):
    """`evidence` is the BIC lost without an input. `pair` are the classes most mixed up without it."""

    column: int
    name: str
    evidence: float
    score_without: str
    pair: tuple[int, int]

    @property
    def is_needed(self) -> bool:
        return self.evidence > _NEEDED

    @property
    def support(self) -> str:
        return strength(self.evidence)


class Part(NamedTuple):
    """One term of the kernel. `variance_explained` is its share of the variance of the fitted log odds."""

    name: str
    kernel: Kernel
    kind: str
    text: str
    evidence: float
    variance_explained: float
    period: float | None = None


def _columns(kernel: Kernel) -> list[int]:
    acting = (node for node in kernel.walk() if len(node.values) > 1)
    return sorted({column for node in acting for column in node.columns})


class ClassExplanation:
    """Every accuracy is for rows left out one at a time, by the Laplace approximation."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        self.dataset, self.model, self.space = dataset, model, space
        self.names = [column.name for column in dataset.columns]
        self.classes = list(dataset.value_categories or ())
        self.used = _columns(model.kernel)
        self.left_out = [name for column, name in enumerate(self.names) if column not in self.used]
        self.posterior = ClassPosterior.of(model)
        with one_thread():
            self.winner = Trial(self.posterior)
            self.trials = Trials(model, space, steps=4 if len(self.used) <= _REFITTED_INPUTS else 0)

    @cached_property
    def roles(self) -> list[Role]:
        """For each input in the kernel, the most needed first."""
        whole, roles = self.trials.whole, []
        for column in self.used:
            with one_thread():
                trial = self.trials.without(column)
            worse = np.where(np.tri(len(self.classes)), -np.inf, trial.mix_ups - whole.mix_ups)
            pair = divmod(int(worse.argmax()), len(self.classes))
            roles.append(Role(column, self.names[column], trial.bic - whole.bic, trial.score, pair))
        return sorted(roles, key=lambda role: -round(role.evidence, 6))

    @cached_property
    def alone(self) -> dict[int, Trial]:
        """For each leading input, a model that has no other."""
        with one_thread():
            return {role.column: self.trials.only([role.column]) for role in self.roles[:_LEADING]}

    @cached_property
    def plane(self) -> tuple[tuple[int, int], Trial] | None:
        """Two leading inputs that part the classes well, and the model on them alone. Numbers draw best."""
        if len(self.used) == 2:
            return (self.used[0], self.used[1]), self.winner
        leading = [role.column for role in self.roles]
        numeric = [column for column in leading if self.dataset.columns[column].categories is None]
        with one_thread():
            pairs = combinations((numeric if len(numeric) > 1 else leading)[:3], 2)
            return min(((p, self.trials.only(p)) for p in pairs), key=lambda t: t[1].bic, default=None)

    @cached_property
    def components(self) -> list[Part]:
        terms = summands(self.model.scaled_kernel)
        with one_thread():
            sizes = [self.posterior.variance_of(term) for term in terms]
            rests = (
                sum_of(terms[:at] + terms[at + 1 :]) if len(terms) > 1 else classes.CHANCE
                for at in range(len(terms))
            )
            losses = [self.trials.refitted(rest).bic - self.trials.whole.bic for rest in rests]
        shares = np.array(sizes) / (sum(sizes) or 1.0)
        parts = map(self._part, summands(self.model.kernel), losses, shares.tolist())
        return sorted(parts, key=lambda part: -part.variance_explained)

    def _part(self, term: Kernel, evidence: float, share: float) -> Part:
        if not (columns := _columns(term)):
            return Part("chance", term, "noise", "The rest is chance.", evidence, share)
        name, kind, verb = join((self.names[column] for column in columns), 5), "smooth", "vary with"
        if isinstance(term, Lin):
            kind, verb = "trend", "follow a straight line in"
        text = f"The log odds {verb} {name}{', taken together' * (len(columns) > 1)}."
        if cycle := next((node for node in term.walk() if isinstance(node, Per | Cos)), None):
            text += f" They repeat every {figure(cycle['period'], digits=3)} in {self.names[cycle.input]}."
            return Part(name, term, "periodic", text, evidence, share, cycle["period"])
        return Part(name, term, kind, text, evidence, share)

    def role_text(self, role: Role) -> str:
        first, second = (self.classes[code] for code in role.pair)
        values = [self.dataset.x[self.dataset.y == code, role.column] for code in role.pair]
        known = [column[~np.isnan(column)] for column in values]
        chiefly = ", above all" * (len(self.classes) > 2)
        text = f"The model needs {role.name}{chiefly} to tell {first} from {second}"
        if self.dataset.columns[role.column].categories is None and all(map(len, known)):
            medians = [float(np.median(column)) for column in known]
            if abs(medians[0] - medians[1]) > 0.5 * max(np.std(column) for column in known):
                text += f" (medians {figure(medians[0], digits=3)} and {figure(medians[1], digits=3)})"
        whole = self.trials.whole
        sample = f" in a sample of {len(whole.codes):,} rows, against {percent(whole.accuracy)} with it"
        return f"{text}. Without it, the model gets {role.score_without}{sample * self.trials.is_sample}."

    @cached_property
    def findings(self) -> list[str]:
        confusion, subject = self.winner.confusion, self.dataset.value_name
        commonest = int(confusion.sum(axis=1).argmax())
        share = percent(confusion[commonest].sum() / self.dataset.n)
        guess = f"Always guessing {self.classes[commonest]} gets {share}"
        if not self.used:
            return [f"No input was found to say anything of {subject}.", f"{guess} right."]
        right = f"{percent(self.winner.accuracy)} ({confusion.trace():,} of {self.dataset.n:,})"
        lines = [f"Of rows left out one at a time, the model gets {subject} right for {right}. {guess}."]
        needed = [role for role in self.roles if role.is_needed]
        lines += map(self.role_text, needed[:3])
        if more := [role.name for role in needed[3:]]:
            lines.append(f"The model also needs {join(more, 5)}.")
        if spare := [role.name for role in self.roles if role not in needed]:
            which = "any one of them" if len(spare) > 1 else "it"
            lines.append(
                f"The model {'also ' * bool(needed)}uses {join(spare, 5)}, "
                f"but the evidence that it needs {which} is not strong."
            )
        if self.left_out:
            lines.append(f"The model leaves out {join(self.left_out, 5)}.")
        return lines

    def describe(self) -> str:
        return "\n".join([*self.findings, *(part.text for part in self.components if self.used)])

    def summary(self) -> list[dict[str, Any]]:
        unused: dict[str, Any] = {"period_se": None, "amplitude": None, "changes": []}
        return [part._asdict() | unused | {"kernel": str(part.kernel)} for part in self.components]

    def class_summary(self) -> dict[str, Any]:
        """What the summary has beyond a series'."""
        winner = self.winner
        return {
            "classes": self.classes,
            "inputs": self.names,
            "inputs_left_out": self.left_out,
            "input_evidence": {role.name: role.evidence for role in self.roles},
            "held_out": {
                "accuracy": winner.accuracy,
                "log_loss": winner.log_loss,
                "confusion": winner.confusion.tolist(),
            },
        }

    def components_csv(self, x: Floats | None = None) -> str:
        """The data's rows with their held-out probabilities, and then the rows `x`."""
        truth = pd.Series([safe_cell(self.classes[code]) for code in self.winner.codes], name="y")
        rows, probabilities = self.dataset.x, self.winner.held_out
        if x is not None:
            with one_thread():
                rows, probabilities = np.r_[rows, x], np.r_[probabilities, self.posterior.probabilities(x)]
        frames = [
            labelled_rows(self.dataset, rows, True),
            truth,
            class_frame(self.dataset, probabilities, True),
        ]
        return pd.concat(frames, axis=1).rename(columns=safe_cell).to_csv(index=False, lineterminator="\n")
