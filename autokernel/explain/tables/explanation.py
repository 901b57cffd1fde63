"""The components and findings of a table's model. A component is all the terms on one set of inputs."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from autokernel.arrays import Floats
from autokernel.data import Dataset, safe_cell
from autokernel.explain.records import Component, Kind
from autokernel.explain.tables import sentences
from autokernel.explain.tables.fit import Response, TableFit
from autokernel.explain.words import join, percent, share_of
from autokernel.forecast.projections import labelled_rows
from autokernel.inference import Model
from autokernel.inference.threads import one_thread
from autokernel.kernels import Cos, Lin, Per, sum_of
from autokernel.search import Space, evidence

_LEADING_INPUTS = 3
_NEARLY_ADDITIVE = 0.02


class Effect(NamedTuple):
    """`responses` has one for each input, the strongest first. The level and the noise have no inputs."""

    name: str
    kind: Kind
    terms: tuple[int, ...]
    responses: list[Response]
    share: float

    @property
    def columns(self) -> list[int]:
        return [response.column for response in self.responses]

    @property
    def interplay(self) -> float:
        """The share of its inputs' effects that depends on where the others stand."""
        whole = sum(response.variance for response in self.responses)
        return sum(response.dependent_variance for response in self.responses) / whole if whole else 0.0

    @property
    def interacts(self) -> bool:
        return len(self.responses) > 1 and self.interplay >= _NEARLY_ADDITIVE


