"""Writing our own tables, and reading them back."""

from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import pandas as pd

from mcnet.tables.spelling import FORMULA, unescaped


def write_table(table: pd.DataFrame, path: Path | TextIO, separator: str = "\t") -> None:
    """Write a table with n/a for what is missing.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    table = _with_text(table, lambda text: "'" + text if FORMULA.match(text) else text)
    table.to_csv(path, sep=separator, index=False, na_rep="n/a", float_format="%.7g")


def read_own_table(path: Path, text: bool = False) -> pd.DataFrame:
    """Read what `write_table` wrote; with `text`, without taking any column for numbers."""
    names = str if text else dict.fromkeys(("participant_id", "session_id", "site", "name"), str)
    table = pd.read_csv(path, sep="\t", na_values=["n/a"], keep_default_na=False, dtype=names)
    return _with_text(table, unescaped)


def _with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """Make `change` to a table's headings and to every cell of text."""
    table = table.rename(columns=lambda name: change(name) if isinstance(name, str) else name)
    for name in table.select_dtypes(object):
        texts = (cell for cell in table[name].unique() if isinstance(cell, str))
        if changed := {text: change(text) for text in texts if change(text) != text}:
            table[name] = table[name].replace(changed)
    return table
