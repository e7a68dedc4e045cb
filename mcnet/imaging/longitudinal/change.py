"""The small deformation between two aligned T1s of one person.

Both scans are warped half-way, so that neither is favoured. The displacement is a sum of cosines
that minimises squared intensity differences plus a penalty on strain, by Gauss-Newton steps.
Unlike a fixed number of SyN steps this converges, so noise alone deforms next to nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.linalg import LinearOperator, cg

from mcnet.imaging.image import Image, largest_solid
from mcnet.imaging.longitudinal.intensity_matching import match_intensities
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.tissue_maps import brain_mask

# Voxel size, half the shortest wavelength of the warp (both mm), and Gauss-Newton steps.
LEVELS = ((4, 10, 4), (2, 5, 3), (1, 2.5, 2))
STIFFNESS = 0.003  # cost of a squared strain, against squared differences; white matter is 1
BENDING_MM = 2.5
OUTLIER = 0.06  # a larger difference counts less, as does a vessel that is bright only once


@dataclass(frozen=True)
class Change:
    """The deformation between a baseline and a follow-up."""

    to_followup: Warp
    to_baseline: Warp
    halfway_growth: Image  # by what factor the volume has changed, half-way between the scans
    mismatch: float  # the median difference that is left

    def growth(self, where: Image) -> np.ndarray:
        """Tell by what factor each voxel of the baseline's mask `where` has grown; 1 outside it."""
        points = where.points(where.data)
        growth = np.ones(where.shape, np.float32)
        growth[where.data] = self.halfway_growth.at((points + self.to_followup(points)) / 2)
        return growth

    def carry_tissues(self, tissues: Image) -> Image:
        """Bring the baseline's tissue maps (x, y, z, 3) to the follow-up."""
        inside = brain_mask(tissues).data
        return tissues.filled(inside, tissues.frames_at(self.to_baseline(tissues.points(inside))))

    def carry(self, shares: Image) -> Image:
        """Bring a small structure's map from the baseline to the follow-up."""
        if not shares.data.any():
            return shares
        near = np.zeros(shares.shape, bool)
        near[shares.box_around(8)] = True
        return shares.filled(near, shares.at(self.to_baseline(shares.points(near))))


class Cosines:
    """Fields on a grid as sums of products of cosines; in millimetres, to suit any level's grid."""

    def __init__(self, grid: Image, extent_mm: np.ndarray, resolution_mm: float) -> None:
        waves = [np.arange(int(extent / resolution_mm)) * np.pi / extent for extent in extent_mm]
        self.bases = [
            (np.cos(np.outer(np.arange(size) * mm, wave)) * np.where(wave, 2**0.5, 1)).astype("f4")
            for size, mm, wave in zip(grid.shape, grid.spacing, waves, strict=True)
        ]
        x, y, z = np.ix_(*waves)
        self.frequency_squared = (x**2 + y**2 + z**2).astype(np.float32)

    def field(self, coefficients: np.ndarray) -> np.ndarray:
        """Sum the cosines: from coefficients (3, i, j, k) to a field (3, x, y, z)."""
        x, y, z = self.bases
        along_x = x @ coefficients.reshape(3, x.shape[1], -1)
        return y @ along_x.reshape(3, len(x), y.shape[1], -1) @ z.T

    def project(self, field: np.ndarray) -> np.ndarray:
        """Apply the transpose of `field`, divided by the number of voxels."""
        x, y, z = self.bases
        summed = x.T @ (y.T @ (field @ z)).reshape(3, len(x), -1)
        return summed.reshape(3, *self.frequency_squared.shape) / field[0].size


