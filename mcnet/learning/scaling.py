"""Z-scores by the training people. They are buffers, so that a model's weights carry them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

Z_LIMIT = 8  # a wild value must not swamp the others
MIN_VALUES = 20  # fewer cannot tell a wild value from a usual one


def without_wild(values: np.ndarray) -> np.ndarray:
    """Put NaN in (rows, size) for what lies over `Z_LIMIT` robust deviations from the median."""
    table = pd.DataFrame(values)
    gaps = (table - table.median()).abs()
    # From a high quantile, so that a column of mostly one value keeps its other values.
    spread = gaps.quantile(0.9) / 1.645
    is_wild = (gaps > Z_LIMIT * spread) & (spread > 0) & (table.count() >= MIN_VALUES)
    return np.where(is_wild, np.nan, values)


class Scaling(nn.Module):
    """Each column's mean and spread in the training data."""

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def fit(self, parts: Iterable[np.ndarray]) -> "Scaling":
        """Learn from (rows, size) arrays with NaN for missing.

        A column that never varies is missing.
        """
        # Not StandardScaler: its partial_fit spoils a column that one part lacks altogether.
        count, total, squares = np.zeros((3, len(self.mean)))
        for part in parts:
            values = np.nan_to_num(part.astype(float))
            count += np.isfinite(part).sum(axis=0)
            total += values.sum(axis=0)
            squares += np.einsum("ij,ij->j", values, values)
        mean = total / count.clip(1)
        spread = np.sqrt((squares / count.clip(1) - mean**2).clip(0))
        self.mean.copy_(torch.tensor(mean))
        self.spread.copy_(torch.tensor(np.where(spread > 1e-6 * np.abs(mean), spread, np.nan)))
        return self

    def forward(self, values: np.ndarray) -> Tensor:
        """Turn values into z-scores, capped at `Z_LIMIT`."""
        tensor = torch.tensor(values, dtype=torch.float32, device=self.mean.device)
        return tensor.sub_(self.mean).div_(self.spread).clamp_(-Z_LIMIT, Z_LIMIT)

    def undo(self, scores: Tensor) -> np.ndarray:
        """Turn z-scores back into the table's units."""
        return (scores * self.spread + self.mean).cpu().numpy()
