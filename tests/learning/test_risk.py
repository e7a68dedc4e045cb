"""The risk model from tables to predictions: what it learns, and what it must not see."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from mcnet.features.importing import import_tables
from mcnet.features.tables import FeatureTables
from mcnet.learning.risk.histories import IMAGING, build_histories
from mcnet.learning.risk.metrics import as_cases_and_controls
from mcnet.learning.risk.norms import Norms
from mcnet.learning.risk.task import Risk
from mcnet.learning.store import StoredModel
from mcnet.settings import load_settings
from mcnet.simulate.histories import simulate_histories
from mcnet.study.load import load_study
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("risk")
SETTINGS, KEY = load_settings({"risk": {"rounds": 5}}), ["participant_id", "session_id"]


def read(folder):
    tables = import_tables(load_study(folder, SETTINGS), {}, SETTINGS.dfc, folder)
    return dict(tables.parts)


def first_fold(parts):
    design = Risk().read(tables := FeatureTables(parts), SETTINGS)
    fold = Risk().fit_fold(design, 0, SETTINGS, torch.device("cpu"))
    facts = Risk().stored_facts(design, tables)
    model = StoredModel("risk", design.inside.regions, None, {}, {}, [], [fold.state], **facts)
    return model, fold.tables["predictions"]


def predict(model, parts):
    return Risk().predict(model, FeatureTables(parts), SETTINGS).set_index("participant_id")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    simulate_histories(folder := tmp_path_factory.mktemp("study"), 500, 1)
    return read(folder)


@pytest.fixture(scope="module")
def trained(study):
    return first_fold(study)


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    simulate_histories(folder := tmp_path_factory.mktemp("patients"), 900, 2, patients=True)
    return read(folder), read_own_table(folder / "truth.tsv").set_index("participant_id")


def test_it_comes_near_the_best_possible_risk(trained, patients):
    found, truth = predict(trained[0], patients[0]), patients[1]
    converts = truth["dementia_months"] - found["as_of_months"] <= 36
    best, own = (roc_auc_score(converts, x) for x in (truth["best_risk_3y"], found["risk_3y"]))
    assert best - 0.05 < own < best
    assert truth["best_risk_3y"].mean() == pytest.approx(converts.mean(), abs=0.03)
    slope = LogisticRegression(alpha=1e-6).fit(logit(found[["risk_3y"]]), converts).coef_
    assert 0.75 < slope < 1.3


@pytest.mark.parametrize("gone", [("pet",), ("mri", "volumes"), IMAGING])
def test_a_view_may_be_missing(trained, patients, gone):
    parts, truth = patients
    found = predict(trained[0], parts | {name: parts[name][KEY][:0] for name in gone})
    converts = truth["dementia_months"] - found["as_of_months"] <= 36
    assert roc_auc_score(converts, found["risk_3y"]) > 0.72
    assert found["risk_3y"].mean() == pytest.approx(converts.mean(), abs=0.08)


def test_a_worse_second_visit_raises_the_risk_and_shows_as_change(trained, patients):
    parts, truth = patients
    first = {name: table.query("session_id == 'ses-01'") for name, table in parts.items()}
    later = {name: table.assign(session_id="ses-02") for name, table in first.items()}
    later["clinical"] = later["clinical"].assign(months=12.0, MMSE="21")
    for name in ("mri", "volumes"):
        later[name][later[name].filter(regex="(?i)hippoc|amygd|temporal").columns] *= 0.85
    before = predict(trained[0], first)
    after = predict(trained[0], {name: pd.concat([first[name], later[name]]) for name in first})
    assert (after["risk_3y"] > before["risk_3y"]).all()
    assert after["risk_3y"].median() > 0.8
    np.testing.assert_allclose(after["previous_risk_3y"], before["risk_3y"], rtol=1e-12)
    np.testing.assert_allclose(after["hippocampus_left_percent_per_year"], -15)
    assert list(after.index) == list(truth.index)


def test_nothing_after_a_visit_changes_its_prediction(study, trained):
    expected = trained[1].query("test_set == 'cross-validation' and visit <= 2")
    spoilt, rng = {name: table.copy() for name, table in study.items()}, np.random.default_rng(0)
    for name, table in spoilt.items():
        later = table["participant_id"].isin(expected["participant_id"])
        later &= table["session_id"] > "ses-02"
        if name == "clinical":
            table.loc[later, "months"] += 3
            table.loc[later, "diagnosis"] = rng.choice(["CN", "MCI", "AD"], later.sum())
            table.loc[later, ["age", "sex", "APOE4", "MMSE", "site"]] = "50", "F", "2", "9", "S01"
        else:
            table.loc[later, table.columns[2:]] *= 0.7
    found = first_fold(spoilt)[1].query("test_set == 'cross-validation' and visit <= 2")
    assert len(expected) > 50
    pd.testing.assert_frame_equal(
        *(x.filter(like="risk_").reset_index(drop=True) for x in (found, expected)), rtol=1e-10
    )


def test_a_diagnosis_made_after_a_scan_moves_the_visit_to_that_day():
    clinical = pd.DataFrame({"participant_id": "a", "session_id": None, "months": [0, 12, 24]})
    clinical = clinical.assign(diagnosis=["MCI", "MCI", "AD"], diagnosis_months=[2, None, 22])
    data = build_histories(dict.fromkeys(IMAGING, clinical[KEY][:0]), clinical, SETTINGS)
    found = data.people[data.usable][["as_of_months", "free_years", "demented_years"]]
    np.testing.assert_allclose(found * [1, 12, 12], [[2, 10, 20], [12, 0, 10]])


def test_shuffled_outcomes_give_chance(study):
    """Each course of diagnoses and times goes to another person with as many visits."""
    clinical, rng = study["clinical"].copy(), np.random.default_rng(0)
    sizes = clinical.groupby("participant_id")["months"].transform("size")
    for size, own in clinical.groupby(sizes):
        order = rng.permutation(own.index.to_numpy().reshape(-1, size)).ravel()
        clinical.loc[own.index, ["months", "diagnosis"]] = own.loc[
            order, ["months", "diagnosis"]
        ].values
    design = Risk().read(
        FeatureTables(study | {"clinical": clinical.drop(columns="site")}), SETTINGS
    )
    folds = (Risk().fit_fold(design, n, SETTINGS, torch.device("cpu")) for n in range(5))
    visits = pd.concat(fold.tables["predictions"] for fold in folds).query("visit == 1")
    known = as_cases_and_controls(visits, 3)
    risk = visits["score_3y"].to_numpy()[known["row"]]
    found = roc_auc_score(known["label"], risk, sample_weight=known["weight"])
    assert found == pytest.approx(0.5, abs=0.08)


def test_there_is_no_risk_beyond_the_follow_up(study):
    clinical = study["clinical"].query("months <= 37").drop(columns="site")
    found = first_fold(study | {"clinical": clinical})[1]
    assert found["risk_5y"].isna().all() and found["risk_3y"].notna().all()


def test_another_unit_gets_no_risk_and_a_new_site_a_warning(trained, patients):
    parts = {name: table.copy() for name, table in patients[0].items()}
    wrong, moved = patients[1].index[:2]
    parts["mri"].loc[parts["mri"]["participant_id"] == wrong, parts["mri"].columns[3:]] /= 1000
    parts["clinical"].loc[parts["clinical"]["participant_id"] == moved, "site"] = "elsewhere"
    found = predict(trained[0], parts)
    assert list(found.index[found["risk_3y"].isna()]) == [wrong]
    assert "check the units" in found["warning"][wrong]
    assert list(found.index[found["warning"].str.contains("site is unknown")]) == [moved]


def test_centiles_are_uniform_in_new_controls_of_any_age_and_head_size():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"participant_id": range(3000), "session_id": "s", "months": 0})
    age, icv = rng.uniform(40, 90, 3000), rng.normal(1.5e6, 1.5e5, 3000)
    logs = 0.6 * np.log(icv) - 1e-4 * (age - 40) ** 2 - rng.gamma(4, 0.0006 * age)
    volumes = people[KEY].assign(icv_mm3=icv, hippocampus_left_mm3=np.exp(logs))
    clinical = people.assign(diagnosis="CN", diagnosis_months=None, age=age.astype(str))
    tables = {"mri": people[KEY][:0], "pet": people[KEY][:0], "volumes": volumes}
    data = build_histories(tables, clinical, SETTINGS)
    controls, new = map(data.take, np.split(np.arange(3000), [800]))
    centiles = Norms.fit(controls).centiles(new)["hippocampus_left_centile"]
    for column in ("age", "icv_mm3"):
        for _, half in centiles.groupby(new.people[column] > new.people[column].median()):
            shares = [(half < centile).mean() for centile in (5, 50, 95)]
            assert shares == pytest.approx([0.05, 0.5, 0.95], abs=0.04)
    new.people["age"] = 20.0
    assert Norms.fit(controls).centiles(new).isna().all(axis=None)
