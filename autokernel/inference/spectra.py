"""SE and the smoother Materns as sums of modes Re(a exp(-z |d| / lengthscale)).

Each sum has a rational spectrum that is never negative, so it is a valid kernel at any accuracy.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from autokernel.arrays import Floats

Modes = tuple[tuple[complex, complex], ...]

# (a, z) at 2, 4, ... 14 columns, as printed by benchmarks/se_spectrum.py.
_SE: tuple[Modes, ...] = (
    (((1 - 0.8188453294443128j), (0.7484708625230789 - 0.914056459271751j)),),
    (
        ((1.157676224507725 - 1.1685705927596075j), (1.090825010854563 - 0.7440031129814203j)),
        ((-0.15767622450772495 - 0.09117841394603374j), (1.1586118808634334 - 2.3110346544676115j)),
    ),
    (
        ((1.3989516229712098 - 1.5397621050798453j), (1.3619494963525702 - 0.6243310264686287j)),
        ((-0.4012162761004948 - 0.23012986453204717j), (1.4063748921227512 - 1.9005810544050739j)),
        ((0.002264653129284942 + 0.01651277599530641j), (1.497107628824202 - 3.2865658321060027j)),
    ),
    (
        ((1.6892225700957968 - 1.9141517169722002j), (1.556877408306346 - 0.5538499807576859j)),
        ((-0.6855588847782715 - 0.3944301155114289j), (1.5901300351442018 - 1.6755544741916568j)),
        ((-0.004289544559739854 + 0.06707971319449153j), (1.6604877826120399 - 2.844257307618485j)),
        ((0.000625859242214808 - 0.000851408473906716j), (1.7678780041199258 - 4.13235013717332j)),
    ),
    (
        ((1.9396417313614693 + 2.1129928834300227j), (1.6731631710273918 + 0.5022089373600956j)),
        ((-0.9005964014810967 - 0.6244120004284883j), (1.6981330058074224 - 1.515013471120996j)),
        ((-0.04498908134467123 + 0.14338791043234933j), (1.750720465785767 - 2.5543990544053776j)),
        ((-5.221068793599404e-05 - 2.386572461821712e-06j), (1.9472689820054707 - 4.863565256736651j)),
        ((0.005995962152234419 - 0.001984945092054842j), (1.83429199507213 - 3.6473754855148957j)),
    ),
    (
        ((2.1925882093044717 - 2.3037946089805486j), (1.7687219941725725 - 0.4639532391450584j)),
        ((-1.0929884649986794 - 0.8736637069086857j), (1.7885510043203134 - 1.397451776412957j)),
        ((-0.11819997234933045 + 0.23257713412780803j), (1.8300324335997937 - 2.3482443032625357j)),
        ((0.018901942833772466 + 0.0008674585924446216j), (1.896172807419598 - 3.331094431864829j)),
        ((-0.0003028902700224057 - 0.0003285505057642684j), (1.9900066322887475 - 4.370914794496009j)),
        ((1.1754797880846713e-06 + 1.7614265785206053e-06j), (2.1104821812216192 - 5.536730773083919j)),
    ),
    (
        ((2.5858076549272377 - 2.681048900727247j), (1.8895875427590634 - 0.4288282853066692j)),
        ((-1.396429978688649 - 1.1934136332753256j), (1.9018708849003525 - 1.2916357381305277j)),
        ((-0.23327632261397355 + 0.3655627101396136j), (1.9292238016415 - 2.1693283259237433j)),
        ((0.04443172443186116 + 0.012649119053406365j), (1.9756304642695235 - 3.0715149185410193j)),
        ((-1.0762704084907874e-05 + 2.73147356451239e-05j), (2.1405485474069974 - 5.009895160033096j)),
        ((3.052258776744237e-08 - 8.01425333017626e-08j), (2.2611539973220123 - 6.13746557388889j)),
        ((-0.0005223458749795703 - 0.0019388826575141437j), (2.0451055779347875 - 4.01064822011494j)),
    ),
)
SE_ORDERS = len(_SE)
MATERN32, MATERN52, NO_DECAY = range(SE_ORDERS, SE_ORDERS + 3)
"""Rows of `mode_table`, after those of SE."""

LOWEST_SNR, SNR_STEP = -2.0, 0.25
"""The powers of ten at which `se_errors` is tabulated."""


def _matern(order: int, spread: float) -> Modes:
    """The spectrum 1 / ((1 + w^2)^order + spread^order), which parts Matern's repeated pole."""
    poles = spread * np.exp(1j * np.pi * (2 * np.arange(order) + 1) / order) - 1
    rates = np.sqrt(-poles)
    amplitudes = np.array([1 / np.prod(pole - np.delete(poles, k)) for k, pole in enumerate(poles)]) / rates
    amplitudes, rates = amplitudes / amplitudes.real.sum(), rates * np.sqrt(2 * order - 1)
    real = ((amplitudes[1].real, rates[1].real),) if order == 3 else ()
    return ((2 * amplitudes[0], rates[0]), *real)


@cache
def mode_table() -> NDArray[np.complex128]:
    """(family, mode, a or z), padded with zeros."""
    families = (*_SE, _matern(2, 0.003), _matern(3, 0.03), ((1, 0),))
    table = np.zeros((len(families), SE_ORDERS, 2), complex)
    for row, modes in zip(table, families, strict=True):
        row[: len(modes)] = modes
    return table


@cache
def se_errors() -> Floats:
    """For each order and signal-to-noise ratio: the variance of the NLL's error, per lengthscale spanned."""
    frequencies = np.geomspace(0.05, 300, 160)
    a, z = np.moveaxis(mode_table()[:SE_ORDERS, :, :, None], 2, 0)
    spectra = np.abs((2 * a * z / (z * z + frequencies**2)).real.sum(axis=1))
    exact = np.sqrt(2 * np.pi) * np.exp(-np.minimum(frequencies**2 / 2, 100))
    ratios = 10 ** np.arange(LOWEST_SNR, 14, SNR_STEP)[:, None]
    errors = np.log((spectra[:, None] * ratios + 1) / (exact * ratios + 1))
    return np.ascontiguousarray(np.trapezoid(errors**2, frequencies) / (2 * np.pi))
