"""Which kernels are semiseparable in time, and the columns that stand for one at given values."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtrc

from autokernel.arrays import Floats, Ints
from autokernel.inference import modes, spectra
from autokernel.inference.covariance import Covariance, Tilt
from autokernel.inference.layout import Layout
from autokernel.kernels import SE, Cos, Matern12, Matern32, Matern52, Per

_FAMILIES = {SE: 0, Matern32: spectra.MATERN32, Matern52: spectra.MATERN52}
_KINDS = {Matern12: modes.ROUGH, Per: modes.PERIODIC, Cos: modes.COSINE}
_POWERS = np.arange(48)


@dataclass(frozen=True)
class Tables:
    """The tables of `modes`, and the rows of terms that need their own envelopes, with any curve's place."""

    terms: Ints
    factors: Ints
    special: dict[int, int | None]


def tables_of(layout: Layout) -> Tables | None:
    """None if some term is not semiseparable."""
    if "semiseparable" not in layout.solver_notes:
        layout.solver_notes["semiseparable"] = _tables(layout)
    return layout.solver_notes["semiseparable"]


def _tables(layout: Layout) -> Tables | None:
    terms, factors, special = [], [], dict[int, int | None]()
    for row, number in enumerate(layout.signal_terms):
        term, family, decay_at, curve, is_locked = layout.terms[number], spectra.NO_DECAY, -1, None, True
        for place in term.stationary:
            node, at = layout.nodes[place], layout.first[place] + 1
            if isinstance(node.input, int) and node.input and type(node) is SE and curve is None:
                curve = place
            elif node.input:
                return None
            elif type(node) in _KINDS:
                factors.append((row, _KINDS[type(node)], at))  # type: ignore[index]
                is_locked &= isinstance(node, Matern12) or "period" in node.fixed
            elif type(node) in _FAMILIES and decay_at < 0:
                family, decay_at = _FAMILIES[type(node)], at  # type: ignore[index]
            else:
                return None
        if any(layout.nodes[place].input for place in term.walks):
            return None
        if term.walks or curve is not None:
            special[row] = curve
        curve_at = -1 if curve is None else layout.first[curve] + 1
        terms.append(
            (number, family, decay_at, is_locked, len(term.walks), *[term.envelope] * 3, 1, curve_at)
        )
    return Tables(
        np.array(terms, np.int64).reshape(-1, 10), np.array(factors, np.int64).reshape(-1, 3), special
    )


class LowRank:
    """`rank` is -1 if the kernel needs over `max_rank` columns at this tolerance.

    An SE on a regressor r is a sum of rank-one terms, with envelopes exp(-s^2 / 2) s^k / sqrt(k!), s = r / l.
    """

    def __init__(
        self,
        tables: Tables,
        covariance: Covariance,
        strengths: Floats,
        step: float,
        tolerance: float,
        max_rank: int,
    ) -> None:
        self._special, self._terms = tables.special, tables.terms.copy() if tables.special else tables.terms
        self._term_count, following = len(covariance.variances), len(covariance.envelopes)
        self.rank = -1
        for row, curve in tables.special.items():
            copies = 1
            if curve is not None:
                enough = pdtrc(_POWERS, covariance.shape(curve)[0] ** -2) * strengths[row] < tolerance
                if not enough[-1]:
                    return
                copies = int(enough.argmax()) + 2
            self._terms[row, modes.LEFT : modes.COPIES + 1] = following, following + copies, copies
            following += 2 * copies
        times = covariance.x[:, 0]
        self._modes, self.rank = modes.list_modes(
            self._terms,
            tables.factors,
            covariance.values,
            covariance.variances,
            covariance.layout.scale_powers,
            strengths,
            spectra.mode_table(),
            spectra.se_errors(),
            max(times[-1] - times[0], 1e-9),
            step,
            tolerance,
            max_rank,
        )

    def lay_out(self) -> tuple[Floats, Ints, Floats, Floats]:
        return modes.lay_out(self._modes, self.rank, self._terms, self._term_count)

    def envelopes(self, covariance: Covariance) -> Floats:
        """The covariance's envelopes on its rows, then those of random walks and curves."""
        blocks = [covariance.envelopes]
        for row, curve in self._special.items():
            term = covariance.layout.terms[self._terms[row, modes.NUMBER]]
            left = np.empty((self._terms[row, modes.COPIES], len(covariance.x)))
            left[0] = covariance.envelopes[term.envelope]
            if curve is not None:
                scaled = _in_lengthscales(covariance, curve)
                left[0] *= np.exp(-(scaled**2) / 2)
                for power in range(1, len(left)):
                    np.multiply(left[power - 1], scaled / math.sqrt(power), out=left[power])
            blocks += [left, math.prod(map(covariance.walked, term.walks), start=left)]
        return np.concatenate(blocks) if self._special else covariance.envelopes

    def curve_tilts(self, covariance: Covariance) -> list[Tilt]:
        """How a curve's lengthscale moves all its envelopes alike. The rest is in the Jacobian."""
        return [
            Tilt(
                self._terms[row, modes.CURVE_AT],
                np.eye(self._term_count)[self._terms[row, modes.NUMBER]],
                _in_lengthscales(covariance, curve) ** 2,
            )
            for row, curve in self._special.items()
            if curve is not None
        ]


def _in_lengthscales(covariance: Covariance, place: int) -> Floats:
    scaled = covariance.x[:, covariance.nodes[place].input] / covariance.shape(place)[0]
    return np.clip(scaled, -12, 12)
