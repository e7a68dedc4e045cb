"""The rows of predictions.tsv: the risks of people whom a model has not seen."""

import numpy as np
import pandas as pd

from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.risk.histories import Histories
from mcnet.learning.risk.horizons import as_risks
from mcnet.learning.risk.metrics import outcome_weights
from mcnet.learning.risk.predictor import Predictor
from mcnet.learning.tasks.cohort import KEY

SHOWN = [*KEY, "visit", "as_of_months", "site", "age", "sex", "free_years", "demented_years"]


def predict_held_out(
    models: dict[str, Predictor], training: Histories, test: Histories, horizons: dict[str, float]
) -> pd.DataFrame:
    """Predict every visit at risk in `test`, by each of the `models`, whose keys are prefixes.

    Beside each risk stands a score, by which visits of different folds are ranked: the log-odds'
    distance from the middle between the `training` cases and controls. Pooled risks would rank
    too low, since a fold that tests many cases has trained on few.
    """
    visits = test.people.assign(visit=test.people.groupby("participant_id").cumcount() + 1)
    if test.reading.coding.get("sex") == "F/M":
        visits["sex"] = visits["sex"].map({0: "F", 1: "M"})
    rows, known = np.flatnonzero(visits["at_risk"]), np.flatnonzero(training.usable)
    table = visits.loc[rows, SHOWN].reset_index(drop=True)
    groups = {n: outcome_weights(training.people.iloc[known], x) for n, x in horizons.items()}
    for prefix, model in models.items():
        table = table.join(as_risks(model.log_odds(test, rows), horizons, f"{prefix}risk_"))
        references = as_risks(model.log_odds(training, known), horizons, "")
        for name, weights in groups.items():
            reference = log_odds(references[name].to_numpy())
            middle = np.mean([np.average(reference, weights=x + 1e-12) for x in weights])
            margin = log_odds(table[f"{prefix}risk_{name}"].to_numpy()) - middle
            table[f"{prefix}score_{name}"] = margin / (reference.std() + 1e-9)
    return table
