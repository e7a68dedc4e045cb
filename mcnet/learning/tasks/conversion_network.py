"""Networks that predict conversion, as methods over a `Cohort`."""

from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import nn

from mcnet.learning.fitting import NetworkMethod
from mcnet.learning.scaling import Scaling, without_wild
from mcnet.learning.tasks.cohort import Cohort
from mcnet.models.mcnet.network import Mcnet
from mcnet.models.visits import Visits
from mcnet.settings import McnetSettings
from mcnet.study.labels import SEVERITY


class CohortScaling(nn.ModuleDict):
    """A `Scaling` for each view, and one for the covariates."""

    def __init__(self, cohort: Cohort) -> None:
        sizes = {name: view.shape[2] for name, view in cohort.views.items()}
        sizes["covariates"] = cohort.covariates.shape[1]
        super().__init__({name: Scaling(size) for name, size in sizes.items()})

    def fit(self, training: Cohort) -> None:
        """Learn each column's mean and spread over all visits, without its wild values."""
        for name, view in training.views.items():
            self.of(name).fit(map(without_wild, view.swapaxes(0, 1)))
        self.of("covariates").fit([without_wild(training.covariates)])

    def of(self, name: str) -> Scaling:
        """Give the scaling of a view, or of the covariates."""
        return cast(Scaling, self[name])

    def forward(self, cohort: Cohort) -> Visits:
        """Turn a cohort into z-scores and targets."""
        views, people = {n: self[n](view) for n, view in cohort.views.items()}, cohort.people
        severity = people["group"].map(SEVERITY).fillna(SEVERITY["MCI"])
        years = np.tile(cohort.months, (len(people), 1)) / 12
        targets = (cohort.changed, people["label"].to_numpy(), severity.to_numpy(), years)
        covariates = self["covariates"](cohort.covariates).nan_to_num()
        return Visits(views["mri"], views["pet"], covariates, *map(covariates.new_tensor, targets))


class ConversionNetwork(NetworkMethod[Cohort]):
    """MCNet, or another `network` over `Visits`, with the scaling of its inputs."""

    min_to_stop_early = 30  # fewer would choose an epoch by chance, mostly a far too early one

    def __init__(
        self, cohort: Cohort, settings: McnetSettings, network: Callable[..., nn.Module] = Mcnet
    ) -> None:
        """Build an untrained network with as many regions and visits as `cohort`."""
        super().__init__(settings)
        self.scaling = CohortScaling(cohort)
        self.network = network(self.scaling(cohort.take(np.arange(0))), settings)

    def prepare(self, training: Cohort) -> None:
        """Fit the scaling."""
        self.scaling.fit(training)

    def batches(self, data: Cohort) -> Callable[[np.ndarray], Visits]:
        """Scale everyone once, and make a function that picks people."""
        visits = self.scaling(data)
        return lambda rows: visits.take(torch.from_numpy(rows))
