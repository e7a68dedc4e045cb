"""What a trained MCNet does beside predicting: its imputations, and the regions that it uses."""

import numpy as np
import pandas as pd
import torch

from mcnet.learning.tasks.cohort import WITH_MCI, Cohort
from mcnet.learning.tasks.conversion_network import ConversionNetwork
from mcnet.models.visits import Visits

MODALITIES = ("mri", "pet")


@torch.no_grad()
def imputation_errors(method: ConversionNetwork, test: Cohort) -> list[pd.DataFrame]:
    """Sum the errors, in z-scores, of estimates from the baseline and of a plain alternative."""
    visits = method.scaling(test)
    if (estimates := method.network.estimates(visits.at_baseline())) is None:
        return []
    (mri, pet), first_pet = estimates, visits.pet[:, :1]
    from_mri = method.network.estimates(visits.at_baseline()._replace(pet=visits.pet * torch.nan))
    cases = {
        "mri": (visits.mri[:, 1:], mri[:, 1:], "carried_forward", visits.mri[:, :1]),
        "pet": (visits.pet[:, 1:], pet[:, 1:], "carried_forward", first_pet),
        "baseline_pet": (first_pet, from_mri[1][:, :1], "training_mean", 0 * first_pet),
    }
    tables = []
    for what, (truth, estimate, alternative, plain) in cases.items():
        both = ~(truth - plain).isnan()
        for how, guess in (("imputed", estimate), (alternative, plain)):
            error = torch.where(both, guess - truth, 0)
            parts = {"count": both, "absolute": error.abs(), "squared": error**2}
            sums = {name: part.sum((1, 2)).cpu().numpy() for name, part in parts.items()}
            tables.append(test.people[["participant_id"]].assign(what=what, how=how, **sums))
    return [table[table["count"] > 0] for table in tables]


@torch.no_grad()
def trajectories(method: ConversionNetwork, test: Cohort) -> dict[str, pd.DataFrame]:
    """Foresee each person's course from their baseline, in the units of the feature tables."""
    baseline = test.at_baseline()
    imputed, tables = method.network(method.scaling(baseline)).imputed, {}
    icv = test.people["icv_mm3"].fillna(1).to_numpy()[:, None, None]
    for modality in MODALITIES:
        values = method.scaling.of(modality).undo(getattr(imputed, modality))
        known = baseline.views[modality]
        is_divided = np.isin(test.regions[modality], test.divided if modality == "mri" else [])
        values = np.where(np.isnan(known), values, known) * np.where(is_divided, icv, 1)
        rows = pd.MultiIndex.from_product(
            [test.people["participant_id"], test.months], names=["participant_id", "months"]
        )
        table = pd.DataFrame(values.reshape(len(rows), -1), rows, test.regions[modality])
        table.insert(0, "imputed", np.isnan(known).all(axis=2).ravel())
        tables[modality] = table.reset_index()
    return tables


def explained_logit(method: ConversionNetwork, visits: Visits) -> list[torch.Tensor]:
    """Give the log-odds of conversion, and their gradients by the baseline's z-scores."""
    visits = _with_gradients(visits.at_baseline())
    logit = method.network.logit(visits)
    found = torch.autograd.grad(logit.sum(), [visits.mri, visits.pet])
    return [logit.detach(), *(gradient[:, 0] for gradient in found)]


def region_gradients(method: ConversionNetwork, test: Cohort) -> pd.DataFrame:
    """Average the gradient by each region at each visit, over the test people who had MCI.

    At a follow-up it is that of the per-visit task. At baseline, where no diagnosis has changed
    yet, it is that of the conversion.
    """
    mci = np.flatnonzero(test.people["group"].isin(WITH_MCI))
    visits = _with_gradients(method.scaling(test.take(mci)))
    changed, tables = method.network(visits).changed, []
    for visit, month in enumerate(test.months):
        if visit == 0:
            gradients = explained_logit(method, visits)[1:]
        else:
            found = torch.autograd.grad(changed[:, visit].sum(), visits[:2], retain_graph=True)
            gradients = [gradient[:, visit] for gradient in found]
        for modality, gradient in zip(MODALITIES, gradients, strict=True):
            missing = getattr(visits, modality)[:, visit].isnan()
            mean = gradient.masked_fill(missing, torch.nan).nanmean(0).cpu().numpy()
            columns = {"modality": modality, "months": month, "region": test.regions[modality]}
            tables.append(pd.DataFrame(columns | {"gradient": mean}))
    return pd.concat(tables).dropna()


def rank_regions(gradients: pd.DataFrame) -> pd.DataFrame:
    """Rank the regions by their mean gradient, for each modality and visit.

    Signs are kept until the folds are averaged, so that each fold's noise cancels.
    """
    table = gradients.groupby(["modality", "months", "region"], as_index=False)["gradient"].mean()
    table["importance"] = table["gradient"].abs()
    ranks = table.groupby(["modality", "months"])["importance"].rank("first", ascending=False)
    return table.assign(rank=ranks.astype(int)).sort_values(["modality", "months", "rank"])


def _with_gradients(visits: Visits) -> Visits:
    mri, pet = (x.detach().requires_grad_() for x in (visits.mri, visits.pet))
    return visits._replace(mri=mri, pet=pet)
