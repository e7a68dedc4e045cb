"""One scan's row of the feature tables, as a small file."""

import json
from pathlib import Path

import numpy as np


def save_measures(path: Path, values: dict[str, float]) -> None:
    path.write_text(json.dumps({name: None if np.isnan(v) else v for name, v in values.items()}))


def load_measures(path: Path) -> dict[str, float]:
    return {name: np.nan if v is None else v for name, v in json.loads(path.read_text()).items()}
