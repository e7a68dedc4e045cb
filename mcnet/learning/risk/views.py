"""From a view's measures to the few series that a person's course is followed in."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mcnet.learning.risk.histories import Histories
from mcnet.learning.scaling import Z_LIMIT, without_wild
from mcnet.models.risk.signatures import fit_signatures
from mcnet.models.risk.sites import fit_site_offsets

INNER_FOLDS = 5


@dataclass(frozen=True)
class Standard:
    """Each measure's mean and spread in the training visits, on a log scale if it has a `unit`."""

    unit: np.ndarray  # above which the scale turns logarithmic; NaN for a linear one
    mean: np.ndarray
    spread: np.ndarray  # NaN for a measure that never varies, which is then missing

    @classmethod
    def fit(cls, values: np.ndarray, logarithmic: bool = False) -> "Standard":
        """Learn from (visits, measures), without wild values. Only sizes can be `logarithmic`."""
        table = pd.DataFrame(values)
        is_size = (table.min() >= 0) & (table.median() > 0) & logarithmic
        unit = (table.median() / 10).where(is_size).to_numpy()
        table = pd.DataFrame(without_wild(_compressed(values, unit)))
        mean, spread = table.mean(), table.std()
        return cls(unit, mean.to_numpy(), spread.where(spread > 1e-6 * mean.abs()).to_numpy())

    def __call__(self, values: np.ndarray, limit: float = Z_LIMIT) -> np.ndarray:
        """Turn values into z-scores, capped at `limit`."""
        return ((_compressed(values, self.unit) - self.mean) / self.spread).clip(-limit, limit)


def _compressed(values: np.ndarray, unit: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(unit), values, np.arcsinh(values / unit))  # a logarithm that takes 0


def age_and_sex(visits: pd.DataFrame) -> np.ndarray:
    """Give age, its square and sex as z-scores (visits, 3), with 0 for unknown."""
    facts = visits[["age", "sex"]].to_numpy(float)
    age, sex = np.nan_to_num(Standard.fit(facts)(facts)).T
    return np.column_stack([age, age**2, sex])


def site_offsets(
    values: np.ndarray, data: Histories, *also_kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the sites' offsets in `values` (visits, measures), keeping age, sex and diagnosis.

    Returns the offsets (sites + 1, measures), the last being zero for an unknown site, and their
    variance. A person counts once at a site, however often they came.
    """
    stages = data.people["diagnosis"].to_numpy()[:, None] == np.array(["MCI", "AD"], object)
    kept, seen = (
        np.hstack([age_and_sex(data.people), stages, *also_kept]),
        np.isfinite(values).any(axis=1),
    )
    table = pd.DataFrame(np.hstack([kept, values])[seen])
    people = table.groupby([data.site[seen], data.person[seen]]).mean()
    kept, means = np.split(people.to_numpy(), [kept.shape[1]], axis=1)
    site = people.index.get_level_values(0).to_numpy()
    return fit_site_offsets(means, kept, site, len(data.reading.sites) + 1)


@dataclass(frozen=True)
class ImagingView:
    """What turns a scan's regions into two signatures: of the disease, and of its progress."""

    standard: Standard
    offsets: np.ndarray  # (sites + 1, regions)
    weights: np.ndarray  # (2, regions, 2): for a site with an offset, and for any other
    signatures: Standard

    @classmethod
    def fit(cls, data: Histories, name: str, stage: np.ndarray) -> tuple["ImagingView", np.ndarray]:
        """Learn the view `name` from each visit's `stage`.

        Also returns the visits' signatures (visits, 2), each by weights that never saw its person:
        the hazard would otherwise trust them too much.
        """
        standard = Standard.fit(data.views[name], logarithmic=True)
        offsets, variance = site_offsets(standard(data.views[name]), data)
        view = cls(standard, offsets, np.empty(0), standard)
        regions = view._regions(data, name)
        seen = np.isfinite(regions).any(axis=1)
        person, scans, years = data.person[seen], regions[seen], data.people["years"][seen]
        fold, kept = person % INNER_FOLDS, age_and_sex(data.people)[seen]

        # Half from the few sites' own patterns, and half as if the regions were unrelated.
        known = offsets[offsets.any(axis=1)]
        unseen = (known.T @ known / max(1, len(known)) + np.diag(variance)) / 2
        level, anywhere = (
            fit_signatures(scans, kept, stage[seen], fold, INNER_FOLDS, nuisance)
            for nuisance in (0 * unseen, unseen)
        )
        # Within a person, anatomy cancels, so that other weights are best.
        own = pd.DataFrame(np.column_stack([years, scans]))
        time, change = np.split((own - own.groupby(person).transform("mean")).to_numpy(), [1], 1)
        pace = time[:, 0] * (stage[seen] - stage.mean())
        progress = fit_signatures(change, time, pace, fold, INNER_FOLDS, 0 * unseen)

        held_out, weights = np.full((len(seen), 2), np.nan), np.stack([level, progress], axis=2)
        for number in range(INNER_FOLDS):
            held_out[np.flatnonzero(seen)[fold == number]] = scans[fold == number] @ weights[number]
        final = np.array([weights[-1], np.column_stack([anywhere[-1], progress[-1]])])
        view = replace(view, weights=final, signatures=Standard.fit(held_out))
        return view, view.signatures(held_out)

    def __call__(self, data: Histories, name: str) -> np.ndarray:
        """Give the signatures of the view `name` as z-scores (visits, 2), NaN without a scan."""
        known, other = self._regions(data, name) @ self.weights
        is_known = self.offsets[data.site].any(axis=1, keepdims=True)
        return self.signatures(np.where(is_known, known, other))

    def _regions(self, data: Histories, name: str) -> np.ndarray:
        """Take the site out. A region that a scan lacks is as it last was, or else average."""
        z = self.standard(data.views[name]) - self.offsets[data.site]
        filled = pd.DataFrame(z).groupby(data.person).ffill().fillna(0)
        return np.where(np.isfinite(z).any(axis=1, keepdims=True), filled, np.nan)
