"""What an explanation is made of."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from autokernel.arrays import Floats
from autokernel.explain.words import capital, strength
from autokernel.kernels import Kernel
from autokernel.search import Alias

Kind = Literal["level", "trend", "smooth", "periodic", "noise", "regressor", "outliers"]


class Curve(NamedTuple):
    """A posterior mean and standard deviation along `x`, on the model's scale."""

    x: Floats
    mean: Floats
    sd: Floats


class Profile(NamedTuple):
    """A cycle folded at `period`. `curve` is its average, at the times of one pass.

    `passes` has a row for each whole pass, and `starts` says when each began. A phase never seen is NaN.
    """

    period: float
    curve: Curve
    passes: Floats
    starts: Floats

    @property
    def keeps_shape(self) -> bool:
        """Whether the average keeps most of a typical pass's swing, and so can stand for them all."""
        swings = np.nanmax(self.passes, axis=1) - np.nanmin(self.passes, axis=1)
        return bool(np.nanmax(self.curve.mean) - np.nanmin(self.curve.mean) >= 0.6 * np.median(swings))


@dataclass
class Account:
    """What there is to say of one part. `outlook` is what it assumes about the future."""

    headline: str
    outlook: str
    details: list[str] = field(default_factory=list)
    amplitude: float | None = None
    profile: Profile | None = None


@dataclass(frozen=True)
class Component:
    """Terms of a model that a reader sees as one part. Times and lengths are in the axis's numbers.

    `amplitude` is half a cycle's swing, or the standard deviation of variation or noise, or the signed size
    of a trend, step or effect. It is on the model's scale. `evidence` is the BIC lost without the
    component, and `net_evidence` is what is left of that after the price of searching for it.
    """

    name: str
    kind: Kind
    terms: tuple[int, ...]
    kernel: Kernel
    headline: str
    text: str
    outlook: str
    period: float | None
    period_se: float | None
    aliases: tuple[Alias, ...]
    amplitude: float | None
    changes: tuple[float, ...]
    change_intervals: tuple[tuple[float, float] | None, ...]
    evidence: float | None
    net_evidence: float | None
    variance_explained: float

    @property
    def support(self) -> str | None:
        """The evidence in words, from "none" to "very strong"."""
        return None if self.net_evidence is None else strength(self.net_evidence)

    @property
    def title(self) -> str:
        """A name that the user gave is left as they wrote it."""
        return self.name if self.kind == "regressor" else capital(self.name)
