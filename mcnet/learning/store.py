"""A model folder: model.json and weights.safetensors, which are all that prediction needs."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from mcnet import paths
from mcnet.catalogue.tasks import TASK_SPECS
from mcnet.errors import InputError
from mcnet.learning.evaluation.calibration import Calibration
from mcnet.learning.tasks.covariates import coding_by_mean

FORMAT_VERSION = 2
SHARED = "shared"
DESCRIPTION, WEIGHTS = paths.MODEL_DESCRIPTION, "weights.safetensors"
DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    SafetensorError,
)


@dataclass(frozen=True)
class StoredModel:
    """A trained model: one network for each fold, and all that reads new people for them."""

    name: str  # of its task
    regions: dict[str, list[str]]
    measuring_method: int | None  # of its features; None if another tool made them
    settings: dict[str, Any]  # the sections that shaped it
    provenance: dict[str, Any]  # of its features: `Simulated`, and `Preprocessing` if it is known
    calibrations: list[Calibration]  # a fold each, if it classifies
    states: list[dict[str, Tensor]]  # a fold each: weights and scaling
    divided_by_icv: list[str] = field(default_factory=list)  # the MRI regions that are
    covariate_coding: dict[str, str] = field(default_factory=dict)
    training_scans: list[str] = field(default_factory=list)  # as `scan_digests`, without names
    sample_size: dict[str, int] = field(default_factory=dict)
    performance: dict[str, Any] = field(default_factory=dict)  # in cross-validation
    particulars: dict[str, Any] = field(default_factory=dict)  # what only its own task reads
    shared: dict[str, Tensor] = field(default_factory=dict)  # weights that belong to no fold

    @property
    def question(self) -> str:
        """What its probability is of."""
        return TASK_SPECS[self.name].question.format(**self.settings)

    def save(self, folder: Path) -> None:
        """Write the model into `folder`, which must exist."""
        states = [*enumerate(self.states), (SHARED, self.shared)]
        named = {
            f"{number}.{key}": value for number, state in states for key, value in state.items()
        }
        (folder / WEIGHTS).write_bytes(weights := save(named))  # save_file hides it from others
        described = {"format_version": FORMAT_VERSION, "weights_sha256": _sha256(weights)}
        described |= {
            name: value for name, value in vars(self).items() if name not in ("states", "shared")
        }
        (folder / DESCRIPTION).write_text(json.dumps(described, indent=1, default=vars))

    @classmethod
    def load(cls, folder: Path) -> "StoredModel":
        """Read a model of any released format, or raise `InputError`."""
        if (folder / paths.NOT_TRAINED).exists() and not (folder / DESCRIPTION).exists():
            raise InputError(f"{folder} holds no model. {(folder / paths.NOT_TRAINED).read_text()}")
        try:
            described = json.loads((folder / DESCRIPTION).read_bytes())
            if (version := described.pop("format_version")) > FORMAT_VERSION:
                raise InputError(f"{folder} has the newer format {version}. Upgrade mcnet.")
            weights = (folder / WEIGHTS).read_bytes()
            if described.pop("weights_sha256", None) not in (None, _sha256(weights)):
                raise ValueError(f"{WEIGHTS} is not the file that was trained")
            calibrations = [Calibration(**each) for each in described.pop("calibrations")]
            parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
            for name, value in load(weights).items():
                number, key = name.split(".", 1)
                parts[number][key] = value
            described["shared"] = parts.pop(SHARED, {})
            states = [parts[str(number)] for number in range(len(parts))]
            if "bilstm" in described["settings"]:  # an early one has the paper's form
                described["settings"]["bilstm"].setdefault("static", False)
            if version == 1:
                described["measuring_method"] = 1
            if "divides_by_icv" in described:
                _add_what_was_implied(described, states[0])
            return cls(**described, calibrations=calibrations, states=states)
        except DAMAGE as error:
            raise damaged(folder, error) from None


def damaged(folder: Path, cause: Exception) -> InputError:
    """Make the error for a model folder that cannot be used."""
    return InputError(
        f"{folder} is not a whole model folder ({' '.join(str(cause).split())[:150]}). Give "
        f"one of the folders in OUTPUT/models, with its {DESCRIPTION} and {WEIGHTS} as "
        "they were written."
    )


def scan_digests(measures: pd.DataFrame) -> list[str]:
    """Digest each row of (scans, regions), to the digits that our tables keep."""
    rows = measures.to_numpy(float).tolist()
    return [_sha256(" ".join(f"{value:.7g}" for value in row).encode())[:12] for row in rows]


def _add_what_was_implied(described: dict[str, Any], state: dict[str, Tensor]) -> None:
    """Fill in what an early model did not store: it divided all its regions or none."""
    described["divided_by_icv"] = (
        described["regions"]["mri"] if described.pop("divides_by_icv") else []
    )
    names = described["settings"].get("mcnet", {}).get("covariates", [])
    codings = {
        name: coding_by_mean(name, state["scaling.covariates.mean"][n].item())
        for n, name in enumerate(names)
    }
    described["covariate_coding"] = {name: coding for name, coding in codings.items() if coding}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
