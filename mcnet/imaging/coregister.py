"""Rigid registration of a PET or BOLD image to a person's tissue maps."""

from dataclasses import dataclass

import numpy as np

from mcnet.imaging import linear
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image

# Roughly how bright CSF, grey and white matter are. Only the first, coarse search relies on it.
FDG_CONTRAST = np.array([0.0, 1.0, 0.3], np.float32)
BOLD_CONTRAST = np.array([1.0, 1.0, 0.8], np.float32)
SEARCHES = ((20, 100), (40, 100), (20, 60), (30, 140))  # tilt of the starts; depth of the brain
CONVINCING_FIT = 0.6


@dataclass(frozen=True)
class Coregistration:
    transform: np.ndarray  # rigid, from the T1 to the image
    correlation: float  # of fine detail, which is high only where the folds line up
    stretch_gain: float  # what an affine fit would add to that: little, for the same brain


def coregister(
    image: Image, anatomy: Anatomy, contrast: np.ndarray, blur_mm: float
) -> Coregistration:
    """Fit the T1 to `image`, whose own blur has a sigma of about `blur_mm`."""
    tissues = [anatomy.tissues.frame(tissue).coarsened(2) for tissue in range(3)]
    shares = np.stack([tissue.data for tissue in tissues], axis=-1)
    expected, brain = tissues[0].like(shares @ contrast), tissues[0].like(shares.sum(axis=-1) > 0.5)
    distance = brain.distance_outside()
    image = image.coarsened(2)

    points = linear.scatter(brain.like(distance < 14), 2500)
    rough = linear.Target(points, expected.smoothed(blur_mm).detail(4).at(points))
    points = linear.scatter(brain.like(distance < 3), 25000)
    sigma_mm = np.hypot(blur_mm, 1)
    columns = np.column_stack([tissue.smoothed(sigma_mm).at(points) for tissue in tissues])
    fine = linear.Target(points, linear.with_shading(columns, columns @ contrast, points))
    columns = np.column_stack([t.smoothed(blur_mm).detail(1.5).at(points) for t in tissues])
    details = linear.Target(points, columns)

    coarse, sharp, detail = image.detail(4), image.smoothed(1), image.detail(1.5)
    fits = []
    for angle, depth_mm in SEARCHES:
        here, there = (linear.head_centre(each.smoothed(3), depth_mm) for each in (expected, image))
        (fit,) = linear.search(coarse, rough, linear.tilted_starts(here, there, angle), keep=1)
        fit = linear.register(coarse, rough, fit.transform)
        fit = linear.register(sharp, fine, fit.transform)
        fits.append(linear.register(detail, details, fit.transform, steps=0))
        if fits[-1].score > CONVINCING_FIT:
            break
    best = max(fits, key=lambda fit: fit.score)
    stretched = linear.register(detail, details, best.transform, affine=True, steps=15)
    return Coregistration(
        best.transform, best.correlation, stretched.correlation - best.correlation
    )
