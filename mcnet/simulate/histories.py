"""A feature folder like a clinic's, with irregular visits, scores and sites, and the best risk.

The disease and the anatomy are those of `tables`. Every measure is a fixed pattern times a curve of
the person's stage, plus Gaussian nuisance, so the risk given a history can be integrated.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.linalg import block_diag
from scipy.special import expit, softmax

from mcnet.catalogue.atlases import AAL
from mcnet.simulate.tables import (
    AGE_SPREAD_YEARS,
    GROUP_SHARES,
    PATTERNS,
    REGIONS,
    RETEST_ERROR,
    Course,
    Population,
    draw_courses,
    e4_share,
)
from mcnet.tables.own import write_table

SITE_SHARES = np.array([6, 5, 4, 3, 3, 2, 2, 2, 1, 1]) / 29
SITE_SPREAD = 0.03  # of the log measures: for a whole scan, and again for each region
STUDY_YEARS, LEAVING_PER_YEAR = 8, 0.12
GAP_YEARS = (0.4, 1.5)
SCORES = pd.DataFrame(
    {"MMSE": (28.5, -12, 1.35, 1.1, 1.2), "ADAS13": (10, 30, 1.2, 4, 3)},
    index=["typical", "change", "half_way_stage", "between_people", "between_visits"],
).T
VIEW = np.repeat([0, 1, 2], [REGIONS, REGIONS, len(SCORES)])  # of each measure: MRI, PET, scores
CHANCE_AT_FIRST, CHANCE_LATER = np.array([1, 0.6, 1]), np.array([0.75, 0.3, 0.95])  # of each view
HORIZONS_YEARS = (1, 2, 3, 5)
POSSIBLE_COURSES = 6000


class Clinics:
    """The sites and the measures that all simulated cohorts share, whatever their seed."""

    def __init__(self) -> None:
        rng, population, sites = np.random.default_rng(29), Population(), len(SITE_SHARES)
        self.typical = population.typical
        self.ageing = np.append(population.ageing, 0.002 * SCORES["change"])
        self.patterns = block_diag(PATTERNS, np.diag(SCORES["change"]))  # (curves, measures)
        self.anatomy = block_diag(population.anatomy, np.diag(SCORES["between_people"]))
        self.noise = np.append([RETEST_ERROR] * 2 * REGIONS, SCORES["between_visits"])
        spread = np.append([SITE_SPREAD] * 2 * REGIONS, 0.2 * SCORES["between_people"])
        whole = rng.normal(size=(sites, 3))[:, VIEW]
        self.offsets = spread * (whole + rng.normal(size=whole.shape))
        self.site_ages = rng.normal(74, 3, sites)

    def curves(self, course: Course, years: float | np.ndarray) -> np.ndarray:
        """Give how far each pattern has developed, as (people, curves)."""
        past = course.stage_at(years)[:, None] - SCORES["half_way_stage"].to_numpy()
        return np.hstack([course.curves(years), expit(past / 0.4)])

    def best_risks(self, visits: pd.DataFrame, signals: np.ndarray) -> pd.DataFrame:
        """Give each person's best possible risks at their last visit, for people with MCI so far.

        `signals` (visits, measures) are free of site and age, whose effects are taken as known.
        """
        possible = draw_courses(np.full(POSSIBLE_COURSES, "MCI"), np.random.default_rng(0))
        priors = stats.binom.logpmf(np.arange(3)[:, None], 2, e4_share(possible.rate))
        covariance, solved, rows = self.anatomy.T @ self.anatomy, {}, {}
        of_curve = VIEW[np.abs(self.patterns).argmax(axis=1)]
        by_visit = self.patterns / self.noise**2
        for name, own in visits.groupby("participant_id"):
            values, years = signals[own.index], own["years"].to_numpy()
            counts = np.isfinite(values).sum(axis=0)
            seen, mean = counts > 0, np.nansum(values, axis=0) / counts.clip(1)
            if (key := counts.tobytes()) not in solved:
                total = (covariance + np.diag(self.noise**2 / counts.clip(1)))[seen][:, seen]
                solved[key] = np.linalg.solve(total, self.patterns[:, seen].T).T
            # The mean over the visits and the deviations from it are independent.
            has = np.isfinite(values[:, np.searchsorted(VIEW, of_curve)])[:, None]
            curves = np.array([self.curves(possible, each) for each in years]) * has
            level = curves.sum(axis=0) / has.sum(axis=0).clip(1)
            evidence = _evidence(level, solved[key], self.patterns[:, seen], mean[seen])
            for change, gap in zip((curves - level) * has, values - mean, strict=True):
                evidence += _evidence(change, by_visit, self.patterns, np.nan_to_num(gap))
            evidence[possible.stage_at(years[-1]) >= 1] = -np.inf
            chances = softmax(evidence + priors[own["APOE4"].iloc[0]])
            rows[name] = [chances @ (possible.stage_at(years[-1] + h) >= 1) for h in HORIZONS_YEARS]
        columns = [f"best_risk_{years}y" for years in HORIZONS_YEARS]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def _evidence(
    curves: np.ndarray, weights: np.ndarray, patterns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Give each course's Gaussian log-likelihood. `weights` are `patterns` times the precision."""
    return curves @ (weights @ values) - (curves @ (weights @ patterns.T) * curves).sum(axis=1) / 2


