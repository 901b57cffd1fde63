"""Sorting a user's keyword options into those for reading, for searching and for running."""

import difflib
import os
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, NamedTuple

from autokernel.data import ReadOptions
from autokernel.errors import InputError
from autokernel.search import SearchOptions


@dataclass(frozen=True)
class RunOptions:
    """Where and how visibly the work is done. None of it changes the result.

    `scheduler` is the address of a Dask scheduler, or a `distributed.Client`.
    """

    n_jobs: int | None = None
    scheduler: Any = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise InputError(
                f"The number of jobs must be a whole number from 1 up, or -1 for every core, not {self.n_jobs!r}."
            )


class Settings(NamedTuple):
    read: ReadOptions
    search: SearchOptions
    run: RunOptions

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Settings":
        groups = {kind: [f.name for f in fields(kind)] for kind in (ReadOptions, SearchOptions, RunOptions)}
        known = [name for names in groups.values() for name in names]
        for name in options:
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                hint = f"Did you mean {close[0]!r}?" if close else f"The options are {', '.join(known)}."
                raise InputError(f"There is no option {name!r}. {hint}")
        given = {name: value for name, value in options.items() if value is not None}
        return cls(*(kind(**{n: given[n] for n in names if n in given}) for kind, names in groups.items()))
