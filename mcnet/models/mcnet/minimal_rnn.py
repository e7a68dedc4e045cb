"""MinimalRNN (Chen 2017), the backbone of MCNet: Section 4.2.1 of its paper."""

import torch
from torch import Tensor, nn


class MinimalCell(nn.Module):
    """One MinimalRNN cell (Eqs. 1 to 3)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs, hidden)
        self.gate_input = nn.Linear(hidden, hidden)
        self.gate_state = nn.Linear(hidden, hidden, bias=False)

    def forward(self, x: Tensor, h: Tensor | None) -> Tensor:
        """Advance the state `h` (people, hidden) by the input `x`.

        `h` is None at the first visit, where it stands for zeros.
        """
        z = torch.tanh(self.embed(x))  # Eq. 1
        if h is None:
            return torch.sigmoid(-self.gate_input(z)) * z
        g = torch.sigmoid(self.gate_state(h) + self.gate_input(z))  # Eq. 2
        return torch.lerp(z, h, g)  # Eq. 3: g h + (1 - g) z


class MinimalRnn(nn.Module):
    """Stacked cells, advanced one visit at a time since each visit's input is imputed."""

    def __init__(self, inputs: int, hidden: int, layers: int) -> None:
        super().__init__()
        sizes = [inputs] + [hidden] * (layers - 1)
        self.cells = nn.ModuleList(MinimalCell(size, hidden) for size in sizes)

    def forward(self, x: Tensor, states: list[Tensor]) -> list[Tensor]:
        """Give every layer's new state. `states` is empty at the first visit."""
        updated = []
        for layer, cell in enumerate(self.cells):
            x = cell(x, states[layer] if states else None)
            updated.append(x)
        return updated
