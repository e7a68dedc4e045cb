"""Bringing any T1 brain to one scale, on which each pure tissue has a fixed intensity."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from mcnet.errors import ScanError
from mcnet.imaging.image import Image, ramp
from mcnet.imaging.registration.transforms import PointMap
from mcnet.imaging.t1.bias_field import divide_out
from mcnet.imaging.templates import bundled
from mcnet.imaging.tissue_maps import CSF, GREY, WHITE

STANDARD_LEVELS = (0.0, 0.6, 1.0)  # of CSF, grey and white matter
DENOISING_MM = 0.6
SAMPLE_MM = 2
BIAS_SIGMA_MM = 12
SPREAD = 0.27  # of a tissue's intensities, as a share of the gap between grey and white matter
CSF_PERCENTILE = 0.5  # a young brain has too little pure fluid for a mean
FLUID_DEPTH_MM = 8  # below the skull; a generous mask takes in bone, which is darker than fluid


@dataclass(frozen=True)
class Intensities:
    """A brain, and the intensity of each pure tissue in it."""

    brain: Image  # cropped to the mask, denoised and free of bias; zero outside
    levels: np.ndarray  # the intensities of pure CSF, grey and white matter

    def standardised(self) -> Image:
        """Rescale the brain so that its tissues lie at `STANDARD_LEVELS`."""
        if not (np.diff(self.levels) > 0).all():
            raise ScanError("its tissues are not as bright as in a T1; check what scan it is")
        return self.brain.like(
            np.interp(self.brain.data, self.levels, STANDARD_LEVELS).astype("f4")
        )


def fit_intensities(head: Image, mask: Image, to_template: PointMap) -> Intensities:
    """Fit the tissues' intensities and, in turn with them, the bias that N4 has left.

    Only voxels that lie away from edges, and where the priors expect their tissue, have a say. So
    neither partial volume nor lesions move the result.
    """
    box = mask.box_around(2)
    inside = mask.data[box] > 0
    brain = head.cropped(box)
    brain = brain.like(brain.data * inside).smoothed(DENOISING_MM)
    step = max(1, round(SAMPLE_MM / head.spacing[0]))
    sample = brain.thinned(step)
    within = brain.like(ndimage.binary_erosion(inside, iterations=step)).thinned(step).data
    points = to_template(sample.points(within))
    priors = bundled("tissue_priors").frames_at(points)
    deep = bundled("colin27_skull_distance").at(points) < -FLUID_DEPTH_MM
    trust = ramp(priors, 0.2, 0.5) * flatness(brain).thinned(step).data[within][:, None]

    values, gain = sample.data[within], np.ones(sample.shape, np.float32)
    levels = values @ trust / trust.sum(axis=0)
    for _ in range(6):
        levels[CSF] = np.percentile(values[deep], CSF_PERCENTILE)
        distance = (values[:, None] - levels) / (SPREAD * (levels[WHITE] - levels[GREY]))
        weights = trust * softmax(np.log(priors + 1e-9) - distance**2 / 2, axis=1)
        weights /= 1 + (distance / 1.5) ** 2
        levels = values @ weights / (weights.sum(axis=0) + 1e-9)

        weights[:, CSF] = 0  # too dark to show a gain
        found, expected = (
            sample.filled(within, each).smoothed(BIAS_SIGMA_MM).data
            for each in (weights @ levels * values, weights @ levels**2)
        )
        gain *= (found + 1e-3 * expected.max()) / (expected + 1e-3 * expected.max())
        values = (sample.data / gain)[within]
    levels[CSF] = np.percentile(values[deep], CSF_PERCENTILE)
    return Intensities(divide_out(sample.like(gain), brain.like(brain.data * inside)), levels)


def flatness(brain: Image) -> Image:
    """Map how far each voxel is from an edge: 1 inside a tissue, and towards 0 at an edge."""
    steepness = np.square(brain.gradient).sum(axis=0)
    typical = np.median(steepness[::2, ::2, ::2][brain.data[::2, ::2, ::2] > 0])
    return brain.like(1 / (1 + steepness / (typical + 1e-9)) ** 2)
