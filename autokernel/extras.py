"""Saying what to install when an optional library is missing."""

from importlib.util import find_spec


def has_sklearn() -> bool:
    return find_spec("sklearn") is not None


def require_sklearn(feature: str) -> None:
    if not has_sklearn():
        raise ImportError(f"{feature} needs scikit-learn. Install the extra: pip install '.[sklearn]'")
