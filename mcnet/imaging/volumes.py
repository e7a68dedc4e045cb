"""The volumes of a T1's regions and structures, at its own visit or as deformed at a later one."""

import numpy as np

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.atlas import GREY, WHITE, region_sums
from mcnet.imaging.image import Image
from mcnet.regions import CEREBRAL_REGIONS, HIPPOCAMPI


def measure_volumes(
    anatomy: Anatomy, ventricles: Image, hippocampus: Image, growth: np.ndarray | float = 1.0
) -> dict[str, float]:
    """Volumes in mm³ by column name, once each voxel has grown by the factor `growth`."""
    size = np.asarray(growth * anatomy.labels.voxel_mm3, np.float32)
    grey, white = (anatomy.tissues.data[..., tissue] * size for tissue in (GREY, WHITE))
    regions = region_sums(anatomy.labels.data, grey)
    structures = {
        "brain_mm3": grey + white,
        "grey_mm3": grey,
        "white_mm3": white,
        "ventricles_mm3": ventricles.data * size,
    } | dict(zip(HIPPOCAMPI, sides(hippocampus.like(hippocampus.data * size)), strict=True))
    totals = {name: float(each.sum(dtype=float)) for name, each in structures.items()}
    return totals | dict(zip(CEREBRAL_REGIONS, regions.tolist(), strict=False))


def sides(image: Image) -> list[np.ndarray]:
    """The left and the right half of an image in AC-PC space."""
    return np.split(image.data, [round(image.voxels(np.zeros((1, 3)))[0, 0])])
