"""Twenty simulated cohorts of 110: the AUC that is reported, against that on fresh people."""

import os

from common import ONE_THREAD, Bench, show

os.environ.update(ONE_THREAD)

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from risk_common import auc_at, cross_validate, onsets_after_last_visit, read, risks_at_last_visit
from sklearn.metrics import roc_auc_score

from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.evaluation.folds import pool, run_fold, seed_fold
from mcnet.learning.tasks.registry import TASKS
from mcnet.settings import load_settings
from mcnet.simulate.histories import simulate_histories
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table

bench, settings = Bench(__doc__, real_data=False), load_settings()
simulate_tables(bench.work / "fresh", 2000, 199)
truth = read_own_table(bench.work / "fresh/truth.tsv").set_index("participant_id")["converts"]
fresh = read("mcnet", bench.work / "fresh").everyone
fresh = fresh.take(np.flatnonzero(fresh.people["participant_id"].isin(truth.index))).at_baseline()
simulate_histories(bench.work / "patients", 1500, 199, patients=True)


def mcnet(seed: int) -> dict[str, float]:
    simulate_tables(folder := bench.work / f"tables-{seed}", 110, seed)
    design, tables, each = read("mcnet", folder), [], []
    for number in range(len(design.splits)):
        seed_fold(settings.seed, number)
        method = TASKS["mcnet"].build(design.inside, settings)
        calibration, table = run_fold(method, design, number)
        tables.append(table)
        each.append(log_odds(calibration(method.score(fresh))))
    tested = pool(tables).query("variant == ''")
    return {
        "reported": roc_auc_score(tested["label"], tested["score"]),
        "pooled probabilities": roc_auc_score(tested["label"], tested["probability"]),
        "fresh, each round": np.mean([roc_auc_score(truth, scores) for scores in each]),
        "fresh, ensemble": roc_auc_score(truth, sum(each)),
    }


def risk(seed: int) -> dict[str, float]:
    simulate_histories(folder := bench.work / f"histories-{seed}", 110, seed)
    design = read("risk", folder)
    tested, predictors = cross_validate(design)
    patients = read("risk", bench.work / "patients").everyone
    converts = onsets_after_last_visit(bench.work / "patients", patients) <= 3
    each = [risks_at_last_visit(x, patients, design)["risk_3y"] for x in predictors]
    return {
        "reported": auc_at(tested, "score_3y", 3),
        "pooled probabilities": auc_at(tested, "risk_3y", 3),
        "fresh, each round": np.mean([roc_auc_score(converts, risks) for risks in each]),
        "fresh, ensemble": roc_auc_score(converts, sum(each)),
    }


with ProcessPoolExecutor(bench.cores, get_context("fork")) as workers:
    for model in (risk, mcnet):
        found = pd.DataFrame(workers.map(model, range(200, 220)))
        show(model.__name__, found.agg(["mean", "sem"]).reset_index())
