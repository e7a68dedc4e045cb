"""Giving one T1 the bias field and contrast of another that it is aligned with."""

import numpy as np

from mcnet.imaging.image import Image

SAMPLE_MM = 2
BIAS_SIGMA_MM = 5  # near the coil's elements, two real scans' bias field differs on this scale
STEEP = 0.06  # change of intensity per millimetre, white matter being 1
CONTRAST_KNOTS = np.linspace(0, 1.25, 6)


def match_intensities(first: Image, second: Image, weight: Image) -> Image:
    """Give `second` the bias field and contrast of `first`.

    Both are judged away from edges, since an edge that has moved is real change.
    """
    step = max(1, round(SAMPLE_MM / first.spacing[0]))
    mean = first.like((first.data + second.data) / 2)
    slopes = (slope[::step, ::step, ::step] for slope in mean.gradient)
    steepness = sum(slope**2 for slope in slopes) / (STEEP * first.spacing[0]) ** 2
    sample = weight.thinned(step)
    flat = sample.data / (1 + steepness) ** 2
    a, b = first.thinned(step).data, second.thinned(step).data

    gain, offsets = np.ones_like(a), np.zeros(len(CONTRAST_KNOTS))
    identity = np.eye(len(CONTRAST_KNOTS))
    for _ in range(4):
        matched = _recontrast(b * gain, offsets)
        gap = np.abs(matched - a)
        trust = flat / (1 + (gap / (0.05 + 2 * np.average(gap, weights=flat))) ** 2)
        wanted, found = (sample.like(trust * a * x).smoothed(BIAS_SIGMA_MM) for x in (a, matched))
        gain *= (wanted.data + 1e-9) / (found.data + 1e-9)

        matched = _recontrast(b * gain, offsets)
        middle = (a + matched).ravel() / 2
        hats = np.array([np.interp(middle, CONTRAST_KNOTS, one) for one in identity])
        weighted = hats * trust.ravel()
        offsets += np.linalg.solve(weighted @ hats.T + identity, weighted @ (a - matched).ravel())
    return first.like(_recontrast(second.data * sample.like(gain).spread_over(first), offsets))


def _recontrast(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return values + np.interp(values, CONTRAST_KNOTS, offsets).astype(np.float32)
