"""A line through each person's visits in each measure, by one linear mixed model of all measures.

Intercepts and slopes are correlated, so a measure that is missing or old is inferred from the
others, and a slope from few visits is shrunk towards the usual one.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ITERATIONS = 15
PRIOR_PEOPLE = 10  # whose measures are unrelated; they steady the covariance in a small study
FIRST_SLOPE_SPREAD = 0.15  # standard deviations a year
LEAST_NOISE = 0.01  # a variance; a trait has none
ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Trajectories:
    """The population's lines. All intercepts come first, and then all slopes."""

    mean: np.ndarray  # (2 * measures,)
    covariance: np.ndarray  # (2 * measures, 2 * measures)
    noise: np.ndarray  # (measures,): the variance of a visit about the person's line

    @classmethod
    def fit(cls, values: np.ndarray, years: np.ndarray, person: np.ndarray) -> "Trajectories":
        """Fit z-scores (visits, measures) with NaN for missing, by expectation-maximisation.

        Visits are in order of person and time, and `years` count from a person's first.
        """
        sums = _running_sums(values, years, person)[:, np.append(np.diff(person) != 0, True)]
        count, t, tt, y, ty, yy = sums
        within = (yy - y**2 / count.clip(1)).sum(axis=0) + 0.1
        noise = within / ((count - 1).clip(0).sum(axis=0) + 1)
        prior = np.diag(np.repeat([1, FIRST_SLOPE_SPREAD**2], len(noise)))
        model = cls(np.zeros(len(prior)), prior, noise.clip(LEAST_NOISE))
        for _ in range(ITERATIONS):
            spread = np.linalg.inv((system := model._normal_equations(sums))[0])
            lines = (spread @ system[1])[..., 0]
            (a, b), gaps = np.split(lines, 2, axis=1), lines - lines.mean(axis=0)
            a_var, b_var = np.split(spread.diagonal(0, 1, 2), 2, axis=1)
            error = yy - 2 * (a * y + b * ty) + count * (a**2 + a_var) + tt * (b**2 + b_var)
            error += 2 * t * (a * b + spread.diagonal(len(noise), 1, 2))
            scatter = gaps.T @ gaps + spread.sum(axis=0)
            scatter += PRIOR_PEOPLE * np.diag(scatter.diagonal()) / len(lines)
            noise = (error.sum(axis=0) / count.sum(axis=0).clip(1)).clip(LEAST_NOISE)
            model = cls(lines.mean(axis=0), scatter / (len(lines) + PRIOR_PEOPLE), noise)
        return model

    def so_far(
        self, values: np.ndarray, years: np.ndarray, person: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the level and the slope (rows, measures) at the visits `rows`, from no later one."""
        sums = _running_sums(values, years, person)[:, rows]
        parts = np.array_split(sums, 1 + len(rows) // ROWS_AT_ONCE, axis=1)
        lines = np.vstack([np.linalg.solve(*self._normal_equations(x))[..., 0] for x in parts])
        intercept, slope = np.split(lines, 2, axis=1)
        return intercept + slope * years[rows, None], slope

    def _normal_equations(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count, t, tt, y, ty, _ = sums / self.noise
        prior, a = np.linalg.inv(self.covariance), np.arange(len(self.noise))
        precision, b = np.tile(prior, (len(count), 1, 1)), a + len(a)
        for rows, columns, added in ((a, a, count), (a, b, t), (b, a, t), (b, b, tt)):
            precision[:, rows, columns] += added
        return precision, (np.hstack([y, ty]) + prior @ self.mean)[..., None]


def _running_sums(values: np.ndarray, years: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Sum 1, t, t², y, ty and y² over each person's visits so far, as (6, visits, measures)."""
    seen, y, t = np.isfinite(values) * 1.0, np.nan_to_num(values), years[:, None]
    terms = (seen, seen * t, seen * t**2, y, t * y, y**2)
    return np.array([pd.DataFrame(term).groupby(person).cumsum() for term in terms])
