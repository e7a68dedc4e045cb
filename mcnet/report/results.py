"""What a finished output folder holds, read once for the summary and the report."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from mcnet import paths
from mcnet.catalogue.tasks import TASK_SPECS
from mcnet.tables.own import read_own_table

TITLES = {name: task.title for name, task in TASK_SPECS.items()}


@dataclass
class Results:
    """A finished output folder, as `mcnet.run` returns it."""

    output: Path

    @cached_property
    def scans(self) -> pd.DataFrame:
        """qc/scans.tsv, with `verdict` telling those left out from those that failed."""
        scans = read_own_table(self.output / paths.QC)
        return scans.assign(verdict=scans["status"].mask(scans["left_out"], "left out"))

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """How the features were made."""
        path = self.output / paths.PROVENANCE
        return json.loads(path.read_text()) if path.exists() else {}

    def table(self, model: str, name: str) -> pd.DataFrame | None:
        """Read a table of a model's folder, such as `metrics`; None if it was not trained."""
        path = self.output / paths.model(model) / f"{name}.tsv"
        return None if self.why_untrained(model) and not path.exists() else read_own_table(path)

    def why_untrained(self, model: str) -> str | None:
        """Say why a model was not trained; None if it was."""
        path = self.output / paths.model(model) / paths.NOT_TRAINED
        return path.read_text() if path.exists() else None
