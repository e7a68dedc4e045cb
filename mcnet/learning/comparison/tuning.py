"""Random search within one fold."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mcnet.errors import InputError
from mcnet.learning.data import Data
from mcnet.learning.evaluation.metrics import auc
from mcnet.learning.fitting import Method
from mcnet.settings import McnetSettings, TrainingSettings

# Table 5 of the MCNet paper, less six heads, which divide no width, and the rates that diverge.
# Its ζ and ξ are divided by 100, since it sums Eq. 9 over 90 regions and we average.
SPACE: dict[str, list[Any]] = {
    "learning_rate": [5e-5, 5e-4, 5e-3],
    "weight_decay": [5e-6, 5e-5, 5e-4, 5e-3],
}
MCNET_SPACE: dict[str, list[Any]] = {
    "layers": [1, 2, 3, 4],
    "hidden": [64, 128, 256, 512],
    "modality_heads": [2, 4, 8],
    "visit_heads": [2, 4, 8],
    "estimation_weight": [0.1, 1, 2, 10, 100, 1000],
    "adversarial_weight": [0.001, 0.01, 0.02, 0.1, 1, 10],
    "prediction_weight": [0.01, 0.02, 0.1, 1, 10, 100],
}
BILSTM_SPACE: dict[str, list[Any]] = {"dropout": [0.2, 0.5, 0.7], "l1": [0, 5e-5, 5e-4, 5e-3]}


def draw_settings(settings: TrainingSettings, rng: np.random.Generator) -> TrainingSettings:
    """Draw one trial of a random search."""
    space = SPACE | (MCNET_SPACE if isinstance(settings, McnetSettings) else BILSTM_SPACE)
    return settings.changed({k: v[rng.integers(len(v))] for k, v in space.items()})


class BestOf[D: Data]:
    """The trial with the highest AUC on this fold's validation people."""

    def __init__(self, trials: Iterable[Method[D]]) -> None:
        self.trials = trials

    def fit(self, training: D, validation: D) -> None:
        """Fit every trial, and keep the best."""
        labels, best = validation.people["label"].to_numpy(), -1.0
        for trial in self.trials:
            try:
                trial.fit(training, validation)
            except InputError:  # it diverged; the first trial has the user's settings
                if best < 0:
                    raise
                continue
            if (found := auc(labels, trial.score(validation), np.ones((1, len(labels))))[0]) > best:
                best, self.chosen = found, trial

    def score(self, data: D) -> np.ndarray:
        """Score with the trial that was kept."""
        return self.chosen.score(data)
