"""MCNet's data imputation module: Sections 4.2.2 and 4.2.3 of its paper."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from mcnet.models.mcnet.losses import masked_mean
from mcnet.models.mcnet.minimal_rnn import MinimalRnn
from mcnet.models.visits import Visits, observed_or
from mcnet.settings import McnetSettings


class Imputed(NamedTuple):
    """The imputer's states and estimates at every visit."""

    hidden: Tensor  # (people, visits, 2, hidden): MRI, then PET
    mri: Tensor  # estimates, (people, visits, regions); the baseline's is zero, the training mean
    pet: Tensor


class Imputer(nn.Module):
    """Two MinimalRNNs that fill in missing visits, across time and from MRI to PET."""

    def __init__(self, mri: int, pet: int, covariates: int, settings: McnetSettings) -> None:
        super().__init__()
        hidden, layers = settings.hidden, settings.layers
        self.dropout = nn.Dropout(settings.input_dropout)
        self.mri_rnn = MinimalRnn(mri + covariates, hidden, layers)
        self.pet_rnn = MinimalRnn(pet, hidden, layers)
        self.cross_modal = nn.Sequential(
            nn.Linear(hidden, hidden), nn.Tanh(), nn.Linear(hidden, pet)
        )
        self.longitudinal = nn.Linear(2 * hidden, mri + pet)
        self.balance = nn.Parameter(torch.tensor(-1.0))  # α of Eq. 6 is its sigmoid
        for parameter in self.longitudinal.parameters():
            nn.init.zeros_(parameter)  # start from carrying the last value forward

    def forward(self, visits: Visits) -> Imputed:
        """Go through the visits in order, estimating each and feeding it back (Eqs. 4 to 8)."""
        h_mri: list[Tensor] = []
        h_pet: list[Tensor] = []
        u_mri, u_pet = torch.zeros_like(visits.mri[:, 0]), torch.zeros_like(visits.pet[:, 0])
        alpha, pet_residual = torch.sigmoid(self.balance), u_pet
        steps: list[tuple[Tensor, Tensor, Tensor]] = []
        for x_mri, x_pet in zip(visits.mri.unbind(1), visits.pet.unbind(1), strict=True):
            mri, pet = u_mri, u_pet
            if steps:  # Eq. 5, as a change from the last value
                change = self.longitudinal(torch.cat([h_mri[-1], h_pet[-1]], 1))
                mri, pet = u_mri + change[:, : mri.shape[1]], u_pet + change[:, mri.shape[1] :]
            u_mri = observed_or(x_mri, mri)  # Eq. 7
            h_mri = self.mri_rnn(
                self.dropout(torch.cat([u_mri, visits.covariates], 1)), h_mri
            )  # Eq. 8

            from_mri = self.cross_modal(h_mri[-1])  # Eq. 4
            # Eq. 6. After the baseline, what MRI failed to tell of the last PET is carried forward.
            pet = alpha * (from_mri + pet_residual) + (1 - alpha) * pet if steps else from_mri
            u_pet = observed_or(x_pet, pet)
            pet_residual = u_pet - from_mri
            h_pet = self.pet_rnn(self.dropout(u_pet), h_pet)
            steps.append((torch.stack([h_mri[-1], h_pet[-1]], 1), mri, pet))
        return Imputed(*(torch.stack(each, 1) for each in zip(*steps, strict=True)))


class Discriminator(nn.Module):
    """Tells one modality's observed visits from its imputed ones."""

    def __init__(self, regions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(regions, 32), nn.LeakyReLU(0.2), nn.Linear(32, 1))

    def forward(self, values: Tensor, estimate: Tensor) -> tuple[Tensor, Tensor]:
        """Give its own loss (Eq. 10) and the imputer's (Eq. 11).

        Neither reaches the other's weights.
        """
        real = (~values.isnan()).any(-1)
        filled = observed_or(values, estimate)
        logit = self.layers(filled.detach())[..., 0]
        own = masked_mean(softplus(-logit), real) + masked_mean(softplus(logit), ~real)
        frozen = {name: weight.detach() for name, weight in self.layers.named_parameters()}
        logit = functional_call(self.layers, frozen, filled)[..., 0]
        return own, masked_mean(softplus(-logit), ~real & real.any())
