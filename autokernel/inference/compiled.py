"""The one way in which this package calls numba."""

from collections.abc import Callable
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, and keep the machine code if there is anywhere to write it."""
    try:
        return njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:
        return njit(**_OPTIONS, **options)(function)


def vectorised(function: Callable[..., Any]) -> Any:
    """For long loops. The compiler may reorder sums, so that it can take several floats at a time."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Callable[..., Any]) -> Any:
    """For a function that only compiled code calls. Keep it in its callers' file, which keys their cache."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return njit(**options)(function)
