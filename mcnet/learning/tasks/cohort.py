"""From the feature tables to arrays of people by visits, with each person's outcome."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mcnet.learning.tasks.covariates import read_covariates
from mcnet.settings import Settings, StudySettings
from mcnet.study.labels import SEVERITY, outcome, visit_slot
from mcnet.study.sources.diagnoses import STAGES
from mcnet.study.sources.region_columns import volume_columns
from mcnet.tables.spelling import plain

KEY = ["participant_id", "session_id"]
ANCHOR = "mri"  # the view that marks month 0, and that everyone must have
LABELS = {"sMCI": 0.0, "pMCI": 1.0}
WITH_MCI = ("sMCI", "pMCI", "censored")
TRAINABLE = ("CN", *WITH_MCI, "AD")
NO_ICV = "no intracranial volume"
# A few skull-stripped scans are left out; for more, everyone does without the division.
MIN_SHARE_WITH_ICV = 0.8


@dataclass(frozen=True)
class Cohort:
    """People by visits, as arrays with NaN for what is missing."""

    people: pd.DataFrame  # participant_id, group, label, followed_months, site, and more
    views: dict[str, np.ndarray]  # each (people, visits, regions); `ANCHOR` is the first
    covariates: np.ndarray  # (people, covariates)
    changed: np.ndarray  # (people, visits): whether the diagnosis differs from the baseline's
    regions: dict[str, list[str]]  # of each view
    months: list[float]  # of the visits
    divided: list[str] = field(default_factory=list)  # the MRI regions over intracranial volume
    coding: dict[str, str] = field(default_factory=dict)  # of each covariate in the user's table

    def take(self, rows: np.ndarray) -> "Cohort":
        """Copy these people."""
        people = self.people.iloc[rows].reset_index(drop=True)
        views = {name: view[rows] for name, view in self.views.items()}
        others = {"covariates": self.covariates[rows], "changed": self.changed[rows]}
        return replace(self, people=people, views=views, **others)

    def at_baseline(self) -> "Cohort":
        """Hide every later visit."""
        is_first = np.arange(len(self.months))[:, None] == 0
        views = {name: np.where(is_first, view, np.nan) for name, view in self.views.items()}
        return replace(self, views=views, changed=np.full_like(self.changed, np.nan))

    def variants(self) -> dict[str, "Cohort"]:
        """Give the baseline as a whole and, if there are other views, its MRI alone."""
        baseline = self.at_baseline()
        views = {n: x if n == ANCHOR else x * np.nan for n, x in baseline.views.items()}
        has_others = any(regions for name, regions in self.regions.items() if name != ANCHOR)
        return {"": baseline} | ({"MRI only": replace(baseline, views=views)} if has_others else {})

    @property
    def usable(self) -> np.ndarray:
        """Which people may be trained on."""
        return self.people["group"].isin(TRAINABLE).to_numpy()


def build_cohort(
    tables: dict[str, pd.DataFrame],
    clinical: pd.DataFrame,
    settings: Settings,
    divided: list[str] | None = None,
    coding: dict[str, str] | None = None,
) -> Cohort:
    """Arrange the `tables` of regional measures, one for each view, by person and visit.

    Everyone in `clinical` gets a row. Their `group` says why, if they cannot be trained on.

    Volumes are divided by `icv_mm3` if nearly every baseline has one. For a trained model,
    `divided` names the regions to divide, and `coding` is that of its covariates.
    """
    clinical = clinical.astype({"months": float, "diagnosis_months": float})
    clinical["diagnosis"] = clinical["diagnosis"].map(lambda word: STAGES.get(plain(str(word))))
    names = pd.Index(sorted(set(clinical["participant_id"])))
    visits = _on_schedule(clinical, settings.study)
    # Month 0 is one certain T1. If it failed, no scan near it takes its place.
    first = visits[visits["months"] == 0].sort_values("has_t1w", ascending=False, kind="stable")
    first = first.drop_duplicates("participant_id")
    mri_visits = pd.concat([first, visits[visits["slot"] > 0]])

    shape = (len(names), len(settings.study.visit_months))
    mri, regions = tables[ANCHOR], {name: _regions(table) for name, table in tables.items()}
    icv = _spread(mri.reindex(columns=[*KEY, "icv_mm3"]), mri_visits, ["icv_mm3"], names, shape)
    volumes = _spread(mri, mri_visits, regions[ANCHOR], names, shape)
    scans, has_icv = np.isfinite(volumes).any(axis=2), np.isfinite(icv[:, 0, 0])
    if divided is None:
        is_enough = has_icv.sum() >= max(1, MIN_SHARE_WITH_ICV * scans[:, 0].sum())
        divided = volume_columns(mri[regions[ANCHOR]]) if is_enough else []
    divide_by_icv = bool(divided)
    volumes[:, :, np.isin(regions[ANCHOR], divided)] /= np.where(np.isnan(icv), icv[:, :1], icv)
    others = {
        n: _spread(tables[n], visits, regions[n], names, shape) for n in tables if n != ANCHOR
    }

    first = first.set_index("participant_id").reindex(names)
    people = pd.DataFrame(
        {"participant_id": names, "icv_mm3": icv[:, 0, 0] if divide_by_icv else np.nan}
    )
    people["site"] = _sites(first, settings)
    people[["group", "followed_months"]] = _outcomes(clinical, first["diagnosis"], settings.study)
    people.loc[scans.sum(axis=1) < settings.mcnet.min_visits, "group"] = "too few visits"
    people.loc[~has_icv & divide_by_icv, "group"] = NO_ICV
    people.loc[~scans[:, 0], "group"] = "no baseline MRI"
    for name, view in others.items():
        people[f"has_{name}"] = np.isfinite(view[:, 0]).any(axis=1)
    people["label"] = people["group"].map(LABELS)

    scanned = mri_visits.merge(mri[KEY])
    then = first["diagnosis"].reindex(scanned["participant_id"]).to_numpy()
    differs = (
        (scanned["diagnosis"] != then).astype(float).where(scanned["diagnosis"].isin(SEVERITY))
    )
    changed = _spread(scanned[KEY].assign(changed=differs), mri_visits, ["changed"], names, shape)
    covariates, coding = read_covariates(first, settings.mcnet.covariates, coding)
    arrays = ({ANCHOR: volumes} | others, covariates, changed[..., 0])
    return Cohort(people, *arrays, regions, settings.study.visit_months, divided, coding)


def _regions(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name not in (*KEY, "icv_mm3")] if len(table) else []


def _on_schedule(clinical: pd.DataFrame, study: StudySettings) -> pd.DataFrame:
    """List the scanned visits that stand for a scheduled one, the nearest first."""
    visits = clinical.dropna(subset=["session_id", "months"])
    schedule, tolerance = study.visit_months, study.visit_tolerance_months
    slots = {months: visit_slot(months, schedule, tolerance) for months in set(visits["months"])}
    visits = visits.assign(slot=visits["months"].map(slots)).dropna(subset="slot")
    visits["slot"] = visits["slot"].astype(int)
    visits["gap"] = (visits["months"] - np.take(schedule, visits["slot"])).abs()
    return visits.sort_values(["gap", "months", "session_id"])


def _spread(
    table: pd.DataFrame,
    visits: pd.DataFrame,
    columns: list[str],
    names: pd.Index,
    shape: tuple[int, int],
) -> np.ndarray:
    """Arrange a table's `columns` as (people, visits, columns), NaN where there is no scan."""
    found = visits[[*KEY, "slot"]].merge(table[KEY].assign(row=np.arange(len(table))))
    found = found.drop_duplicates(["participant_id", "slot"])
    array = np.full((*shape, len(columns)), np.nan)
    values = table[columns].to_numpy(float)[found["row"]]
    array[names.get_indexer(found["participant_id"]), found["slot"]] = values
    return array


