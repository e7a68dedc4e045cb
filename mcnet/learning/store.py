"""A model folder: model.json and weights.safetensors, which are all that prediction needs."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from mcnet import paths
from mcnet.errors import InputError
from mcnet.learning.calibration import Calibration

FORMAT_VERSION = 2
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"


@dataclass(frozen=True)
class StoredModel:
    name: str  # mcnet or bilstm
    regions: dict[str, list[str]]
    divides_by_icv: bool
    measuring_method: int | None  # of its features; None if another tool made them
    settings: dict[str, Any]  # the sections that shaped it
    provenance: dict[str, Any]  # of its features: `Simulated`, and `Preprocessing` if it is known
    calibrations: list[Calibration]  # a round each
    states: list[dict[str, Tensor]]  # a round each: weights and scaling

    @property
    def question(self) -> str:
        """What its probability is of."""
        if self.name == "bilstm":
            return "Probability of {1} rather than {0}".format(*self.settings["bilstm"]["groups"])
        months = self.settings["study"]["horizon_months"]
        return f"Probability of conversion from MCI to dementia within {months:g} months"

    def save(self, folder: Path) -> None:
        described = {"format_version": FORMAT_VERSION} | vars(self)
        del described["states"]
        states = enumerate(self.states)
        (folder / DESCRIPTION).write_text(json.dumps(described, indent=1, default=vars))
        named = {
            f"{number}.{key}": value for number, state in states for key, value in state.items()
        }
        save_file(named, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> "StoredModel":
        if (folder / paths.NOT_TRAINED).exists():
            raise InputError(f"{folder} holds no model. {(folder / paths.NOT_TRAINED).read_text()}")
        try:
            described = json.loads((folder / DESCRIPTION).read_bytes())
            if (version := described.pop("format_version")) > FORMAT_VERSION:
                raise InputError(f"{folder} has the newer format {version}. Upgrade mcnet.")
            if version == 1:
                described["measuring_method"] = 1
            calibrations = [Calibration(**each) for each in described.pop("calibrations")]
            states: list[dict[str, Tensor]] = [{} for _ in calibrations]
            for name, value in load_file(folder / WEIGHTS).items():
                number, key = name.split(".", 1)
                states[int(number)][key] = value
            return cls(**described, calibrations=calibrations, states=states)
        except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
            raise InputError(
                f"{folder} is not a whole model folder ({error}). Give OUTPUT/models/mcnet or "
                f"OUTPUT/models/bilstm, with its {DESCRIPTION} and {WEIGHTS}."
            ) from None
