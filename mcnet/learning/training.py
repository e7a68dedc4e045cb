"""The one training loop."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from mcnet.errors import InputError
from mcnet.models.stage import Stage
from mcnet.settings import TrainingSettings


def choose_device(name: str) -> torch.device:
    """Turn the setting `device` into a torch device."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("The setting device is cuda, but torch finds no GPU. Use device=auto.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def train(
    network: nn.Module,
    stage: Stage[Any],
    batch_of: Callable[[np.ndarray], Any],
    examples: int,
    validation_loss: Callable[[], float],
    settings: TrainingSettings,
    stops_early: bool = True,
) -> list[dict[str, Any]]:
    """Minimise the stage's loss with Adam, and return a row for each epoch."""
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    history: list[dict[str, Any]] = []
    best_loss, best_epoch, best_state = math.inf, 0, None
    for epoch in range(1, stage.epochs + 1):
        network.train()
        losses = []
        for rows in torch.randperm(examples).chunk(math.ceil(examples / settings.batch_size)):
            optimiser.zero_grad()
            loss = stage.loss(batch_of(rows.numpy()))
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        network.eval()
        history.append(
            {"stage": stage.name, "epoch": epoch, "loss": torch.stack(losses).mean().item()}
        )
        if not math.isfinite(history[-1]["loss"]):
            raise InputError("Training diverged. Lower the setting learning_rate.")
        if stage.validated:
            history[-1]["validation_loss"] = validated = validation_loss()
            if validated <= best_loss + 1e-6 or not stops_early:  # few people often tie
                best_loss, best_epoch = validated, epoch
                best_state = copy.deepcopy(network.state_dict())
            if epoch - best_epoch >= settings.patience:
                break
    if best_state is not None:
        network.load_state_dict(best_state)
    return history
