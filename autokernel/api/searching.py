"""`search` and `fit`, for one series or table."""

from typing import Any

from autokernel.api.result import SearchResult
from autokernel.api.settings import Settings
from autokernel.data import Dataset, load
from autokernel.kernels import Kernel, parse_kernel
from autokernel.search import fit_kernel
from autokernel.search import search as search_dataset


def search(data: Any, **options: Any) -> SearchResult:
    """Find the structure of `data`: a path, a DataFrame, a Series or a 1-D array."""
    settings = Settings.of(options)
    dataset = load(data, settings.read)
    return SearchResult(dataset, search_dataset(dataset, settings.search), settings.search)


def fit(data: Any, kernel: str | Kernel, **options: Any) -> SearchResult:
    """Fit one kernel, with no search. Its values are starts, unless written as `fixed(...)`."""
    settings = Settings.of(options)
    dataset = load(data, settings.read)
    outcome = fit_kernel(dataset, read_kernel(kernel, dataset), settings.search)
    return SearchResult(dataset, outcome, settings.search)


def read_kernel(kernel: str | Kernel, dataset: Dataset) -> Kernel:
    names = [column.name for column in dataset.columns]
    return kernel if isinstance(kernel, Kernel) else parse_kernel(kernel, names)
