import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as reference

from mcnet.learning.comparison.table import compare_methods
from mcnet.learning.evaluation.calibration import calibrate, censoring_weights
from mcnet.learning.evaluation.folds import Design, pool, run_fold
from mcnet.learning.evaluation.metrics import all_metrics, resample
from mcnet.learning.evaluation.splits import make_splits
from mcnet.learning.tasks.runs import Runs


@given(st.integers(0, 999))
def test_metrics_equal_scikit_learns_on_the_data_and_on_a_resample(seed):
    rng = np.random.default_rng(seed)
    label, probability, weight = np.arange(60) % 2, rng.random(60).round(1), rng.uniform(1, 2, 60)
    table = pd.DataFrame(
        {"label": label, "probability": probability, "threshold": 0.45, "weight": weight}
    ).assign(score=probability)
    counts = resample(pd.Series(range(60)), seed, 1)
    found = all_metrics(table, counts)
    for row, count in enumerate(counts):
        guess, given = probability >= 0.45, {"sample_weight": count}
        expected = {
            "auc": reference.roc_auc_score(label, probability, **given),
            "accuracy": reference.accuracy_score(label, guess, **given),
            "balanced_accuracy": reference.balanced_accuracy_score(label, guess, **given),
            "sensitivity": reference.recall_score(label, guess, **given),
            "brier": reference.brier_score_loss(label, probability, sample_weight=count * weight),
        }
        assert {name: found[name][row] for name in expected} == pytest.approx(expected)


def test_calibration_recovers_true_probabilities():
    rng = np.random.default_rng(0)
    logit = rng.normal(-0.8, 1.5, 20000)
    scores = 0.1 * logit + 7
    found = calibrate(scores, 1.0 * (rng.random(20000) < expit(logit)), np.ones(20000))
    np.testing.assert_allclose(found(scores), expit(logit), atol=0.015)


def test_censoring_weights_undo_the_inflation_by_dropout():
    rng = np.random.default_rng(0)
    converts = rng.choice([12, 24, 36, 99], 50000, p=[0.12, 0.12, 0.1, 0.66])
    last_visit = 12 * np.minimum(rng.geometric(0.15, 50000) - 1, 3)
    group = np.select([converts <= last_visit, last_visit == 36], ["pMCI", "sMCI"], "censored")
    people = pd.DataFrame({"group": group, "followed_months": np.minimum(converts, last_visit)})
    labelled = people[group != "censored"]
    converted = labelled["group"] == "pMCI"
    assert converted.mean() > 0.375
    assert np.average(converted, weights=censoring_weights(labelled, people)) == pytest.approx(
        0.34, abs=0.006
    )


@given(st.integers(3, 30), st.integers(3, 30), st.integers(3, 10), st.integers(1, 3))
def test_splits_are_by_participant_and_every_part_has_both_classes(
    stable, converters, rounds, runs
):
    label = np.repeat([0, 1, np.nan], [stable, converters, 5])
    people = pd.DataFrame(
        {"participant_id": range(len(label)), "label": label, "group": label.astype(str)}
    )
    people = people.loc[people.index.repeat(runs)].reset_index(drop=True)
    splits = make_splits(people, rounds, 0)
    assert sorted(np.concatenate([split.test for split in splits])) == list(people.index)
    for split in splits:
        parts = [people.loc[rows] for rows in vars(split).values()]
        assert sum(part["participant_id"].nunique() for part in parts) == len(label)
        assert all(part["label"].nunique() == 2 for part in parts)


@given(st.integers(0, 999))
def test_people_keep_their_folds_as_a_study_changes(seed):
    def folds(people):
        splits = enumerate(make_splits(people.reset_index(drop=True), 10, seed))
        return pd.concat(pd.Series(n, people["participant_id"].iloc[x.test]) for n, x in splits)

    everyone = pd.DataFrame({"participant_id": [f"sub-{n}" for n in range(220)]})
    everyone["label"] = np.resize([0, 1, np.nan, 0], 220)
    before = folds(everyone[:112])
    for changed, most in ((everyone[2:112], 3), (everyone, 4)):
        after = folds(changed).reindex(before.index).dropna()
        assert (after != before[after.index]).sum() <= most


def test_the_paired_test_tells_a_worse_method_from_an_equal_one():
    rng = np.random.default_rng(0)
    base = pd.DataFrame({"participant_id": range(300), "label": np.arange(300) % 2})
    base = base.assign(threshold=0.5, weight=1, test_set="t")
    good = expit(base["label"] + rng.normal(size=300))
    methods = {"main": good, "same": good**2, "worse": rng.random(300)}
    long = pd.concat(
        base.assign(method=name, probability=p, score=p) for name, p in methods.items()
    )
    p = compare_methods(long, "main", 0).set_index("method")["p"]
    assert p["same"] == 1 and p["worse"] < 0.01


class Given:
    """A method that learns nothing: its scores are a column of the people."""

    def fit(self, training, validation):
        pass

    def score(self, data):
        return data.people["score"].to_numpy()


def cross_validated(label, runs, score, rounds, seed=0):
    people = pd.DataFrame({"participant_id": range(len(label)), "label": label, "group": label})
    people = people.loc[people.index.repeat(runs)].reset_index(drop=True).assign(score=score)
    design = Design.of(Runs(people, None, {}), rounds, seed, [])
    return pool([run_fold(Given(), design, number)[1] for number in range(rounds)])


@pytest.mark.parametrize("effect", [0, 1.2])
def test_pooling_the_folds_of_a_small_study_neither_flatters_nor_loses_auc(effect):
    rng, label, gaps = np.random.default_rng(0), np.repeat([1.0, 0.0], [15, 25]), []
    for seed in range(20):
        table = cross_validated(label, 1, score := effect * label + rng.normal(size=40), 10, seed)
        found = reference.roc_auc_score(table["label"], table["score"])
        gaps.append(found - reference.roc_auc_score(label, score))
    assert abs(np.mean(gaps)) < 0.01


def test_constant_scores_give_the_share_of_people_however_many_runs_they_have():
    label = np.repeat([1.0, 0.0], 50)
    table = cross_validated(label, np.where(label, 3, 1), 0.1, 5)
    others = [table["label"][table["round"] != number].mean() for number in table["round"]]
    np.testing.assert_allclose(table[["probability", "threshold"]].T, [others] * 2, atol=1e-6)
