"""What the report shows of a trained model."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from mcnet import paths
from mcnet.learning.evaluation.metrics import CROSS_VALIDATION
from mcnet.report import charts
from mcnet.report.page import data_url
from mcnet.report.results import TITLES, Results
from mcnet.tables.own import read_own_table

METRICS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
}
IMPUTED = {
    "mri": ("Follow-up MRI", "carried_forward"),
    "pet": ("Follow-up PET", "carried_forward"),
    "baseline_pet": ("Baseline PET, from MRI", "training_mean"),
}


def describe_model(results: Results, model: str) -> dict[str, Any]:
    """Gather a model's tables and charts for the report."""
    title, section = TITLES[model], {"name": model, "untrained": results.why_untrained(model)}
    metrics, predictions, history = (
        results.table(model, n) for n in ("metrics", "predictions", "history")
    )
    if metrics is None or predictions is None or history is None:
        return section | {"title": title}
    tested = predictions[predictions["test_set"] == CROSS_VALIDATION]
    methods = {title: "", "Linear model": "linear_"}
    return section | {
        "title": title,
        "rounds": history["round"].nunique(),
        "metrics": _metrics(metrics[metrics["metric"].isin(METRICS)], title),
        "imputation": _imputation(metrics.set_index("metric")),
        "curves": charts.roc_and_calibration(tested, methods),
        "training": charts.training_curves(history),
    }


def describe_comparison(
    results: Results, model: str, made_from: Callable[[], str]
) -> dict[str, Any]:
    """Gather a model's comparison, unless today's `made_from` shows it to be stale."""
    folder = results.output / paths.comparison(model)
    if not (folder / "table.tsv").exists():
        return {}
    if (folder / paths.MADE_FROM).read_text() != made_from():
        return {"stale": True}
    table = read_own_table(folder / "table.tsv")
    shown = table[["method", "n"]].copy()
    titles = {
        "auc": "AUC",
        "auc_difference": "Difference",
        "balanced_accuracy": "Balanced accuracy",
    }
    for name in (name for name in titles if name in table):
        shown[titles[name]] = [
            interval(*row) for row in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        ]
    shown = shown.join(table.filter(["p", "mri_mae", "pet_mae"]))
    tables = {
        name: rows.dropna(axis=1, how="all") for name, rows in shown.groupby(table["test_set"])
    }
    return {
        "stale": False,
        "tables": tables,
        "curves": data_url((folder / "roc.png").read_bytes(), "png"),
    }


def interval(value: float, low: float, high: float) -> str:
    """Format a value with its interval."""
    bounds = f"({low:.3f} to {high:.3f})".replace(" ", "\N{NO-BREAK SPACE}")
    return "" if pd.isna(value) else f"{value:.3f} {bounds}"


def _metrics(metrics: pd.DataFrame, title: str) -> pd.DataFrame:
    rows = []
    for test_set, group in metrics.groupby("test_set", sort=False):
        for method, prefix in ((title, ""), ("Linear model", "linear_")):
            values = group[[f"{prefix}{name}" for name in ("value", "low", "high")]].to_numpy()
            named = dict(
                zip(group["metric"].map(METRICS), (interval(*v) for v in values), strict=True)
            )
            rows.append(
                {"Test set": test_set, "Method": method, "People": group["n"].iloc[0]} | named
            )
    return pd.DataFrame(rows)


def _imputation(metrics: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"What": title, "Method": method}
        | {
            name.upper(): interval(*metrics.loc[f"{what}_{name}{suffix}", ["value", "low", "high"]])
            for name in ("mae", "rmse")
        }
        for what, (title, alternative) in IMPUTED.items()
        for method, suffix in (("MCNet", ""), (alternative.replace("_", " "), f"_{alternative}"))
        if f"{what}_mae" in metrics.index
    )
