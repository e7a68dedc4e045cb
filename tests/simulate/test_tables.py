import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mcnet.simulate.series import simulate_series
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table


def test_the_best_probability_is_calibrated_and_the_missingness_is_the_papers(tmp_path):
    simulate_tables(tmp_path, people=4000, seed=5)
    truth = read_own_table(tmp_path / "truth.tsv")
    assert 0.83 < roc_auc_score(truth["converts"], truth["best_probability"]) < 0.88
    bins = truth.groupby(truth["best_probability"] // 0.25)[["converts", "best_probability"]].mean()
    np.testing.assert_allclose(bins["converts"], bins["best_probability"], atol=0.05)
    scans = read_own_table(tmp_path / "pet.tsv").groupby("session_id").size() / 4000
    assert list(scans) == pytest.approx([0.69, 0.21, 0.29, 0.4, 0.1], abs=0.025)


def test_the_order_of_states_leaves_static_connectivity_alone():
    rng = np.random.default_rng(0)
    means = [
        np.mean([np.corrcoef(simulate_series(rng, 137, 3, back)[0].T) for _ in range(200)], 0)
        for back in (False, True)
    ]
    assert np.abs(means[0] - means[1]).mean() < 0.012
