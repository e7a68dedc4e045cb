"""The cross-attention block of MCNet: Eqs. 12 and 13 of its paper."""

from torch import Tensor, nn


class CrossAttention(nn.Module):
    """Multi-head attention among tokens, with a residual connection."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.combine = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        """Let the tokens of (..., tokens, width) attend to one another."""
        q, k, v = self.project(x).unflatten(-1, (3, self.heads, -1)).transpose(-4, -2).unbind(-3)
        attended = nn.functional.scaled_dot_product_attention(q, k, v)
        return x + self.combine(attended.transpose(-3, -2).flatten(-2))
