"""The tasks, by the name of their main model."""

from pathlib import Path

import numpy as np

from mcnet.errors import InputError
from mcnet.learning.ensemble import join_folds
from mcnet.learning.store import DAMAGE, StoredModel, damaged
from mcnet.learning.tasks.base import Task
from mcnet.learning.tasks.conversion import Conversion
from mcnet.learning.tasks.detection import Detection
from mcnet.settings import load_settings

TASKS: dict[str, Task] = {task.spec.name: task for task in (Conversion(), Detection())}


def open_model(folder: Path) -> StoredModel:
    """Load a model, and make sure that its description and its weights fit together."""
    model = StoredModel.load(folder)
    try:
        task, settings = TASKS[model.name], load_settings(model.settings)
        network = task.build(task.nobody(model, settings), settings)
        for state in model.states:
            network.load_state_dict(state)
        if not np.isfinite(join_folds(model, np.zeros((len(model.states), 1)))).all(axis=None):
            raise ValueError("its calibration is not a number")
        _ = model.question, model.provenance["Simulated"], model.settings["study"]
    except (*DAMAGE, InputError) as error:
        raise damaged(folder, error) from None
    return model
