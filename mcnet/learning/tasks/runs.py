"""The fMRI runs of a study, with the diagnosis at each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mcnet.features.tables import FeatureTables
from mcnet.settings import BilstmSettings
from mcnet.study.sources.diagnoses import group_name
from mcnet.tables.own import read_own_table

LEAST_EDGES = 1 / 3  # as 70 of 116 regions give, the least that passes QC
TOO_SHORT, TOO_EMPTY = "shorter than bilstm.crop_windows", "too many missing values"


@dataclass(frozen=True)
class Runs:
    """A study's fMRI runs, a row each."""

    people: pd.DataFrame  # a row a run: participant_id, session_id, name, group, label, and more
    folder: Path  # the feature folder; connectivity is read as it is needed, to spare memory
    regions: dict[str, list[str]]

    def take(self, rows: np.ndarray) -> "Runs":
        """Copy these runs."""
        return Runs(self.people.iloc[rows].reset_index(drop=True), self.folder, self.regions)

    def at_baseline(self) -> "Runs":
        """Give the runs as they are."""
        return self  # each run is judged by itself

    def variants(self) -> dict[str, "Runs"]:
        """Give the one way in which a run is scored."""
        return {"": self}

    @property
    def usable(self) -> np.ndarray:
        """Which runs have a label."""
        return self.people["label"].notna().to_numpy()

    def connectivity(self, row: int) -> np.ndarray:
        """Map one run's Fisher z from disk, as (windows, edges)."""
        return np.load(self.folder / "dfc" / f"{self.people['name'].iat[row]}.npy", mmap_mode="r")

    def static_connectivity(self, row: int) -> np.ndarray:
        """Give the Fisher z (edges,) over a whole run. A missing region is NaN."""
        with np.errstate(invalid="ignore", divide="ignore"):
            matrix = np.corrcoef(self.series(row).to_numpy(float).T)
        return np.arctanh(matrix[np.triu_indices(len(matrix), 1)].clip(-0.999999, 0.999999))

    def series(self, row: int) -> pd.DataFrame:
        """Read one run's signals (volumes, regions)."""
        return read_own_table(self.folder / "timeseries" / f"{self.people['name'].iat[row]}.tsv")


def read_runs(tables: FeatureTables, settings: BilstmSettings) -> Runs:
    """List the runs with their diagnoses. `group` says why a run has no label."""
    diagnoses = tables.table("clinical")[["participant_id", "session_id", "diagnosis"]]
    people = tables.table("runs").merge(diagnoses, how="left")
    people = people.sort_values("name", ignore_index=True)
    people["group"] = (
        people.pop("diagnosis").astype(object).where(lambda x: x.notna(), "no diagnosis")
    )
    runs = Runs(people, features := tables.folder("dfc").parent, {})
    for row in people.index:
        if len(windows := runs.connectivity(row)) < settings.crop_windows:
            people.loc[row, "group"] = TOO_SHORT
        elif np.isfinite(windows[:: len(windows) // 4 + 1]).mean() < LEAST_EDGES:
            people.loc[row, "group"] = TOO_EMPTY
    labels = {group_name(group).casefold(): label for label, group in enumerate(settings.groups)}
    people["label"] = np.array([labels.get(group.casefold()) for group in people["group"]], float)
    return Runs(people, features, {"bold": list(runs.series(0)) if len(people) else []})
