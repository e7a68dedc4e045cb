"""The hazard of dementia in each period after a visit, learnt from onsets between two visits."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# The hazard is constant within a period. The last has no end: to censor only the onsets that
# straddle an end would take cases away, and leave their controls.
EDGES_YEARS = np.array([0, 0.5, 1, 2, 3, 4, 5, 7, np.inf])
_LOG_MIDDLES = np.log(EDGES_YEARS[:-1] + np.diff(EDGES_YEARS).clip(max=4) / 2)
_TIME = (_LOG_MIDDLES - _LOG_MIDDLES.mean()) / _LOG_MIDDLES.std()
BASIS = np.vander(_TIME, 3, increasing=True).T  # (terms, periods): each effect's course in time
TERM_PENALTIES = np.array([1, 10, 100])  # an effect is expected to change little with time
BASELINE_PENALTY = 0.1
PENALTIES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0)
RECALIBRATION_PENALTY = 2
SAME_DAY_YEARS = 0.003


def years_in_periods(years: np.ndarray) -> np.ndarray:
    """Split each span from the visit into its years in each period, as (spans, periods)."""
    return (np.asarray(years)[:, None] - EDGES_YEARS[:-1]).clip(0, np.diff(EDGES_YEARS))


def risks(log_odds: np.ndarray, horizons_years: np.ndarray) -> np.ndarray:
    """Turn yearly log-odds (visits, periods) into risks (visits, horizons), which only rise."""
    return -np.expm1(-np.logaddexp(0, log_odds) @ years_in_periods(horizons_years).T)


@dataclass(frozen=True)
class Onsets:
    """What is known of the onset after each visit, as years (visits, periods)."""

    free: np.ndarray  # known to be without dementia
    between: np.ndarray  # in which it began; all 0 if censored

    @classmethod
    def of(cls, free_years: np.ndarray, demented_years: np.ndarray) -> "Onsets":
        """Read the last time without dementia, and the first with it, which may be infinite."""
        until = np.maximum(demented_years, free_years + SAME_DAY_YEARS)
        free = years_in_periods(free_years)
        return cls(free, years_in_periods(np.where(np.isfinite(until), until, free_years)) - free)

    def take(self, rows: np.ndarray) -> "Onsets":
        """Copy these visits."""
        return Onsets(self.free[rows], self.between[rows])

    def loss(self, log_odds: np.ndarray) -> tuple[float, np.ndarray]:
        """Give the negative log-likelihood, and its gradient in `log_odds` (visits, periods)."""
        hazard, is_seen = np.logaddexp(0, log_odds), self.between.any(axis=1)
        within = np.where(is_seen, (hazard * self.between).sum(axis=1).clip(1e-12, 50), 50)
        loss = (hazard * self.free).sum() - np.log(-np.expm1(-within)).sum()
        return loss, expit(log_odds) * (self.free - self.between / np.expm1(within)[:, None])


def linear_log_odds(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Apply `weights` (1 + features, terms), and give log-odds (visits, periods)."""
    return (weights[0] + features @ weights[1:]) @ BASIS


def fit_hazard(features: np.ndarray, onsets: Onsets, fold: np.ndarray) -> np.ndarray:
    """Fit the weights of `linear_log_odds` to z-scores (visits, features).

    The visits' `fold`s choose the penalty, and then correct how strongly the whole prediction acts
    in each period, which the penalty on its many parts would hold back.
    """
    starts = dict.fromkeys(np.unique(fold), np.zeros((1 + features.shape[1], len(BASIS))))
    trials: list[tuple[float, float, np.ndarray, np.ndarray]] = []
    for penalty in PENALTIES:
        held_out, scores = np.empty(onsets.free.shape), np.empty(len(fold))
        for number, start in starts.items():
            rest, own = fold != number, fold == number
            starts[number] = weights = _fit(features[rest], onsets.take(rest), penalty, start)
            held_out[own] = linear_log_odds(weights, features[own])
            scores[own] = features[own] @ weights[1:, 0]
        trials.append((onsets.loss(held_out)[0], penalty, held_out, scores))
        if len(trials) > 1 and trials[-1][0] > trials[-2][0]:
            break
    _, penalty, held_out, scores = min(trials, key=lambda trial: trial[0])
    weights, spread = _fit(features, onsets, penalty, weights), max(scores.std(), 1.0)
    start = np.zeros((2, len(BASIS)))
    shift, gain = _fit(scores[:, None] / spread, onsets, RECALIBRATION_PENALTY, start, held_out)
    return weights + np.vstack([shift, np.outer(weights[1:, 0], gain / spread)])


def _fit(
    features: np.ndarray,
    onsets: Onsets,
    penalty: float,
    start: np.ndarray,
    offset: np.ndarray | float = 0,
) -> np.ndarray:
    """Maximise the likelihood with a ridge `penalty`, from the weights `start`."""
    design = np.column_stack([np.ones(len(features)), features])
    penalties = np.outer([BASELINE_PENALTY] + [penalty] * features.shape[1], TERM_PENALTIES)
    # Steps are taken in units of the Fisher information, in which a dozen suffice.
    log_odds = (offset + design @ start @ BASIS).clip(-20)
    each = (onsets.free + onsets.between / 2) * expit(log_odds) ** 2 / np.logaddexp(0, log_odds)
    blocks = np.array([[design.T * (each @ (a * b)) @ design for a in BASIS] for b in BASIS])
    information = blocks.transpose(2, 0, 3, 1).reshape(start.size, -1) + np.diag(penalties.ravel())
    unit = np.linalg.inv(np.linalg.cholesky(information))

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start + (steps @ unit).reshape(start.shape)
        loss, gradient = onsets.loss(offset + design @ weights @ BASIS)
        gradient = design.T @ (gradient @ BASIS.T) + penalties * weights
        return loss + (penalties * weights**2).sum() / 2, unit @ gradient.ravel()

    fit = minimize(
        objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"gtol": 0.01}
    )
    return start + (fit.x @ unit).reshape(start.shape)
