"""From the folds' predictions to a model's metrics and its table of people."""

import pandas as pd

from mcnet.learning.evaluation.metrics import CROSS_VALIDATION, score_predictions


def summarise_folds(own: pd.DataFrame, linear: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """Make `metrics` and `predictions` from the pooled predictions of a model and its yardstick.

    A variant, such as MRI alone, becomes a column, so that each person has one row.
    """
    yardstick = score_predictions(linear, seed)[["value", "low", "high"]].add_prefix("linear_")
    table = own.assign(**linear[["probability", "score"]].add_prefix("linear_"))[
        own["variant"] == ""
    ]
    table = table.astype({"label": int}).drop(columns="variant")
    table.insert(3, "predicted", (table["probability"] >= table["threshold"]).astype(int))
    for variant, rows in own[own["variant"] != ""].groupby("variant"):
        name = "probability_" + variant.lower().replace(" ", "_")
        table[name] = table["participant_id"].map(rows.set_index("participant_id")["probability"])
    table = table.sort_values("test_set", key=lambda x: x != CROSS_VALIDATION, kind="stable")
    return {"metrics": score_predictions(own, seed).join(yardstick), "predictions": table}


def performance(metrics: pd.DataFrame) -> dict[str, dict[str, float | None]]:
    """Pick the cross-validated metrics with their intervals, for model.json."""
    own = metrics[metrics["test_set"] == CROSS_VALIDATION].set_index("metric")
    values = own.filter(["value", "low", "high"]).round(4)
    return values.astype(object).where(values.notna(), None).to_dict("index")
