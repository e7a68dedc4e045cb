"""The table that sets methods side by side, on the same people and the same resamples."""

import numpy as np
import pandas as pd

from mcnet.learning.evaluation.metrics import (
    CROSS_VALIDATION,
    all_metrics,
    resample,
    score_imputation,
    with_interval,
)

SHOWN = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "brier")


def compare_methods(predictions: pd.DataFrame, main: str, seed: int) -> pd.DataFrame:
    """Score every method in `predictions`, and test each against the `main` one.

    `p` is two-sided, from the paired bootstrap of the difference in AUC, and not corrected.
    """
    rows = []
    for test_set, group in predictions.groupby("test_set"):
        by_method = dict(list(group.groupby("method", sort=False)))
        counts = resample(by_method[main]["participant_id"], seed)
        reference = all_metrics(by_method[main], counts)["auc"]
        for method, own in by_method.items():
            metrics = all_metrics(own, counts)
            metrics = {name: metrics[name] for name in SHOWN}
            row = {"test_set": test_set, "method": method, "n": own["participant_id"].nunique()}
            if method != main:
                metrics["auc_difference"] = difference = metrics["auc"] - reference
                drawn = difference[1:][np.isfinite(difference[1:])]
                rarer = min((drawn <= 0).sum(), (drawn >= 0).sum())
                row["p"] = min(1, 2 * (rarer + 1) / (len(drawn) + 1))
            for name, values in metrics.items():
                value, low, high = with_interval(values).values()
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            rows.append(row)
    return pd.DataFrame(rows)


def add_imputation_errors(
    table: pd.DataFrame, method: str, errors: pd.DataFrame, seed: int
) -> None:
    """Put a method's errors in imputing follow-ups into its row of the comparison `table`."""
    row = (table["method"] == method) & (table["test_set"] == CROSS_VALIDATION)
    own = errors.query("how == 'imputed' and what != 'baseline_pet'")
    for score in score_imputation(own, seed).to_dict("records"):
        table.loc[row, score["metric"]] = score["value"]
