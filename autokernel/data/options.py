"""What a user may say about how to read the data, and the limits on what is read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autokernel.errors import InputError

MIN_ROWS = 5
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
MAX_BYTES = 500_000_000
MAX_HORIZON = 1_000_000

ColumnKey = str | int


@dataclass(frozen=True)
class ReadOptions:
    """A column is a name, or a position from 1. `time` and `error` may also be arrays."""

    time: Any = None
    value: ColumnKey | None = None
    error: Any = None
    id: ColumnKey | None = None
    joint: bool = False
    classify: bool | None = None
    regressors: Sequence[ColumnKey] = ()
    inputs: Sequence[ColumnKey] = ()
    exposure: ColumnKey | None = None
    holidays: str | None = None
    events: Mapping[str, Any] | str | os.PathLike[str] | None = None
    where: Mapping[Any, Any] | Sequence[Any] = ()
    sheet: ColumnKey | None = None
    date_format: str | None = None
    timezone: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for name in ("regressors", "inputs", "where"):
            given = getattr(self, name)
            if not isinstance(given, Mapping):
                several = () if given is None else (given,) if isinstance(given, str | int) else tuple(given)
                object.__setattr__(self, name, several)
        if self.joint and self.id is None:
            raise InputError("--joint fits several series together, so it needs --id COLUMN to name them.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")


def check_size(rows: int, columns: int) -> None:
    sizes = (
        ("rows", rows, MAX_ROWS),
        ("columns", columns, MAX_COLUMNS),
        ("cells", rows * columns, MAX_CELLS),
    )
    for what, size, limit in sizes:
        if size > limit:
            raise InputError(f"The data has {size:,} {what}, and the limit is {limit:,}.")
