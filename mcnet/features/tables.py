"""The parts of a feature folder, as a task reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from mcnet.errors import InputError
from mcnet.tables.own import read_own_table
from mcnet.tables.spelling import plain


@dataclass(frozen=True)
class FeatureTables:
    """Our own tables and folders by name, as in `TaskSpec.tables`. No other can be read."""

    parts: Mapping[str, Path | pd.DataFrame]
    origin: str = ""  # what messages call them

    def table(self, name: str) -> pd.DataFrame:
        """Read a table. The clinical one stays text, since its codes are not all numbers."""
        part = self.parts[name]
        return read_own_table(part, text=name == "clinical") if isinstance(part, Path) else part

    def folder(self, name: str) -> Path:
        """Give the path of a folder of runs."""
        return cast(Path, self.parts[name])


def by_name(table: pd.DataFrame, wanted: list[str], where: str) -> pd.DataFrame:
    """Take a model's columns in the model's order, however the table spells and orders them."""
    names = {plain(name): name for name in table}
    if missing := [name for name in wanted if plain(name) not in names]:
        raise InputError(
            f"{where} lacks {len(missing)} of the model's columns, such as {missing[0]}. "
            "Name them as in the model's model.json."
        )
    return table[[names[plain(name)] for name in wanted]].set_axis(wanted, axis=1)
