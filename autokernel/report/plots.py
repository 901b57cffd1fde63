"""A plot as a recipe, so that one piece of code draws it for the page, for files and for matplotlib."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from autokernel.errors import InputError
from autokernel.files import write_whole
from autokernel.report.style import RC

HALF, WIDE = 4.3, 9.0
"""Widths in inches. A phone shows every plot at about the first."""
_LETTER = 0.085
_RIGHT = 4.5 * _LETTER
"""Room for half of a label such as "Apr 2023" on a tick at the very edge."""
_POSITIONS = re.compile(r' [dxy]="[^"]*"')
_DOTS = re.compile(r'<use [^>]*?( style="[^"]*")/>(?:\s*<use [^>]*?\1/>)+')


@dataclass(frozen=True)
class Plot:
    """`name` is for files and `alt` for readers who cannot see it. `height` is in inches."""

    name: str
    alt: str
    draw: Callable[[Axes], None]
    wide: bool = False
    title: str = ""
    height: float = 2.4


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(RC), warnings.catch_warnings():
        # An SVG keeps text as text, so the viewer's own fonts supply such letters.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def label(text: str, most: int = 32) -> str:
    """A user's text, on one short line that XML can hold."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def is_narrow(ax: Axes) -> bool:
    return ax.figure.bbox.width / ax.figure.dpi < 6


def _drawn(plot: Plot, width: float) -> Figure:
    """Margins come from counting letters. A layout engine would draw everything twice."""
    height = plot.height
    figure = Figure((width, height), facecolor="white")
    ax = figure.add_axes((0.15, 0.15, 0.8, 0.8))
    plot.draw(ax)
    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.yaxis.get_majorticklocs()))
    left = (
        0.12
        + _LETTER * max((len(tick) + tick.count("%") for tick in ticks), default=0)
        + 0.22 * bool(ax.get_ylabel())
    )
    bottom, top = 0.3 + 0.2 * bool(ax.get_xlabel()), 0.3 if ax.get_legend() else 0.1
    ax.set_position((left / width, bottom / height, 1 - (left + _RIGHT) / width, 1 - (bottom + top) / height))
    ax.yaxis.set_label_coords(0.18 / width, (bottom + height - top) / 2 / height, figure.transFigure)
    ax.xaxis.set_label_coords((left + width - _RIGHT) / 2 / width, 0.2 / height, figure.transFigure)
    return figure


def _encoded(figure: Figure, kind: str) -> bytes:
    out = io.BytesIO()
    figure.savefig(out, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
    return out.getvalue()


def svg(plot: Plot, width: float) -> bytes:
    """For a page: no preamble, positions to a tenth of a point, and a run of dots styled only once."""
    with styled():
        text = _encoded(_drawn(plot, width), "svg").decode()
    text = re.sub(r"<metadata>.*?</metadata>", "", text[text.index("<svg") :], flags=re.DOTALL)
    text = re.sub(r"<(?:path|use) [^>]*>", lambda tag: _POSITIONS.sub(_shortened, tag[0]), text)
    text = _DOTS.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '').replace('xlink:', '')}</g>", text)
    return re.sub(r"\s*\n\s*", " ", text).encode()


def _shortened(positions: re.Match[str]) -> str:
    text = re.sub(r"(\d\d\.\d|\.\d\d)\d+", r"\1", positions[0])
    return text if "C" in text or "Q" in text else text.replace("L ", "")  # After a move, lines are implied.


def save_plots(plots: Iterable[Plot], folder: str | os.PathLike[str]) -> list[Path]:
    """Write each plot as PDF and SVG."""
    target, written = Path(folder).expanduser(), []
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for plot in plots:
        stem = "-".join(re.findall(r"[a-z0-9]+", plot.name.lower()))[:80]
        with styled():
            figure = _drawn(plot, WIDE if plot.wide else HALF)
            for kind in ("pdf", "svg"):
                written.append(target / f"{stem}.{kind}")
                write_whole(written[-1], _encoded(figure, kind))
    return written


def stacked(plots: Sequence[Plot]) -> Figure:
    """One pyplot figure with the plots one above another, for the user to show or change."""
    from matplotlib import pyplot

    with styled():
        size = (WIDE, sum(plot.height + 0.3 for plot in plots))
        figure, grid = pyplot.subplots(len(plots), figsize=size, squeeze=False, layout="constrained")
        for plot, ax in zip(plots, grid[:, 0], strict=True):
            plot.draw(ax)
            ax.set_title(label(plot.title, 80))
    return figure
