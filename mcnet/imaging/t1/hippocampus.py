"""The hippocampus proper. AAL's region of that name also holds much that lies around it."""

from pathlib import Path

import numpy as np
import torch

from mcnet.imaging.image import Image, ramp
from mcnet.imaging.t1.geometry import sides
from mcnet.imaging.t1.hippodeep import BORDER, Hippodeep
from mcnet.qc.status import Status

PLAUSIBLE_ML = (1.0, 7.0)  # the smallest in late Alzheimer's are about 1.5
MIN_GREY_SHARE = 0.6

BOX = Image.box((-52, -59, -45), (55, 13, 23), 1)  # in MNI space, as the network was trained
SIDE = np.s_[6:54, :, 2:-2]  # the part of the box that it sees of the left, or the mirrored right


def find_hippocampi(head: Image, scaling: np.ndarray, weights: Path) -> Image:
    """Map each voxel's share of hippocampus. `scaling` fits the template to the head."""
    box = head.resampled(BOX, scaling).data
    box = (box - box.mean()) / box.std()
    network, probability = Hippodeep(weights), np.zeros_like(box)
    for direction in (1, -1):
        found = network.probability(torch.from_numpy(box[::direction][SIDE].copy()))
        probability[::direction][SIDE][(slice(BORDER, -BORDER),) * 3] = found.numpy()
    share = BOX.like(ramp(probability, 0.25, 0.75)).antialiased(head)
    return share.resampled(head, np.linalg.inv(scaling))


def erase_implausible(status: Status, hippocampi: Image, grey: Image) -> None:
    """Set a hippocampus of impossible size or make-up to zero in place, with a warning."""
    for name, side, its_grey in zip(("left", "right"), sides(hippocampi), sides(grey), strict=True):
        volume_ml = side.sum() * hippocampi.voxel_mm3 / 1000
        grey_share = (side * its_grey).sum() / (side.sum() + 1e-9)
        status.record(f"hippocampus_{name}_grey_share", grey_share)
        if not PLAUSIBLE_ML[0] <= volume_ml <= PLAUSIBLE_ML[1] or grey_share < MIN_GREY_SHARE:
            side[:] = 0
            status.warnings.append(
                f"the {name} hippocampus was not found, and is n/a; look for lesions or artefacts "
                f"(it came to {volume_ml:.1f} ml, {grey_share:.0%} of it grey matter)"
            )
