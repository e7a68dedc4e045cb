"""The tasks, by the name of their main model."""

from pathlib import Path

from mcnet.errors import InputError
from mcnet.learning.risk.task import Risk
from mcnet.learning.store import DAMAGE, StoredModel, damaged
from mcnet.learning.tasks.base import Task
from mcnet.learning.tasks.classification import Classification
from mcnet.learning.tasks.conversion import Conversion
from mcnet.learning.tasks.detection import Detection
from mcnet.settings import load_settings

CLASSIFICATIONS: dict[str, Classification] = {x.spec.name: x for x in (Conversion(), Detection())}
TASKS: dict[str, Task] = {**CLASSIFICATIONS, Risk.spec.name: Risk()}


def open_model(folder: Path) -> StoredModel:
    """Load a model, and make sure that its description and its weights fit together."""
    model = StoredModel.load(folder)
    try:
        TASKS[model.name].check(model, load_settings(model.settings))
        _ = model.question, model.provenance["Simulated"], model.settings["study"]
    except (*DAMAGE, InputError) as error:
        raise damaged(folder, error) from None
    return model
