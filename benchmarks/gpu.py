"""Every network on a GPU against one CPU core: agreement, repeatability and speed.

It needs no imaging library and no Snakemake. All data are simulated.
"""

import os

from common import ONE_THREAD, Bench, show

os.environ.update(ONE_THREAD)

import copy
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from mcnet.features.connectivity import write_connectivity
from mcnet.features.series import RUN_COLUMNS
from mcnet.features.tables import FeatureTables
from mcnet.learning.comparison.registry import METHODS, Network
from mcnet.learning.evaluation.folds import run_fold, seed_fold
from mcnet.learning.tasks.registry import CLASSIFICATIONS
from mcnet.learning.training import choose_device
from mcnet.settings import load_settings
from mcnet.simulate.series import simulate_runs
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table, write_table

bench, settings = Bench(__doc__, real_data=False), load_settings()


def simulate() -> None:
    simulate_tables(tables := bench.fresh("mcnet"), 1301, seed=41)
    clinical = read_own_table(tables / "clinical.tsv").assign(diagnosis_months=None, has_t1w=True)
    write_table(clinical, tables / "clinical.tsv")
    simulate_runs(runs := bench.fresh("bilstm"), 120, seed=21)
    people = read_own_table(runs / "clinical.tsv")
    people["name"] = people["participant_id"] + "_" + people["session_id"]
    write_table(people.reindex(columns=RUN_COLUMNS), runs / "runs.tsv")
    dfc = settings.dfc.model_dump()
    write_connectivity(runs / "runs.tsv", runs / "timeseries", runs / "dfc", dfc)


def design_of(model: str):
    task = CLASSIFICATIONS[model]
    files = {name: bench.work / model / Path(path).name for name, path in task.spec.tables.items()}
    return task.read(FeatureTables(files), settings)


def train(model: str, name: str, device: str):
    """The first fold: the trained method, its test people's predictions, and the seconds."""
    design = design_of(model)
    seed_fold(settings.seed, 0)
    method = METHODS[model][name].build(design.inside, getattr(settings, model))
    method.to(choose_device(device))
    start = time.perf_counter()
    predictions = run_fold(method, design, 0)[1].query("test_set == 'cross-validation'")
    return method, predictions, time.perf_counter() - start


def on_cpu(model: str, name: str) -> tuple[pd.DataFrame, float]:
    return train(model, name, "cpu")[1:]


def on_gpu(model: str, name: str) -> dict:
    first = train(model, name, "cuda")[1]  # also loads the kernels
    torch.cuda.reset_peak_memory_stats()
    method, predictions, seconds = train(model, name, "cuda")
    people = design_of(model).inside.at_baseline()
    gap = np.abs(method.score(people) - copy.deepcopy(method).cpu().score(people)).max()
    return {
        "GPU s": seconds,
        "GPU AUC": roc_auc_score(predictions["label"], predictions["score"]),
        "repeats": first["probability"].equals(predictions["probability"]),
        "same weights: gap in log-odds, millionths": 1e6 * gap,
        "GPU MB": torch.cuda.max_memory_reserved() / 1e6,
    }


if __name__ == "__main__":
    simulate()
    networks = [
        (model, name)
        for model, methods in METHODS.items()
        for name, entry in methods.items()
        if isinstance(entry, Network)
    ]
    with ProcessPoolExecutor(max(1, bench.cores - 1), get_context("spawn")) as pool:
        waiting = [pool.submit(on_cpu, *network) for network in networks]
        rows = [{"method": name} | on_gpu(model, name) for model, name in networks]
    for row, each in zip(rows, waiting, strict=True):
        predictions, row["CPU s"] = each.result()
        row["CPU AUC"] = roc_auc_score(predictions["label"], predictions["score"])
        row["ratio"] = row["CPU s"] / row["GPU s"]
    show(f"One fold on {torch.cuda.get_device_name()} and on one core", rows)
