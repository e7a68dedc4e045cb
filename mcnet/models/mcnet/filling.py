"""The plain ways to fill missing visits, which MCNet's imputation is compared with."""

import torch
from torch import Tensor

from mcnet.models.visits import observed_or


def fill(values: Tensor, years: Tensor, how: str) -> Tensor:
    """Fill missing visits: `forward`, `linear` between visits, or `none`.

    What is left over gets the training mean.
    """
    if how == "none":
        return values.nan_to_num()
    when = years[..., None].expand_as(values).masked_fill(values.isnan(), torch.nan)
    last, then = _carried(values), _carried(when)
    if how == "linear":
        following, soon = (_carried(each.flip(1)).flip(1) for each in (values, when))
        between = torch.lerp(last, following, (years[..., None] - then) / (soon - then))
        last = observed_or(between, last)
    return last.nan_to_num()


def _carried(values: Tensor) -> Tensor:
    visits = [values[:, 0]]
    for visit in values.unbind(1)[1:]:
        visits.append(observed_or(visit, visits[-1]))
    return torch.stack(visits, 1)
