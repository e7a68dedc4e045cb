"""One fold of a task's model."""

import json
from pathlib import Path

from safetensors.torch import save_file

from mcnet import paths
from mcnet.features.tables import FeatureTables
from mcnet.learning.store import WEIGHTS
from mcnet.learning.tasks.registry import TASKS
from mcnet.learning.training import choose_device
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.outputs.folders import refuse_to_lose_model
from mcnet.tables.own import write_table


def run(job: Job) -> None:
    """Write the fold's weights, calibration, predictions and insights."""
    task, settings, folder = TASKS[job.params["task"]], job.settings, job.outputs["folder"]
    design = task.read(FeatureTables(job.inputs), settings)
    if not design.splits:
        model = Path(paths.model(task.spec.name)).absolute()
        refuse_to_lose_model(model, task.why_untrained(design, settings))
    folder.mkdir()
    if (number := int(job.params["number"])) >= len(design.splits):
        return  # a small study has fewer folds than were planned

    device = choose_device(job.context["device"])
    print(f"Training on {device}")
    fold = task.fit_fold(design, number, settings, device)
    for name, table in fold.tables.items():
        write_table(table, folder / f"{name}.tsv")
    save_file(fold.state, folder / WEIGHTS)
    if fold.calibration:
        (folder / "calibration.json").write_text(json.dumps(vars(fold.calibration)))
