"""A model of a series, told as components and findings."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.explain.cycles import describe_cycle, period_error
from autokernel.explain.effects import dated_finding, dated_lines, describe_effect, line_evidence
from autokernel.explain.fit import Fit
from autokernel.explain.grouping import overshoot
from autokernel.explain.part import Part
from autokernel.explain.records import Account, Component
from autokernel.explain.responses import Line, is_dated, parts_of
from autokernel.explain.trends import describe_level, describe_step, describe_trend
from autokernel.explain.variation import describe_noise, describe_outliers, describe_variation
from autokernel.explain.words import join, share_of
from autokernel.forecast import unlearned_effects
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import sum_of
from autokernel.search import Alias, Evidence, Space, aliases, evidence

_MOST_FINDINGS = 6
_LEAST_FINDINGS = 3


class Explanation:
    """Everything is worked out when first asked for. `parts`, `accounts` and `components` share one order."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        self.fit = Fit(dataset, model, space)
        self.is_constant = not np.ptp(dataset.y)

    @cached_property
    def parts(self) -> list[Part]:
        """The level first, then the rest by size, then events, outliers and noise."""

        def place(part: Part) -> tuple[bool, bool, bool, bool, float]:
            is_last = part.group.kind == "noise"
            return (
                not part.group.has_level,
                is_last,
                part.is_noise,
                is_dated(part),
                -self._variance(part.values),
            )

        with one_thread():
            return sorted(parts_of(self.fit), key=place)

    def _variance(self, values: Floats) -> float:
        return float(np.var(values / self.fit.model.problem.spread))

    @cached_property
    def shares(self) -> list[float]:
        """The parts that are not noise share what they explain, each by its own variance. Noise has the rest.

        Taking parts off one by one would credit a step with the whole of a trend that it happens to offset.
        """
        sizes = np.array([self._variance(part.values) for part in self.parts])
        is_noise = np.array([part.is_noise for part in self.parts])
        shares = np.zeros(len(sizes))
        for side, whole in ((~is_noise, self.explained), (is_noise, 1 - self.explained)):
            if sizes[side].sum() > 1e-20 and not self.is_constant:
                shares[side] = whole * sizes[side] / sizes[side].sum()
        if self.fit.dataset.error is not None:  # The error bars take their own part of what is left.
            shares[is_noise] = np.minimum(shares, sizes)[is_noise]
        return shares.tolist()

    @cached_property
    def explained(self) -> float:
        """The share of the variance that is neither noise nor outliers."""
        left = self.fit.values - sum(part.values for part in self.parts if not part.is_noise)
        return min(max(1 - self._variance(left), 0.0), 1.0)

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
            steps = [other.group.name for other in self.parts[1:] if other.group.kind == "level"]
            aside = "" if not steps else f"the {steps[0]}" if len(steps) == 1 else "the changes of level"
            if group.kind == "level" or self.is_constant:
                return describe_level(part, self._baseline, aside)
            # A trend that other parts cancel would quote levels that were never seen.
            has_effects = any(other.group.kind == "regressor" for other in self.parts)
            if not aside and not has_effects and overshoot(part.values, self.fit.values):
                aside = "the other parts"
            return describe_trend(part, aside)
        if group.kind == "level":
            return describe_step(part, self._baseline, self._total("smooth"))
        if group.kind == "periodic":
            base = "the trend" if self.parts[0].group.kind == "trend" else "the usual level"
            # A weekly cycle can hold a daily one, so beside it, it is only the difference.
            if group.name == "weekly cycle" and any(p.group.name == "daily cycle" for p in self.parts):
                base = "the usual daily pattern"
            return describe_cycle(part, self._baseline, base, self._aliases_of(part))
        describers = {
            "smooth": describe_variation,
            "regressor": describe_effect,
            "outliers": describe_outliers,
            "noise": describe_noise,
        }
        return describers[group.kind](part)

    @cached_property
    def _baseline(self) -> Floats:
        return self._total("level", "trend")

    def _total(self, *kinds: str) -> Floats:
        chosen = (part.values for part in self.parts if part.group.kind in kinds)
        return sum(chosen, np.zeros(self.fit.dataset.n))

    @cached_property
    def components(self) -> list[Component]:
        with one_thread():
            return [
                self._component(*each) for each in zip(self.parts, self.accounts, self.shares, strict=True)
            ]

    def _component(self, part: Part, account: Account, share: float) -> Component:
        fit, group = self.fit, part.group
        if isinstance(part, Line) and is_dated(part):
            found: Evidence | None = line_evidence(part)
        else:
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
            changes=tuple(map(fit.start_of, group.edges)),
            change_intervals=tuple(map(fit.interval_of, group.edges)),
            evidence=None if found is None else found.bic,
            net_evidence=None if found is None else found.after_price,
            variance_explained=share,
        )

    @cached_property
    def findings(self) -> list[str]:
        """The headlines that matter most. Trends, changes and cycles come before what has no pattern."""
        if self.is_constant:
            return [self.components[0].headline]
        texts = {c.name: _hedged(c) for c in self.components}
        weights = {c.name: (_is_news(c), c.variance_explained) for c in self.components}
        if len(dated := dated_lines(self.parts)) > 2:
            name, *others = (line.group.name for line in dated)
            texts[name] = dated_finding(dated)
            weights[name] = True, sum(weights[each][1] for each in (name, *others))
            texts = {name: text for name, text in texts.items() if name not in others}
        first, *rest = texts
        kept = [first, *sorted(rest, key=weights.__getitem__, reverse=True)[: _MOST_FINDINGS - 1]]
        found = [text for name, text in texts.items() if name in kept]
        lacking = {
            "The model has no cycle.": not any(c.kind == "periodic" for c in self.components),
            "The model has no step or other dated change.": not any(c.changes for c in self.components),
        }
        return (
            found
            + [text for text, is_true in lacking.items() if is_true][: max(_LEAST_FINDINGS - len(found), 0)]
        )

    @cached_property
    def notes(self) -> list[str]:
        """How the parts combine, and what could not be learned."""
        notes = []
        if self.fit.voice.is_log:
            notes.append(
                "The model is on the log scale, so the parts multiply and their sizes are percentages."
            )
        if idle := unlearned_effects(self.fit.dataset):
            notes.append(
                f"The effect of {join(idle)} cannot be learned from a history in which it never varies, "
                "so it is taken as zero."
            )
        return notes

    def describe(self) -> str:
        lines = []
        for number, component in enumerate(self.components, 1):
            share = f"{share_of(component.variance_explained)} of the variance"
            facts = [share] if component.variance_explained > 1e-9 else []
            facts += (
                [f"evidence: {component.support}"] if component.support and component.kind != "noise" else []
            )
            lines.append(f"{number}. {component.title}" + (f" ({'; '.join(facts)})" if facts else ""))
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
        """The data's rows, then the rows `x`. `fit` is the sum of the means, with the transform undone."""
        dataset, axis = self.fit.dataset, self.fit.axis
        rows = dataset.x if x is None else np.concatenate([dataset.x, x])
        frame = self.decompose(rows)
        frame["ds"] = axis.times.to_text() + ([] if x is None else axis.times_at(x[:, 0]).to_text())
        total = frame[[part.group.name for part in self.parts]].sum(axis=1).to_numpy()
        frame.insert(1, "y", pd.Series(dataset.y))
        frame.insert(2, "fit", self.fit.model.transform.inverse(total))
        return frame.rename(columns=safe_cell).to_csv(index=False, lineterminator="\n")


def _is_news(component: Component) -> bool:
    is_pattern = component.kind not in ("smooth", "noise") or bool(component.changes)
    return is_pattern and component.support != "none"


def _hedged(component: Component) -> str:
    is_doubtful = component.kind in ("periodic", "level", "smooth") and component.support in ("weak", "none")
    return component.headline + (" The evidence for this is weak." if is_doubtful else "")
