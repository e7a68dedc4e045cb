"""What the report shows of the risk model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mcnet.learning.evaluation.metrics import CROSS_VALIDATION, calibration_bins
from mcnet.learning.risk.metrics import as_cases_and_controls
from mcnet.report.charts import COLOURS, embedded
from mcnet.report.models import interval
from mcnet.report.results import Results
from mcnet.report.summary import main_horizon

OVERALL = {
    "auc": "AUC",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}
DECISIONS = {
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "net_benefit": "Net benefit",
    "net_benefit_of_all": "Net benefit of acting on all",
}
MAX_SHOWN_SETS = 40


def describe_risk(results: Results, thresholds: list[float]) -> dict[str, Any]:
    """Gather the risk model's tables and chart for the report."""
    metrics, predictions = (results.table("risk", name) for name in ("metrics", "predictions"))
    section: dict[str, Any] = {"untrained": results.why_untrained("risk"), "main": None}
    if metrics is None or predictions is None or not (main := main_horizon(metrics)):
        return section
    by_set = {
        name: own.set_index("metric") for name, own in metrics.groupby("test_set", sort=False)
    }
    tested = by_set[CROSS_VALIDATION]
    horizons = [name.removeprefix("auc_") for name in tested.index if name.startswith("auc_")]

    def shown(table: pd.DataFrame, metric: str, prefix: str = "") -> str:
        columns = [prefix + name for name in ("value", "low", "high")]
        return interval(*table.reindex([metric], columns=columns).iloc[0])

    def row(table: pd.DataFrame, horizon: str) -> dict[str, str]:
        own = {title: shown(table, f"{name}_{horizon}") for name, title in OVERALL.items()}
        if "difference_value" in table:
            own["AUC of scores alone"] = shown(table, f"auc_{horizon}", "clinical_")
            own["Gain from imaging"] = shown(table, f"auc_{horizon}", "difference_")
        return own

    sets = [name for name in by_set if name != CROSS_VALIDATION]
    if len(sets) > MAX_SHOWN_SETS:
        sets = [name for name in sets if ", site " not in name]
    return section | {
        "main": main[:-1],
        "rounds": predictions["round"].nunique(),
        "concordance": shown(tested, "concordance"),
        "horizons": pd.DataFrame({"Years": h[:-1]} | row(tested, h) for h in horizons),
        "decisions": pd.DataFrame(
            {"Years": h[:-1], "Threshold": f"{100 * at:g}%"}
            | {title: shown(tested, f"{name}_{h}_at_{at:g}") for name, title in DECISIONS.items()}
            for h in horizons
            for at in thresholds
        ),
        "groups": pd.DataFrame(
            {"Test set": name, "People": by_set[name]["n"].iloc[0]} | row(by_set[name], main)
            for name in sets
        ),
        "calibration": _calibration(predictions.query("test_set == @CROSS_VALIDATION"), horizons),
    }


def _calibration(visits: pd.DataFrame, horizons: list[str]) -> str:
    visits = visits.fillna({"demented_years": np.inf})
    figure = Figure((2.5 * max(2, len(horizons)), 2.7), layout="constrained")
    for axes, name in zip(
        figure.subplots(1, len(horizons), squeeze=False)[0], horizons, strict=True
    ):
        known = as_cases_and_controls(visits, min(float(name[:-1]), visits["free_years"].max()))
        risk = visits[f"risk_{name}"].to_numpy()[known["row"]]
        count = int(np.clip(visits["participant_id"].nunique() // 25, 2, 10))
        bins = calibration_bins(risk, count) * known[["weight"]].to_numpy()
        bins = (bins := bins[:, bins.any(axis=0)]) / bins.sum(axis=0)
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.plot(risk @ bins, known["label"] @ bins, "o-", color=COLOURS[0])
        axes.set(title=f"{name[:-1]}-year risk", xlabel="Predicted")
    figure.axes[0].set_ylabel("Observed")
    return embedded(figure)
