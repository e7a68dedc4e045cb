"""One round of training for MCNet or the Full-BiLSTM, with the linear model beside it."""

import json
from pathlib import Path

import pandas as pd
from safetensors.torch import save_file

from mcnet import paths
from mcnet.folders import refuse_to_lose_model
from mcnet.jobs.job import Job
from mcnet.learning import insight
from mcnet.learning.classical import linear_model
from mcnet.learning.conversion import ConversionNetwork
from mcnet.learning.rounds import run_round
from mcnet.learning.store import WEIGHTS
from mcnet.learning.tasks import new_network, read_design, seed_round, why_untrained
from mcnet.learning.training import choose_device
from mcnet.settings import load_settings
from mcnet.tables import write_table


def run(job: Job) -> None:
    model, number, folder = (
        job.settings["model"],
        int(job.settings["number"]),
        job.outputs["folder"],
    )
    settings = load_settings(job.settings["sections"])
    design = read_design(model, Path(paths.FEATURES), settings)
    if not design.splits:
        why = why_untrained(model, design, settings)
        refuse_to_lose_model(Path(paths.model(model)).absolute(), why)
    folder.mkdir()
    if number >= len(design.splits):
        return  # a small study has fewer rounds than were planned

    device = choose_device(job.context["device"])
    print(f"Training on {device}")
    seed_round(settings.seed, number)
    method = new_network(model, design.inside, settings).to(device)
    calibration, predictions = run_round(method, design, number)
    tables = {"predictions": predictions, "history": method.history.assign(round=number)}
    tables["linear"] = run_round(linear_model(design.inside), design, number)[1]
    if isinstance(method, ConversionNetwork):
        test = design.inside.take(design.splits[number].test)
        tables["errors"] = pd.concat(insight.imputation_errors(method, test))
        tables["gradients"] = insight.region_gradients(method, test)
        for modality, table in insight.trajectories(method, test).items():
            tables[f"imputed_{modality}"] = table

    for name, table in tables.items():
        write_table(table, folder / f"{name}.tsv")
    save_file(method.cpu().state_dict(), folder / WEIGHTS)
    (folder / "calibration.json").write_text(json.dumps(vars(calibration)))
