"""Explanations of small planted series, for the tests of sentences, checks and pages."""

import re

import pandas as pd

from autokernel.data import ReadOptions, load
from autokernel.explain import Explanation
from autokernel.inference import Model
from autokernel.kernels import parse_kernel
from autokernel.search import SearchOptions, Space, fit_kernel, search


def series(y, freq="MS", start="2001-01-01", name="sales", extra=None, **reading):
    frame = pd.DataFrame({"ds": pd.date_range(start, periods=len(y), freq=freq), name: y, **(extra or {})})
    return load(frame, ReadOptions(time="ds", value=name, **reading))


def fitted(dataset, kernel, transform="none"):
    outcome = fit_kernel(dataset, parse_kernel(kernel), SearchOptions(transform=transform))
    return Explanation(dataset, outcome.best, outcome.space)


def searched(dataset, **options):
    outcome = search(dataset, SearchOptions(**options))
    return Explanation(dataset, outcome.best, outcome.space)


def held(dataset, scaled_kernel, transform="none"):
    """With the kernel's values as they are."""
    space = Space.of(dataset, SearchOptions(transform=transform))
    (problem,) = space.problems.values()
    return Explanation(dataset, Model(scaled_kernel, problem), space)


def only(explanation, kind):
    (component,) = [component for component in explanation.components if component.kind == kind]
    return component


def number_after(words, text):
    return float(re.search(rf"{words} ([-+]?[\d,]*\.?\d+)", text)[1].replace(",", ""))
