"""Who has MCI, by resting fMRI: the Full-BiLSTM's task."""

from pathlib import Path

import numpy as np
import pandas as pd

from mcnet.catalogue.tasks import DETECTION
from mcnet.errors import InputError
from mcnet.features.tables import FeatureTables
from mcnet.learning.classical import Classical, logistic, whole_run_connectivity
from mcnet.learning.ensemble import join_folds, warn_if_far, with_people
from mcnet.learning.evaluation.folds import Design
from mcnet.learning.store import StoredModel
from mcnet.learning.tasks.classification import Classification
from mcnet.learning.tasks.cohort import KEY
from mcnet.learning.tasks.detection_network import DetectionNetwork
from mcnet.learning.tasks.runs import TOO_EMPTY, TOO_SHORT, Runs, read_runs
from mcnet.settings import Settings


class Detection(Classification[Runs]):
    """Tell two diagnoses apart by dynamic connectivity."""

    spec = DETECTION

    def read(self, tables: FeatureTables, settings: Settings) -> Design[Runs]:
        """Read the runs, each with the diagnosis at its visit."""
        runs = read_runs(tables, settings.bilstm)
        return Design.of(runs, settings.bilstm.rounds, settings.seed, [])

    def build(self, data: Runs, settings: Settings) -> DetectionNetwork:
        """Build an untrained Full-BiLSTM."""
        return DetectionNetwork(data, settings.bilstm)

    def linear(self) -> Classical[Runs]:
        """Build a logistic regression on each run's static connectivity."""
        return logistic(whole_run_connectivity)

    def class_names(self, settings: Settings) -> tuple[str, str]:
        """Name the two `bilstm.groups`."""
        return settings.bilstm.groups

    def nobody(self, model: StoredModel, settings: Settings) -> Runs:
        """Make an empty list of runs with the model's regions."""
        return Runs(pd.DataFrame(), Path(), model.regions)

    def predict(
        self, model: StoredModel, tables: FeatureTables, settings: Settings
    ) -> pd.DataFrame:
        """Predict each person from their first session with fMRI, averaging its runs."""
        runs, clinical = read_runs(tables, settings.bilstm), tables.table("clinical")
        usable = runs.people[~runs.people["group"].isin([TOO_SHORT, TOO_EMPTY])]
        first = clinical[KEY].merge(usable[KEY]).drop_duplicates("participant_id")
        runs = runs.take(usable.reset_index().merge(first)["index"].to_numpy())
        if (names := runs.people["participant_id"]).empty:
            windows = settings.bilstm.crop_windows
            raise InputError(f"{tables.origin} has no usable fMRI run of {windows} windows.")
        method, scores = self.build(runs, settings), []
        for state in model.states:
            method.load_state_dict(state)
            scores.append(method.score(runs))
        means = pd.DataFrame(np.transpose(scores)).groupby(names).mean()
        z = (method.scaling(runs.connectivity(row)).mean(0).numpy() for row in names.index)
        table = join_folds(model, means.to_numpy().T).set_index(means.index)
        table["warning"] = (
            pd.Series([warn_if_far("connections", x) for x in z]).groupby(names).max()
        )
        people = clinical[["participant_id"]].drop_duplicates(ignore_index=True)
        table = table.reindex(people["participant_id"]).reset_index(drop=True)
        return with_people(table, people, "no fMRI run that is long and complete enough")

    def trained_on(self, people: pd.DataFrame, settings: Settings) -> pd.Series:
        """Pick the runs with a label."""
        return people["label"].notna()

    def why_untrained(self, design: Design[Runs], settings: Settings) -> str:
        """Explain why there are no folds, which is most often for want of any fMRI."""
        if design.everyone.people.empty:
            return "The study has no usable resting fMRI."
        return super().why_untrained(design, settings)
