"""Finding a lesion that is too large to work around: an infarct, a tumour, a resection.

However thin, a gyrus has white matter at its core. Where the template has white matter and the
person has none for a centimetre around, brain has been destroyed. Wide ventricles and dark patches
in the deep white matter are no such case: the tissue model takes care of them.
"""

from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import PointMap
from mcnet.imaging.templates import bundled
from mcnet.imaging.tissue_maps import WHITE

VOXEL_MM = 2
REACH_MM = 9  # a layer of cortex and half a wide sulcus come to less


def find_infarct(tissues: Image, ventricles: Image, lesions: Image, to_template: PointMap) -> Image:
    """Mask destroyed brain, in voxels of about `VOXEL_MM`. The mask is empty in most people."""
    step = max(1, round(VOXEL_MM / tissues.spacing[0]))
    tissues, ventricles, lesions = (each.thinned(step) for each in (tissues, ventricles, lesions))
    healthy = lesions.like(tissues.data[..., WHITE] - lesions.data + ventricles.data)
    gap_mm = healthy.like(healthy.data > 0.5).distance_outside()
    far = (gap_mm > REACH_MM) & (tissues.data.sum(axis=-1) > 0.5)
    points = to_template(healthy.points(far))
    expected = bundled("tissue_priors").frames_at(points)[:, WHITE] > 0.5
    expected &= bundled("zone_no_grey").at(points) < 0.5
    core = healthy.filled(far, expected)
    if not core.data.any():
        return core
    return core.like((core.distance_outside() <= REACH_MM) & (gap_mm > 0))
