"""A feature folder like ADNI's, in which the best possible prediction is known.

Each person has a disease stage (MCI from 0, dementia from 1), a rate of progression and one of
three patterns of damage. Given those, the log measures are Gaussian, with head size, age, site and
correlated anatomy as nuisance. So the chance of conversion, given a baseline, can be integrated.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import expit, softmax

from mcnet.catalogue.atlases import AAL
from mcnet.simulate import disease
from mcnet.tables.own import write_table

# Tables 1 and 2 of the MCNet paper: ADNI-1 and ADNI-2 together.
GROUP_SHARES = {"CN": 420 / 1301, "MCI": 650 / 1301, "AD": 231 / 1301}
MONTHS = np.array([0, 6, 12, 24, 36])
MRI_SHARES = np.array([1301, 1068, 1272, 1031, 680]) / 1301
PET_SHARES = np.array([898, 274, 378, 522, 135]) / 1301
STILL_ENROLLED = np.array([1, 0.99, 0.98, 0.83, 0.66])

REGIONS = len(AAL.cerebral)
RETEST_ERROR = 0.02
AGE_SPREAD_YEARS = 7
PEOPLE_PER_SITE = 25
PET_LEAD_YEARS = 1.0  # metabolism falls before volume does
LIMBIC_SHARES = np.array([1.0, 1.35, 0.45])  # typical, limbic and hippocampus-sparing disease
PATTERNS = -block_diag([disease.LIMBIC_ATROPHY, disease.CORTICAL_ATROPHY], disease.HYPOMETABOLISM)


@dataclass(frozen=True)
class Course:
    """The disease of each simulated person."""

    stage: np.ndarray
    rate: np.ndarray  # stages a year
    limbic: np.ndarray

    def stage_at(self, years: float | np.ndarray) -> np.ndarray:
        """Give each person's stage after some years."""
        return self.stage + self.rate * years

    def curves(self, years: float | np.ndarray) -> np.ndarray:
        """Give how far each of the `PATTERNS` has developed, as (people, patterns)."""
        now, ahead = self.stage_at(years), self.stage_at(years + PET_LEAD_YEARS)
        shares = np.column_stack([self.limbic, 2 - self.limbic, 2 - self.limbic])
        return shares * expit(np.column_stack([now - 0.9, now - 1.3, ahead - 1.1]) / 0.5)

    def damage(self, years: float) -> np.ndarray:
        """Give the log of what is left of each measure: (people, MRI then PET regions)."""
        return self.curves(years) @ PATTERNS


def e4_share(rate: np.ndarray) -> np.ndarray:
    """Give the chance that an allele of APOE is ε4, in people who decline at this `rate`."""
    return 0.12 + 0.3 * expit((rate - 0.15) / 0.05)


def draw_courses(groups: np.ndarray, rng: np.random.Generator) -> Course:
    """Draw a course for each person, given their diagnosis at baseline."""
    size = len(groups)
    stage = np.select(
        [groups == "CN", groups == "MCI"],
        [-0.02 - np.abs(rng.normal(0.7, 0.3, size)), rng.beta(1.1, 1.5, size)],
        1 + np.abs(rng.normal(0, 0.4, size)),
    )
    rate = (0.04 + 0.22 * expit((stage - 0.55) / 0.25)) * rng.lognormal(-0.08, 0.4, size)
    return Course(stage, rate, rng.choice(LIMBIC_SHARES, size, p=[0.7, 0.15, 0.15]))


