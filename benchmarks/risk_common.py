"""What the benchmarks of the risk model share."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from mcnet.features.importing import import_tables
from mcnet.learning.risk.held_out import predict_held_out
from mcnet.learning.risk.horizons import HORIZONS_YEARS, as_risks
from mcnet.learning.risk.metrics import as_cases_and_controls
from mcnet.learning.risk.predictor import Predictor
from mcnet.learning.tasks.registry import TASKS
from mcnet.settings import load_settings
from mcnet.study.load import load_study
from mcnet.tables.own import read_own_table


@cache
def read(task: str, folder: Path, scores: tuple[str, ...] | None = None):
    settings = load_settings({"risk": {"scores": scores}})
    tables = import_tables(load_study(folder, settings), {}, settings.dfc, folder)
    return TASKS[task].read(tables, settings)


def folds(design):
    """Each fold's training and test visits."""
    for split in design.splits:
        rest = np.sort(np.append(split.training, split.validation))
        yield design.inside.take(rest), design.inside.take(split.test)


def cross_validate(design, fit=Predictor.fit) -> tuple[pd.DataFrame, list]:
    """The risks of every visit that was followed up, and the folds' models."""
    parts, predictors = [], []
    for training, test in folds(design):
        predictors.append(predictor := fit(training))
        table = predict_held_out({"": predictor}, training, test, HORIZONS_YEARS)
        parts.append(table[test.usable[test.people["at_risk"]]])
    return pd.concat(parts, ignore_index=True), predictors


def auc_at(visits: pd.DataFrame, column: str, years: float) -> float:
    known = as_cases_and_controls(visits, years)
    risk = visits[column].to_numpy()[known["row"]]
    return roc_auc_score(known["label"], risk, sample_weight=known["weight"])


def last_visits(data) -> np.ndarray:
    return data.people.drop_duplicates("participant_id", keep="last").index.to_numpy()


def onsets_after_last_visit(folder: Path, patients) -> np.ndarray:
    """In years."""
    months = read_own_table(folder / "truth.tsv")["dementia_months"].to_numpy()
    return (months - patients.people["months"].to_numpy()[last_visits(patients)]) / 12


def risks_at_last_visit(predictor, patients, design) -> pd.DataFrame:
    patients = replace(patients, reading=design.inside.reading)  # which numbers the sites
    return as_risks(predictor.log_odds(patients, last_visits(patients)), HORIZONS_YEARS, "risk_")
