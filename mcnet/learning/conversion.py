"""Networks that predict conversion, as methods over a `Cohort`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from mcnet.learning.cohort import Cohort
from mcnet.learning.method import NetworkMethod
from mcnet.learning.scaling import Scaling, without_wild
from mcnet.models.mcnet import Mcnet
from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings
from mcnet.study.labels import SEVERITY


class CohortScaling(nn.Module):
    def __init__(self, cohort: Cohort) -> None:
        super().__init__()
        self.mri, self.pet = Scaling(cohort.mri.shape[2]), Scaling(cohort.pet.shape[2])
        self.covariates = Scaling(cohort.covariates.shape[1])

    def fit(self, training: Cohort) -> "CohortScaling":
        self.mri.fit(map(without_wild, training.mri.swapaxes(0, 1)))
        self.pet.fit(map(without_wild, training.pet.swapaxes(0, 1)))
        self.covariates.fit([without_wild(training.covariates)])
        return self

    def forward(self, cohort: Cohort) -> Visits:
        mri, people = self.mri(cohort.mri), cohort.people
        severity = people["group"].map(SEVERITY).fillna(SEVERITY["MCI"])
        years = np.tile(cohort.months, (len(people), 1)) / 12
        targets = (cohort.changed, people["label"].to_numpy(), severity.to_numpy(), years)
        covariates = self.covariates(cohort.covariates).nan_to_num()
        return Visits(mri, self.pet(cohort.pet), covariates, *map(mri.new_tensor, targets))


class ConversionNetwork(NetworkMethod):
    def __init__(
        self, cohort: Cohort, settings: McnetSettings, network: Callable[..., nn.Module] = Mcnet
    ) -> None:
        """`cohort` gives only the sizes."""
        super().__init__(settings)
        self.scaling = CohortScaling(cohort)
        self.network = network(self.scaling(cohort.take(np.arange(0))), settings)

    def prepare(self, training: Cohort) -> None:
        self.scaling.fit(training)

    def batches(self, data: Cohort) -> Callable[[np.ndarray], Visits]:
        visits = self.scaling(data)
        return lambda rows: visits.take(torch.from_numpy(rows))
