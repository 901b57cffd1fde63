"""An automatic statistician: finds the structure of a time series, explains it and forecasts it.

Start with `search`. Names are imported on first use, so that `autokernel --help` loads no numerical library.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from autokernel.errors import InputError
from autokernel.extras import has_sklearn, require_sklearn
from autokernel.version import __version__

if TYPE_CHECKING:
    from autokernel.api.estimators import KernelMatrix, KernelSearchClassifier, KernelSearchRegressor
    from autokernel.api.fitted_model import FittedModel
    from autokernel.api.many import ManyResults, load, search_many
    from autokernel.api.result import MisfitWarning, SearchResult
    from autokernel.api.searching import backtest, fit, search
    from autokernel.api.smoothers import KernelDensity, NadarayaWatson
    from autokernel.data import example_path
    from autokernel.kernels import parse_kernel

_HOMES = {
    "FittedModel": "api.fitted_model",
    "ManyResults": "api.many",
    "MisfitWarning": "api.result",
    "SearchResult": "api.result",
    "backtest": "api.searching",
    "example_path": "data",
    "fit": "api.searching",
    "load": "api.many",
    "parse_kernel": "kernels",
    "search": "api.searching",
    "search_many": "api.many",
}
# These are not in __all__, so that `import *` works without scikit-learn.
_SKLEARN_HOMES = {
    "KernelDensity": "api.smoothers",
    "KernelMatrix": "api.estimators",
    "KernelSearchClassifier": "api.estimators",
    "KernelSearchRegressor": "api.estimators",
    "NadarayaWatson": "api.smoothers",
}
__all__ = [
    "FittedModel",
    "InputError",
    "ManyResults",
    "MisfitWarning",
    "SearchResult",
    "backtest",
    "example_path",
    "fit",
    "load",
    "parse_kernel",
    "search",
    "search_many",
]


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name in _SKLEARN_HOMES:
            require_sklearn(name)
        elif name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{(_HOMES | _SKLEARN_HOMES)[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the subpackage `search` would otherwise hide the function `search`.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*__all__, *_HOMES, *(_SKLEARN_HOMES if has_sklearn() else ()), "__version__"})


sys.modules[__name__].__class__ = _Package
