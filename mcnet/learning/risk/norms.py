"""Centiles of volumes among a study's own controls, and each volume's change in % a year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from mcnet.learning.ensemble import FAR_IN_ONE
from mcnet.learning.risk.histories import ICV, Histories
from mcnet.learning.risk.views import Standard, site_offsets
from mcnet.learning.scaling import without_wild

MIN_CONTROLS = 20
MIN_SHARE_KNOWN = 0.8  # of the controls, for sex or head size to be a term
AGE_MARGIN_YEARS = 5  # beyond the controls' ages there is no centile
MIN_CHANGE_YEARS = 0.4
OTHER_UNIT = 100  # times the expected volume, or a hundredth of it
QUANTILES = (np.arange(200) + 0.5) / 200
STEADY_SPREAD = 50  # controls' worth of belief that the spread does not change with age
FACTS = ["age", "sex", ICV]


@dataclass(frozen=True)
class Norms:
    """Each log volume's mean by age, sex, head size and site, and its spread by age."""

    facts: Standard  # of `FACTS`; one without a spread is no term
    ages: np.ndarray  # the controls' least and greatest
    offsets: np.ndarray  # (sites + 1, volumes)
    site_variance: np.ndarray  # (volumes,)
    mean: np.ndarray  # (terms, volumes); NaN for a volume with too few controls
    spread: np.ndarray  # (2, volumes): a line in age
    residuals: np.ndarray  # (quantiles, volumes), in spreads: they need not be normal
    controls: np.ndarray  # (volumes,): how many

    @classmethod
    def fit(cls, data: Histories) -> "Norms":
        """Learn from each person's first scan with the diagnosis CN."""
        visits = data.people
        is_control = (visits["diagnosis"] == "CN") & visits["age"].notna()
        first = visits[is_control & data.volumes.notna().any(axis=1)]
        data = data.take(first.drop_duplicates("participant_id").index.to_numpy())
        facts = data.people[FACTS].astype(float)
        facts = facts.mask(facts.notna().mean().to_numpy() < np.full(facts.shape, MIN_SHARE_KNOWN))
        standard, logs = Standard.fit(facts.to_numpy()), without_wild(_logs(data))
        design = _terms(standard, data)
        # Head size differs between sites too, and is no part of an offset.
        offsets, variance = site_offsets(logs, data, np.nan_to_num(design[:, -1:]))
        fits = [_fit_volume(design, values) for values in (logs - offsets[data.site]).T]
        sizes = (design.shape[1], 2, len(QUANTILES), 1)
        parts = np.split(np.reshape(fits, (len(fits), sum(sizes))).T, np.cumsum(sizes)[:-1])
        ages = np.array([facts["age"].min(), facts["age"].max()], float)
        return cls(standard, ages, offsets, variance, parts[0], parts[1], parts[2], parts[3][0])

    def centiles(self, data: Histories) -> pd.DataFrame:
        """Give each visit's centiles from 0 to 100, NaN where the controls cannot tell."""
        design, (low, high) = _terms(self.facts, data), self.ages
        ages = data.people["age"].to_numpy(float)
        design[~((ages >= low - AGE_MARGIN_YEARS) & (ages <= high + AGE_MARGIN_YEARS))] = np.nan
        design[np.abs(design[:, -1]) > FAR_IN_ONE] = np.nan  # a head size in another unit
        variance = (design[:, :2] @ self.spread).clip(self.spread[0] / 2) ** 2
        variance += ~self.offsets[data.site].any(axis=1, keepdims=True) * self.site_variance
        z = (gap := _logs(data) - self.offsets[data.site] - design @ self.mean) / np.sqrt(variance)
        z[(np.abs(z) > FAR_IN_ONE) & (np.abs(gap) > np.log(OTHER_UNIT))] = np.nan
        # The residuals' distribution, smoothed by Silverman's rule without being widened.
        width = (1.06 * self.controls.clip(MIN_CONTROLS) ** -0.2).clip(max=1)
        below = sum(ndtr((z - r * np.sqrt(1 - width**2)) / width) for r in self.residuals)
        return pd.DataFrame(100 * below / len(QUANTILES), columns=_named(data, "centile")).round(2)

    def changes(self, data: Histories) -> pd.DataFrame:
        """Give each person's change in % a year, by a line through all their log volumes."""
        logs = pd.DataFrame(np.log(data.volumes.where(data.volumes > 0)) - self.offsets[data.site])
        years = logs.notna().mul(data.people["years"], axis=0).where(logs.notna())
        by_person = years.groupby(person := data.people["participant_id"])
        time = years - by_person.transform("mean")
        slope = (time * logs).groupby(person).sum() / (time**2).groupby(person).sum()
        percent = 100 * np.expm1(slope.where(by_person.max() - by_person.min() >= MIN_CHANGE_YEARS))
        return percent.set_axis(_named(data, "percent_per_year"), axis=1)


def _named(data: Histories, suffix: str) -> list[str]:
    return [f"{name.removesuffix('_mm3')}_{suffix}" for name in data.volumes]


def _logs(data: Histories) -> np.ndarray:
    volumes = data.volumes.to_numpy(float)
    return np.log(np.where(volumes == 0, 1, np.where(volumes < 0, np.nan, volumes)))  # no lesion


def _terms(facts: Standard, data: Histories) -> np.ndarray:
    """Give 1, age, its square, sex and head size as (visits, terms); NaN for an unknown one."""
    age, sex, size = np.where(
        np.isnan(facts.spread), 0, facts(data.people[FACTS].to_numpy(float))
    ).T
    return np.column_stack([np.ones_like(age), age, age**2, sex, size])


def _fit_volume(design: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Give one volume's mean, spread, residuals and number of controls, in a row."""
    known = np.isfinite(logs + design.sum(axis=1))
    design, logs = design[known], logs[known]
    if len(logs) < MIN_CONTROLS or np.ptp(logs) == 0:
        return np.append(np.full(design.shape[1] + 2 + len(QUANTILES), np.nan), len(logs))
    inverse, age = np.linalg.pinv(design), design[:, 1]
    # Each control's error when left out, as a new person's would be.
    errors = (logs - design @ inverse @ logs) / (1 - (design * inverse.T).sum(axis=1)).clip(0.2)
    size = np.abs(errors).mean()
    growth = age @ (np.abs(errors) - size) / (age @ age + STEADY_SPREAD)
    scaled = errors / (size + growth * age).clip(size / 2)
    spread = np.array([size, growth]) * scaled.std()
    residuals = np.quantile(scaled / scaled.std(), QUANTILES, method="hazen")
    return np.concatenate([inverse @ logs, spread, residuals, [len(logs)]])
