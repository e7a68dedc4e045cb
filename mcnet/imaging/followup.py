"""Bringing a follow-up T1 onto the person's baseline."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import apply_affine

from mcnet.imaging import linear
from mcnet.imaging.acpc import above_the_face
from mcnet.imaging.image import Image

SKULL_MM = (3, 12)  # from the brain mask


@dataclass(frozen=True)
class Match:
    to_scan: np.ndarray  # from the baseline's AC-PC space to the follow-up scan
    likeness: float  # correlation of the folds and ventricles, which are as personal as a face


def match_baseline(scan: Image, start: np.ndarray, baseline: Image, mask: Image) -> Match:
    """Refine `start` by a rigid change, against the bias-corrected baseline."""
    box = mask.box_around(8)
    fixed, moving = baseline.cropped(box).coarsened(2), scan.coarsened(2)
    points = linear.scatter(mask.cropped(box), 20000)
    rigid = start
    for sigma_mm, some in ((4, points[::5]), (1, points)):
        brightness = fixed.smoothed(sigma_mm).at(some)
        # The square lets another scanner have another contrast.
        columns = np.column_stack([brightness, brightness**2 / brightness.mean()])
        target = linear.Target(some, linear.with_shading(columns, brightness, some))
        rigid = linear.register(moving.smoothed(sigma_mm), target, rigid).transform

    before = _folds(fixed).at(points)
    after = _folds(moving).at(apply_affine(rigid, points))
    return Match(rigid, float(np.corrcoef(before, after)[0, 1]))


def scanner_drift(scan: Image, rigid: np.ndarray, baseline: Image, mask: Image) -> np.ndarray:
    """The stretch of the baseline's space under which its skull fits that of `scan`.

    An adult's skull keeps its size, so what seems to have changed is the scanner's millimetres.
    `baseline` is the upright head before bias correction, and `rigid` leads from it to `scan`.
    """
    coarse = mask.thinned(max(1, round(2 / mask.spacing[0])))
    distance = coarse.distance_outside()
    points = linear.scatter(coarse.like((distance > SKULL_MM[0]) & (distance < SKULL_MM[1])), 30000)
    points = points[above_the_face(points)]
    before, after = (_folds(head.coarsened(2)) for head in (baseline, scan))
    imaged = scan.nonzero_nearby().at(apply_affine(rigid, points), order=0)
    points = points[imaged & baseline.nonzero_nearby().at(points, order=0)]
    brightness = before.at(points)
    target = linear.Target(points, np.column_stack([brightness, brightness**2]))
    affine = linear.register(after, target, rigid, affine=True).transform
    return np.linalg.inv(linear.rigid_part(affine)) @ affine


def _folds(head: Image) -> Image:
    surroundings = head.smoothed(5).data
    return head.like(head.smoothed(1).data / (surroundings + 0.05 * surroundings.mean()))
