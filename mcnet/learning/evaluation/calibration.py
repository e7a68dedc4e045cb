"""From a method's scores to probabilities and a threshold, on the validation people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, logit

from mcnet.learning.tasks.cohort import WITH_MCI

# Log-odds per standard deviation of the score, before any data: with a handful of validation
# people this keeps the slope finite and positive, and with fifty it hardly matters.
USUAL_SLOPE, SLOPE_SPREAD, LEAST_SLOPE = 1.0, 1.0, 0.05
NEVER, MOMENT = 1e6, 1e-6  # months


@dataclass(frozen=True)
class Calibration:
    """A logistic curve from scores to probabilities. Calling it applies the curve."""

    slope: float
    intercept: float
    threshold: float  # the share of positives: where calibrated, the best balanced accuracy
    loss: float  # the cross-entropy that is left

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores into probabilities."""
        return expit(self.slope * scores + self.intercept)


def log_odds(probability: np.ndarray) -> np.ndarray:
    """Turn probabilities into finite log-odds.

    Models are averaged on this scale: a mean of probabilities would be too timid.
    """
    return logit(np.clip(probability, 1e-6, 1 - 1e-6, dtype=float))


def calibrate(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Calibration:
    """Fit Platt scaling, with a prior on the slope that few people cannot overturn."""
    scores, weights = scores.astype(float), weights / weights.mean()
    centre, spread = scores.mean(), scores.std() if np.ptp(scores) > 1e-9 else 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    share = float(np.average(labels, weights=weights))
    usual = np.array([USUAL_SLOPE, logit(share)])
    precision = np.array([SLOPE_SPREAD**-2, 0.01])

    def posterior(line: np.ndarray) -> tuple[float, np.ndarray]:
        gap, margins = line - usual, (1 - 2 * labels) * (design @ line)
        gradient = design.T @ (weights * (expit(design @ line) - labels)) + precision * gap
        return weights @ np.logaddexp(0, margins) + precision @ gap**2 / 2, gradient

    line = minimize(posterior, usual * [0, 1], jac=True, tol=1e-9).x
    line[0] = max(line[0], LEAST_SLOPE)
    loss = np.average(np.logaddexp(0, (1 - 2 * labels) * (design @ line)), weights=weights)
    slope = float(line[0] / spread)
    return Calibration(slope, float(line[1] - slope * centre), share, float(loss))


def validation_weights(validation: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Weight `validation` so that it has the share of positives of all the `known` people.

    A small subset's own share is noisy, and follows that of its neighbour, which is tested.
    """
    labelled = known[known["label"].notna()]
    own, everyone = (once_each(x) * censoring_weights(x, known) for x in (validation, labelled))
    share, positive = np.average(labelled["label"], weights=everyone), validation["label"] == 1
    return own * np.where(positive, share / own[positive].sum(), (1 - share) / own[~positive].sum())


def once_each(people: pd.DataFrame) -> np.ndarray:
    """Weight rows so that a person with several runs counts once, as they do in the metrics."""
    return 1 / people.groupby(["participant_id", "label"])["label"].transform("size").to_numpy()


def censoring_weights(people: pd.DataFrame, reference: pd.DataFrame) -> np.ndarray:
    """Weight each person by one over their chance of having stayed until they got a label.

    Stable people who leave are censored while early converters are kept, which inflates risk. The
    chance is the Kaplan-Meier estimate among the MCI people of `reference`.
    """
    if "followed_months" not in people:
        return np.ones(len(people))
    people, reference = (each.astype({"followed_months": float}) for each in (people, reference))
    at_risk = reference[reference["group"].isin(WITH_MCI)]
    until = at_risk["followed_months"].where(at_risk["group"] != "sMCI", NEVER).to_numpy()
    has_left = (at_risk["group"] == "censored").to_numpy()
    if not has_left.any():
        return np.ones(len(people))
    # Whoever converts at a visit is no longer at risk of leaving after it.
    remaining = stats.ecdf(stats.CensoredData(until[has_left], right=until[~has_left] - MOMENT)).sf
    needed = people["followed_months"].where(people["group"] != "sMCI", NEVER).fillna(NEVER)
    return 1 / remaining.evaluate(needed.to_numpy() - MOMENT).clip(0.05)
