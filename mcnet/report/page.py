"""Filling the HTML templates. Everything that goes in is escaped."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd


def cell(value: Any) -> str:
    """Format a value for a table."""
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mcnet.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["cell"] = cell


def data_url(image: bytes, kind: str = "webp") -> str:
    """Encode a picture for embedding in a page."""
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def write_page(template: str, path: Path, **values: Any) -> None:
    """Fill a template with `values`, and write it to `path`."""
    path.write_text(_TEMPLATES.get_template(template).render(values), "utf-8")
