"""The volumes of a T1's regions and structures, at its own visit or as deformed at a later one."""

import numpy as np

from mcnet.catalogue.standard_volumes import BRAIN_TOTALS, HIPPOCAMPI
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_means, region_sums
from mcnet.imaging.t1.geometry import MIN_COVERAGE, Geometry, imaged_shares, sides
from mcnet.imaging.tissue_maps import GREY, WHITE

INFARCT_MARGIN_MM = 10  # around it, the warp to the template is led astray
MAX_INFARCT_SHARE = 0.02  # of a region


def measure_volumes(
    anatomy: Anatomy, ventricles: Image, hippocampus: Image, growth: np.ndarray | float = 1.0
) -> dict[str, float]:
    """Sum the volumes in mm³, by column name, once each voxel has grown by the factor `growth`."""
    size = np.asarray(growth * anatomy.labels.voxel_mm3, np.float32)
    grey, white = (anatomy.tissues.data[..., tissue] * size for tissue in (GREY, WHITE))
    regions = region_sums(anatomy.labels.data, grey, len(anatomy.atlas.regions))
    structures = {
        "brain_mm3": grey + white,
        "grey_mm3": grey,
        "white_mm3": white,
        "ventricles_mm3": ventricles.data * size,
    } | dict(zip(HIPPOCAMPI, sides(hippocampus.like(hippocampus.data * size)), strict=True))
    totals = {name: float(each.sum(dtype=float)) for name, each in structures.items()}
    return totals | dict(zip(anatomy.atlas.cerebral, regions.tolist(), strict=False))


def without_spoilt(
    volumes: dict[str, float], anatomy: Anatomy, geometry: Geometry, imaged: Image, infarct: Image
) -> dict[str, float]:
    """Put NaN for the `volumes` that reach beyond what was `imaged`, or into an `infarct`."""
    atlas, labels = anatomy.atlas, anatomy.labels.resampled(infarct, order=0).data
    count = len(atlas.cerebral)
    near = infarct.distance_outside() < INFARCT_MARGIN_MM if infarct.data.any() else infarct.data
    is_struck = region_means(labels, near, np.ones(labels.shape), count)[:count] > MAX_INFARCT_SHARE
    is_whole = imaged_shares(imaged, Image.load(atlas.image), count) >= MIN_COVERAGE
    spoilt = set(np.array(atlas.cerebral)[is_struck | ~is_whole])
    if infarct.data.any() or spoilt or geometry.brain_in_view < MIN_COVERAGE:
        spoilt.update(BRAIN_TOTALS)
    for column, region in zip(HIPPOCAMPI, atlas.hippocampi, strict=True):
        if region in spoilt or volumes[column] == 0:
            spoilt.add(column)
    return volumes | dict.fromkeys(spoilt, np.nan)
