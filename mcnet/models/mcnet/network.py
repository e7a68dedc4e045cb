"""MCNet (Wang et al. 2023): imputation, then conversion prediction as in Section 4.3."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mcnet.models.mcnet.attention import CrossAttention
from mcnet.models.mcnet.filling import fill
from mcnet.models.mcnet.imputation import Discriminator, Imputed, Imputer
from mcnet.models.mcnet.losses import ConversionLoss, cross_entropy, estimation_loss
from mcnet.models.stage import Stage
from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings


class Output(NamedTuple):
    """All that MCNet gives for a batch of people."""

    imputed: Imputed
    changed: Tensor  # (people, visits): log-odds that the diagnosis has changed since baseline
    conversion: Tensor  # (people,): log-odds of pMCI


class Predictor(nn.Module):
    """The conversion prediction module: two attention blocks, and two heads (§4.3).

    A softmax over two classes is a sigmoid of one number, so each head has one output.
    """

    def __init__(self, visits: int, settings: McnetSettings) -> None:
        super().__init__()
        hidden = settings.hidden
        block = CrossAttention if settings.attention else nn.Identity
        self.across_modalities = block(hidden, settings.modality_heads)
        self.across_visits = block(2 * hidden, settings.visit_heads)
        self.dropout = nn.Dropout(settings.dropout)
        self.changed = nn.Linear(2 * hidden, 1)
        self.conversion = nn.Linear(visits * 2 * hidden, 1)

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Turn states (people, visits, 2, hidden) into log-odds of change and of conversion."""
        fused = self.dropout(self.across_modalities(hidden).flatten(2))
        changed = self.changed(fused)[..., 0]  # Eq. 14
        return changed, self.conversion(self.across_visits(fused).flatten(1))[:, 0]  # Eq. 16


class Mcnet(nn.Module):
    """The whole network. `example` gives the numbers of regions, visits and covariates."""

    def __init__(self, example: Visits, settings: McnetSettings) -> None:
        super().__init__()
        self.settings = settings
        _, visits, mri = example.mri.shape
        pet, covariates = example.pet.shape[2], example.covariates.shape[1]
        self.imputer = Imputer(mri, pet, covariates, settings)
        self.discriminators = nn.ModuleList([Discriminator(mri), Discriminator(pet)])
        self.predictor = Predictor(visits, settings)
        self.conversion_loss = ConversionLoss(settings)

    def impute(self, visits: Visits) -> Imputed:
        """Fill the missing visits as the setting `imputation` says, and run the RNNs."""
        if (how := self.settings.imputation) == "multi-view":
            return self.imputer(visits)
        mri, pet = (fill(values, visits.years, how) for values in (visits.mri, visits.pet))
        return Imputed(self.imputer(visits._replace(mri=mri, pet=pet)).hidden, mri, pet)

    def estimates(self, visits: Visits) -> tuple[Tensor, Tensor]:
        """Give the estimates of MRI and of PET, each (people, visits, regions)."""
        return self.impute(visits)[1:]

    def forward(self, visits: Visits) -> Output:
        """Impute, then predict."""
        imputed = self.impute(visits)
        return Output(imputed, *self.predictor(imputed.hidden))

    def logit(self, visits: Visits) -> Tensor:
        """Give each person's log-odds of conversion."""
        return self(visits).conversion

    def stages(self) -> list[Stage[Visits]]:
        """List the training stages: imputation, prediction, end to end (Wang et al., §5.2)."""
        first, second, third = self.settings.epochs
        if self.settings.imputation != "multi-view":  # nothing else would train the RNNs
            return [
                Stage("all visits", first, lambda visits: self.loss(visits, visits)),
                Stage("end to end", third, self.end_to_end_stage, validated=True),
            ]
        return [
            Stage("imputation", first, self.imputation_stage),
            Stage("prediction", second, self.prediction_stage),
            Stage("end to end", third, self.end_to_end_stage, validated=True),
        ]

    def imputation_stage(self, visits: Visits) -> Tensor:
        """Give the first stage's loss, which trains the imputer alone."""
        return self.imputation_loss(self.impute(visits), visits)

    def prediction_stage(self, visits: Visits) -> Tensor:
        """Give the second stage's loss, which trains the predictor alone."""
        with torch.no_grad():
            hidden = self.impute(visits).hidden
        changed, conversion = self.predictor(hidden)
        return self.prediction_loss(changed, conversion, visits)

    def end_to_end_stage(self, visits: Visits) -> Tensor:
        """Give the last stage's loss.

        The network sees the baseline alone; follow-ups are only its targets.
        """
        return self.loss(visits.at_baseline(), visits)

    def loss(self, shown: Visits, visits: Visits) -> Tensor:
        """Give the whole loss (Eq. 18) for the input `shown`, against the targets in `visits`."""
        imputed, changed, conversion = self(shown)
        loss = self.prediction_loss(changed, conversion, visits)
        learnt = self.settings.imputation == "multi-view"
        return loss + self.imputation_loss(imputed, visits) if learnt else loss

    def imputation_loss(self, imputed: Imputed, visits: Visits) -> Tensor:
        """Add the estimation loss (Eq. 9) and the adversarial ones (Eqs. 10 and 11)."""
        pairs = ((visits.mri[:, 1:], imputed.mri[:, 1:]), (visits.pet, imputed.pet))
        values, estimates = (
            torch.cat([x.flatten(1) for x in xs], 1) for xs in zip(*pairs, strict=True)
        )
        loss = self.settings.estimation_weight * estimation_loss(estimates, values)
        if self.settings.adversarial_weight:
            for discriminator, pair in zip(self.discriminators, pairs, strict=True):
                own, fooling = discriminator(*pair)
                loss = loss + own + self.settings.adversarial_weight * fooling
        return loss

    def prediction_loss(self, changed: Tensor, conversion: Tensor, visits: Visits) -> Tensor:
        """Add the loss of each visit's change (Eq. 15) and that of conversion (Eq. 17)."""
        scanned = (~visits.mri.isnan()).any(-1)
        per_visit = cross_entropy(changed, visits.changed.masked_fill(~scanned, torch.nan))
        loss = self.settings.visit_task_weight * per_visit + self.conversion_loss(
            conversion, visits
        )
        return self.settings.prediction_weight * loss
