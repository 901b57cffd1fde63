"""Clean data, ready for a search."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from autokernel.arrays import Floats, Ints
from autokernel.data.axis import TimeAxis
from autokernel.data.events import holiday_dates, indicator
from autokernel.data.options import ReadOptions
from autokernel.data.reading import Reading
from autokernel.data.times import INSTANT, Times
from autokernel.errors import InputError

Role = Literal["time", "regressor", "event", "holiday", "input"]


@dataclass(frozen=True)
class Column:
    """One column of x. For a text column, x holds positions in `categories`."""

    name: str
    role: Role
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows sorted by time and then value. A table with no time keeps its order.

    Column 0 of `x` is the encoded time when there is an `axis`.
    """

    x: Floats
    y: Floats
    axis: TimeAxis | None
    columns: tuple[Column, ...]
    error: Floats | None = None
    exposure: Floats | None = None
    value_name: str = "value"
    value_unit: str = ""
    value_categories: tuple[str, ...] | None = None
    reading: Reading = field(default_factory=Reading)
    events: dict[str, np.ndarray] = field(default_factory=dict)
    holidays: str | None = None

    @property
    def n(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> "Dataset":
        """Some rows, by position, mask or slice. They stay in order, and keep the same encoding."""
        return self.reordered(np.sort(np.arange(self.n)[rows]))

    def reordered(self, rows: Ints) -> "Dataset":
        error, exposure = (None if values is None else values[rows] for values in (self.error, self.exposure))
        axis = self.axis.take(rows) if self.axis else None
        return replace(self, x=self.x[rows], y=self.y[rows], axis=axis, error=error, exposure=exposure)

    def calendar_columns(self, times: Times) -> dict[int, Floats]:
        """The columns of x that follow from the time alone, by position."""
        assert self.axis
        holidays = holiday_dates(self.holidays, times) if self.holidays else {}
        found = {0: self.axis.numbers(times)}
        for place, column in enumerate(self.columns):
            if column.role in ("event", "holiday"):
                dates = (self.events if column.role == "event" else holidays).get(column.name)
                found[place] = (
                    np.zeros(len(found[0])) if dates is None else indicator(self.axis, times, dates)
                )
        return found

    def design(self, times: Any, future: Any = None) -> Floats:
        """Rows of x for new times, in the order asked. `future` gives the regressors' values.

        Where the data has inputs, `times` may be a frame or an array that holds every column.
        """
        from autokernel.data.design import design

        return design(self, times, future)

    def extended(self, new_rows: Any, options: ReadOptions | None = None) -> "Dataset":
        """This data with more rows, which replace old ones at the same time.

        They are read as the old ones were, except where `options` says otherwise. Its events add dates.
        """
        from autokernel.data.updates import extend

        return extend(self, new_rows, options)

    def to_frame(self) -> pd.DataFrame:
        """The columns ds and y, then the others under their own names, with text as text."""
        named: list[tuple[str, Any]] = [("ds", self.axis.index)] if self.axis else []
        named.append(("y", _labelled(self.y, self.value_categories)))
        named += [
            (name, values) for name in ("error", "exposure") if (values := getattr(self, name)) is not None
        ]
        named += [
            (c.name, _labelled(x, c.categories))
            for c, x in zip(self.columns, self.x.T, strict=True)
            if c.role != "time"
        ]
        frame = pd.DataFrame({place: values for place, (_, values) in enumerate(named)})
        names = [name for name, _ in named]
        if "y" in names[names.index("y") + 1 :]:
            names[names.index("y")] = self.value_name
        return frame.set_axis(names, axis=1)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, with null for a missing cell."""
        given = self.x[:, [column.role in ("regressor", "input") for column in self.columns]]
        return {
            "axis": self.axis.to_dict() if self.axis else None,
            "columns": [
                {"name": c.name, "role": c.role, "categories": c.categories and list(c.categories)}
                for c in self.columns
            ],
            "cells": np.where(np.isnan(given), np.array(None), given).T.tolist(),
            "y": self.y.tolist(),
            "error": None if self.error is None else self.error.tolist(),
            "exposure": None if self.exposure is None else self.exposure.tolist(),
            "value_name": self.value_name,
            "value_unit": self.value_unit,
            "value_categories": self.value_categories and list(self.value_categories),
            "reading": asdict(self.reading) | {"notes": list(self.reading.notes)},
            "events": {
                name: (t.astype(str) if t.dtype.kind == "M" else t).tolist()
                for name, t in self.events.items()
            },
            "holidays": self.holidays,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Dataset":
        try:
            return _restore(data)
        except (
            KeyError,
            IndexError,
            TypeError,
            ValueError,
            AttributeError,
            OverflowError,
            StopIteration,
        ) as error:
            raise InputError(f"The saved data is damaged ({type(error).__name__}: {error}).") from error


def _labelled(codes: Floats, categories: tuple[str, ...] | None) -> Any:
    if categories is None:
        return codes
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(np.int64), list(categories))


def _restore(data: dict[str, Any]) -> Dataset:
    def labels(given: Any) -> tuple[str, ...] | None:
        return None if given is None else tuple(map(str, given))

    count = len(data["y"])
    y, error, exposure = (
        None if data[name] is None else np.array(data[name], np.float64).reshape(count)
        for name in ("y", "error", "exposure")
    )
    axis = TimeAxis.from_dict(data["axis"]) if data["axis"] else None
    columns = tuple(Column(str(c["name"]), c["role"], labels(c["categories"])) for c in data["columns"])
    reading = data["reading"]
    assert y is not None
    dataset = Dataset(
        np.empty((count, len(columns))),
        y,
        axis,
        columns,
        error,
        exposure,
        str(data["value_name"]),
        str(data["value_unit"]),
        labels(data["value_categories"]),
        Reading(
            labels(reading["notes"]) or (),
            {k: int(n) for k, n in reading["left_out"].items()},
            dict(reading["habits"]),
        ),
        {
            name: np.array(t, INSTANT if axis and axis.is_dates else np.float64)
            for name, t in data["events"].items()
        },
        data["holidays"],
    )
    known, cells = dataset.calendar_columns(axis.times) if axis else {}, iter(data["cells"])
    for place in range(len(columns)):
        dataset.x[:, place] = (known[place] if place in known else np.array(next(cells), np.float64)).reshape(
            count
        )
    numbers = [values for values in (y, error, exposure, *known.values()) if values is not None]
    if (
        not count
        or not columns
        or not all(np.isfinite(values).all() for values in numbers)
        or np.isinf(dataset.x).any()
    ):
        raise ValueError("a number is missing")
    if any(c.role not in get_args(Role) for c in columns) or (axis and (np.diff(axis.x) < 0).any()):
        raise ValueError("the columns or the order of the rows are wrong")
    ReadOptions(**dataset.reading.habits)
    dataset.to_frame()  # This checks the zone, and each code against its labels.
    return dataset
