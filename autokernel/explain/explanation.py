"""A model of a series, told as components and findings."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.explain.cycles import describe_cycle, period_error
from autokernel.explain.effects import describe_effect, is_dated
from autokernel.explain.grouping import group_terms
from autokernel.explain.part import Fit, Part
from autokernel.explain.records import Account, Component
from autokernel.explain.trends import describe_level, describe_step, describe_trend
from autokernel.explain.variation import describe_noise, describe_outliers, describe_variation
from autokernel.explain.words import join, share_of
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import sum_of
from autokernel.search import Alias, Space, aliases, evidence

_MOST_FINDINGS = 6
_LEAST_FINDINGS = 3


class Explanation:
    """Everything is worked out when first asked for. `parts`, `accounts` and `components` share one order."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        self.fit = Fit(dataset, model, space)
        self.is_constant = not np.ptp(dataset.y)

    @cached_property
    def parts(self) -> list[Part]:
        """The level first, then whichever explains most of what is left, then events, outliers and noise."""
        parts = [Part(self.fit, group) for group in group_terms(self.fit.dataset, self.fit.model)]
        ordered = [part for part in parts if part.group.has_level]
        waiting = [part for part in parts if not part.group.has_level and not part.is_noise]
        with one_thread():
            left = self.fit.values - sum(part.values for part in ordered)
            while waiting:
                ordered.append(
                    waiting.pop(int(np.argmin([self._variance(left - p.values) for p in waiting])))
                )
                left = left - ordered[-1].values
        ordered.sort(key=is_dated)
        return ordered + sorted((p for p in parts if p.is_noise), key=lambda p: p.group.kind == "noise")

    def _variance(self, values: Floats) -> float:
        return float(np.var(values / self.fit.model.problem.spread))

    @cached_property
    def shares(self) -> list[float]:
        """How much of the values' variance each part takes away, after those before it."""
        left, shares = self.fit.values, []
        for part in self.parts:
            before, left = self._variance(left), left - part.values
            shares.append(0.0 if self.is_constant else max(before - self._variance(left), 0.0))
        return [share / max(sum(shares), 1.0) for share in shares]

    @property
    def explained(self) -> float:
        """The share of the variance that is neither noise nor outliers."""
        return sum(share for part, share in zip(self.parts, self.shares, strict=True) if not part.is_noise)

    @cached_property
    def _aliases(self) -> dict[float, list[Alias]]:
        return aliases(self.fit.model, self.fit.space)

    def _aliases_of(self, part: Part) -> list[Alias]:
        return self._aliases.get(part.group.periods[0], []) if part.group.periods else []

    @cached_property
    def accounts(self) -> list[Account]:
        with one_thread():
            return [self._account(part) for part in self.parts]

    def _account(self, part: Part) -> Account:
        group = part.group
        if group.has_level:
            steps = [p.group.name.split()[0] for p in self.parts[1:] if p.group.kind == "level"]
            aside = f"apart from the {steps[0] if len(steps) == 1 else 'steps'}, " if steps else ""
            is_flat = group.kind == "level" or self.is_constant
            return describe_level(part, aside) if is_flat else describe_trend(part, aside)
        if group.kind == "periodic":
            trend = self.parts[0] if self.parts[0].group.has_level else None
            return describe_cycle(part, trend, self._aliases_of(part))
        describers = {
            "level": describe_step,
            "smooth": describe_variation,
            "regressor": describe_effect,
            "outliers": describe_outliers,
            "noise": describe_noise,
        }
        return describers[group.kind](part)

    @cached_property
    def components(self) -> list[Component]:
        with one_thread():
            return [
                self._component(*each) for each in zip(self.parts, self.accounts, self.shares, strict=True)
            ]

    def _component(self, part: Part, account: Account, share: float) -> Component:
        fit, group = self.fit, part.group
        found = evidence(fit.model, fit.space, group.terms) if group.terms else None
        return Component(
            name=group.name,
            kind=group.kind,
            terms=group.terms,
            kernel=sum_of(term.kernel for term in part.terms),
            headline=account.headline,
            text=" ".join([account.headline, *account.details]),
            outlook=account.outlook,
            period=group.periods[0] if group.periods else None,
            period_se=period_error(part) if group.periods else None,
            aliases=tuple(self._aliases_of(part)),
            amplitude=None if account.amplitude is None else float(account.amplitude),
            changes=tuple(edge.time for edge in group.edges),
            change_intervals=tuple(fit.date_intervals.get(edge.time) for edge in group.edges),
            evidence=None if found is None else found.bic,
            net_evidence=None if found is None else found.after_price,
            variance_explained=share,
        )

    @cached_property
    def findings(self) -> list[str]:
        """The headlines that matter most. Trends, changes and cycles come before what has no pattern."""
        if self.is_constant:
            return [self.components[0].headline]

        def weight(component: Component) -> tuple[bool, float]:
            is_news = component.kind not in ("smooth", "noise") or bool(component.changes)
            return is_news and component.support != "none", component.variance_explained

        first, *rest = self.components
        kept = sorted(rest, key=weight, reverse=True)[: _MOST_FINDINGS - 1]
        found = [_hedged(component) for component in self.components if component in (first, *kept)]
        lacking = {
            "The model has no cycle.": not any(c.kind == "periodic" for c in self.components),
            "The model has no step or other dated change.": not any(c.changes for c in self.components),
        }
        spare = max(_LEAST_FINDINGS - len(found), 0)
        return found + [text for text, is_true in lacking.items() if is_true][:spare]

    @cached_property
    def notes(self) -> list[str]:
        """How the parts combine, and what could not be learned."""
        dataset, notes = self.fit.dataset, []
        if self.fit.voice.is_log:
            notes.append(
                "The model is of the logarithm of the values, so the parts multiply and sizes are percentages."
            )
        if idle := [
            c.name for c, x in zip(dataset.columns[1:], dataset.x.T[1:], strict=True) if not np.ptp(x)
        ]:
            notes.append(
                f"No effect can be learned for {join(idle)}, for want of any variation in the history, "
                "so it is taken as zero."
            )
        return notes

    def describe(self) -> str:
        lines = []
        for number, component in enumerate(self.components, 1):
            share = f"{share_of(component.variance_explained)} of the variance"
            facts = [share] * (component.variance_explained > 1e-9)
            facts += (
                [f"evidence: {component.support}"] if component.support and component.kind != "noise" else []
            )
            lines.append(f"{number}. {component.title}" + f" ({'; '.join(facts)})" * bool(facts))
            lines.append(f"   {component.text}")
        return "\n".join([*lines, *self.notes])

    def summary(self) -> list[dict[str, Any]]:
        """The components as plain JSON."""
        time = self.fit.axis.json_time
        return [
            {
                "name": c.name,
                "kernel": str(c.kernel),
                "text": c.text,
                "kind": c.kind,
                "period": c.period,
                "period_se": c.period_se,
                "aliases": [alias._asdict() for alias in c.aliases],
                "amplitude": c.amplitude,
                "changes": [time(change) for change in c.changes],
                "change_intervals": [ends and [time(end) for end in ends] for ends in c.change_intervals],
                "evidence": c.evidence,
                "net_evidence": c.net_evidence,
                "variance_explained": c.variance_explained,
            }
            for c in self.components
        ]

    def decompose(self, x: Floats | None = None) -> pd.DataFrame:
        """Each part's mean and standard deviation on the model's scale, at the data or at rows `x`."""
        dataset, axis = self.fit.dataset, self.fit.axis
        columns: dict[str, Any] = {"ds": axis.index if x is None else axis.decode(x[:, 0])}
        with one_thread():
            for part in self.parts:
                _, mean, sd = part.at(dataset.x if x is None else x)
                columns |= {part.group.name: mean, f"{part.group.name}_sd": sd}
        return pd.DataFrame(columns)

    def components_csv(self, x: Floats | None = None) -> str:
        """The data's rows, then the rows `x`. `fit` is the sum of the means, or its exponential under the log."""
        dataset, axis = self.fit.dataset, self.fit.axis
        rows = dataset.x if x is None else np.concatenate([dataset.x, x])
        frame = self.decompose(rows)
        frame["ds"] = axis.times.to_text() + ([] if x is None else axis.times_at(x[:, 0]).to_text())
        total = frame[[part.group.name for part in self.parts]].sum(axis=1).to_numpy()
        frame.insert(1, "y", pd.Series(dataset.y))
        frame.insert(2, "fit", self.fit.model.transform.inverse(total))
        return frame.rename(columns=safe_cell).to_csv(index=False, lineterminator="\n")


def _hedged(component: Component) -> str:
    is_doubtful = component.kind in ("periodic", "level", "smooth") and component.support in ("weak", "none")
    return component.headline + " The evidence for this is weak." * is_doubtful
