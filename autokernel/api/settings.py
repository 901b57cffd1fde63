"""Sorting a user's keyword options into those for reading, for searching and for running."""

import difflib
import os
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from autokernel.data import ReadOptions
from autokernel.errors import InputError
from autokernel.search import SearchOptions
from autokernel.search.workers import Workers, choose_workers

MOST_JOBS = 512


@dataclass(frozen=True)
class RunOptions:
    """Where and how visibly the work is done. None of it changes the result.

    `scheduler` is the address of a Dask scheduler, or a `distributed.Client`. `wait` is how many seconds
    it may be without workers.
    """

    n_jobs: int | None = None
    scheduler: Any = None
    wait: float = 600.0
    checkpoint: str | os.PathLike[str] | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise InputError(
                f"The number of jobs must be 1 or more, or -1 for every core, not {self.n_jobs!r}."
            )
        if (self.n_jobs or 0) > MOST_JOBS:
            raise InputError(f"The number of jobs is limited to {MOST_JOBS}. For more, use a scheduler.")
        if self.n_jobs is not None and self.scheduler is not None:
            raise InputError(
                "Give a number of jobs or a scheduler, not both. A scheduler uses all its workers."
            )
        if self.checkpoint is not None and not isinstance(self.checkpoint, str | os.PathLike):
            raise InputError(f"The checkpoint must be a folder, not {self.checkpoint!r}.")
        if not (isinstance(self.wait, Real) and self.wait >= 0):
            raise InputError(f"The wait for workers must be a number of seconds, not {self.wait!r}.")

    def workers(self, most: int, is_long: bool = False) -> Workers:
        return choose_workers(self.n_jobs, self.scheduler, self.wait, most, is_long)


_GROUPS = [[field.name for field in fields(kind)] for kind in (ReadOptions, SearchOptions, RunOptions)]
OPTION_NAMES = [name for names in _GROUPS for name in names]


class Settings(NamedTuple):
    read: ReadOptions
    search: SearchOptions
    run: RunOptions

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Settings":
        for name in options:
            if name not in OPTION_NAMES:
                close = difflib.get_close_matches(name, OPTION_NAMES, 1)
                hint = (
                    f"Did you mean {close[0]!r}?" if close else f"The options are {', '.join(OPTION_NAMES)}."
                )
                raise InputError(f"There is no option {name!r}. {hint}")
        given = {name: value for name, value in options.items() if value is not None}
        read, search, run = ({n: given[n] for n in names if n in given} for names in _GROUPS)
        return cls(ReadOptions(**read), SearchOptions(**search), RunOptions(**run))
