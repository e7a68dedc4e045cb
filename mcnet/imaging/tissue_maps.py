"""A person's tissues as one image (x, y, z, 3): each voxel's shares, zero outside the brain."""

import numpy as np

from mcnet.imaging.image import Image

CSF, GREY, WHITE = range(3)  # the order of the frames, in the priors too
CROP_MARGIN_MM = 16  # enough scalp for a PET or BOLD image to be fitted by


def brain_mask(tissues: Image) -> Image:
    """Find the voxels that hold any tissue."""
    return tissues.like(tissues.data @ np.ones(3, np.float32) > 0.5)


def brain_box(tissues: Image) -> tuple[slice, ...]:
    """Find the slices that hold the brain, with `CROP_MARGIN_MM` around it."""
    return brain_mask(tissues).box_around(CROP_MARGIN_MM)
