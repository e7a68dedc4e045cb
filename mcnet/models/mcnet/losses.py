"""The losses of the MCNet paper. Each is a mean over what was observed, and zero if nothing was."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Average `values` where `mask` holds; zero if it holds nowhere."""
    return (values * mask).sum() / mask.sum().clamp(min=1)


def estimation_loss(estimate: Tensor, values: Tensor) -> Tensor:
    """Give the mean absolute error over the observed values (Eq. 9)."""
    return masked_mean((estimate - values.nan_to_num()).abs(), ~values.isnan())


def cross_entropy(logit: Tensor, label: Tensor) -> Tensor:
    """Give the binary cross-entropy over the known labels (Eq. 15)."""
    each = functional.binary_cross_entropy_with_logits(logit, label.nan_to_num(), reduction="none")
    return masked_mean(each, ~label.isnan())


def focal_loss(logit: Tensor, label: Tensor, weight: float, gamma: float) -> Tensor:
    """Give the focal loss (Eq. 17), with a term for the stable class too (Lin et al. 2017)."""
    margin = torch.where(label == 1, logit, -logit)
    wrong = torch.exp(gamma * functional.logsigmoid(-margin))
    each = -torch.where(label == 1, weight, 1 - weight) * wrong * functional.logsigmoid(margin)
    return masked_mean(each, ~label.isnan())


class ConversionLoss(nn.Module):
    """The loss of the conversion score.

    Eq. 17, and a term by which people without a conversion label teach the same score.

    CN, MCI and AD at baseline must lie in that order on it, with a learnt cut between each two.
    """

    def __init__(self, settings: McnetSettings) -> None:
        super().__init__()
        self.settings = settings
        self.cuts = nn.Parameter(torch.tensor([-1.5, 0.5]))

    def forward(self, logit: Tensor, visits: Visits) -> Tensor:
        """Add the focal and the ordinal loss of the log-odds (people,)."""
        settings = self.settings
        focal = focal_loss(logit, visits.label, settings.focal_weight, settings.focal_gamma)
        beyond = torch.stack([visits.severity > 0, visits.severity > 1], 1).to(logit.dtype)
        return focal + settings.ordinal_weight * cross_entropy(logit[:, None] - self.cuts, beyond)
