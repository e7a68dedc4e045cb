"""Networks that tell two groups apart by dynamic connectivity, as methods over `Runs`."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from mcnet.learning.fitting import NetworkMethod
from mcnet.learning.scaling import Scaling
from mcnet.learning.tasks.runs import Runs
from mcnet.learning.tasks.static_connectivity import StaticConnectivity
from mcnet.models.bilstm import FullBilstm, Windows
from mcnet.settings import BilstmSettings

# Adam moves every weight alike, so thousands of edges at full size would saturate the gates.
INPUT_NORM = 4.0
STARTING_RUNS = 32


class DetectionNetwork(NetworkMethod[Runs]):
    """The Full-BiLSTM, with the scaling of its inputs."""

    score_rows = 16

    def __init__(
        self, runs: Runs, settings: BilstmSettings, network: Callable[..., nn.Module] = FullBilstm
    ) -> None:
        """Build an untrained network with as many edges as `runs`."""
        super().__init__(settings)
        regions = len(runs.regions["bold"])
        self.scaling = Scaling(regions * (regions - 1) // 2)
        self.network = network(len(self.scaling.mean), settings)
        self.static = StaticConnectivity(len(self.scaling.mean)) if settings.static else None

    def fit(self, training: Runs, validation: Runs) -> None:
        """Train the network, and then the linear model beside it."""
        super().fit(training, validation)
        if self.static:
            self.static.fit(training, validation, self.score(validation))

    def score(self, data: Runs) -> np.ndarray:
        """Give the log-odds for each run."""
        scores = super().score(data)
        return self.static(data, scores) if self.static else scores

    def prepare(self, training: Runs) -> None:
        """Fit the scaling, and start the gates from some training windows."""
        self.scaling.fit(map(training.connectivity, range(len(training.people))))
        some = torch.randperm(len(training.people))[:STARTING_RUNS].numpy()
        self.network.start_from(self.batches(training)(some).connectivity)

    def batches(self, data: Runs) -> Callable[[np.ndarray], Windows]:
        """Make a function that reads and scales some runs."""
        labels = data.people["label"]
        weights = len(labels) / 2 / labels.map(labels.value_counts())

        def batch(rows: np.ndarray) -> Windows:
            runs = [data.connectivity(row) for row in rows]
            # A missing edge is given the training mean.
            values = self.scaling(np.concatenate(runs)).nan_to_num_()
            values *= min(1, INPUT_NORM / values.shape[1] ** 0.5)
            label, weight = (values.new_tensor(each.to_numpy()[rows]) for each in (labels, weights))
            return Windows(values, [len(run) for run in runs], label, weight)

        return batch
