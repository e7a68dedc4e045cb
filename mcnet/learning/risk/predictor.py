"""The risk model: signatures of the scans, a line through each series, and a hazard on those."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mcnet.learning.risk.histories import Histories
from mcnet.learning.risk.views import INNER_FOLDS, ImagingView, Standard
from mcnet.models.risk.hazard import Onsets, fit_hazard, linear_log_odds
from mcnet.models.risk.trajectories import Trajectories
from mcnet.study.labels import SEVERITY

STAGE_WINDOW_YEARS = np.arange(-1, 5)  # around a visit
SLOPE_YEARS = 3  # a slope enters as the change over this time
LEAST_SPREAD = 0.3  # of a feature, so that one which barely varies is not blown up


@dataclass(frozen=True)
class Features:
    """What describes a visit by all that was known then."""

    scores: Standard
    imaging: dict[str, ImagingView]
    trajectories: Trajectories

    @classmethod
    def fit(cls, data: Histories) -> tuple["Features", np.ndarray]:
        """Learn from all visits, whatever the diagnosis, and describe the `usable` ones."""
        scores = Standard.fit(_at_first_age(data))
        series, imaging = [scores(_at_first_age(data))], {}
        stage = _stage(data, series[0])
        for name in sorted(set(data.views) - {"scores"}):
            imaging[name], signatures = ImagingView.fit(data, name, stage)
            series.append(signatures)
        values, years = np.hstack(series), data.people["years"].to_numpy()
        own = data.people["at_risk"].groupby(data.person).transform("any").to_numpy()
        fitted = cls(scores, imaging, Trajectories.fit(values[own], years[own], data.person[own]))
        return fitted, fitted._of_series(data, values, np.flatnonzero(data.usable))

    def __call__(self, data: Histories, rows: np.ndarray) -> np.ndarray:
        """Describe the visits `rows`, as (rows, features)."""
        signatures = (view(data, name) for name, view in self.imaging.items())
        return self._of_series(
            data, np.hstack([self.scores(_at_first_age(data)), *signatures]), rows
        )

    def _of_series(self, data: Histories, series: np.ndarray, rows: np.ndarray) -> np.ndarray:
        years, ages = data.people[["years", "age"]].to_numpy(float).T
        level, slope = self.trajectories.so_far(series, years, data.person, rows)
        latest = pd.DataFrame(series).groupby(data.person).ffill().to_numpy()[rows]
        at_risk = data.people["at_risk"] | data.people["diagnosis"].isna()
        ages = ages if "age" in data.regions["scores"] else 0 * years
        since = pd.Series(years).where(at_risk).groupby(data.person).cummin()
        at_risk_years = (years - since.groupby(data.person).ffill()).fillna(0).to_numpy()
        times = np.log1p(years[rows]), np.log1p(at_risk_years[rows]), ages[rows]
        return np.column_stack([level, SLOPE_YEARS * slope, latest - level, *times])


@dataclass(frozen=True)
class Predictor:
    """One fold's trained model."""

    features: Features
    standard: Standard
    weights: np.ndarray  # of the hazard

    @classmethod
    def fit(cls, data: Histories) -> "Predictor":
        """Learn everything from `data`, the penalties by folds within it."""
        features, values = Features.fit(data)
        plain = Standard.fit(values)
        standard = Standard(plain.unit, plain.mean, plain.spread.clip(LEAST_SPREAD))
        visits = data.people[data.usable]
        onsets = Onsets.of(visits["free_years"].to_numpy(), visits["demented_years"].to_numpy())
        fold = data.person[data.usable] % INNER_FOLDS
        return cls(features, standard, fit_hazard(np.nan_to_num(standard(values)), onsets, fold))

    def log_odds(self, data: Histories, rows: np.ndarray) -> np.ndarray:
        """Give the yearly log-odds of dementia (rows, periods) after the visits `rows`."""
        values = np.nan_to_num(self.standard(self.features(data, rows)))
        return linear_log_odds(self.weights, values)


def _at_first_age(data: Histories) -> np.ndarray:
    """Give the scores with the age at the first visit: its rise tells nothing of the person."""
    first = (data.people["age"] - data.people["years"]).to_numpy()[:, None]
    return np.where(np.isin(data.regions["scores"], ["age"]), first, data.views["scores"])


def _stage(data: Histories, scores: np.ndarray) -> np.ndarray:
    """Grade each training visit's disease, for the signatures to learn.

    It is the diagnosis from 0 to 2, averaged over the years around the visit, plus what the
    `scores` then tell of that, which grades people within a diagnosis.
    """
    visits, apart = data.people, 1000 * data.person  # so that one curve holds everyone's
    severity, years = visits["diagnosis"].map(SEVERITY).astype(float), visits["years"]
    severity = severity.groupby(data.person).bfill().fillna(severity.mean())
    last = years.groupby(data.person).transform("max")
    around = (apart + (years + shift).clip(0, last) for shift in STAGE_WINDOW_YEARS)
    stage = np.mean([np.interp(times, apart + years, severity) for times in around], axis=0)
    known = pd.DataFrame(scores).groupby(data.person).ffill().fillna(0).to_numpy()
    return stage + known @ np.linalg.lstsq(known, stage - stage.mean())[0]
