"""A perceptron for each modality, and a third over both. It sees the baseline alone."""

import torch
from torch import Tensor, nn

from mcnet.models.comparison.base import ComparisonNetwork
from mcnet.models.stage import Stage
from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings


class Mlp(ComparisonNetwork):
    """Three perceptrons over the baseline."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__(example, settings)
        hidden, pet = self.hidden, example.pet.shape[2]
        self.mri = nn.Sequential(nn.Linear(self.inputs - pet, hidden), nn.ReLU())
        self.pet = nn.Sequential(self.dropout, nn.Linear(pet, hidden), nn.ReLU())
        self.both = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(self, visits: Visits) -> tuple[Tensor, None]:
        """Give the log-odds. It makes no estimates."""
        mri = self.mri(self.seen(visits.mri[:, 0].nan_to_num(), visits))
        return self.both(torch.cat([mri, self.pet(visits.pet[:, 0].nan_to_num())], 1))[:, 0], None

    def stages(self) -> list[Stage[Visits]]:
        """List one stage, as long as MCNet's three together."""
        return [Stage("baseline", sum(self.settings.epochs), self.last_loss, validated=True)]
