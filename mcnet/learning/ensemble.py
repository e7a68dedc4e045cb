"""A stored model's rounds, applied together to new people."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from mcnet.errors import InputError
from mcnet.learning.calibration import log_odds
from mcnet.learning.cohort import Cohort
from mcnet.learning.conversion import ConversionNetwork
from mcnet.learning.detection import DetectionNetwork
from mcnet.learning.insight import MODALITIES, explained_logit
from mcnet.learning.runs import Runs
from mcnet.learning.store import DAMAGE, StoredModel, damaged
from mcnet.settings import Settings, load_settings

TOP_REGIONS = 5
# In the training data's standard deviations: over all of a modality's regions, and in any one.
FAR_OVERALL, FAR_IN_ONE = 2.5, 6.0
# A far value is out of range if it is also this many times the mean, or as many times smaller.
OUT_OF_RANGE = 3
NEAR_ZERO = 0.02  # of the mean
MIN_SHARE_OF_REGIONS = 0.5


def open_model(folder: Path) -> StoredModel:
    """Load a model, and make sure that its description and its weights fit together."""
    model = StoredModel.load(folder)
    try:
        settings, nobody = load_settings(model.settings), pd.DataFrame({"group": [], "label": []})
        network: ConversionNetwork | DetectionNetwork
        if model.name == "bilstm":
            network = DetectionNetwork(Runs(nobody, folder, model.regions), settings.bilstm)
        else:
            months, covariates = settings.study.visit_months, len(settings.mcnet.covariates)
            mri, pet = (np.zeros((0, len(months), len(model.regions[kind]))) for kind in MODALITIES)
            arrays = (mri, pet, np.zeros((0, covariates)), np.zeros((0, len(months))))
            network = ConversionNetwork(
                Cohort(nobody, *arrays, model.regions, months), settings.mcnet
            )
        for state in model.states:
            network.load_state_dict(state)
        if not np.isfinite(_joined(model, np.zeros((len(model.states), 1)))).all(axis=None):
            raise ValueError("its calibration is not a number")
        _ = model.question, model.provenance["Simulated"], model.settings["study"]
    except (*DAMAGE, InputError) as error:
        raise damaged(folder, error) from None
    return model


def apply_mcnet(model: StoredModel, cohort: Cohort, settings: Settings) -> pd.DataFrame:
    """For each person: the rounds' joint probability, and what qualifies it."""
    method = ConversionNetwork(cohort, settings.mcnet).eval()
    tables = (_explain(model, method, cohort.take(rows)) for rows in method.portions(cohort))
    return pd.concat(tables, ignore_index=True)


def apply_bilstm(model: StoredModel, runs: Runs, settings: Settings) -> pd.DataFrame:
    """For each person, over their runs."""
    method, scores = DetectionNetwork(runs, settings.bilstm), []
    for state in model.states:
        method.load_state_dict(state)
        scores.append(method.score(runs))
    people = runs.people["participant_id"]
    means = pd.DataFrame(np.transpose(scores)).groupby(people).mean()
    z = (method.scaling(runs.connectivity(row)).mean(0).numpy() for row in people.index)
    warnings = pd.Series([_far("connections", each) for each in z]).groupby(people).max()
    return _joined(model, means.to_numpy().T).set_index(means.index).assign(warning=warnings)


def _joined(model: StoredModel, scores: np.ndarray) -> pd.DataFrame:
    """From the scores (rounds, people)."""
    each = np.array([scale(one) for scale, one in zip(model.calibrations, scores, strict=True)])
    probability = expit(log_odds(each).mean(0))
    threshold = np.mean([calibration.threshold for calibration in model.calibrations])
    table = pd.DataFrame({"probability": probability, "spread": each.std(0)})
    return table.assign(predicted=(probability >= threshold).astype(int), threshold=threshold)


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
    table = _joined(model, np.array(scores)).assign(
        inputs=np.where(np.isfinite(pet).any(axis=1), "MRI and PET", "MRI"),
        top_regions=[_top_regions(names, *person) for person in zip(effect, z, strict=True)],
        warning=[
            _far("MRI measures", a, cohort.regions["mri"])
            + _far("PET measures", b, cohort.regions["pet"])
            + _far("covariates", c, model.settings["mcnet"]["covariates"], np.inf)
            for a, b, c in zip(mri, pet, covariates, strict=True)
        ],
    )
    faults = pd.Series(_unfit(model, cohort, "mri")) + _unfit(model, cohort, "pet")
    table = table.mask(faults != "")
    return table.assign(warning=table["warning"].fillna("No prediction: " + faults))


def _unfit(model: StoredModel, cohort: Cohort, kind: str) -> list[str]:
    """For each person, why their baseline measures are nothing that the model can judge, if so."""
    values, names = getattr(cohort, kind)[:, 0], np.array(cohort.regions[kind])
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
    """An effect is the change in log-odds, against the region's being average."""
    strongest = [index for index in np.argsort(-np.abs(effect))[:TOP_REGIONS] if effect[index]]
    return "; ".join(f"{names[i]} (z {z[i]:+.1f}, effect {effect[i]:+.2f})" for i in strongest)


def _far(what: str, z: np.ndarray, names: Sequence[str] = (), overall: float = FAR_OVERALL) -> str:
    if len(known := z[np.isfinite(z)]) == 0:
        return ""
    if np.sqrt(np.mean(known**2)) > overall or np.abs(known).max() > FAR_IN_ONE:
        farthest = f", {names[int(np.nanargmax(np.abs(z)))]} the most" if names else ""
        return f"The {what} are far outside the training data{farthest}; do not rely on this. "
    return ""