def simulate_histories(
    folder: Path, people: int = 1301, seed: int = 0, patients: bool = False
) -> None:
    """Write mri.tsv, volumes.tsv, pet.tsv and clinical.tsv, and truth.tsv with the true onsets.

    With `patients`, everyone begins with MCI and is seen until a time drawn at random. Those
    demented by then are left out, and truth.tsv has the others' best possible risks.
    """
    rng, clinics = np.random.default_rng([seed, 3]), Clinics()
    groups = rng.choice(list(GROUP_SHARES), people, p=list(GROUP_SHARES.values()))
    course = draw_courses(np.full(people, "MCI") if patients else groups, rng)
    sites, male = rng.choice(len(SITE_SHARES), people, p=SITE_SHARES), rng.random(people) < 0.55
    ages, icv = rng.normal(clinics.site_ages[sites], AGE_SPREAD_YEARS), 1.42e6 + 1.6e5 * male
    facts = pd.DataFrame({"participant_id": [f"sub-{n + 1:05d}" for n in range(people)]}).assign(
        sex=np.where(male, "M", "F"),
        APOE4=rng.binomial(2, e4_share(course.rate)),
        site=[f"S{site + 1:02d}" for site in sites],
        icv_mm3=rng.normal(icv, 1.1e5),
    )
    own = rng.normal(size=(people, len(clinics.anatomy))) @ clinics.anatomy
    onset, years = (1 - course.stage) / course.rate, np.zeros(people)
    until = rng.exponential(1 / LEAVING_PER_YEAR, people).clip(max=STUDY_YEARS)
    until = np.minimum(until, rng.uniform(0, 5, people)) if patients else until

    rows: list[pd.DataFrame] = []
    signals, nuisances = [], []
    while (comes := years <= until).any():
        signal = own + clinics.curves(course, years) @ clinics.patterns
        signal += clinics.noise * rng.normal(size=own.shape)
        has = rng.random((people, 3)) < (CHANCE_LATER if rows else CHANCE_AT_FIRST)
        signals.append(np.where(has[:, VIEW], signal, np.nan)[comes])
        nuisances.append(
            (clinics.offsets[sites] + np.outer(ages + years - 74, clinics.ageing))[comes]
        )
        stage = course.stage_at(years)
        diagnosis = np.select([stage < 0, stage < 1], ["CN", "MCI"], "AD")
        visit = {"session_id": f"ses-{len(rows) + 1:02d}", "years": years, "diagnosis": diagnosis}
        rows.append(facts.assign(**visit, age=(ages + years).round(1))[comes])
        years = years + rng.uniform(*GAP_YEARS, people)

    visits, signal = pd.concat(rows, ignore_index=True), np.vstack(signals)
    values = signal + np.vstack(nuisances)
    if patients:  # to cut their visits short at the onset instead would give it away
        demented = visits["participant_id"][visits["diagnosis"] == "AD"]
        kept = ~visits["participant_id"].isin(demented)
        visits, signal, values = visits[kept].reset_index(drop=True), signal[kept], values[kept]
    folder.mkdir(parents=True, exist_ok=True)
    _write_tables(folder, visits, values, clinics.typical)
    truth = facts[["participant_id"]].assign(dementia_months=12 * onset)
    if patients:
        truth = truth.join(clinics.best_risks(visits, signal), on="participant_id", how="inner")
    write_table(truth, folder / "truth.tsv")
    (folder / "provenance.json").write_text(json.dumps({"Simulated": True}))


def _write_tables(
    folder: Path, visits: pd.DataFrame, values: np.ndarray, typical: np.ndarray
) -> None:
    key, icv = ["participant_id", "session_id"], visits[["icv_mm3"]].to_numpy()
    mri, pet = np.split(np.exp(values[:, VIEW < 2]) * typical, 2, axis=1)
    mri, pet = (pd.DataFrame(x, columns=AAL.cerebral) for x in (mri * icv / 1.5e6, pet))
    scores = pd.DataFrame(values[:, VIEW == 2], columns=SCORES.index) + SCORES["typical"]
    scores = scores.round().clip(0, pd.Series({"MMSE": 30, "ADAS13": 85}), axis=1)
    volumes = pd.DataFrame({"grey_mm3": mri.sum(axis=1, skipna=False)})
    for side, region in zip(("left", "right"), AAL.hippocampi, strict=True):
        volumes[f"hippocampus_{side}_mm3"] = mri[region]
    clinical = visits.drop(columns=["icv_mm3", "years"]).assign(months=visits["years"] * 12)
    tables = {
        "mri": visits[[*key, "icv_mm3"]].join(mri).dropna(),
        "volumes": visits[[*key, "icv_mm3"]].join(volumes).dropna(),
        "pet": visits[key].join(pet).dropna(),
        "clinical": clinical.round({"months": 2}).join(scores),
    }
    for name, table in tables.items():
        write_table(table.sort_values(key), folder / f"{name}.tsv")
