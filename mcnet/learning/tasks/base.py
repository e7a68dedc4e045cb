"""What a prediction task must offer. To add one, subclass `Task` and list it in registry.py."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch

from mcnet.catalogue.tasks import TaskSpec
from mcnet.features.tables import FeatureTables
from mcnet.learning.data import Rows
from mcnet.learning.evaluation.calibration import Calibration
from mcnet.learning.evaluation.folds import Design
from mcnet.learning.store import StoredModel
from mcnet.settings import Settings

type Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Fold:
    """What training one fold gives."""

    state: dict[str, torch.Tensor]
    tables: Tables
    calibration: Calibration | None = None


class Task[D: Rows](ABC):
    """How one question's data are read, its model trained, and new people predicted."""

    spec: TaskSpec

    @abstractmethod
    def read(self, tables: FeatureTables, settings: Settings) -> Design[D]:
        """Read everyone, and deal those who can be trained on into folds."""

    def people(self, design: Design[D]) -> pd.DataFrame:
        """Make people.tsv, which gives everyone's `group`."""
        return design.everyone.people

    @abstractmethod
    def fit_fold(
        self, design: Design[D], number: int, settings: Settings, device: torch.device
    ) -> Fold:
        """Train one fold, and predict those whom it has not seen."""

    @abstractmethod
    def join(
        self, design: Design[D], of_folds: Callable[[str], pd.DataFrame], settings: Settings
    ) -> Tables:
        """Make a model folder's tables from those of the folds, if there are any, by name."""

    @abstractmethod
    def stored_facts(self, design: Design[D], tables: FeatureTables) -> dict[str, Any]:
        """Give the optional fields of `StoredModel`; none if there is nothing to store."""

    @abstractmethod
    def why_untrained(self, design: Design[D], settings: Settings) -> str:
        """Explain why `design` has no folds."""

    @abstractmethod
    def check(self, model: StoredModel, settings: Settings) -> None:
        """Raise an error if a stored model's description and weights do not fit together."""

    @abstractmethod
    def predict(
        self, model: StoredModel, tables: FeatureTables, settings: Settings
    ) -> pd.DataFrame:
        """Predict each person: `participant_id`, the result, and a `warning`."""

    @abstractmethod
    def trained_on(self, people: pd.DataFrame, settings: Settings) -> pd.Series:
        """Tell which rows of a model's people.tsv it has learnt from."""
