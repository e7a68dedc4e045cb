"""MCNet on simulated tables: how near the best possible it comes, and how fast."""

import os
import sys
from pathlib import Path

from common import ONE_THREAD, Bench, show, timed

os.environ.update(ONE_THREAD)

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import mcnet
from mcnet.catalogue.atlases import AAL
from mcnet.features.clinical import clinical_table
from mcnet.learning.comparison.registry import METHODS
from mcnet.learning.evaluation.calibration import log_odds
from mcnet.learning.evaluation.folds import Design, run_fold, seed_fold
from mcnet.learning.evaluation.metrics import all_metrics
from mcnet.learning.tasks.cohort import build_cohort
from mcnet.settings import load_settings
from mcnet.simulate import disease
from mcnet.simulate.tables import simulate_tables
from mcnet.study.load import load_study
from mcnet.study.sources.feature_folder import read_measures
from mcnet.tables.own import read_own_table

bench = Bench(__doc__, real_data=False)
# The defaults were chosen on other seeds.
for name, people, seed in (
    ("train", 1301, 41),
    ("fresh", 10000, 42),
    ("thousand", 1000, 43),
    ("tenfold", 13010, 44),
):
    simulate_tables(bench.work / name, people, seed)


def cohort_of(name: str):
    settings = load_settings()
    study = load_study(bench.work / name, settings)
    views = {"mri": read_measures(study, "T1w"), "pet": read_measures(study, "pet")}
    return build_cohort(views, clinical_table(study), settings)


truth = read_own_table(bench.work / "fresh" / "truth.tsv").set_index("participant_id")
train, fresh = cohort_of("train"), cohort_of("fresh")
fresh = fresh.take(np.flatnonzero(fresh.people["participant_id"].isin(truth.index))).at_baseline()


def one_round(
    method: str, number: int = 0, cohort: str = "", **changes
) -> tuple[np.ndarray, float]:
    """The probabilities of the fresh people with MCI, and the CPU seconds of training."""
    data, settings = cohort_of(cohort) if cohort else train, load_settings({"mcnet": changes})
    seed_fold(0, number)
    built, start = METHODS["mcnet"][method].build(data, settings.mcnet), time.process_time()
    calibration, _ = run_fold(built, Design.of(data, 10, 0, []), number)
    seconds = time.process_time() - start
    return calibration(built.score(fresh)), seconds


# The long schedule runs beside all that follows, so every figure is from a busy machine.
cases = {
    "500 epochs, batch 32": {"epochs": [214, 43, 243], "batch_size": 32, "patience": 500},
    "default": {},
    "default, ten times the people": {"cohort": "tenfold"},
}
pool = ProcessPoolExecutor(2, get_context("fork"))
running = {
    "500 epochs, batch 32": pool.submit(one_round, "mcnet", **cases.pop("500 epochs, batch 32"))
}

seconds = bench.mcnet(
    bench.work / "train", bench.fresh("trained"), "mcnet", cores=max(1, bench.cores - 1)
)
model = bench.work / "trained" / "models" / "mcnet"
command = [Path(sys.executable).with_name("mcnet"), "predict", model, bench.work / "thousand"]
predicting = timed([*command, "--out", bench.work / "risk.tsv"])
show(
    "Seconds",
    [{"all ten rounds on the other cores": seconds, "mcnet predict, 1,000 people": predicting}],
)
metrics = read_own_table(model / "metrics.tsv")
show(
    "Cross-validation", metrics[metrics["metric"].str.contains("auc|mae")].drop(columns="simulated")
)
running |= {name: pool.submit(one_round, "mcnet", **changes) for name, changes in cases.items()}

found = {"best possible": truth["best_probability"]}
found["MCNet"] = mcnet.predict(model, bench.work / "fresh").set_index("participant_id")[
    "probability"
][truth.index]
for method in ("linear", "ordinal-ridge"):
    rounds = np.array([one_round(method, number)[0] for number in range(10)])
    found[method] = expit(log_odds(rounds).mean(0))
rows = []
for method, probability in found.items():
    table = pd.DataFrame(
        {"label": truth["converts"], "probability": probability, "threshold": 0.3, "weight": 1}
    )
    scores = all_metrics(table.assign(score=probability), np.ones((1, len(table))))
    rows.append(
        {"method": method} | {name: scores[name][0] for name in ("auc", "calibration_error")}
    )
show(f"The {len(truth)} people with MCI among 10,000 fresh ones", rows)

planted = {"mri": disease.LIMBIC_ATROPHY + disease.CORTICAL_ATROPHY, "pet": disease.HYPOMETABOLISM}
top = read_own_table(model / "importance.tsv").query("rank <= 10")
top["planted"] = [
    planted[m][AAL.cerebral.index(r)] > 0
    for m, r in zip(top["modality"], top["region"], strict=True)
]
show(
    "Planted regions (14 for MRI, 8 for PET) among the top ten",
    top.pivot_table("planted", "modality", "months", "sum").reset_index(),
)

pool.shutdown()
results = {name: each.result() for name, each in running.items()}
show(
    "One round on one core",
    [
        {"schedule": n, "seconds": s, "AUC": roc_auc_score(truth["converts"], p)}
        for n, (p, s) in results.items()
    ],
)