def measure_change(baseline: Image, followup: Image, mask: Image) -> Change:
    """Find the deformation from `baseline` to `followup`.

    All three are on the baseline's AC-PC grid; `mask` is the baseline's brain.
    """
    box = mask.box_around(4)
    before, after = (image.cropped(box) for image in (baseline, followup))
    # The edge that skull stripping or defacing has cut is no anatomy, and differs between visits.
    seen = largest_solid(before.data > 0) & largest_solid(after.data > 0)
    mask = before.like((mask.data[box] > 0) & ndimage.binary_erosion(seen, border_value=1))
    before, after = (_continued(image, seen) for image in (before, after))
    before, after = (i.like(i.data / np.percentile(i.data[mask.data], 85)) for i in (before, after))
    extent_mm = mask.spacing * mask.shape
    coefficients = np.zeros((3, 1, 1, 1), np.float32)

    def halfway() -> tuple[Image, Image]:
        half = cosines.field(coefficients) / np.float32(2 * fixed.spacing[0])
        first, second = _shifted(fixed, -half, weight), _shifted(moving, half, weight)
        return first, match_intensities(first, second, weight)

    for voxel_mm, resolution_mm, steps in LEVELS:
        fixed, moving, weight = (image.coarsened(voxel_mm) for image in (before, after, mask))
        resolution_mm = max(resolution_mm, 1.5 * fixed.spacing[0])
        cosines = Cosines(fixed, extent_mm, resolution_mm)
        growth = np.subtract((3, *cosines.frequency_squared.shape), coefficients.shape)
        coefficients = np.pad(coefficients, [(0, more) for more in growth])
        for _ in range(steps):
            coefficients = _improve(coefficients, cosines, *halfway(), weight)

    first, second = halfway()
    mismatch = float(np.median(np.abs(first.data - second.data)[weight.data > 0.9]))
    # Half-way, the exponential of the divergence is the Jacobian but for terms of third order.
    parts = enumerate(cosines.field(coefficients) / np.float32(fixed.spacing[0]))
    factor = fixed.like(np.exp(sum(np.gradient(part, axis=axis) for axis, part in parts)))
    grid = mask.thinned(max(1, round(2 / mask.spacing[0])))
    shift = Cosines(grid, extent_mm, resolution_mm).field(coefficients)
    return Change(_whole_way(grid, shift), _whole_way(grid, -shift), factor, mismatch)


def _continued(image: Image, seen: np.ndarray) -> Image:
    """Keep the image where it is `seen`, and a blur of that beyond."""
    if seen.all():
        return image
    total, share = (image.like(each).smoothed(2).data for each in (image.data * seen, seen))
    return image.like(np.where(seen, image.data, total / (share + 1e-4)))


def _shifted(image: Image, voxels: np.ndarray, weight: Image) -> Image:
    near = weight.data > 0
    where = np.array(np.nonzero(near), np.float32) + np.array([axis[near] for axis in voxels])
    data = image.data.copy()
    data[near] = ndimage.map_coordinates(image.data, where, order=1, mode="nearest")
    return image.like(data)


def _improve(
    coefficients: np.ndarray, cosines: Cosines, first: Image, second: Image, weight: Image
) -> np.ndarray:
    """One Gauss-Newton step, solved by preconditioned conjugate gradients."""
    difference = second.data - first.data
    slope = np.array(np.gradient((first.data + second.data) / 2, float(first.spacing[0])))
    scale = float(OUTLIER * first.spacing[0])  # coarse levels must follow large moves
    weighted_slope = slope * (weight.data / (1 + (difference / scale) ** 2))
    frequency = cosines.frequency_squared
    penalty = STIFFNESS * frequency * (1 + BENDING_MM**2 * frequency)
    diagonal = np.broadcast_to(penalty + (weighted_slope * slope).mean(), coefficients.shape)

    def curvature(flat: np.ndarray) -> np.ndarray:
        direction = flat.reshape(coefficients.shape)
        along = np.einsum("axyz,axyz->xyz", slope, cosines.field(direction))
        return (cosines.project(weighted_slope * along) + penalty * direction).ravel()

    size = (coefficients.size,) * 2
    step, _ = cg(
        LinearOperator(size, curvature, dtype=np.float32),
        -(cosines.project(weighted_slope * difference) + penalty * coefficients).ravel(),
        M=LinearOperator(size, lambda flat: flat / diagonal.ravel(), dtype=np.float32),
        maxiter=10,
    )
    return coefficients + step.reshape(coefficients.shape)


def _whole_way(grid: Image, shift: np.ndarray) -> Warp:
    """From the shift of half-way points to the shift of the points that they came from."""
    halfway = grid.like(np.moveaxis(shift, 0, -1))
    points = grid.points()
    moves = halfway.data.reshape(-1, 3)
    for _ in range(2):
        moves = halfway.frames_at(points + moves / 2)
    return Warp(grid.like(moves.reshape(halfway.data.shape)))
