"""PET uptake by region."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import apply_affine

from mcnet.errors import ScanError
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.regional import region_means
from mcnet.imaging.tissue_maps import GREY

MIN_REGION_COVERAGE = 0.95


@dataclass(frozen=True)
class Uptake:
    """A PET's uptake by region, and how much of each was in view."""

    regions: np.ndarray  # (regions,), NaN where the field of view cuts the region
    coverage: np.ndarray  # (regions,)
    reference_coverage: float


def smooth_to(image: Image, scanner_fwhm_mm: float, target_fwhm_mm: float) -> Image:
    """Blur from the scanner's resolution to a coarser one, without darkening the border."""
    sigma_mm = np.sqrt(max(0, target_fwhm_mm**2 - scanner_fwhm_mm**2)) / FWHM_PER_SIGMA
    in_view = image.nonzero_nearby()
    share = np.maximum(in_view.smoothed(sigma_mm).data, 1e-6)
    return image.like(image.smoothed(sigma_mm).data / share * in_view.data)


def regional_uptake(
    image: Image, transform: np.ndarray, anatomy: Anatomy, reference: str, grey_only: bool
) -> Uptake:
    """Average the uptake by region, over that in `reference`.

    `transform` takes the T1 to the PET.
    """
    inside = anatomy.labels.data > 0
    labels, grey = anatomy.labels.data[inside], anatomy.tissues.data[..., GREY][inside]
    points = apply_affine(transform, anatomy.labels.points(inside))
    values, in_view = image.at(points), image.nonzero_nearby().at(points, order=0)

    weights, count = grey if grey_only else np.ones_like(grey), len(anatomy.atlas.regions)
    coverage = np.nan_to_num(region_means(labels, in_view, weights, count))
    means = region_means(labels, values, weights * in_view, count)
    means[coverage < MIN_REGION_COVERAGE] = np.nan
    if reference == "none":
        return Uptake(means, coverage, 1.0)

    weights = grey * np.isin(labels, anatomy.atlas.references[reference])
    if (weights * in_view) @ values <= 0:
        raise ScanError(f"the {reference} reference is out of view; choose another pet.reference")
    level = np.average(values, weights=weights * in_view)
    return Uptake(means / level, coverage, float(np.average(in_view, weights=weights)))
