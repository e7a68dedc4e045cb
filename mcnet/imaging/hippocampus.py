"""The hippocampus proper. AAL's region of that name also holds much that lies around it."""

from pathlib import Path

import numpy as np
import torch

from mcnet.imaging.hippodeep import BORDER, Hippodeep
from mcnet.imaging.image import Image, ramp

BOX = Image.box((-52, -59, -45), (55, 13, 23), 1)  # in MNI space, as the network was trained
SIDE = np.s_[6:54, :, 2:-2]  # the part of the box that it sees of the left, or the mirrored right


def find_hippocampi(head: Image, scaling: np.ndarray, weights: Path) -> Image:
    """The share of each voxel that is hippocampus. `scaling` fits the template to the head."""
    box = head.resampled(BOX, scaling).data
    box = (box - box.mean()) / box.std()
    network, probability = Hippodeep(weights), np.zeros_like(box)
    for direction in (1, -1):
        found = network.probability(torch.from_numpy(box[::direction][SIDE].copy()))
        probability[::direction][SIDE][(slice(BORDER, -BORDER),) * 3] = found.numpy()
    share = BOX.like(ramp(probability, 0.25, 0.75)).antialiased(head)
    return share.resampled(head, np.linalg.inv(scaling))
