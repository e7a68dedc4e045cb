"""AJRNN (Ma et al. 2022): a GRU fills in each next visit and classifies, against an adversary."""

import torch
from torch import Tensor, nn

from mcnet.models.comparison.base import ComparisonNetwork, joined
from mcnet.models.mcnet.imputation import Discriminator
from mcnet.models.visits import Visits, observed_or
from mcnet.settings import McnetSettings


class Ajrnn(ComparisonNetwork):
    """The adversarial joint-learning RNN."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__(example, settings)
        self.cell = nn.GRUCell(self.inputs, self.hidden)
        self.next_visit = nn.Linear(self.hidden, self.measures)
        self.classify = nn.Linear(self.hidden, 1)
        self.discriminator = Discriminator(self.measures)

    def forward(self, visits: Visits) -> tuple[Tensor, Tensor]:
        """Give the log-odds from the last state, and each visit's estimate from the one before."""
        values, h = joined(visits), None
        estimates = [torch.zeros_like(values[:, 0])]
        for x in values.unbind(1):
            h = self.cell(self.seen(observed_or(x, estimates[-1]), visits), h)
            estimates.append(self.next_visit(h))
        return self.classify(h)[:, 0], torch.stack(estimates[:-1], 1)

    def estimation_loss(self, estimates: Tensor, visits: Visits) -> Tensor:
        """Add the adversary's losses to the error of the estimates."""
        own, fooling = self.discriminator(joined(visits)[:, 1:], estimates[:, 1:])
        adversarial = own + self.settings.adversarial_weight * fooling
        return super().estimation_loss(estimates, visits) + adversarial
