"""Every method learns what is there, and nothing that is not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from mcnet.learning.comparison.registry import METHODS, Network
from mcnet.learning.comparison.tuning import BestOf
from mcnet.learning.evaluation.folds import Design, pool, run_fold
from mcnet.learning.evaluation.metrics import score_predictions
from mcnet.learning.tasks.insight import trajectories
from mcnet.learning.tasks.runs import Runs
from mcnet.models.mcnet.network import Mcnet
from mcnet.settings import load_settings

QUICK = {"learning_rate": 0.01, "batch_size": 32}
SETTINGS = load_settings(
    {
        "mcnet": QUICK | {"hidden": 8, "layers": 1, "epochs": [3, 2, 10], "input_dropout": 0.1},
        "bilstm": QUICK | {"crop_windows": 4, "epochs": 6},
    }
)


def predictions(model, name, data, rounds):
    design, tables = Design.of(data, 4, 0, []), []
    for number in rounds:
        torch.manual_seed(0)
        method = METHODS[model][name].build(data, getattr(SETTINGS, model))
        tables.append(run_fold(method, design, number)[1])
    return pool(tables).query("test_set == 'cross-validation'").set_index("participant_id")


def interval(table):
    return score_predictions(table.reset_index(), 0).set_index("metric").loc["auc", ["low", "high"]]


def test_config_yaml_lists_every_method(settings):
    for model, methods in METHODS.items():
        assert [model, *getattr(settings.compare, model)] == list(methods)


@pytest.mark.parametrize("name", METHODS["mcnet"])
def test_it_learns_a_planted_signal_and_sees_nothing_else_of_the_test_people(make_cohort, name):
    cohort = make_cohort(200, now=2, later=3)
    before = predictions("mcnet", name, cohort, [0])
    assert roc_auc_score(before["label"], before["probability"]) > 0.85

    split = Design.of(cohort, 4, 0, []).splits[0]
    kept, others = split.test[:5], split.test[5:]
    mri, pet, changed = (
        cohort.views["mri"].copy(),
        cohort.views["pet"].copy(),
        cohort.changed.copy(),
    )
    for rows in (kept, split.validation):
        mri[rows, 1:], pet[rows, 1:], changed[rows] = 50, -50, 1
    mri[others], pet[others] = 100, np.nan
    after = predictions(
        "mcnet", name, replace(cohort, views={"mri": mri, "pet": pet}, changed=changed), [0]
    )
    names = cohort.people["participant_id"][kept]
    pd.testing.assert_series_equal(before["probability"][names], after["probability"][names])


@pytest.mark.parametrize("name", METHODS["mcnet"])
def test_it_stays_at_chance_where_only_follow_ups_tell(make_cohort, name):
    cohort = make_cohort(1700, now=0, later=3)
    cohort.people["site"] = ["inside"] * 200 + ["outside"] * 1500
    torch.manual_seed(0)
    method = METHODS["mcnet"][name].build(cohort, SETTINGS.mcnet)
    table = run_fold(method, Design.of(cohort, 4, 0, ["outside"]), 0)[1]
    tested = table.query("test_set == 'site outside'")
    assert roc_auc_score(tested["label"], tested["score"]) == pytest.approx(0.5, abs=0.05)


@pytest.fixture(scope="module")
def repeat_runs(tmp_path_factory):
    """Four runs a person that are easily known as theirs, and labels that mean nothing."""
    folder, rng, rows = tmp_path_factory.mktemp("features"), np.random.default_rng(0), []
    (folder / "dfc").mkdir()
    (folder / "timeseries").mkdir()
    for person in range(48):
        mixing, motion = rng.normal(size=(10, 10)), rng.random()
        for run in range(4):
            series, name = rng.normal(size=(8, 30, 10)) @ mixing, f"sub-{person}_ses-{run}"
            np.save(
                folder / "dfc" / name, [np.corrcoef(w.T)[np.triu_indices(10, 1)] for w in series]
            )
            pd.DataFrame(np.vstack(series)).to_csv(
                folder / f"timeseries/{name}.tsv", sep="\t", index=False
            )
            rows.append((f"sub-{person}", name, person % 2.0, ("CN", "MCI")[person % 2], motion, 3))
    columns = ["participant_id", "name", "label", "group", "mean_fd_mm", "repetition_time"]
    return Runs(pd.DataFrame(rows, columns=columns), folder, {"bold": list(range(10))})


@pytest.mark.parametrize("name", METHODS["bilstm"])
def test_repeat_runs_do_not_leak(repeat_runs, name):
    # A leak raises the AUC. Chance in training, which the interval leaves out, may also lower it.
    assert interval(predictions("bilstm", name, repeat_runs, range(4)))["low"] < 0.5


@pytest.mark.parametrize("name", METHODS["bilstm"])
def test_no_run_of_a_test_person_reaches_the_model(repeat_runs, name):
    """Exact, where an interval is not: a leak of even one run would carry its label along."""
    design = Design.of(repeat_runs, 4, 0, [])
    people = repeat_runs.people
    is_tested = people["participant_id"].isin(people["participant_id"][design.splits[0].test])
    flipped = people.assign(label=people["label"].mask(is_tested, 1 - people["label"]))

    def probabilities(runs):
        torch.manual_seed(0)
        method = METHODS["bilstm"][name].build(runs, SETTINGS.bilstm)
        return run_fold(method, replace(design, inside=runs), 0)[1]["probability"].tolist()

    assert probabilities(replace(repeat_runs, people=flipped)) == probabilities(repeat_runs)


def test_these_runs_would_show_a_leak(repeat_runs):
    people = repeat_runs.people.assign(participant_id=repeat_runs.people["name"])
    assert (
        interval(
            predictions("bilstm", "static-svm", replace(repeat_runs, people=people), range(4))
        )["low"]
        > 0.6
    )


def test_a_misspelt_ablation_is_refused(make_cohort):
    with pytest.raises(ValueError, match="atention"):
        Network(Mcnet, {"atention": False}).build(make_cohort(4, 0, 0), SETTINGS.mcnet)


def test_tuning_takes_the_best_trial_on_the_validation_people(make_cohort):
    class Trial:
        def __init__(self, region):
            self.region = region

        def fit(self, training, validation):
            assert np.isnan(validation.views["mri"][:, 1:]).all()

        def score(self, data):
            return -data.views["mri"][:, 0, self.region]

    best = BestOf([Trial(4), Trial(1), Trial(5)])
    run_fold(best, Design.of(make_cohort(100, now=2, later=2), 4, 0, []), 0)
    assert best.chosen.region == 1


def test_imputed_courses_are_in_the_units_of_the_table(make_cohort):
    cohort = replace(make_cohort(20, now=0, later=0), divided=["a"])
    cohort.people["icv_mm3"] = 1000.0
    method = METHODS["mcnet"]["mcnet"].build(cohort, SETTINGS.mcnet)
    method.prepare(cohort)
    baseline = trajectories(method, cohort)["mri"].query("months == 0")
    np.testing.assert_allclose(baseline[["a", "b"]], cohort.views["mri"][:, 0, :2] * [1000, 1])
