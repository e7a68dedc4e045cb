"""Every method that `compare` can run. To add one, add a line here and its name to config.yaml."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator
from torch import nn

from mcnet.errors import InputError
from mcnet.learning.classical import (
    Classical,
    baseline_measures,
    logistic,
    whole_run_connectivity,
)
from mcnet.learning.comparison import estimators
from mcnet.learning.comparison.tuning import draw_settings
from mcnet.learning.data import Data
from mcnet.learning.fitting import Method
from mcnet.learning.tasks.cohort import Cohort
from mcnet.learning.tasks.conversion_network import ConversionNetwork
from mcnet.learning.tasks.detection_network import DetectionNetwork
from mcnet.models.bilstm import FullBilstm
from mcnet.models.comparison import ajrnn, drm, gru_d, lstm_robust, mlp
from mcnet.models.mcnet.network import Mcnet
from mcnet.settings import CompareSettings, TrainingSettings


@dataclass(frozen=True)
class Network:
    """A comparison method that is a neural network, perhaps with some settings changed."""

    network: Callable[..., nn.Module]
    switches: dict[str, Any] = field(default_factory=dict)  # settings that make it this method

    def build(self, data: Data, settings: TrainingSettings, rng: Generator | None = None) -> Method:
        """Build the untrained method; with `rng`, as one trial of a random search."""
        settings = (draw_settings(settings, rng) if rng else settings).changed(self.switches)
        method: Any = ConversionNetwork if isinstance(data, Cohort) else DetectionNetwork
        return method(data, settings, self.network)


@dataclass(frozen=True)
class Estimator:
    """A comparison method without a network. `make` builds it from the training data."""

    make: Callable[[Any], Classical]

    def build(self, data: Data, settings: TrainingSettings, rng: Generator | None = None) -> Method:
        """Build the untrained method; with `rng`, with one candidate drawn at random."""
        method = self.make(data)
        if rng:
            method.candidates = [method.candidates[rng.integers(len(method.candidates))]]
        return method


PAPER = {"static": False}  # the network alone, whose variants a linear part would mask
METHODS: dict[str, dict[str, Network | Estimator]] = {
    "mcnet": {
        "mcnet": Network(Mcnet),
        "linear": Estimator(lambda _: logistic(baseline_measures)),
        "ordinal-ridge": Estimator(lambda _: estimators.OrdinalRidge()),
        "svm": Estimator(lambda _: estimators.svm(baseline_measures)),
        "boosting": Estimator(lambda _: estimators.boosting()),
        "mlp": Network(mlp.Mlp),
        "gru-d": Network(gru_d.GruD),
        "lstm-robust": Network(lstm_robust.LstmRobust),
        "ajrnn": Network(ajrnn.Ajrnn),
        "drm": Network(drm.Drm),
        "mcnet-forward": Network(Mcnet, {"imputation": "forward"}),
        "mcnet-linear": Network(Mcnet, {"imputation": "linear"}),
        "no-visit-task": Network(Mcnet, {"visit_task_weight": 0}),
        "no-attention": Network(Mcnet, {"attention": False}),
        "no-imputation": Network(Mcnet, {"imputation": "none"}),
        "no-adversary": Network(Mcnet, {"adversarial_weight": 0}),
        "no-ordinal": Network(Mcnet, {"ordinal_weight": 0}),
    },
    "bilstm": {
        "bilstm": Network(FullBilstm),
        "motion-and-tr": Estimator(lambda _: logistic(estimators.motion_and_timing)),
        "static-svm": Estimator(lambda _: estimators.svm(whole_run_connectivity)),
        "states-svm": Estimator(lambda _: estimators.StateOccupancy()),
        "variability-svm": Estimator(estimators.variability),
        "paper-form": Network(FullBilstm, PAPER),
        "bilstm-last": Network(FullBilstm, PAPER | {"all_steps": False}),
        "full-lstm": Network(FullBilstm, PAPER | {"bidirectional": False}),
        "stacked": Network(FullBilstm, PAPER | {"layers": 2}),
        "no-augmentation": Network(FullBilstm, PAPER | {"augment": False}),
        "16-units": Network(FullBilstm, PAPER | {"hidden": 16}),
        "64-units": Network(FullBilstm, PAPER | {"hidden": 64}),
    },
}


def check_methods(compare: CompareSettings) -> None:
    """Stop if the settings name a comparison method that does not exist."""
    for model, known in METHODS.items():
        for name in (name for name in getattr(compare, model) if name not in known):
            raise InputError(
                f"The setting compare.{model} names '{name}'. Choose among {', '.join(known)}."
            )
