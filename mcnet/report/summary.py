"""A few lines on how a run went: the end of the terminal's output, and the top of the report."""

from pathlib import Path

import pandas as pd

from mcnet import paths
from mcnet.report.results import TITLES, Results

FEW_PEOPLE = 50
BESIDE = {"linear_value": "a linear model has", "clinical_value": "without imaging it is"}
VERDICTS = ("ok", "flagged", "failed", "left out")


def findings(results: Results) -> list[str]:
    """Sum up the scans' verdicts and each model, a line each."""
    return _scans(results) + [_model(results, model) for model in TITLES]


def summarise(output: Path, targets: set[str]) -> str:
    """Sum up what the `targets` have brought up to date; the rest may be from other data."""
    results = Results(output)
    if targets & {"all", "report", "compare"}:
        lines = [*findings(results), f"Report: {output / paths.REPORT}"]
    else:
        lines = _scans(results) if "features" in targets else []
        lines += [_model(results, model) for model in TITLES if model in targets]
        lines.append(f"Results: {output}")
    if results.provenance.get("Simulated"):
        lines.insert(0, "The data are SIMULATED: these figures say nothing about real patients.")
    return "\n".join(lines)


def _scans(results: Results) -> list[str]:
    lines = []
    for modality, verdicts in results.scans.groupby("modality")["verdict"]:
        counts = verdicts.value_counts()
        listed = ", ".join(f"{counts[name]} {name}" for name in VERDICTS if name in counts)
        lines.append(f"{modality}: {listed}")
    if results.provenance.get("DiagnosesFromCDR"):
        lines.append("The Clinical Dementia Rating stands in for diagnoses.")
    return lines


def _model(results: Results, model: str) -> str:
    if (metrics := results.table(model, "metrics")) is None:
        return f"{TITLES[model]} was not trained. {results.why_untrained(model)}"
    horizon = main_horizon(metrics)
    name, title = (f"auc_{horizon}", f"{horizon[:-1]}-year AUC") if horizon else ("auc", "AUC")
    if (found := metrics[metrics["metric"] == name]).empty:
        return f"{TITLES[model]} cannot be judged: too few people were followed."
    auc = found.iloc[0]
    others = "".join(f"; {text} {auc[key]:.2f}" for key, text in BESIDE.items() if key in auc)
    return (
        f"{TITLES[model]}: {title} {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f}) in {auc.n} "
        f"people{others}."
        + " That is too few people to judge a model by."
        * int(auc.n < FEW_PEOPLE)
    )


def main_horizon(metrics: pd.DataFrame) -> str | None:
    """Pick the horizon by which a model of risk is summed up: three years, or else the nearest."""
    known = set(metrics.query("test_set == 'cross-validation'")["metric"])
    return next((name for name in ("3y", "2y", "1y", "5y") if f"auc_{name}" in known), None)
