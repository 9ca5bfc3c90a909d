"""One HTML file of words, tables and plots, which needs nothing from outside itself."""

import base64
import math
from collections.abc import Iterable
from dataclasses import dataclass

import jinja2
import pandas as pd


@dataclass(frozen=True)
class Section:
    title: str
    text: tuple[str, ...] = ()
    table: pd.DataFrame | None = None
    images: tuple[bytes, ...] = ()


def _to_cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def render_page(title: str, lead: str, sections: Iterable[Section], simulated: bool) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("postureops.reports"), autoescape=True)
    pages.filters |= {"cell": _to_cell, "base64": lambda image: base64.b64encode(image).decode()}
    return pages.get_template("page.html").render(
        title=title, lead=lead, sections=sections, simulated=simulated
    )
