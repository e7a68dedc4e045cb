import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from mcnet.features.connectivity import sliding_connectivity
from mcnet.learning.tasks.detection_network import DetectionNetwork
from mcnet.learning.tasks.runs import Runs
from mcnet.settings import load_settings
from mcnet.simulate.series import simulate_series


def test_the_order_of_states_is_learnt_from_few_people(tmp_path):
    rng, people = np.random.default_rng(5), pd.DataFrame({"name": range(100)})
    people = people.assign(label=people["name"] % 2.0, participant_id=people["name"])
    (tmp_path / "dfc").mkdir()
    for name, backwards in people["label"].items():
        series = simulate_series(rng, 137, 3, backwards)[0][:, ::2]
        np.save(tmp_path / "dfc" / str(name), sliding_connectivity(series, 3, 90, 6))
    runs = Runs(people, tmp_path, {"bold": list(range(58))})
    training, validation, test = map(runs.take, np.split(np.arange(100), [48, 60]))

    torch.manual_seed(0)
    method = DetectionNetwork(runs, load_settings({"bilstm": {"epochs": 20}}).bilstm)
    method.fit(training, validation)
    assert roc_auc_score(test.people["label"], method.score(test)) > 0.9
