"""The Full-BiLSTM (Yan et al. 2018): every step's output goes into the classifier."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mcnet.models.stage import Stage
from mcnet.settings import BilstmSettings

MAX_CROPS = 64  # a run, evenly spread: an hour-long run has hundreds that are all but the same


class Windows(NamedTuple):
    """A batch of runs, with all their connectivity windows in one array."""

    connectivity: Tensor  # (windows of all runs, edges), scaled
    lengths: list[int]  # the windows of each run
    label: Tensor  # (runs,)
    weight: Tensor  # (runs,): evens out the two groups


class FullBilstm(nn.Module):
    """A bidirectional LSTM over crops of a run, and one dense layer over all its steps."""

    def __init__(self, edges: int, settings: BilstmSettings) -> None:
        super().__init__()
        self.settings = settings
        shape = {"bidirectional": settings.bidirectional, "batch_first": True}
        width = settings.hidden * (1 + settings.bidirectional)
        self.lstm = nn.LSTM(edges, settings.hidden, **shape)
        self.stacked = nn.ModuleList(
            nn.LSTM(width, settings.hidden, **shape) for _ in range(settings.layers - 1)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.dense = nn.Linear(width * (settings.crop_windows if settings.all_steps else 1), 1)

    @torch.no_grad()
    def start_from(self, connectivity: Tensor) -> None:
        """Make each gate's input weights a random mixture of these training windows.

        The gates then follow the connectivity states from the first step. From independent
        weights, the network learns each person's noise by heart before it finds the states.
        """
        for weight, *_ in self.lstm.all_weights:
            shares = connectivity.new_empty(len(weight), len(connectivity)).normal_()
            mixture = shares @ connectivity
            weight.copy_(mixture / (mixture @ connectivity.T).std(1, keepdim=True).clamp(min=1e-6))

    def forward(self, runs: Windows) -> tuple[Tensor, Tensor]:
        """Give the log-odds of each crop, and the run that it is from."""
        settings, device = self.settings, runs.label.device
        most = 1 if self.training and not settings.augment else MAX_CROPS
        windows, run = crops(runs.lengths, settings.crop_windows, most)
        outputs = lstm_over_crops(self.lstm, runs.connectivity, windows.to(device))
        for layer in self.stacked:
            outputs = layer(outputs)[0]
        if not settings.all_steps:  # each direction's last
            outputs = torch.cat(
                [outputs[:, -1, : settings.hidden], outputs[:, 0, settings.hidden :]], 1
            )
        return self.dense(self.dropout(outputs.flatten(1)))[:, 0], run.to(device)

    def logit(self, runs: Windows) -> Tensor:
        """Give each run's log-odds, as the mean over its crops."""
        logit, run = self(runs)
        return _mean_by_run(logit, run, runs)

    def stages(self) -> list[Stage[Windows]]:
        """List the one training stage."""
        return [Stage("training", self.settings.epochs, self.loss, validated=True)]

    def loss(self, runs: Windows) -> Tensor:
        """Give the cross-entropy, weighted by group, plus the L1 penalty on the dense layer."""
        logit, run = self(runs)
        each = functional.binary_cross_entropy_with_logits(logit, runs.label[run], reduction="none")
        penalty = self.settings.l1 * self.dense.weight.abs().sum()
        return (runs.weight * _mean_by_run(each, run, runs)).mean() + penalty


def crops(lengths: list[int], size: int, most: int = MAX_CROPS) -> tuple[Tensor, Tensor]:
    """List the windows (crops, size) of every stretch of `size` in a run, and each one's run."""
    starts, first = [], 0
    for length in lengths:
        count = min(length - size + 1, most)
        starts.append(first + torch.linspace(0, length - size, count).round().long())
        first += length
    run = torch.repeat_interleave(torch.tensor([len(each) for each in starts]))
    return torch.cat(starts)[:, None] + torch.arange(size), run


def lstm_over_crops(lstm: nn.LSTM, inputs: Tensor, windows: Tensor) -> Tensor:
    """Compute `lstm(inputs[windows])[0]` for a one-layer LSTM, several times faster.

    Nearly all the work is projecting the inputs. Here a window is projected once, not once a crop.
    """
    w_input, w_hidden, b_input, b_hidden = map(torch.stack, zip(*lstm.all_weights, strict=True))
    directions, size = len(w_input), lstm.hidden_size
    projected = functional.linear(inputs, w_input.flatten(0, 1), (b_input + b_hidden).flatten())
    # Row 2i is window i for the forward direction, and row 2i + 1 for the backward one.
    order = torch.stack([windows * directions, windows.flip(1) * directions + 1])[:directions]
    steps = functional.embedding(order.permute(2, 0, 1), projected.view(-1, 4 * size))

    h = c = projected.new_zeros(directions, len(windows), size)
    outputs = []
    for step in steps.unbind():
        gates = torch.baddbmm(step, h, w_hidden.mT)
        enter, forget, candidate, leave = gates.chunk(4, dim=-1)
        c = forget.sigmoid() * c + enter.sigmoid() * candidate.tanh()
        h = leave.sigmoid() * c.tanh()
        outputs.append(h)
    forward, *backward = torch.stack(outputs, dim=2)
    return torch.cat([forward, *(each.flip(1) for each in backward)], dim=-1)


def _mean_by_run(values: Tensor, run: Tensor, runs: Windows) -> Tensor:
    member = functional.one_hot(run, len(runs.lengths)).to(values.dtype)
    return values @ member / member.sum(0)
