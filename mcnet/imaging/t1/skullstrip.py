"""Brain masks for AC-PC heads."""

from pathlib import Path

import numpy as np
import torch

from mcnet.imaging.image import Image, largest_solid
from mcnet.imaging.t1 import hdbet
from mcnet.imaging.t1.acpc import acpc_grid
from mcnet.imaging.templates import bundled


def hdbet_mask(head: Image, weights: Path) -> Image:
    """Mask the brain with HD-BET (Isensee et al. 2019)."""
    grid = acpc_grid(hdbet.VOXEL_MM)
    voxels = head.spread_over(grid)
    voxels = (voxels - voxels.mean()) / voxels.std()
    logit = hdbet.HdBet(weights).brain_logit(torch.from_numpy(voxels.T.copy())).numpy().T
    return head.like(largest_solid(grid.like(logit).spread_over(head) > 0))


def deepbet_mask(head: Image) -> Image:
    """Mask the brain with deepbet, which brings its own weights."""
    from deepbet.bet import BrainExtraction  # slow to import, and not the default

    probability = BrainExtraction(no_gpu=True).run_model(head.data.astype(np.float32))
    return head.like(largest_solid(probability > 0.5))


def leak_mm3(mask: Image, scaling: np.ndarray) -> float:
    """Measure the mask that lies further outside the template's skull than shape can explain."""
    coarse, distance = mask.thinned(2), bundled("colin27_skull_distance")
    near = distance.like(distance.data < 8).resampled(coarse, np.linalg.inv(scaling), order=0)
    # The brainstem goes on below the template.
    return float((coarse.points(coarse.data & ~near.data)[:, 2] > -55).sum() * coarse.voxel_mm3)
