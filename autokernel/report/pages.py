"""Filling in templates. Everything is escaped, and every picture is embedded."""

import base64
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from autokernel.explain import words
from autokernel.report.plots import HALF, WIDE, Plot, svg
from autokernel.version import __version__


def data_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def picture(plot: Plot) -> Markup:
    """A wide plot is drawn a second time for phones, where shrinking it would make its text unreadable."""
    narrow = data_address(svg(plot, HALF), "image/svg+xml")
    image = Markup('<img src="{}" alt="{}">').format(narrow, plot.alt)
    if plot.wide:
        wide = data_address(svg(plot, WIDE), "image/svg+xml")
        source = Markup('<source media="(min-width: 640px), print" srcset="{}">').format(wide)
        image = Markup("<picture>{}{}</picture>").format(source, image)
    caption = Markup("<figcaption>{}</figcaption>").format(plot.title) if plot.title else ""
    return Markup('<figure class="{}">{}{}</figure>').format("wide" if plot.wide else "half", caption, image)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("autokernel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(picture=picture, version=__version__)
    environment.filters.update(
        figure=words.figure,
        percent=words.percent,
        share=words.share_of,
        capital=words.capital,
        listed=words.join,
        heading=words.heading,
        count="{:,}".format,
    )
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)
