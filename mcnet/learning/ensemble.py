"""A stored model's folds, applied together to new people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.store import StoredModel

# In the training data's standard deviations: over all of a modality's regions, and in any one.
FAR_OVERALL, FAR_IN_ONE = 2.5, 6.0
TRAINED_ON = "This person was in the training set, so the prediction is no test of the model"


def join_folds(model: StoredModel, scores: np.ndarray) -> pd.DataFrame:
    """Turn the scores (folds, people) into each person's probability, spread and verdict."""
    each = np.array([scale(one) for scale, one in zip(model.calibrations, scores, strict=True)])
    probability = expit(log_odds(each).mean(0))
    threshold = np.mean([calibration.threshold for calibration in model.calibrations])
    table = pd.DataFrame({"probability": probability, "spread": each.std(0)})
    return table.assign(predicted=(probability >= threshold).astype(int), threshold=threshold)


def warn_if_far(
    what: str, z: np.ndarray, names: Sequence[str] = (), overall: float = FAR_OVERALL
) -> str:
    """Give a warning if one person's z-scores lie far from the training data, else ""."""
    if len(known := z[np.isfinite(z)]) == 0:
        return ""
    if np.sqrt(np.mean(known**2)) > overall or np.abs(known).max() > FAR_IN_ONE:
        farthest = f", {names[int(np.nanargmax(np.abs(z)))]} the most" if names else ""
        return f"The {what} are far outside the training data{farthest}; do not rely on this. "
    return ""


def with_people(table: pd.DataFrame, people: pd.DataFrame, lack: str) -> pd.DataFrame:
    """Put the names before a table of predictions. Whoever has none is told what they `lack`."""
    table["warning"] = table["warning"].fillna(f"No prediction: there is {lack}. ")
    return people[["participant_id"]].join(table)
