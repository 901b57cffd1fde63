"""The components as sections of a page, each with its plots and its figures of merit."""

from dataclasses import dataclass, field, replace

from autokernel.explain import Component, Explanation
from autokernel.explain.effects import dated_lines
from autokernel.explain.part import Part
from autokernel.explain.records import Account
from autokernel.explain.responses import Response, is_dated
from autokernel.report.part_plots import PartPlots
from autokernel.report.plots import Plot


@dataclass
class Section:
    """One component, or all the events and holidays. `parts_so_far` ends with this section's own."""

    title: str
    components: list[Component]
    parts_so_far: list[Part]
    plots: list[Plot] = field(default_factory=list)

    @property
    def share(self) -> float:
        return sum(component.variance_explained for component in self.components)

    @property
    def terms(self) -> tuple[int, ...]:
        return tuple(term for component in self.components for term in component.terms)

    @property
    def is_noise(self) -> bool:
        return self.parts_so_far[-1].is_noise


def sections(explanation: Explanation, plots: PartPlots) -> list[Section]:
    parts, components, accounts = explanation.parts, explanation.components, explanation.accounts
    dated = [place for place, part in enumerate(parts) if is_dated(part)]
    found: list[Section] = []
    for place, (part, component) in enumerate(zip(parts, components, strict=True)):
        name = f"{len(found) + 1:02} {component.name}"
        if place not in dated:
            section = Section(component.title, [component], parts[: place + 1])
            section.plots = _own_plots(plots, part, component, accounts[place], name)
        elif place == dated[-1]:
            name = f"{len(found) + 1:02} events"
            section = Section("Events and holidays", [components[at] for at in dated], parts[: place + 1])
            section.plots = [plots.dated_effects(dated_lines(parts), name)]
        else:
            continue
        if not section.is_noise:
            section.plots += plots.running_sum(section.parts_so_far, name)
        halves = [at for at, plot in enumerate(section.plots) if not plot.wide]
        if len(halves) % 2:
            section.plots[halves[0]] = replace(section.plots[halves[0]], wide=True, height=2.2)
        found.append(section)
    return found


def _own_plots(plots: PartPlots, part: Part, component: Component, account: Account, name: str) -> list[Plot]:
    if component.kind == "outliers":
        return [plots.outliers(component, name)]
    if not part.terms:
        return []  # The running sum shows a plain level well enough.
    own = [plots.alone(part, component, name)]
    if component.kind == "periodic":
        own += plots.cycle(part, component, account.profile, name)
    if isinstance(part, Response):
        own.append(plots.response(part, component, name))
    return own
