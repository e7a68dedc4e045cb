"""Fluid, grey matter, white matter and its lesions, as shares of each voxel.

Atropos (Avants et al. 2011) finds the tissues' intensities. A voxel between two of them is a
mixture of the two. One that looks grey where no grey matter lies is a mixture of fluid and white
matter if it lines a ventricle, and else a lesion.
"""

from dataclasses import dataclass, replace

import numpy as np

from mcnet.imaging.ants_internals import run_ants
from mcnet.imaging.image import Image, ramp
from mcnet.imaging.registration.transforms import PointMap
from mcnet.imaging.t1.intensity import STANDARD_LEVELS, Intensities, fit_intensities, flatness
from mcnet.imaging.templates import bundled
from mcnet.imaging.tissue_maps import GREY, WHITE

PRIOR_WEIGHT = 0.25
SAMPLE_MM = 3
ATROPOS = (
    f"-d 3 -a brain.nii -x mask.nii -i PriorProbabilityImages[3,prior%d.nii,{PRIOR_WEIGHT}] "
    "-c [3,0] -m [0.1,1x1x1] -r 0 -o [labels.nii,posterior%d.nii]"
)
NOISE_MARGIN = 0.15  # this much of the way to the next tissue, a voxel is still pure


@dataclass(frozen=True)
class Segmentation:
    """A brain's tissue maps, as shares of each voxel."""

    tissues: Image  # (x, y, z, 3): CSF, grey matter, and white matter with its lesions
    ventricles: Image  # the part of the CSF that is in the lateral ventricles
    lesions: Image  # the part of the white matter that is dark
    contrast: float  # between grey and white matter, in their standard deviations


def segment(head: Image, mask: Image, to_template: PointMap) -> Segmentation:
    """Divide each voxel of the `mask` among the tissues. The maps are on the grid of `head`."""
    fitted, contrast = _atropos(fit_intensities(head, mask, to_template), to_template)
    brain, inside = fitted.standardised(), mask.data[mask.box_around(2)] > 0
    values, points = brain.data[inside], to_template(brain.points(inside))
    no_grey, pale, ventricles = (
        bundled(zone).at(points) for zone in ("zone_no_grey", "zone_pale_nuclei", "zone_ventricles")
    )

    def touches(pure: np.ndarray) -> np.ndarray:
        return ramp(brain.filled(inside, pure).smoothed(1).data[inside], 0.02, 0.1)

    csf_level, grey_level, white_level = STANDARD_LEVELS
    csf = 1 - _share(values, csf_level, grey_level)
    grey = 1 - csf - _share(values, grey_level, white_level)

    at_wall = touches(ventricles * (1 - ramp(values, 0.15, 0.35)))
    no_grey = np.maximum(no_grey, at_wall * touches(ramp(values, 0.8, 0.95)))
    csf += no_grey * at_wall * (1 - _share(values, csf_level, white_level) - csf)
    lesions = no_grey * (1 - at_wall) * grey * (1 - pale)
    # A lesion is a patch. A thin dark rim is the edge of a nucleus, or the fornix.
    lesions *= ramp(brain.filled(inside, lesions).smoothed(1.5).data[inside], 0.15, 0.35)
    grey *= 1 - no_grey
    grey += pale * (1 - csf - grey)

    tissues = np.column_stack([csf, grey, (1 - csf - grey).clip(0)])
    maps = (head.filled(mask.data > 0, each) for each in (tissues, csf * ventricles, lesions))
    return Segmentation(next(maps), next(maps), next(maps), contrast)


def _share(values: np.ndarray, darker: float, brighter: float) -> np.ndarray:
    """How much of each voxel is the brighter of two tissues."""
    margin = NOISE_MARGIN * (brighter - darker)
    return ramp(values, darker + margin, brighter - margin)


def _atropos(first: Intensities, to_template: PointMap) -> tuple[Intensities, float]:
    """Refit the levels of grey and white matter by Atropos, and give their contrast.

    A sample of some 60,000 voxels settles them as well as all do, in a twentieth of the time.
    """
    step = max(1, round(SAMPLE_MM / first.brain.spacing[0]))
    sample = first.brain.thinned(step)
    inside = sample.data > 0
    priors = bundled("tissue_priors").frames_at(to_template(sample.points(inside)))
    inputs = {f"prior{n}": sample.filled(inside, priors[:, n - 1]) for n in (1, 2, 3)}
    with run_ants("Atropos", ATROPOS, brain=sample, mask=sample.like(inside), **inputs) as folder:
        posteriors = [Image.load(folder / f"posterior{n}.nii").data[inside] for n in (1, 2, 3)]

    weights = np.column_stack(posteriors) * ramp(priors, 0.2, 0.5)
    weights *= flatness(first.brain).thinned(step).data[inside][:, None]
    weights /= weights.sum(axis=0)
    values, solid = sample.data[inside], [GREY, WHITE]
    levels = first.levels.copy()
    levels[solid] = values @ weights[:, solid]
    variances = ((values[:, None] - levels) ** 2 * weights).sum(axis=0)
    contrast = (levels[WHITE] - levels[GREY]) / np.sqrt(variances[solid].mean())
    return replace(first, levels=levels), float(contrast)
