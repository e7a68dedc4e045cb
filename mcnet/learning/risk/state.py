"""Trained parts, which are dataclasses of arrays, to and from the tensors of a model folder."""

from dataclasses import fields
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor


def to_state(part: Any, prefix: str = "") -> dict[str, Tensor]:
    """Name every array in `part` by its path, as in `features.imaging.mri.offsets`."""
    if isinstance(part, np.ndarray):
        return {prefix.removesuffix("."): torch.tensor(part.astype(float)).contiguous()}
    members = part if isinstance(part, dict) else vars(part)
    return {
        k: x for name, own in members.items() for k, x in to_state(own, f"{prefix}{name}.").items()
    }


def from_state(kind: Any, state: dict[str, Tensor], prefix: str = "") -> Any:
    """Rebuild a part of the type `kind` from what `to_state` gave."""
    if kind is np.ndarray:
        return state[prefix.removesuffix(".")].numpy()
    if arguments := get_args(kind):  # a dict, which is kept in the order of its names
        names = {key.removeprefix(prefix).split(".")[0] for key in state if key.startswith(prefix)}
        return {name: from_state(arguments[1], state, f"{prefix}{name}.") for name in sorted(names)}
    return kind(*(from_state(own.type, state, f"{prefix}{own.name}.") for own in fields(kind)))
