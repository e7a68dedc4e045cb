"""A stored MCNet applied to new people, with the regions that weighed most."""

import numpy as np
import pandas as pd
import torch

from mcnet.errors import InputError
from mcnet.features.tables import FeatureTables, by_name
from mcnet.learning.ensemble import FAR_IN_ONE, TRAINED_ON, join_folds, warn_if_far, with_people
from mcnet.learning.store import StoredModel, scan_digests
from mcnet.learning.tasks.cohort import KEY, NO_ICV, Cohort, build_cohort
from mcnet.learning.tasks.conversion_network import ConversionNetwork
from mcnet.learning.tasks.insight import MODALITIES, explained_logit
from mcnet.settings import Settings

MIN_REGIONS_TO_KNOW_A_SCAN = 5

TOP_REGIONS = 5
# A far value is out of range if it is also this many times the mean, or as many times smaller.
OUT_OF_RANGE = 3
NEAR_ZERO = 0.02  # of the mean
MIN_SHARE_OF_REGIONS = 0.5


def _apply(model: StoredModel, cohort: Cohort, settings: Settings) -> pd.DataFrame:
    """For each person: the folds' joint probability, and what qualifies it."""
    method = ConversionNetwork(cohort, settings.mcnet).eval()
    tables = (_explain(model, method, cohort.take(rows)) for rows in method.portions(cohort))
    return pd.concat(tables, ignore_index=True)


def _explain(model: StoredModel, method: ConversionNetwork, cohort: Cohort) -> pd.DataFrame:
    scores, effects, measures = [], [], []
    for state, calibration in zip(model.states, model.calibrations, strict=True):
        method.load_state_dict(state)
        visits = method.scaling(cohort)
        logit, *gradients = explained_logit(method, visits)
        scores.append(logit.numpy())
        seen = torch.cat([visits.mri[:, 0], visits.pet[:, 0]], 1)
        effects.append(calibration.slope * (torch.cat(gradients, 1) * seen).numpy())
        measures.append(torch.cat([seen, visits.covariates], 1).numpy())

    names = [f"{kind.upper()} {region}" for kind in MODALITIES for region in cohort.regions[kind]]
    effect, z = np.nan_to_num(np.mean(effects, 0)), np.mean(measures, 0)
    mri, pet, covariates = np.split(z, [len(cohort.regions["mri"]), len(names)], axis=1)
    table = join_folds(model, np.array(scores)).assign(
        inputs=np.where(np.isfinite(pet).any(axis=1), "MRI and PET", "MRI"),
        top_regions=[_top_regions(names, *person) for person in zip(effect, z, strict=True)],
        warning=[
            warn_if_far("MRI measures", a, cohort.regions["mri"])
            + warn_if_far("PET measures", b, cohort.regions["pet"])
            + warn_if_far("covariates", c, model.settings["mcnet"]["covariates"], np.inf)
            for a, b, c in zip(mri, pet, covariates, strict=True)
        ],
    )
    faults = pd.Series(_unfit(model, cohort, "mri")) + _unfit(model, cohort, "pet")
    table = table.mask(faults != "")
    return table.assign(warning=table["warning"].fillna("No prediction: " + faults))


def _unfit(model: StoredModel, cohort: Cohort, kind: str) -> list[str]:
    """For each person, why their baseline measures are nothing that the model can judge, if so."""
    values, names = cohort.views[kind][:, 0], np.array(cohort.regions[kind])
    mean, spread = (
        np.mean([state[f"scaling.{kind}.{name}"].numpy() for state in model.states], axis=0)
        for name in ("mean", "spread")
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        z, ratio = np.abs(values - mean) / spread, values / mean
    is_out = (z > FAR_IN_ONE) & ((ratio > OUT_OF_RANGE) | (ratio < 1 / OUT_OF_RANGE))
    is_out |= (z > FAR_IN_ONE / 2) & (np.abs(ratio) < NEAR_ZERO)
    faults = []
    for out, given in zip(is_out, np.isfinite(values).sum(axis=1), strict=True):
        fault, regions = "", f"of {len(names)} {kind.upper()} regions"
        if out.any():
            some = ", ".join(names[out][:TOP_REGIONS]) + " and more" * int(out.sum() > TOP_REGIONS)
            fault = f"{out.sum()} {regions} are out of range ({some}); check values and units. "
        elif 0 < given < MIN_SHARE_OF_REGIONS * len(names):
            fault = f"only {given} {regions} are given. "
        faults.append(fault)
    return faults


def _top_regions(names: list[str], effect: np.ndarray, z: np.ndarray) -> str:
    """Name the strongest effects: changes in log-odds, against the region's being average."""
    strongest = [index for index in np.argsort(-np.abs(effect))[:TOP_REGIONS] if effect[index]]
    return "; ".join(f"{names[i]} (z {z[i]:+.1f}, effect {effect[i]:+.2f})" for i in strongest)


def predict_conversion(
    model: StoredModel, tables: FeatureTables, settings: Settings
) -> pd.DataFrame:
    """Predict each person in `tables` from their baseline, with all that qualifies the result."""
    mri, pet, clinical = map(tables.table, ("mri", "pet", "clinical"))
    if mri.empty:
        raise InputError(f"{tables.origin} has no usable T1, which MCNet needs.")
    columns = [*KEY, *["icv_mm3"] * bool(model.divided_by_icv), *model.regions["mri"]]
    mri = by_name(mri, columns, f"The MRI table in {tables.origin}")
    if pet.empty:  # a row without values keeps the regions
        pet = mri[KEY][:1].reindex(columns=[*KEY, *model.regions["pet"]])
    pet = by_name(pet, [*KEY, *model.regions["pet"]], f"The PET table in {tables.origin}")
    cohort = build_cohort(
        {"mri": mri, "pet": pet}, clinical, settings, model.divided_by_icv, model.covariate_coding
    ).at_baseline()

    table = _apply(model, cohort, settings)
    groups, names = cohort.people["group"], np.array(settings.mcnet.covariates)
    table.loc[groups.isin(["CN", "AD"]), "warning"] += "The model is for MCI, not " + groups + ". "
    table["warning"] += [
        f"The training mean stood in for {', '.join(names[missing])}. " if missing.any() else ""
        for missing in np.isnan(cohort.covariates)
    ]
    for kind, values in cohort.views.items():
        table["warning"] += [
            f"{missing.sum()} of {len(missing)} {kind.upper()} regions are missing. "
            if missing.any() and not missing.all()
            else ""
            for missing in np.isnan(values[:, 0])
        ]
    known = pd.Series(scan_digests(mri[model.regions["mri"]])).isin(model.training_scans)
    known &= len(model.regions["mri"]) >= MIN_REGIONS_TO_KNOW_A_SCAN
    later = clinical["participant_id"][clinical["months"].astype(float) > 0]
    people = cohort.people["participant_id"]
    table.loc[people.isin(mri["participant_id"][known]), "warning"] += f"{TRAINED_ON}. "
    table.loc[people.isin(later), "warning"] += "This model does not use their later visits. "
    table = table.mask(groups.isin(["no baseline MRI", NO_ICV]))
    table.loc[groups == NO_ICV, "warning"] = (
        "No prediction: the model divides by intracranial volume, which this person lacks, "
        "as a skull-stripped scan does. Give the whole head. "
    )
    return with_people(table, cohort.people, "no baseline MRI")
