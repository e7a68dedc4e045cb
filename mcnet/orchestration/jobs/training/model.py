"""From the folds to a model folder."""

import json
from pathlib import Path

import pandas as pd
from safetensors.torch import load_file

from mcnet import paths
from mcnet.catalogue.method_version import measuring_method
from mcnet.features.tables import FeatureTables
from mcnet.learning.evaluation.calibration import Calibration
from mcnet.learning.evaluation.summary import performance
from mcnet.learning.store import WEIGHTS, StoredModel
from mcnet.learning.tasks.registry import TASKS
from mcnet.orchestration.jobs.job import Job
from mcnet.tables.own import read_own_table, write_table


def run(job: Job) -> None:
    """Write the ensemble with its predictions and metrics, or why there is none."""
    task, settings, folder = TASKS[job.params["task"]], job.settings, job.outputs["folder"]
    design = task.read(FeatureTables(job.inputs), settings)
    folder.mkdir()
    write_table(task.people(design), folder / "people.tsv")
    if not design.splits:
        (folder / paths.NOT_TRAINED).write_text(task.why_untrained(design, settings))
    folds = [Path(paths.training_fold(task.spec.name, n)) for n in range(len(design.splits))]

    def of_folds(name: str) -> pd.DataFrame:
        parts = [read_own_table(each / f"{name}.tsv") for each in folds]
        return pd.concat([part for part in parts if len(part)] or parts[:1])

    tables = task.join(design, of_folds, settings)
    provenance = json.loads(job.inputs["provenance"].read_text())
    for name, table in tables.items():
        write_table(table.assign(simulated=provenance["Simulated"]), folder / f"{name}.tsv")
    if not (facts := task.stored_facts(design, FeatureTables(job.inputs))):
        return
    calibrations = [file for each in folds for file in each.glob("calibration.json")]
    StoredModel(
        name=task.spec.name,
        regions=design.inside.regions,
        measuring_method=measuring_method(provenance),
        settings=job.params["settings"],
        provenance=provenance,
        calibrations=[Calibration(**json.loads(file.read_text())) for file in calibrations],
        states=[load_file(each / WEIGHTS) for each in folds],
        performance=performance(tables["metrics"]) if folds else {},
        **facts,
    ).save(folder)
