"""AC-PC correction: find the head, or a skull-stripped brain, and set it upright."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from nibabel.affines import apply_affine

from mcnet.imaging.image import IDENTITY, Image, largest_solid
from mcnet.imaging.registration import least_squares
from mcnet.imaging.t1.geometry import template_interior
from mcnet.imaging.templates import bundled, template_brain, template_icv_mm3

# Room for the largest brains, and whole multiples of 16 voxels at HD-BET's 1.5 mm.
GRID_LOW_MM, GRID_HIGH_MM = (-84, -124, -76), (84, 92, 92)
TYPICAL_SIZE = np.diag([0.94, 0.96, 0.88, 1])  # MNI space is larger than most heads
# The tilt of the starts in degrees, the head's depth in mm, and its size against the typical one.
SEARCHES = ((25, 120, 1), (25, 105, 0.88), (45, 120, 1), (15, 90, 1), (35, 150, 1))
SEARCH_MM = 2
COARSE_DETAIL_MM, MEDIUM_DETAIL_MM = 6, 3
CONVINCING_FIT = 0.55  # right fits correlate at 0.65 to 0.8, wrong ones at about 0.25
MAX_STRIPPED_MM3 = 2.5e6  # above the largest brain; a small, defaced head can be below it
SHAPE_TOLERANCE_MM = 14  # how far a brain's surface may be from the template's after an affine fit


@dataclass(frozen=True)
class HeadPose:
    """Where a head lies in its scan, and its size against the template."""

    rigid: np.ndarray  # from AC-PC space to the scan
    scaling: np.ndarray  # what is left of the affine fit: from the template to AC-PC space
    stripped: bool  # whether the scan holds the brain alone

    @property
    def size_mm3(self) -> float:
        """The intracranial volume that the affine fit suggests; good to about 4%."""
        return template_icv_mm3() * float(np.linalg.det(self.scaling))


def acpc_grid(voxel_mm: float) -> Image:
    """Make the empty grid of AC-PC space."""
    return Image.box(GRID_LOW_MM, GRID_HIGH_MM, voxel_mm)


def find_head(scan: Image) -> tuple[least_squares.Fit, bool]:
    """Fit the template to a T1 in any position, and tell whether it is skull-stripped."""
    sample = scan.thinned(np.maximum(1, SEARCH_MM / scan.spacing).astype(int))
    is_small = largest_solid(sample.data > 0).sum() * sample.voxel_mm3 < MAX_STRIPPED_MM3
    coarse, fits = scan.coarsened(SEARCH_MM), []
    for stripped in (True, False) if is_small else (False,):
        fits.append((_search(coarse, stripped), stripped))
        if fits[-1][0].score > CONVINCING_FIT:
            break
    return max(fits, key=lambda found: found[0].score)


def _search(scan: Image, stripped: bool) -> least_squares.Fit:
    head, template = (_flattened(each, None, ceiling=1.4) for each in (scan, _template(stripped)))
    # Detail only: the plain blob of a head would fit in any pose and at any size.
    coarse, medium = head.detail(COARSE_DETAIL_MM), head.detail(MEDIUM_DETAIL_MM)
    rough = _template_target(template.detail(COARSE_DETAIL_MM), outer_mm=25, n_points=2000)
    whole = _template_target(template.detail(MEDIUM_DETAIL_MM))
    fits: list[least_squares.Fit] = []
    for angle, depth_mm, factor in SEARCHES:
        size = TYPICAL_SIZE @ np.diag([factor, factor, factor, 1])
        centre = apply_affine(size, least_squares.head_centre(template, depth_mm / 0.9 / factor))
        starts = least_squares.tilted_starts(
            centre, least_squares.head_centre(head, depth_mm), angle
        )
        for fit in least_squares.search(coarse, rough, [start @ size for start in starts], keep=3):
            fits.append(least_squares.register(medium, whole, fit.transform, affine=True))
        best = max(fits, key=lambda fit: fit.score)
        if best.score > CONVINCING_FIT:
            break
    return best


def refine_pose(scan: Image, found: np.ndarray, stripped: bool) -> HeadPose:
    """Refine what `find_head` has `found`, with fat now no brighter than the brain beside it."""
    head = _flattened(scan.coarsened(SEARCH_MM), found, ceiling=1)
    template = _flattened(_template(stripped), IDENTITY, ceiling=1)
    whole = _template_target(template.detail(MEDIUM_DETAIL_MM))
    affine = least_squares.register(
        head.detail(MEDIUM_DETAIL_MM), whole, found, affine=True
    ).transform
    rigid = least_squares.rigid_part(affine)
    return HeadPose(rigid, np.linalg.inv(rigid) @ affine, stripped)


def imaged_part(scan: Image, to_scan: np.ndarray, stripped: bool) -> Image:
    """Mask the part of the template's brain that `scan` shows. `to_scan` starts from there."""
    interior = template_interior()
    points = apply_affine(to_scan, interior.points(interior.data))
    if not stripped:
        return interior.filled(interior.data, scan.nonzero_nearby().at(points, order=0))
    # Zeros are no sign of a cut here: only brain at the border is, or a missing lobe.
    brain = scan.nonzero_nearby().thinned(np.maximum(1, 2 / scan.spacing).astype(int))
    gap_mm = brain.like(brain.distance_outside()[..., None]).frames_at(points)[:, 0]
    imaged = np.where(scan.covers(points), gap_mm < SHAPE_TOLERANCE_MM, gap_mm > 0)
    return interior.filled(interior.data, imaged)


def set_upright(scan: Image, transform: np.ndarray, grid: Image, stripped: bool) -> Image:
    """Resample `scan` to `grid`. This is the only interpolation that any T1 undergoes."""
    upright = scan.antialiased(grid).resampled(grid, transform, order=3).data.clip(0)
    if stripped:  # splines ring beyond the brain's edge
        brain = scan.like((scan.data > 0).astype(np.float32)).resampled(grid, transform)
        upright *= largest_solid(brain.data > 0.5)
    return grid.like(upright)


def above_the_face(points: np.ndarray) -> np.ndarray:
    """Tell which AC-PC points lie clear of the face and neck, which move or have been removed."""
    return points[:, 2] > np.maximum(-64, 0.7 * points[:, 1] - 62)


@cache
def _template(stripped: bool) -> Image:
    return (template_brain() if stripped else bundled("colin27_head")).coarsened(SEARCH_MM)


def _template_target(
    template: Image, inner_mm: float = -30, outer_mm: float = 10, n_points: int = 8000
) -> least_squares.Target:
    """Template points between two distances from the inside of the skull, the face left out."""
    distance = bundled("colin27_skull_distance")
    band = (distance.data >= inner_mm) & (distance.data <= outer_mm)
    points = least_squares.scatter(distance.like(band), n_points)
    points = points[above_the_face(points)]
    return least_squares.Target(points, template.at(points))


def _flattened(head: Image, to_head: np.ndarray | None, ceiling: float) -> Image:
    """In units of the tissue nearby, up to `ceiling`; of brain alone if `to_head` says where."""
    small = head.coarsened(6)
    tissue = small.data > 0.5 * small.data.mean()
    if to_head is not None:
        depth = bundled("colin27_skull_distance")
        brain = depth.like(depth.data < -6).resampled(small, np.linalg.inv(to_head), order=0).data
        tissue = brain & (small.data > 0.5 * small.data[brain].mean())
    weight = small.like(tissue).smoothed(25).data + 1e-3
    level = small.like(small.data * tissue + 1e-3 * small.data[tissue].mean()).smoothed(25).data
    return head.like((head.data / small.like(level / weight).spread_over(head)).clip(0, ceiling))
