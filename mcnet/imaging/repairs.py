"""Undoing what scanners and converters do to voxel values."""

import numpy as np
from scipy import ndimage

INT16_RANGE = 65536
NOISY_STEP = 0.19  # from voxel to voxel, of the range of values: 0.3 in noise, up to 0.14 in a head


def unwrapped(data: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """Put values that overflowed a signed 16-bit integer back on top; if none, return `data`.

    An overflow leaves a cliff of nearly the whole range around each bright spot. Read rightly, the
    negative values give the smoothest image, and the cliffs are gone.
    """
    period = INT16_RANGE * abs(slope)
    low, high = ((value - intercept) / period for value in (data.min(), data.max()))
    if not (-0.501 < low < -0.25 and 0.25 < high < 0.501):
        return data
    # A PET's reconstruction has small negative values of its own.
    readings = [
        data + np.float32(period) * (data < intercept + cut * period) for cut in (0, -0.125)
    ]
    best = min(readings, key=lambda each: np.abs(np.diff(each)).sum(dtype=float))
    before, after = ((np.abs(np.diff(each)) > 0.75 * period).sum() for each in (data, best))
    return best if after < before / 2 else data


def without_noisy_air(data: np.ndarray) -> np.ndarray:
    """Darken air and bone, which in an MP2RAGE hold noise over the whole range."""
    darkest, brightest = np.percentile(data[::3, ::3, ::3], [0.1, 99.9])
    span = float(brightest - darkest)
    steps = np.abs(data[1::3, ::3, ::3] - data[:-1:3, ::3, ::3])
    if np.percentile(ndimage.uniform_filter(steps, 4), 90) <= NOISY_STEP * span:
        return data
    # A median keeps the edges between tissues, so that they do not count as rough.
    roughness = ndimage.gaussian_filter(np.abs(data - ndimage.median_filter(data, 3)), 0.8)
    is_rough = roughness > np.percentile(roughness[::3, ::3, ::3], 90) / 2
    is_air = ndimage.grey_opening(is_rough, 3)  # a thin rough patch is a vessel
    return np.where(is_air, np.float32(0.01 * span), data - darkest)  # zero would pass for a cut
