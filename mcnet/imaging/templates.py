"""The bundled Colin27 head in MNI space, and the maps that were made for it."""

from functools import cache
from typing import Literal

import numpy as np

from mcnet.imaging.image import Image
from mcnet.paths import DATA

Bundled = Literal[
    "colin27_head",
    "colin27_mask",
    "colin27_skull_distance",
    "aal",
    "tissue_priors",
    "average_brain",  # ICBM152 in Colin27's shape, on the scale of `intensity.STANDARD_LEVELS`
    # Zones, from 0 to 1; tools/build_zones.py draws them.
    "zone_no_grey",  # deep white matter and the ventricles
    "zone_pale_nuclei",  # grey matter that is nearly as bright as white
    "zone_ventricles",  # where any fluid belongs to the lateral ventricles
    "zone_lesion_prone",  # the deepest white matter, and all that lines the ventricles
]


@cache
def bundled(name: Bundled) -> Image:
    """Read an image from mcnet/data, once."""
    return Image.load(DATA / f"{name}.nii.gz")


def template_brain() -> Image:
    """Give Colin27 without its skull."""
    head = bundled("colin27_head")
    return head.like((head.data * bundled("colin27_mask").data).astype(np.float32))


def template_icv_mm3() -> float:
    """Give the template's intracranial volume."""
    distance = bundled("colin27_skull_distance")
    return float((distance.data <= 1).sum() * distance.voxel_mm3)  # the dura included
