"""From raw brain scans to a prediction of dementia. See docs/python.md for the functions."""

import importlib
from typing import Any

_MODULES = {
    "measure": "commands.notebook",
    "run": "commands.notebook",
    "predict": "commands.predict",
    "InputError": "errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Import a function when it is first used, so that no job or command waits for torch."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"mcnet.{_MODULES[name]}"), name)
