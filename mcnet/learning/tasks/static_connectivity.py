"""A linear model of each whole run's connectivity, and its share beside the Full-BiLSTM.

The network sees crops of a few windows, in which a small lasting difference drowns.
"""

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn

from mcnet.learning.classical import whole_run_connectivity
from mcnet.learning.evaluation.calibration import calibrate, once_each
from mcnet.learning.scaling import Scaling
from mcnet.learning.tasks.runs import Runs

PENALTIES = np.array([0.03, 1, 10])  # times the number of edges
INNER_FOLDS = 10
NETWORK_SLOPES = (0.01, 5)  # log-odds per standard deviation of its score


class StaticConnectivity(nn.Module):
    """Ridge regression on the edges. Until it is fitted, it leaves the network's scores alone."""

    weights: Tensor
    network_weight: Tensor

    def __init__(self, edges: int) -> None:
        super().__init__()
        self.scaling = Scaling(edges)
        self.register_buffer("weights", torch.zeros(edges))
        self.register_buffer("network_weight", torch.ones(()))

    def fit(self, training: Runs, validation: Runs, network_scores: np.ndarray) -> None:
        """Learn from `training`, and weigh the network by its scores of the `validation` runs."""
        self.scaling.fit([values := whole_run_connectivity(training)])
        edges, people = self.scaling(values).nan_to_num().cpu().double().numpy(), training.people
        labels = people["label"].to_numpy()
        fold = pd.factorize(people["participant_id"])[0] % INNER_FOLDS
        held_out = np.empty((len(labels), len(PENALTIES)))
        for own in (fold == number for number in np.unique(fold)):
            held_out[own] = edges[own] @ _candidates(edges[~own], labels[~own])
        trials = [calibrate(scores, labels, once_each(people)) for scores in held_out.T]
        best = np.argmin([trial.loss for trial in trials])
        self.weights.copy_(torch.tensor(trials[best].slope * _candidates(edges, labels)[:, best]))

        static = self(validation, 0 * network_scores) + trials[best].intercept
        signs, spread = 1 - 2 * validation.people["label"].to_numpy(), network_scores.std() + 1e-6
        z, counts = (network_scores - network_scores.mean()) / spread, once_each(validation.people)

        def loss(slope: float) -> float:
            prior = slope * counts.sum() ** 0.5 / 2  # as much as chance would gain
            return counts @ np.logaddexp(0, signs * (static + slope * z)) + prior

        self.network_weight.fill_(minimize_scalar(loss, bounds=NETWORK_SLOPES).x / spread)

    def forward(self, runs: Runs, network_scores: np.ndarray) -> np.ndarray:
        """Join the network's score of each run with the linear model's."""
        if not self.weights.any():
            return network_scores
        static = self.scaling(whole_run_connectivity(runs)).nan_to_num() @ self.weights
        return static.cpu().numpy() + self.network_weight.item() * network_scores


def _candidates(edges: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fit a ridge regression for each of the `PENALTIES`, as weights (edges, fits)."""
    centred = edges - edges.mean(axis=0)
    strengths, axes = np.linalg.eigh(centred @ centred.T)
    shrunk = (labels - labels.mean()) @ axes / (strengths + PENALTIES[:, None] * edges.shape[1])
    return (shrunk @ axes.T @ centred).T
