"""Bringing a follow-up T1 onto the person's baseline."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import apply_affine

from mcnet.imaging.image import Image
from mcnet.imaging.registration import least_squares
from mcnet.imaging.t1.acpc import above_the_face
from mcnet.qc.status import Status

SKULL_MM = (3, 12)  # from the brain mask
SAME_PROTOCOL = (0.85, 0.95)  # between these correlations, two scans of a skull come to look alike


@dataclass(frozen=True)
class Match:
    """The fit of a follow-up to its baseline."""

    to_scan: np.ndarray  # from the baseline's AC-PC space to the follow-up scan
    likeness: float  # correlation of the folds and ventricles, which are as personal as a face


def align_to_baseline(
    scan: Image,
    start: np.ndarray,
    baseline: Image,
    mask: Image,
    skull: Image | None,
    status: Status,
) -> np.ndarray:
    """Find the transform from the baseline's AC-PC space to `scan`: rigid, but for scanner drift.

    `skull` is the baseline before bias correction. It is None if either scan is skull-stripped,
    since drift then looks like atrophy.
    """
    stretched = match_baseline(scan, start, baseline, mask, affine=True)
    status.judge("likeness", stretched.likeness)
    start, size = least_squares.rigid_part(stretched.to_scan), np.linalg.det(stretched.to_scan)
    if skull:
        drift = scanner_drift(scan, stretched.to_scan, skull, mask)
        start, size = start @ drift, np.linalg.det(drift)
    status.judge("icv_change_percent", 100 * abs(size - 1))
    return match_baseline(scan, start, baseline, mask).to_scan


def match_baseline(
    scan: Image, start: np.ndarray, baseline: Image, mask: Image, affine: bool = False
) -> Match:
    """Refine `start` by a rigid or an `affine` change, against the bias-corrected baseline."""
    box = mask.box_around(8)
    fixed, moving = baseline.cropped(box).coarsened(2), scan.coarsened(2)
    points = least_squares.scatter(mask.cropped(box), 20000)
    to_scan = start
    for sigma_mm, some in ((4, points[::5]), (1, points)):
        brightness = fixed.smoothed(sigma_mm).at(some)
        # The square lets another scanner have another contrast.
        columns = np.column_stack([brightness, brightness**2 / brightness.mean()])
        target = least_squares.Target(
            some, least_squares.with_bias_terms(columns, brightness, some)
        )
        to_scan = least_squares.register(
            moving.smoothed(sigma_mm), target, to_scan, affine
        ).transform

    before = _folds(fixed).at(points)
    after = _folds(moving).at(apply_affine(to_scan, points))
    return Match(to_scan, float(np.corrcoef(before, after)[0, 1]))


def scanner_drift(scan: Image, start: np.ndarray, baseline: Image, mask: Image) -> np.ndarray:
    """Find the stretch of the baseline's space under which its skull fits that of `scan`.

    An adult's skull keeps its size, so what seems to have changed is the scanner's millimetres.
    `baseline` is the upright head before bias correction, and `start` leads from it to `scan`.
    """
    coarse = mask.thinned(max(1, round(2 / mask.spacing[0])))
    distance = coarse.distance_outside()
    points = least_squares.scatter(
        coarse.like((distance > SKULL_MM[0]) & (distance < SKULL_MM[1])), 30000
    )
    points = points[above_the_face(points)]
    before, after = (_folds(head.coarsened(2)) for head in (baseline, scan))
    imaged = scan.nonzero_nearby().at(apply_affine(start, points), order=0)
    points = points[imaged & baseline.nonzero_nearby().at(points, order=0)]
    brightness = before.at(points)
    target = least_squares.Target(points, np.column_stack([brightness, brightness**2]))
    fit = least_squares.register(after, target, start, affine=True)
    stretch = np.linalg.inv(least_squares.rigid_part(fit.transform)) @ fit.transform
    # Each protocol shifts fat by its own amount. Opposite walls cancel that, but the vault has
    # no such partner: between protocols, the skull's width and length must speak for its height.
    across = np.sqrt(stretch[0, 0] * stretch[1, 1])
    stretch[2, 2] = across + np.interp(fit.correlation, SAME_PROTOCOL, (0, 1)) * (
        stretch[2, 2] - across
    )
    return stretch


def _folds(head: Image) -> Image:
    surroundings = head.smoothed(5).data
    return head.like(head.smoothed(1).data / (surroundings + 0.05 * surroundings.mean()))
