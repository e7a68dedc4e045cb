"""One task's comparison of methods."""

import json
from pathlib import Path

import pandas as pd

from mcnet import paths
from mcnet.features.tables import FeatureTables
from mcnet.learning.comparison.table import add_imputation_errors, compare_methods
from mcnet.learning.evaluation.metrics import CROSS_VALIDATION
from mcnet.learning.tasks.registry import CLASSIFICATIONS
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.jobs.training.staleness import made_from
from mcnet.report.charts import many_rocs
from mcnet.tables.own import read_own_table, write_table


def run(job: Job) -> None:
    """Write the table, every prediction, and the ROC curves."""
    task, settings, folder = (
        CLASSIFICATIONS[job.params["task"]],
        job.settings,
        job.outputs["folder"],
    )
    design = task.read(FeatureTables(job.inputs), settings)
    folder.mkdir()
    (folder / paths.MADE_FROM).write_text(made_from(task.spec, job.params["compared"]))
    if not design.splits:
        (folder / paths.NOT_TRAINED).write_text(task.why_untrained(design, settings))
        return

    done = {n: Path(paths.compared_method(task.spec.name, n)) for n in job.params["methods"]}
    parts = [read_own_table(done[name] / "predictions.tsv").assign(method=name) for name in done]
    tested = pd.concat(parts).query("test_set == @CROSS_VALIDATION")
    for name, people in task.subsets(design.inside).items():
        subset = tested[tested["participant_id"].isin(people)]
        parts.append(subset.assign(test_set=f"{CROSS_VALIDATION}, {name}"))
    table = compare_methods(predictions := pd.concat(parts), task.spec.name, settings.seed)
    for name in (name for name in done if (done[name] / "errors.tsv").exists()):
        add_imputation_errors(table, name, read_own_table(done[name] / "errors.tsv"), settings.seed)
    simulated = json.loads(job.inputs["provenance"].read_text())["Simulated"]
    write_table(table.assign(simulated=simulated), folder / "table.tsv")
    write_table(predictions.assign(simulated=simulated), folder / "predictions.tsv")
    many_rocs(tested, "Simulated data" if simulated else "").savefig(folder / "roc.png", dpi=120)