def _sites(first: pd.DataFrame, settings: Settings) -> np.ndarray:
    sites = first.get(settings.mcnet.site_column, pd.Series(None, first.index, object))
    outside = {site.casefold(): site for site in settings.mcnet.outside_sites}
    return sites.map(lambda site: outside.get(str(site).casefold(), site)).to_numpy()


def _outcomes(clinical: pd.DataFrame, baselines: pd.Series, study: StudySettings) -> pd.DataFrame:
    later = defaultdict(list)
    months = clinical["diagnosis_months"].fillna(clinical["months"])
    after = (clinical["months"] > 0) & (months > 0)
    for name, when, diagnosis in zip(
        clinical["participant_id"][after], months[after], clinical["diagnosis"][after], strict=True
    ):
        later[name].append((when, diagnosis))

    rows = []
    for name, baseline in baselines.items():
        if baseline not in SEVERITY:
            rows.append(("no baseline diagnosis", np.nan))
            continue
        found = outcome(baseline, later[name], study.horizon_months, study.horizon_tolerance_months)
        # On the schedule, so that leaving after a visit never precedes converting at that visit.
        slot = visit_slot(found.months, study.visit_months, study.visit_tolerance_months)
        rows.append((found.group, found.months if slot is None else study.visit_months[slot]))
    return pd.DataFrame(rows, columns=["group", "followed_months"])
