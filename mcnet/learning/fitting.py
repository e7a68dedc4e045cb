"""What every method offers, and what the neural ones share."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
import torch
from torch import nn

from mcnet.learning.data import Data
from mcnet.learning.evaluation.calibration import calibrate, once_each
from mcnet.learning.training import train
from mcnet.settings import TrainingSettings


class Method[D: Data](Protocol):
    """A way to score rows, which is fitted once in each fold."""

    def fit(self, training: D, validation: D) -> None:
        """Learn from `training`, and make any choices on `validation`.

        Validation people all have a label, and come with their baseline alone.
        """

    def score(self, data: D) -> np.ndarray:
        """Give a number for each row, higher for label 1. Calibration follows."""


def validation_loss(scores: np.ndarray, people: pd.DataFrame) -> float:
    """Give the cross-entropy after calibration, so that the scale of the scores does not count."""
    return calibrate(scores, people["label"].to_numpy(), once_each(people)).loss


class NetworkMethod[D: Data](nn.Module):
    """A network with its scaling. Its `state_dict` is all that prediction needs."""

    network: Any
    history: pd.DataFrame
    score_rows = 512  # scored at a time
    min_to_stop_early = 0  # validation rows

    def __init__(self, settings: TrainingSettings) -> None:
        super().__init__()
        self.settings = settings

    def prepare(self, training: D) -> None:
        """Fit the scaling, and whatever else precedes the first epoch."""
        raise NotImplementedError

    def batches(self, data: D) -> Callable[[np.ndarray], Any]:
        """Make a function from row numbers to the network's input."""
        raise NotImplementedError

    def fit(self, training: D, validation: D) -> None:
        """Train the network through its stages, and keep the `history` of its losses."""
        self.prepare(training)
        batch_of, examples, rows = self.batches(training), len(training.people), []

        def validate() -> float:
            return validation_loss(self.score(validation), validation.people)

        stops = len(validation.people) >= self.min_to_stop_early
        for stage in self.network.stages():
            rows += train(self.network, stage, batch_of, examples, validate, self.settings, stops)
        self.history = pd.DataFrame(rows)

    @torch.no_grad()
    def score(self, data: D) -> np.ndarray:
        """Give the network's log-odds for each row."""
        self.eval()
        batches = map(self.batches(data), self.portions(data))
        return torch.cat([self.network.logit(batch) for batch in batches]).cpu().numpy()

    def portions(self, data: D) -> list[np.ndarray]:
        """Split the row numbers, as many at a time as are scored together."""
        rows = np.arange(len(data.people))
        return np.split(rows, rows[self.score_rows :: self.score_rows])