class TableExplanation:
    """It answers to the same names as `Explanation`. `effects` and `components` share one order."""

    def __init__(self, dataset: Dataset, model: Model, space: Space) -> None:
        self.fit, self.is_constant = TableFit(dataset, model, space), not model.problem.y.any()
        self._terms: dict[tuple[int, ...] | None, tuple[int, ...]] = defaultdict(tuple, {(): ()})
        for number, term in enumerate(model.terms):
            self._terms[None if term.is_noise else sentences.inputs_of(term)] += (number,)
        self.used = sorted({column for columns in self._terms for column in columns or ()})
        self.left_out = [name for column, name in enumerate(self.fit.names) if column not in self.used]

    @cached_property
    def effects(self) -> list[Effect]:
        """The level, the rest by size, and then the noise. The rest share what is explained."""
        fit, x = self.fit, self.fit.dataset.x[self.fit.sample]
        groups = {columns: terms for columns, terms in self._terms.items() if columns}
        with one_thread():
            sizes = {columns: float(fit.mean(x, terms).var()) for columns, terms in groups.items()}
            values = fit.values[fit.sample]
            explained = (
                max(1 - float((values - fit.mean(x)).var() / values.var()), 0.0) if values.var() else 0.0
            )
            effects = [Effect("level", "level", self._terms[()], [], 0.0)]
            for columns in sorted(groups, key=lambda columns: -sizes[columns]):
                share = explained * sizes[columns] / (sum(sizes.values()) or 1.0)
                effects.append(self._effect(columns, groups[columns], share))
        noise = self._terms.get(None)
        return effects + ([Effect("noise", "noise", noise, [], 1 - explained)] if noise else [])

    def _effect(self, columns: tuple[int, ...], terms: tuple[int, ...], share: float) -> Effect:
        responses = sorted(
            (self.fit.response(column, terms) for column in columns), key=lambda r: -r.variance
        )
        name = " × ".join(self.fit.names[column] for column in columns)
        name += " (input)" * (name in ("level", "noise", "y", "fit", "ds"))
        return Effect(name, "periodic" if self._periods(terms) else "regressor", terms, responses, share)

    def _periods(self, terms: tuple[int, ...]) -> list[float]:
        factors = (factor for number in terms for factor in self.fit.model.terms[number].factors)
        return [factor["period"] for factor in factors if isinstance(factor, Per | Cos)]

    @cached_property
    def responses(self) -> list[Response]:
        """Of the whole model, to each input that it uses. The strongest comes first."""
        with one_thread():
            return sorted(
                (self.fit.response(column, count=41) for column in self.used), key=lambda r: -r.variance
            )

    def course(self, response: Response) -> str:
        """A sentence on one of `responses`."""
        clause = sentences.course(self.fit, response)
        is_averaged = 0.01 < response.dependent_variance / (response.variance or 1.0) <= 0.8
        return f"Averaged over the other inputs, {clause}." if is_averaged else sentences.sentence(clause)

    @cached_property
    def components(self) -> list[Component]:
        with one_thread():
            return list(map(self._component, self.effects))

    def _component(self, effect: Effect) -> Component:
        fit, said, periods = self.fit, self._said(effect), self._periods(effect.terms)
        found = evidence(fit.model, fit.space, effect.terms) if effect.responses else None
        if found and found.after_price < 2 and effect.share > 0.05:
            said.append("The other parts could stand in for it, so the evidence for it as a part is weak.")
        return Component(
            name=effect.name,
            kind=effect.kind,
            terms=effect.terms,
            kernel=sum_of(fit.model.terms[number].kernel for number in effect.terms),
            headline=said[0],
            text=" ".join(said),
            outlook="",
            period=periods[0] if periods else None,
            period_se=None,
            aliases=(),
            amplitude=None if effect.kind == "level" else float(np.sqrt(effect.share * fit.values.var())),
            changes=(),
            change_intervals=(),
            evidence=found and found.bic,
            net_evidence=found and found.after_price,
            variance_explained=effect.share,
        )

    def _said(self, effect: Effect) -> list[str]:
        fit, terms = self.fit, [self.fit.model.terms[number] for number in effect.terms]
        if effect.kind == "level":
            average = "geometric mean" if fit.voice.is_log else "mean"
            return [f"The {average} of {fit.subject} is {fit.voice.level(float(fit.values.mean()))}."]
        if effect.kind == "noise":
            return sentences.noise(fit, effect.terms)
        forms = [
            f"{'One part' if len(terms) > 1 else 'It'} is {sentences.form(fit, term)}." for term in terms
        ]
        if len(effect.columns) > 1:
            names = join(fit.names[column] for column in effect.columns)
            if not effect.interacts:
                return [f"The inputs {names} act together, but their effects very nearly add up.", *forms]
            depends = f"about {percent(effect.interplay, 0.05)}" if effect.interplay < 0.95 else "almost all"
            return [
                f"The inputs {names} interact: {depends} of their effects depends on how they combine.",
                *forms,
            ]
        (response,), (column,) = effect.responses, effect.columns
        if all(
            len(term.factors) == 1 and isinstance(term.factors[0], Lin) and not term.gates for term in terms
        ):
            forms = [sentences.slope(fit, response, effect.terms)]
        clause = sentences.course(fit, response)
        is_elsewhere = any(column in columns for columns in self._terms if columns and len(columns) > 1)
        opening = f"Apart from its interactions, {clause}." if is_elsewhere else sentences.sentence(clause)
        return [opening, *forms[: None if not fit.labels(column) else 0]]

    @cached_property
    def roles(self) -> list[str]:
        """Which inputs act alone, which together, and which not at all."""
        # An input's share in one part may be all interaction, and yet be a trifle beside its whole effect.
        fit, wholes = self.fit, {response.column: response.variance for response in self.responses}
        sets = [
            [
                r.column
                for r in effect.responses
                if r.dependent_variance >= _NEARLY_ADDITIVE * wholes[r.column] > 0
            ]
            for effect in self.effects
            if effect.interacts
        ]
        sets = [each for each in sets if len(each) > 1 and not any(set(each) < set(other) for other in sets)]
        bound = {column for each in sets for column in each}
        together = list({frozenset(each): each for each in sets}.values())
        alone = [fit.names[column] for column in self.used if column not in bound]
        said = []
        if alone and len(self.used) > 1:
            said.append(f"Acting alone, or very nearly so: {join(alone, 8)}.")
        if together:
            lists = [join((fit.names[column] for column in columns), 8) for columns in together]
            said.append(f"Interacting, so that the effect of one depends on the others: {'; '.join(lists)}.")
        if self.left_out:
            given = " once the others are known" * bool(self.used)
            said.append(
                f"Left out, with no effect on the expected value found{given}: {join(self.left_out, 8)}."
            )
        return said

    @cached_property
    def sharing(self) -> dict[str, list[tuple[bool, str]]]:
        """For each text input that the model uses: what its categories share, and what they do not."""
        said = {self.fit.names[j]: sentences.sharing(self.fit, j) for j in self.used if self.fit.labels(j)}
        return {name: lines for name, lines in said.items() if lines}

    @cached_property
    def findings(self) -> list[str]:
        if self.is_constant:
            return [f"Every value of {self.fit.subject} is the same."]
        with one_thread():
            leading = list(map(self.course, self.responses[:_LEADING_INPUTS]))
            if self.is_surface and all(r.dependent_variance > 0.3 * r.variance for r in self.responses):
                leading = [sentences.extremes(self.fit, self.used)]
            shared = [
                sentences.shared_parts(name, said)
                for name, said in self.sharing.items()
                if self.fit.dataset.axis
            ]
            return [*leading, *self.roles, *shared, sentences.accuracy(self.fit)]

    @property
    def is_surface(self) -> bool:
        return len(self.used) == 2 and not any(map(self.fit.labels, self.used))

    @cached_property
    def notes(self) -> list[str]:
        fit = self.fit
        notes = [
            "The model is on the log scale, so effects multiply and their sizes are percentages."
        ] * fit.voice.is_log
        if gappy := [fit.names[column] for column in self.used if np.isnan(fit.dataset.x[:, column]).any()]:
            notes.append(
                f"Where {join(gappy, 6)} is missing, a number is taken at its mean, "
                "and text as a category of its own."
            )
        return notes

    def describe(self) -> str:
        lines = []
        for number, component in enumerate(self.components, 1):
            facts = [f"{share_of(component.variance_explained)} of the variance"] * (
                component.kind != "level"
            )
            facts += [f"evidence: {component.support}"] * bool(component.support)
            lines += [
                f"{number}. {component.name}" + f" ({'; '.join(facts)})" * bool(facts),
                f"   {component.text}",
            ]
        for name, said in self.sharing.items():
            lines += [f"Across {name}:", *(f"   {text}" for _, text in said)]
        return "\n".join([*lines, *self.findings, *self.notes])

    def summary(self) -> list[dict[str, Any]]:
        keys = ("name", "text", "kind", "period", "period_se", "amplitude", "evidence", "variance_explained")
        return [
            {key: getattr(component, key) for key in keys}
            | {
                "kernel": str(component.kernel),
                "changes": [],
                "inputs": [self.fit.names[j] for j in sorted(effect.columns)],
            }
            for component, effect in zip(self.components, self.effects, strict=True)
        ]

    def table_summary(self) -> dict[str, Any]:
        """What a table's summary has beyond a series'."""
        with one_thread():
            held = self.fit.held_out
        return {
            "inputs": self.fit.names,
            "inputs_left_out": self.left_out,
            "held_out": {"rmse": held.rmse, "r2": held.r2, "coverage_95": held.coverage},
        }

    def decompose(self, x: Floats | None = None) -> pd.DataFrame:
        """Each component's mean and standard deviation on the model's scale, at the data or at rows `x`."""
        model, x = self.fit.model, self.fit.dataset.x if x is None else x
        columns: dict[str, Floats] = {}
        with one_thread():
            for effect in self.effects:
                mean, variance = model.predict(x, effect.terms, level=effect.kind == "level", noise=True)
                columns |= {effect.name: mean, f"{effect.name}_sd": np.sqrt(variance)}
        return pd.DataFrame(columns)

    def components_csv(self, x: Floats | None = None) -> str:
        """The data's rows, then the rows `x`: their inputs, y, the fit and each component."""
        fit = self.fit
        rows = fit.dataset.x if x is None else np.concatenate([fit.dataset.x, x])
        parts = self.decompose(rows)
        total = parts[[effect.name for effect in self.effects]].sum(axis=1).to_numpy()
        values = fit.dataset.y if fit.dataset.exposure is None else fit.dataset.y / fit.dataset.exposure
        own = pd.DataFrame({"y": pd.Series(values), "fit": pd.Series(fit.model.transform.inverse(total))})
        inputs = labelled_rows(fit.dataset, rows, as_text=True).add_prefix("input ")
        frame = pd.concat([inputs, own, parts], axis=1)
        return frame.rename(columns=safe_cell).to_csv(index=False, lineterminator="\n")
