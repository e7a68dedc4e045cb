"""All folds of one comparison method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mcnet.features.tables import FeatureTables
from mcnet.learning.comparison.registry import METHODS
from mcnet.learning.comparison.tuning import BestOf
from mcnet.learning.evaluation.folds import pool, run_fold, seed_fold
from mcnet.learning.fitting import Method, NetworkMethod
from mcnet.learning.tasks.registry import CLASSIFICATIONS
from mcnet.learning.training import choose_device
from mcnet.orchestration.jobs.job import Job
from mcnet.tables.own import write_table


def run(job: Job) -> None:
    """Write the method's pooled predictions, and any errors of imputation."""
    task, settings, folder = (
        CLASSIFICATIONS[job.params["task"]],
        job.settings,
        job.outputs["folder"],
    )
    design = task.read(FeatureTables(job.inputs), settings)
    entry, own = METHODS[task.spec.name][job.params["method"]], getattr(settings, task.spec.name)
    device = choose_device(job.context["device"])

    def trials(number: int) -> Iterator[Method]:
        for trial in range(1 + settings.compare.trials):
            seed_fold(settings.seed, number)
            rng = np.random.default_rng([settings.seed, number, trial]) if trial else None
            method = entry.build(design.inside, own, rng)
            yield method.to(device) if isinstance(method, NetworkMethod) else method

    folder.mkdir()
    predictions, insights = [], []
    for number, split in enumerate(design.splits):
        predictions.append(run_fold(best := BestOf(trials(number)), design, number)[1])
        insights.append(task.insights(best.chosen, design.inside.take(split.test), in_full=False))
    if predictions:
        write_table(pool(predictions).drop(columns="variant"), folder / "predictions.tsv")
        for name in insights[0]:
            write_table(pd.concat(each[name] for each in insights), folder / f"{name}.tsv")
