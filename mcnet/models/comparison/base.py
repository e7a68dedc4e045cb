"""What the comparison networks share with MCNet: its losses, and its stages of training."""

import torch
from torch import Tensor, nn

from mcnet.models.mcnet.losses import ConversionLoss, estimation_loss
from mcnet.models.stage import Stage
from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings


class ComparisonNetwork(nn.Module):
    """A network that MCNet is compared with, and that is trained as it is.

    A subclass's `forward` gives the log-odds, and its estimates of `joined(visits)` or None.
    """

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__()
        self.settings, self.hidden = settings, settings.hidden
        self.measures = joined(example).shape[2]
        self.inputs = self.measures + example.covariates.shape[1]
        self.dropout = nn.Dropout(settings.input_dropout)
        self.conversion_loss = ConversionLoss(settings)

    def seen(self, measures: Tensor, visits: Visits) -> Tensor:
        """Join one visit's measures with the covariates, under dropout."""
        return self.dropout(torch.cat([measures, visits.covariates], 1))

    def logit(self, visits: Visits) -> Tensor:
        """Give each person's log-odds of conversion."""
        return self(visits)[0]

    def estimates(self, visits: Visits) -> tuple[Tensor, Tensor] | None:
        """Give the estimates of MRI and of PET, or None if the network makes none."""
        if (both := self(visits)[1]) is None:
            return None
        return both[..., : visits.mri.shape[2]], both[..., visits.mri.shape[2] :]

    def stages(self) -> list[Stage[Visits]]:
        """List the training stages: on all visits, then on the baseline alone."""
        first, _, last = self.settings.epochs
        return [
            Stage("all visits", first, self.first_loss),
            Stage("baseline", last, self.last_loss, validated=True),
        ]

    def first_loss(self, visits: Visits) -> Tensor:
        """Give the loss with every visit shown."""
        return self.loss(visits, visits)

    def last_loss(self, visits: Visits) -> Tensor:
        """Give the loss with the baseline alone shown."""
        return self.loss(visits.at_baseline(), visits)

    def loss(self, shown: Visits, visits: Visits) -> Tensor:
        """Give the loss for the input `shown`, against the targets in `visits`."""
        logit, estimates = self(shown)
        loss = self.settings.prediction_weight * self.conversion_loss(logit, visits)
        return loss if estimates is None else loss + self.estimation_loss(estimates, visits)

    def estimation_loss(self, estimates: Tensor, visits: Visits) -> Tensor:
        """Give the weighted error of the follow-ups' estimates."""
        error = estimation_loss(estimates[:, 1:], joined(visits)[:, 1:])
        return self.settings.estimation_weight * error


def joined(visits: Visits) -> Tensor:
    """Join both views, as (people, visits, measures)."""
    return torch.cat([visits.mri, visits.pet], 2)


def years_since_seen(visits: Visits) -> Tensor:
    """Give, for each value, the time since that measure was last observed before it."""
    missing, steps = joined(visits).isnan(), visits.years.diff(dim=1)
    gaps = [torch.zeros_like(missing[:, 0], dtype=steps.dtype)]
    for visit, step in enumerate(steps.unbind(1)):
        gaps.append(step[:, None] + gaps[-1] * missing[:, visit])
    return torch.stack(gaps, 1)
