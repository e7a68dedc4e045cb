"""Rigid registration of a PET or BOLD image to a person's tissue maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcnet.imaging.image import Image
from mcnet.imaging.registration import least_squares

SEARCHES = ((20, 100), (40, 100), (20, 60), (30, 140))  # tilt of the starts; depth of the brain
CONVINCING_FIT = 0.6
SCALP_MM, RIM_MM = 14, 3  # how far outside the brain the coarse and the fine fit look


@dataclass(frozen=True)
class Coregistration:
    """The fit of a PET or BOLD image to a T1."""

    transform: np.ndarray  # rigid, from the T1 to the image
    correlation: float  # of fine detail, which is high only where the folds line up
    stretch_gain: float  # what an affine fit would add to that: little, for the same brain


def coregister(
    image: Image, tissue_maps: Image, brightness: Sequence[float], blur_mm: float
) -> Coregistration:
    """Fit a T1's `tissue_maps` to `image`, whose own blur has a sigma of about `blur_mm`.

    `brightness` is roughly that of CSF, grey and white matter. Only the coarse search relies on it.
    """
    contrast = np.array(brightness, np.float32)
    tissues = [tissue_maps.frame(tissue).coarsened(2) for tissue in range(3)]
    shares = np.stack([tissue.data for tissue in tissues], axis=-1)
    expected, brain = tissues[0].like(shares @ contrast), tissues[0].like(shares.sum(axis=-1) > 0.5)
    distance = brain.distance_outside()
    image = image.coarsened(2)

    points = least_squares.scatter(brain.like(distance < SCALP_MM), n_points=2500)
    rough = least_squares.Target(points, expected.smoothed(blur_mm).detail(4).at(points))
    points = least_squares.scatter(brain.like(distance < RIM_MM), n_points=25000)
    sigma_mm = np.hypot(blur_mm, 1)
    columns = np.column_stack([tissue.smoothed(sigma_mm).at(points) for tissue in tissues])
    fine = least_squares.Target(
        points, least_squares.with_bias_terms(columns, columns @ contrast, points)
    )
    columns = np.column_stack([t.smoothed(blur_mm).detail(1.5).at(points) for t in tissues])
    details = least_squares.Target(points, columns)

    coarse, sharp, detail = image.detail(4), image.smoothed(1), image.detail(1.5)
    fits = []
    for angle, depth_mm in SEARCHES:
        here, there = (
            least_squares.head_centre(each.smoothed(3), depth_mm) for each in (expected, image)
        )
        (fit,) = least_squares.search(
            coarse, rough, least_squares.tilted_starts(here, there, angle), keep=1
        )
        fit = least_squares.register(coarse, rough, fit.transform)
        fit = least_squares.register(sharp, fine, fit.transform)
        fits.append(least_squares.register(detail, details, fit.transform, steps=0))
        if fits[-1].score > CONVINCING_FIT:
            break
    best = max(fits, key=lambda fit: fit.score)
    stretched = least_squares.register(detail, details, best.transform, affine=True, steps=15)
    return Coregistration(
        best.transform, best.correlation, stretched.correlation - best.correlation
    )


def mirror_ratio(
    fit: Coregistration,
    image: Image,
    tissue_maps: Image,
    brightness: Sequence[float],
    blur_mm: float,
) -> float:
    """Tell how well the mirrored `image` fits, against its own `fit`: as well, if a stranger's."""
    mirrored = coregister(image.like(image.data[::-1].copy()), tissue_maps, brightness, blur_mm)
    return mirrored.correlation / fit.correlation