class Population:
    """The anatomy and ageing that all simulated cohorts share, whatever their seed."""

    def __init__(self) -> None:
        rng = np.random.default_rng(1301)
        self.typical = np.concatenate([disease.typical_volumes(), rng.uniform(1, 1.3, REGIONS)])
        self.ageing = -np.concatenate([0.005 + 0.025 * disease.LIMBIC_ATROPHY, [0.003] * REGIONS])
        spread = 0.07
        # Left and right twins go together, and so do whole brains and a few systems.
        twins = np.repeat(np.eye(REGIONS), 2, axis=1)
        whole = np.repeat(np.eye(2), REGIONS, axis=1)
        systems = rng.normal(size=(8, REGIONS)) @ twins / 8**0.5
        parts = (0.5 * np.eye(2 * REGIONS), 0.5 * twins, 0.5 * whole, 0.5 * systems)
        self.anatomy = np.vstack(parts) * spread  # (causes, measures)
        self.site = np.vstack([0.015 * whole, 0.01 * twins])

    def best_probability(self, baseline: np.ndarray) -> np.ndarray:
        """Give the best possible probability of conversion.

        For people with MCI, from log measures over the typical ones; NaN for a missing PET.
        """
        covariance = self.anatomy.T @ self.anatomy + self.site.T @ self.site
        covariance += AGE_SPREAD_YEARS**2 * np.outer(self.ageing, self.ageing)
        covariance += RETEST_ERROR**2 * np.eye(2 * REGIONS)
        possible = draw_courses(np.full(4000, "MCI"), np.random.default_rng(0))
        converts, probability = possible.stage_at(3) >= 1, np.empty(len(baseline))
        has_pet = np.isfinite(baseline[:, -1])
        for rows, seen in ((has_pet, 2 * REGIONS), (~has_pet, REGIONS)):
            means = possible.damage(0)[:, :seen]
            weights = np.linalg.solve(covariance[:seen, :seen], means.T)
            offsets = (means * weights.T).sum(axis=1) / 2
            for part in np.array_split(np.flatnonzero(rows), 1 + rows.sum() // 2000):
                probability[part] = softmax(baseline[part, :seen] @ weights - offsets, 1) @ converts
        return probability


def simulate_tables(folder: Path, people: int = 1301, seed: int = 0) -> None:
    """Write mri.tsv, pet.tsv and clinical.tsv, and truth.tsv with what no model is shown."""
    rng, population = np.random.default_rng([seed, 1]), Population()
    groups = rng.choice(list(GROUP_SHARES), people, p=list(GROUP_SHARES.values()))
    course, ages = draw_courses(groups, rng), rng.normal(74, AGE_SPREAD_YEARS, people)
    sites = rng.integers(0, 1 + people // PEOPLE_PER_SITE, people)
    own = rng.normal(size=(people, len(population.anatomy))) @ population.anatomy
    own += (rng.normal(size=(sites.max() + 1, len(population.site))) @ population.site)[sites]
    male = rng.random(people) < 0.55
    icv = rng.normal(1.42e6 + 1.6e5 * male, 1.1e5)
    person = pd.DataFrame({"participant_id": [f"sub-{n + 1:05d}" for n in range(people)]})
    facts = {
        "sex": np.where(male, "M", "F"),
        "APOE4": rng.binomial(2, e4_share(course.rate)),
        "site": [f"S{site + 1:03d}" for site in sites],
    }

    staying, rows = rng.random(people), []
    for visit, months in enumerate(MONTHS):
        years, enrolled = months / 12, staying < STILL_ENROLLED[visit]
        logs = own + course.damage(years) + np.outer(ages + years - 74, population.ageing)
        logs += rng.normal(0, RETEST_ERROR, logs.shape)
        chance = rng.random(people) * STILL_ENROLLED[visit]
        has_mri, has_pet = (enrolled & (chance < each[visit]) for each in (MRI_SHARES, PET_SHARES))
        if visit == 0:
            baseline = np.where(np.repeat([has_mri, has_pet], REGIONS, axis=0).T, logs, np.nan)
        values = np.exp(logs) * population.typical
        stage, keys = course.stage_at(years), person.assign(session_id=f"ses-M{months:03d}")
        volumes = pd.DataFrame(values[:, :REGIONS] * icv[:, None] / 1.5e6, columns=AAL.cerebral)
        clinical = keys.assign(
            months=months,
            diagnosis=np.select([stage < 0, stage < 1], ["CN", "MCI"], "AD"),
            age=(ages + years).round(1),
            MMSE=rng.normal(29.3 - 12 * expit((stage - 1.35) / 0.4), 1.6).round().clip(0, 30),
            **facts,
        )
        uptake = keys.join(pd.DataFrame(values[:, REGIONS:], columns=AAL.cerebral))
        rows.append(
            (keys.assign(icv_mm3=icv).join(volumes)[has_mri], uptake[has_pet], clinical[enrolled])
        )

    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in zip(("mri", "pet", "clinical"), zip(*rows, strict=True), strict=True):
        write_table(pd.concat(parts).sort_index(kind="stable"), folder / f"{name}.tsv")
    mci = groups == "MCI"
    truth = person[mci].assign(converts=(course.stage_at(3) >= 1)[mci].astype(int))
    truth["best_probability"] = population.best_probability(baseline[mci])
    baseline[:, REGIONS:] = np.nan
    truth["best_probability_mri_only"] = population.best_probability(baseline[mci])
    write_table(truth, folder / "truth.tsv")
    (folder / "provenance.json").write_text(json.dumps({"Simulated": True}))
