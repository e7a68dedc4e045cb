"""From the rounds to a model folder: the ensemble, its predictions and its metrics."""

import json
from pathlib import Path

import pandas as pd
from safetensors.torch import load_file

from mcnet import paths
from mcnet.jobs.job import Job
from mcnet.learning.calibration import Calibration
from mcnet.learning.cohort import Cohort
from mcnet.learning.insight import rank_regions
from mcnet.learning.metrics import CROSS_VALIDATION, score_imputation, score_predictions
from mcnet.learning.rounds import pool
from mcnet.learning.store import WEIGHTS, StoredModel, scan_digests
from mcnet.learning.tasks import read_design, why_untrained
from mcnet.method_version import measuring_method
from mcnet.settings import load_settings
from mcnet.tables import read_own_table, write_table


def run(job: Job) -> None:
    model, folder = job.settings["model"], job.outputs["folder"]
    settings = load_settings(job.settings["sections"])
    design = read_design(model, Path(paths.FEATURES), settings)
    folder.mkdir()
    people = design.everyone.people
    write_table(people, folder / "people.tsv")
    if not design.splits:
        (folder / paths.NOT_TRAINED).write_text(why_untrained(model, design, settings))
        return

    rounds = [Path(paths.training_round(model, number)) for number in range(len(design.splits))]
    provenance = json.loads(job.inputs["provenance"].read_text())
    for name, table in _tables(model, rounds, settings.seed).items():
        write_table(table.assign(simulated=provenance["Simulated"]), folder / f"{name}.tsv")
    StoredModel(
        name=model,
        regions=design.inside.regions,
        divided_by_icv=design.inside.divided if model == "mcnet" else [],
        covariate_coding=design.inside.coding if model == "mcnet" else {},
        training_scans=_training_scans(design.inside) if model == "mcnet" else [],
        measuring_method=measuring_method(provenance),
        settings=job.settings["stored"],
        provenance=provenance,
        calibrations=[
            Calibration(**json.loads((r / "calibration.json").read_text())) for r in rounds
        ],
        states=[load_file(each / WEIGHTS) for each in rounds],
    ).save(folder)


def _training_scans(inside: Cohort) -> list[str]:
    mri = read_own_table(Path(paths.MRI))
    is_inside = mri["participant_id"].isin(inside.people["participant_id"])
    return sorted(scan_digests(mri.loc[is_inside, inside.regions["mri"]]))


def _tables(model: str, rounds: list[Path], seed: int) -> dict[str, pd.DataFrame]:
    def parts(name: str) -> list[pd.DataFrame]:
        tables = [read_own_table(each / f"{name}.tsv") for each in rounds]
        return [table for table in tables if len(table)] or tables[:1]

    own, linear = pool(parts("predictions")), pool(parts("linear"))
    yardstick = score_predictions(linear, seed)[["value", "low", "high"]].add_prefix("linear_")
    tables = {
        "metrics": score_predictions(own, seed).join(yardstick),
        "predictions": _by_person(own.assign(linear_probability=linear["probability"])),
        "history": pd.concat(parts("history")),
    }
    if model == "mcnet":
        imputation = score_imputation(pd.concat(parts("errors")), seed)
        tables["metrics"] = pd.concat([tables["metrics"], imputation])
        tables["importance"] = rank_regions(pd.concat(parts("gradients")))
        for name in ("imputed_mri", "imputed_pet"):
            tables[name] = pd.concat(parts(name)).sort_values(["participant_id", "months"])
    return tables


def _by_person(predictions: pd.DataFrame) -> pd.DataFrame:
    """What MRI alone gave becomes a column, so that each person has one row."""
    alone = predictions["test_set"].str.endswith(", MRI only")
    table = predictions[~alone].astype({"label": int})
    table.insert(3, "predicted", (table["probability"] >= table["threshold"]).astype(int))
    if alone.any():
        from_mri = predictions[alone].set_index("participant_id")["probability"]
        table["probability_mri_only"] = table["participant_id"].map(from_mri)
    return table.sort_values("test_set", key=lambda names: names != CROSS_VALIDATION, kind="stable")
