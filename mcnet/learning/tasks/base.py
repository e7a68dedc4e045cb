"""What a prediction task must offer. To add one, subclass `Task` and list it in registry.py."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import pandas as pd

from mcnet.catalogue.tasks import TaskSpec
from mcnet.features.tables import FeatureTables
from mcnet.learning.classical import Classical
from mcnet.learning.data import Data
from mcnet.learning.evaluation.folds import Design
from mcnet.learning.evaluation.splits import MIN_FOLDS, class_sizes
from mcnet.learning.fitting import Method, NetworkMethod
from mcnet.learning.store import StoredModel
from mcnet.settings import Settings

type Tables = dict[str, pd.DataFrame]


class Task[D: Data](ABC):
    """How one question's data are read, its main model built, and new people predicted."""

    spec: TaskSpec

    @abstractmethod
    def read(self, tables: FeatureTables, settings: Settings) -> Design[D]:
        """Read everyone, and deal those who can be trained on into folds."""

    @abstractmethod
    def build(self, data: D, settings: Settings) -> NetworkMethod[D]:
        """Build the untrained main model, with the sizes of `data`."""

    @abstractmethod
    def linear(self) -> Classical[D]:
        """Build the ridge logistic regression that stands beside the main model."""

    @abstractmethod
    def class_names(self, settings: Settings) -> tuple[str, str]:
        """Name the groups with label 0 and label 1."""

    @abstractmethod
    def nobody(self, model: StoredModel, settings: Settings) -> D:
        """Make data without any row, but with the sizes that `model` was trained on."""

    @abstractmethod
    def predict(
        self, model: StoredModel, tables: FeatureTables, settings: Settings
    ) -> pd.DataFrame:
        """Predict each person: `participant_id`, `probability`, `warning` and more."""

    @abstractmethod
    def trained_on(self, people: pd.DataFrame, settings: Settings) -> pd.Series:
        """Tell which rows of a model's people.tsv it has learnt from."""

    def insights(self, method: Method[D], test: D, in_full: bool) -> Tables:
        """Describe what one fold has learnt; unless `in_full`, only what a comparison needs."""
        return {}

    def join_insights(self, of_folds: Callable[[str], pd.DataFrame], seed: int) -> Tables:
        """Make a model folder's further tables, from the folds' `insights` by name."""
        return {}

    def subsets(self, data: D) -> dict[str, pd.Series]:
        """Name the groups of people on whom methods are also compared."""
        return {}

    def stored_facts(self, data: D, tables: FeatureTables) -> dict[str, Any]:
        """Give the optional fields of `StoredModel` that this task fills."""
        return {}

    def why_untrained(self, design: Design[D], settings: Settings) -> str:
        """Explain why `design` has no folds."""
        names, sizes = self.class_names(settings), class_sizes(design.inside.people)
        people = design.everyone.people.drop_duplicates(["participant_id", "group"])
        return (
            f"Training needs at least {MIN_FOLDS} people with {names[0]} and {MIN_FOLDS} with "
            f"{names[1]}; there are {sizes[0]} and {sizes[1]}. The study has: "
            + ", ".join(f"{n} {group}" for group, n in people["group"].value_counts().items())
            + ". Diagnoses come from the table that the setting clinical names, or from BIDS "
            "sessions files."
        )
