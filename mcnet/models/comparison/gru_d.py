"""GRU-D (Che et al. 2018): a missing input decays to the mean, and the state decays with time."""

import torch
from torch import Tensor, nn

from mcnet.models.comparison.base import ComparisonNetwork, joined, years_since_seen
from mcnet.models.visits import Visits, observed_or
from mcnet.settings import McnetSettings


class GruD(ComparisonNetwork):
    """A GRU with decay."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__(example, settings)
        self.input_decay = nn.Parameter(torch.full((2, self.measures), 0.05))  # rate and offset
        self.state_decay = nn.Linear(self.measures, self.hidden)
        self.cell = nn.GRUCell(self.inputs + self.measures, self.hidden)
        self.classify = nn.Linear(self.hidden, 1)

    def forward(self, visits: Visits) -> tuple[Tensor, None]:
        """Give the log-odds from the last state. It makes no estimates."""
        values, (rate, offset) = joined(visits), self.input_decay
        last, h = torch.zeros_like(values[:, 0]), values.new_zeros(len(values), self.hidden)
        for x, gap in zip(values.unbind(1), years_since_seen(visits).unbind(1), strict=True):
            filled = observed_or(x, last * torch.exp(-torch.relu(rate * gap + offset)))
            h = h * torch.exp(-torch.relu(self.state_decay(gap)))
            h = self.cell(torch.cat([self.seen(filled, visits), (~x.isnan()).to(x.dtype)], 1), h)
            last = observed_or(x, last)
        return self.classify(h)[:, 0], None
