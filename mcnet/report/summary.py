"""A few lines on how a run went: the end of the terminal's output, and the top of the report."""

from pathlib import Path

from mcnet import paths
from mcnet.report.results import TITLES, Results

FEW_PEOPLE = 50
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
    auc = metrics[metrics["metric"] == "auc"].iloc[0]
    return (
        f"{TITLES[model]}: AUC {auc.value:.2f} ({auc.low:.2f} to {auc.high:.2f}) in {auc.n} "
        f"people; a linear model has {auc.linear_value:.2f}."
        + (" That is too few people to judge a model by." if auc.n < FEW_PEOPLE else "")
    )
