"""The deep recurrent model (Jung et al. 2021): imputation from the past and from other regions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mcnet.models.comparison.base import ComparisonNetwork, joined, years_since_seen
from mcnet.models.visits import Visits, observed_or
from mcnet.settings import McnetSettings


class Drm(ComparisonNetwork):
    """The deep recurrent model."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__(example, settings)
        self.temporal = nn.Linear(self.hidden, self.measures)
        self.multivariate = nn.Linear(self.measures, self.measures)
        self.balance = nn.Linear(2 * self.measures, self.measures)
        self.state_decay = nn.Linear(self.measures, self.hidden)
        self.cell = nn.LSTMCell(self.inputs + self.measures, self.hidden)
        self.status = nn.Linear(self.hidden, 1)

    def forward(self, visits: Visits) -> tuple[Tensor, Tensor]:
        """Give the log-odds, from the statuses foreseen at the follow-ups, and the estimates."""
        values, estimates, statuses = joined(visits), [], []
        h = c = values.new_zeros(len(values), self.hidden)
        others = self.multivariate.weight * (1 - torch.eye(self.measures, device=values.device))
        for x, gap in zip(values.unbind(1), years_since_seen(visits).unbind(1), strict=True):
            mask, from_past = (~x.isnan()).to(x.dtype), self.temporal(h)
            from_others = functional.linear(
                observed_or(x, from_past), others, self.multivariate.bias
            )
            share = torch.sigmoid(self.balance(torch.cat([torch.exp(-gap), mask], 1)))
            estimates.append(torch.lerp(from_past, from_others, share))
            h = h * torch.exp(-torch.relu(self.state_decay(gap)))
            filled = self.seen(observed_or(x, estimates[-1]), visits)
            h, c = self.cell(torch.cat([filled, mask], 1), (h, c))
            statuses.append(self.status(h))
        return torch.cat(statuses[1:], 1).logsumexp(1), torch.stack(estimates, 1)
