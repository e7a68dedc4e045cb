"""How a network tells the training loop what to minimise."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Stage[Batch]:
    """One stretch of training, with its own loss."""

    name: str
    epochs: int
    loss: Callable[[Batch], Tensor]
    validated: bool = False  # it ends early, and keeps its best epoch, by the validation people
