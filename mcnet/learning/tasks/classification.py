"""What the tasks with two classes share: a calibrated network, with a linear model beside it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from mcnet.features.tables import FeatureTables
from mcnet.learning.classical import Classical
from mcnet.learning.data import Data
from mcnet.learning.ensemble import join_folds
from mcnet.learning.evaluation.folds import Design, pool, run_fold, seed_fold
from mcnet.learning.evaluation.splits import MIN_FOLDS, class_sizes
from mcnet.learning.evaluation.summary import summarise_folds
from mcnet.learning.fitting import Method, NetworkMethod
from mcnet.learning.store import StoredModel
from mcnet.learning.tasks.base import Fold, Tables, Task
from mcnet.settings import Settings


class Classification[D: Data](Task[D]):
    """A task that tells label 1 from label 0, and whose methods can be compared."""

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

    def fit_fold(
        self, design: Design[D], number: int, settings: Settings, device: torch.device
    ) -> Fold:
        """Train and calibrate the network and the linear model."""
        seed_fold(settings.seed, number)
        method = self.build(design.inside, settings).to(device)
        calibration, predictions = run_fold(method, design, number)
        tables = {"predictions": predictions, "history": method.history.assign(round=number)}
        tables["linear"] = run_fold(self.linear(), design, number)[1]
        test = design.inside.take(design.splits[number].test)
        tables |= self.insights(method, test, in_full=True)
        return Fold(method.cpu().state_dict(), tables, calibration)

    def join(
        self, design: Design[D], of_folds: Callable[[str], pd.DataFrame], settings: Settings
    ) -> Tables:
        """Make the predictions, their metrics, the history of the losses, and the insights."""
        if not design.splits:
            return {}
        own, linear = (pool([of_folds(name)]) for name in ("predictions", "linear"))
        tables = summarise_folds(own, linear, settings.seed) | {"history": of_folds("history")}
        for name, table in self.join_insights(of_folds, settings.seed).items():
            tables[name] = pd.concat([tables.get(name), table])
        return tables

    def check(self, model: StoredModel, settings: Settings) -> None:
        """Load every fold's weights, and try its calibration."""
        network = self.build(self.nobody(model, settings), settings)
        for state in model.states:
            network.load_state_dict(state)
        if not np.isfinite(join_folds(model, np.zeros((len(model.states), 1)))).all(axis=None):
            raise ValueError("its calibration is not a number")

    def insights(self, method: Method[D], test: D, in_full: bool) -> Tables:
        """Describe what one fold has learnt; unless `in_full`, only what a comparison needs."""
        return {}

    def join_insights(self, of_folds: Callable[[str], pd.DataFrame], seed: int) -> Tables:
        """Make a model folder's further tables, from the folds' `insights` by name."""
        return {}

    def subsets(self, data: D) -> dict[str, pd.Series]:
        """Name the groups of people on whom methods are also compared."""
        return {}

    def stored_facts(self, design: Design[D], tables: FeatureTables) -> dict[str, Any]:
        """Count the people who were learnt from."""
        people = design.inside.people.drop_duplicates("participant_id")
        sizes = people["group"].value_counts().to_dict() | {"people": len(people)}
        return {"sample_size": sizes} if design.splits else {}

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
