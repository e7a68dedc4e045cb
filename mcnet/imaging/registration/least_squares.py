"""Rigid and affine registration by robust least squares, for every pair of modalities.

The caller says how the moving image should look at some fixed points, as columns of a linear
model: a reference volume for motion correction, tissue maps for PET. Gauss-Newton steps then find
the transform under which the model explains the most variance.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mcnet.imaging.image import Image


@dataclass(frozen=True)
class Target:
    """Fixed points, and a linear model of how the moving image should look at them."""

    points: np.ndarray  # (n, 3)
    columns: np.ndarray  # (n, k); a constant is added to them


@dataclass(frozen=True)
class Fit:
    """A transform, and how well the images agree under it."""

    transform: np.ndarray  # (4, 4), from a fixed point to the moving image
    correlation: float  # between the moving image and the model, where it has voxels
    coverage: float  # the share of the points where it has

    @property
    def score(self) -> float:
        """A fit must not win by sliding most points out of the image."""
        return self.correlation * min(1.0, self.coverage / 0.7)


def scatter(region: Image, n_points: int) -> np.ndarray:
    """Draw repeatable points within a mask.

    They lie off its grid, which would otherwise attract.
    """
    rng = np.random.default_rng(0)
    chosen = np.sort(rng.choice(np.flatnonzero(region.data), n_points))
    voxels = np.transpose(np.unravel_index(chosen, region.shape))
    return apply_affine(region.affine, voxels + rng.uniform(-0.5, 0.5, (n_points, 3)))


def with_bias_terms(columns: np.ndarray, brightness: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Add the columns by which a smooth, second-order bias field would change `brightness`."""
    x, y, z = ((points - points.mean(axis=0)) / 100).T
    terms = np.column_stack([x, y, z, x * x, y * y, z * z, x * y, x * z, y * z])
    return np.column_stack([columns, brightness[:, None] * terms])


def register(
    moving: Image, target: Target, start: np.ndarray, affine: bool = False, steps: int = 30
) -> Fit:
    """Refine `start` by a rigid or an `affine` change; with no `steps`, only score it."""
    columns = np.column_stack([np.ones(len(target.points)), target.columns])
    centre = target.points.mean(axis=0)
    offsets = (target.points - centre) / 100  # so that all parameters are of like size
    last = np.array(moving.shape)[:, None] - 1
    transform, previous, stride = start, np.zeros(1), 1.0
    for steps_left in range(steps, -1, -1):
        voxels = moving.voxels(apply_affine(transform, target.points))
        # Points fade out at the border; dropping them at once would make the fit jump.
        weights = np.minimum(voxels, last - voxels).min(axis=0).clip(0, 1)
        values, *slopes = (
            ndimage.map_coordinates(array, voxels, np.float64, order=1, mode="nearest")
            for array in (moving.data, *moving.gradient)
        )
        seen = weights > 0
        if seen.mean() < 0.1 or values[seen].std() < 1e-6 * np.abs(values).max() + 1e-30:
            return Fit(transform, 0.0, float(seen.mean()))
        values -= np.average(values, weights=weights)
        residual = _unexplained(values, columns, weights)
        explained = 1 - (weights @ residual**2) / (weights @ values**2)
        if steps_left == 0 or explained > 1 - 1e-12:
            break

        # Cauchy weights, so that fat, lesions or a removed face have little say.
        weights /= 1 + (residual / (4 * np.median(np.abs(residual[seen])) + 1e-12)) ** 2
        slope = np.column_stack(slopes) @ (np.linalg.inv(moving.affine) @ transform)[:3, :3]
        if affine:
            turning = (slope[:, :, None] * offsets[:, None, :]).reshape(-1, 9)
        else:
            turning = np.cross(offsets, slope)
        jacobian = np.column_stack([slope, turning])
        # A change of overall contrast is no better fit.
        jacobian -= np.outer(values, (weights * values) @ jacobian / (weights @ values**2))
        free = _unexplained(np.column_stack([values, jacobian]), columns, weights)
        step = -_solve(free[:, 1:], free[:, 0], weights)
        # Where the images differ much the steps are timid: lengthen them while they agree.
        agree = np.sum(step * previous) > 0.7 * np.linalg.norm(step) * np.linalg.norm(previous)
        previous, stride = step, min(4.0, 1.6 * stride) if agree else 1.0
        step = step * stride

        change = step[3:] / 100
        matrix = np.eye(3) + change.reshape(3, 3) if affine else _rotation(np.degrees(change))
        transform = transform @ from_matvec(matrix, centre + step[:3] - matrix @ centre)
        if np.abs(step).max() < 0.003 * moving.spacing.min():
            break
    return Fit(transform, float(np.sqrt(max(0, explained))), float(seen.mean()))


def search(moving: Image, target: Target, starts: Iterable[np.ndarray], keep: int) -> list[Fit]:
    """Find the `keep` best rigid fits after a few steps from each start, best first."""
    fits = [register(moving, target, start, steps=10) for start in starts]
    return sorted(fits, key=lambda fit: -fit.score)[:keep]


def tilted_starts(fixed: np.ndarray, moving: np.ndarray, angle: float) -> list[np.ndarray]:
    """Make transforms from one centre to the other, turned by 0 or ± `angle` about each axis."""
    turns = (_rotation(np.array(turn)) for turn in product((0, -angle, angle), repeat=3))
    return [from_matvec(turn, moving - turn @ fixed) for turn in turns]


def head_centre(image: Image, depth_mm: float) -> np.ndarray:
    """Find the middle of the top `depth_mm` of what is bright, so that a neck does not count."""
    bright = image.data > 0.25 * np.percentile(image.data[image.data >= image.data.mean()], 90)
    points = image.points(bright)
    if len(points) == 0:
        return apply_affine(image.affine, np.array(image.shape) / 2)
    return points[points[:, 2] > np.percentile(points[:, 2], 99.5) - depth_mm].mean(axis=0)


def rigid_part(transform: np.ndarray) -> np.ndarray:
    """Find the nearest rigid transform that takes the origin to the same place."""
    left, _, right = np.linalg.svd(transform[:3, :3])
    return from_matvec(left @ right, transform[:3, 3])


def _rotation(degrees: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(degrees, degrees=True).as_matrix()


def _solve(columns: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = columns.T * weights
    return np.linalg.lstsq(weighted @ columns, weighted @ values, rcond=1e-12)[0]


def _unexplained(values: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - columns @ _solve(columns, values, weights)
