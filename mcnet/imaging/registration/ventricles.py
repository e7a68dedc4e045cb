"""Widening the template's lateral ventricles until they hold a person's.

An old ventricle can be five times the template's. A smooth warp would swell the caudate along with
it. Here, as in the head, only the fluid grows: the tissue around it gives way and keeps its volume.
Only fluid is looked at, so lesions of the white matter have no say.
"""

import numpy as np
from nibabel.affines import apply_affine
from scipy import fft

from mcnet.imaging.image import Image, ramp
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.templates import bundled

BOX = Image.box((-54, -92, -26), (55, 58, 60), 2)
STEPS = 7
MAX_GROWTH = 0.4  # of the logarithm of the fluid's volume, in a step
SWELLING_SIGMA_MM = 5
SHIFT_SIGMA_MM = 14
SHIFT_RATE = 0.3


def widen_ventricles(brain: Image, affine: np.ndarray) -> tuple[Warp, Warp]:
    """Warp the template's ventricles to the size of the person's.

    A warp of template space and its inverse; `affine` leads on to the standardised `brain`.
    """
    zone = bundled("zone_ventricles").resampled(BOX).data
    fluid, wanted = _fluid(brain), _fluid(bundled("average_brain")).resampled(BOX).data
    source = wanted * zone
    points = BOX.points()
    window = np.maximum(
        1 - ramp(BOX.like(source > 0.4).distance_outside(), 2, 6),
        zone * (points[:, 2] > 0).reshape(BOX.shape),
    ).astype(np.float32)

    forward, backward = Warp.sampled(lambda same: same, BOX), points
    for _ in range(STEPS):
        widened = points + forward.field.data.reshape(-1, 3)
        found = fluid.at(apply_affine(affine, widened)).reshape(BOX.shape)
        images = found * window, wanted * window
        step = BOX.like(_swelling(source, *images) + _shift(*images))
        onward = forward.field.frames_at(points + step.data.reshape(-1, 3))
        forward = Warp(BOX.like(step.data + onward.reshape(step.data.shape)))
        backward = backward - step.frames_at(backward - step.frames_at(backward))
    return forward, Warp.sampled(lambda _: backward, BOX)


def _fluid(brain: Image) -> Image:
    return brain.like(1 - ramp(brain.data, 0.15, 0.55)).smoothed(0.8)


def _swelling(source: np.ndarray, found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Give the flow (x, y, z, 3) out of `source` where the person has more fluid than the template.

    Narrower ventricles are left to the warp that follows: squeezing a slit drags the caudate along.
    """
    found, wanted = (BOX.like(each).smoothed(SWELLING_SIGMA_MM).data for each in (found, wanted))
    growth = source * (1.2 * np.log((found + 0.01) / (wanted + 0.01))).clip(0, MAX_GROWTH)
    return potential_flow(BOX.like(growth))


def _shift(found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Take a stiff step (x, y, z, 3) of optical flow, for ventricles that lie elsewhere."""
    slopes = np.gradient(BOX.like((found + wanted) / 2).smoothed(1).data, *BOX.spacing)
    *pulls, strength = (
        BOX.like(each).smoothed(SHIFT_SIGMA_MM).data
        for each in (*((wanted - found) * slope for slope in slopes), np.square(slopes).sum(0))
    )
    return SHIFT_RATE * (np.stack(pulls, axis=-1) / (strength[..., None] + 2e-4)).clip(-1.5, 1.5)


def potential_flow(growth: Image) -> np.ndarray:
    """Find the displacement (x, y, z, 3) in mm whose divergence is `growth`, less its mean."""
    extents = growth.spacing * growth.shape
    waves = np.ix_(
        *(np.pi * np.arange(n) / mm for n, mm in zip(growth.shape, extents, strict=True))
    )
    squared = sum(wave**2 for wave in waves)
    potential = fft.idctn(-fft.dctn(growth.data) / np.where(squared > 0, squared, np.inf))
    return np.stack(np.gradient(potential, *growth.spacing), axis=-1).astype(np.float32)
