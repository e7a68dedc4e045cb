"""What the conversion networks take: scaled measures at each visit, NaN where there is none."""

from typing import NamedTuple

import torch
from torch import Tensor


class Visits(NamedTuple):
    """A batch of people, with the two views that MCNet is defined on, and their targets."""

    mri: Tensor  # (people, visits, regions)
    pet: Tensor  # (people, visits, regions); it may have other regions, or none
    covariates: Tensor  # (people, covariates), zero where missing
    changed: Tensor  # (people, visits): 1 if the diagnosis differs from the baseline's
    label: Tensor  # (people,): 1 for pMCI, 0 for sMCI
    severity: Tensor  # (people,): 0, 1 or 2 for CN, MCI or AD at baseline
    years: Tensor  # (people, visits): the schedule

    def take(self, people: Tensor) -> "Visits":
        """Pick some people."""
        return Visits(*(tensor[people] for tensor in self))

    def at_baseline(self) -> "Visits":
        """Hide the measures of every later visit."""
        later = torch.arange(self.mri.shape[1], device=self.mri.device)[:, None] > 0
        mri, pet = (x.masked_fill(later, torch.nan) for x in (self.mri, self.pet))
        return self._replace(mri=mri, pet=pet)


def observed_or(values: Tensor, estimate: Tensor) -> Tensor:
    """Take `values`, or `estimate` where they are missing (Eq. 7).

    This goes region by region, since a scan may lack only some.
    """
    return torch.where(values.isnan(), estimate, values)
