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
    people: pd.DataFrame  # a row a run: participant_id, session_id, name, group, label, and more
    folder: Path  # the feature folder; connectivity is read as it is needed, to spare memory
    regions: dict[str, list[str]]

    def take(self, rows: np.ndarray) -> "Runs":
        return Runs(self.people.iloc[rows].reset_index(drop=True), self.folder, self.regions)

    def at_baseline(self) -> "Runs":
        return self  # each run is judged by itself

    def variants(self) -> dict[str, "Runs"]:
        return {"": self}

    @property
    def usable(self) -> np.ndarray:
        return self.people["label"].notna().to_numpy()

    def connectivity(self, row: int) -> np.ndarray:
        """(windows, edges)"""
        return np.load(self.folder / "dfc" / f"{self.people['name'].iat[row]}.npy", mmap_mode="r")

    def static_connectivity(self, row: int) -> np.ndarray:
        """(edges,) over the whole run. A missing region is NaN."""
        with np.errstate(invalid="ignore", divide="ignore"):
            matrix = np.corrcoef(self.series(row).to_numpy(float).T)
        return np.arctanh(matrix[np.triu_indices(len(matrix), 1)].clip(-0.999999, 0.999999))

    def series(self, row: int) -> pd.DataFrame:
        return read_own_table(self.folder / "timeseries" / f"{self.people['name'].iat[row]}.tsv")


def read_runs(tables: FeatureTables, settings: BilstmSettings) -> Runs:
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
