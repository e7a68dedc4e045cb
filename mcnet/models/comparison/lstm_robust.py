"""LSTM-Robust (Ghazi et al. 2019): zeros for missing inputs; impute first, and classify after."""

import torch
from torch import Tensor, nn

from mcnet.models.comparison.base import ComparisonNetwork, joined
from mcnet.models.visits import Visits, observed_or
from mcnet.settings import McnetSettings


class LstmRobust(ComparisonNetwork):
    """An LSTM that imputes, and a linear classifier over the completed visits."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__(example, settings)
        self.lstm = nn.LSTM(self.measures, self.hidden, batch_first=True)
        self.next_visit = nn.Linear(self.hidden, self.measures)
        self.classify = nn.Linear(self.inputs + (example.mri.shape[1] - 1) * self.measures, 1)

    def forward(self, visits: Visits) -> tuple[Tensor, Tensor]:
        """Give the log-odds, and each visit's estimate from those before."""
        values = joined(visits)
        later = self.next_visit(self.lstm(values[:, :-1].nan_to_num())[0])
        estimates = torch.cat([torch.zeros_like(values[:, :1]), later], 1)
        completed = observed_or(values, estimates.detach())  # two stages: no gradient goes back
        return self.classify(self.seen(completed.flatten(1), visits))[:, 0], estimates

    def first_loss(self, visits: Visits) -> Tensor:
        """Give the loss of the imputation alone."""
        return self.estimation_loss(self(visits)[1], visits)
