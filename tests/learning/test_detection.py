import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from mcnet.features.connectivity import sliding_connectivity
from mcnet.features.series import save_series
from mcnet.learning.tasks.detection_network import DetectionNetwork
from mcnet.learning.tasks.runs import Runs
from mcnet.settings import load_settings
from mcnet.simulate.series import simulate_series


def held_out_auc(folder, simulate, **settings):
    """Of 100 people, 48 train and 12 validate. `simulate` gives a run for a label."""
    people = pd.DataFrame({"name": range(100), "participant_id": range(100)})
    people["label"] = people["name"] % 2.0
    for kind in ("dfc", "timeseries"):
        (folder / kind).mkdir(parents=True)
    for name, label in people["label"].items():
        series = pd.DataFrame(simulate(label)).add_prefix("r")
        save_series(folder / "timeseries" / str(name), series, 3)
        np.save(folder / "dfc" / str(name), sliding_connectivity(series.to_numpy(), 3, 90, 6))
    runs = Runs(people, folder, {"bold": list(series)})
    training, validation, test = map(runs.take, np.split(np.arange(100), [48, 60]))
    torch.manual_seed(0)
    method = DetectionNetwork(runs, load_settings({"bilstm": settings}).bilstm)
    method.fit(training, validation)
    return roc_auc_score(test.people["label"], method.score(test))


def test_the_order_of_states_is_learnt_from_few_people(tmp_path):
    rng = np.random.default_rng(5)

    def simulate(backwards):
        return simulate_series(rng, 137, 3, backwards)[0][:, ::2]

    assert held_out_auc(tmp_path, simulate, epochs=20) > 0.9


def test_a_lasting_difference_is_found_though_the_network_has_not_learnt_it(tmp_path):
    rng = np.random.default_rng(5)

    def simulate(ill):
        return rng.normal(size=(137, 12)) + 0.35 * ill * rng.normal(size=(137, 1)) * (
            np.arange(12) < 5
        )

    found = {
        x: held_out_auc(tmp_path / str(x), simulate, epochs=1, static=x) for x in (True, False)
    }
    assert found[True] > 0.9 > found[False]
