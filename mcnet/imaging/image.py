"""An array with a position in the world, and resampling between such arrays."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, from_matvec, voxel_sizes
from numpy.typing import ArrayLike
from scipy import ndimage

FWHM_PER_SIGMA = 2.3548
IDENTITY = np.eye(4)


@dataclass(frozen=True)
class Image:
    """Voxels with their position in RAS millimetres. Methods return new images."""

    data: np.ndarray  # (x, y, z), or (x, y, z, frames)
    affine: np.ndarray  # voxel indices to RAS millimetres

    @classmethod
    def box(cls, low: ArrayLike, high: ArrayLike, voxel_mm: float) -> "Image":
        """Make an empty grid whose first voxel is at `low` and which stops short of `high`."""
        shape = np.ceil(np.subtract(high, low) / voxel_mm).astype(int)
        return cls(np.zeros(shape, bool), from_matvec(np.eye(3) * voxel_mm, np.asarray(low, float)))

    @classmethod
    def load(cls, path: Path) -> "Image":
        """Read an image of our own making. Users' scans go through `RawScan`."""
        nifti = nib.Nifti1Image.from_filename(path)
        labels = nifti.get_data_dtype().itemsize == 1 and getattr(nifti.dataobj, "slope", 1) == 1
        data = np.asarray(nifti.dataobj, None if labels else np.float32)
        return cls(np.ascontiguousarray(data), nifti.affine)

    @classmethod
    def load_mask(cls, path: Path) -> "Image":
        """Read a mask as 0 and 1, however an editor has saved it."""
        nifti = nib.as_closest_canonical(nib.squeeze_image(nib.Nifti1Image.from_filename(path)))
        return cls(np.ascontiguousarray(np.asarray(nifti.dataobj) > 0.5, np.uint8), nifti.affine)

    def save(self, path: Path, step: float | None = None) -> None:
        """Write a NIfTI file.

        With a `step`, values are whole multiples of it: smaller, and quicker.
        """
        if step is None:
            self.nifti().to_filename(path)
            return
        steps = (self.data / np.float32(step)).round().clip(0, 2**15 - 1)
        nifti = self.like(steps.astype(np.uint8 if steps.max() < 256 else np.int16)).nifti()
        nifti.header.set_slope_inter(step, 0)
        nifti.to_filename(path)

    def nifti(self) -> nib.Nifti1Image:
        """Convert to a nibabel image."""
        data = self.data.astype(np.uint8) if self.data.dtype == bool else self.data
        nifti = nib.Nifti1Image(data, self.affine, dtype=data.dtype)
        nifti.set_qform(self.affine, code="aligned")
        nifti.header.set_xyzt_units("mm", "sec")
        return nifti

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of voxels along the three axes."""
        return self.data.shape[:3]

    @property
    def spacing(self) -> np.ndarray:
        """The voxel's size along each axis, in mm."""
        return voxel_sizes(self.affine)

    @property
    def voxel_mm3(self) -> float:
        """The volume of one voxel."""
        return float(abs(np.linalg.det(self.affine)))

    @property
    def volume_mm3(self) -> float:
        """The volume of a mask, or of a map of each voxel's share."""
        return float(self.data.sum(dtype=float)) * self.voxel_mm3

    @cached_property
    def gradient(self) -> list[np.ndarray]:
        """Change per voxel along each array axis."""
        return list(np.gradient(self.data))

    def like(self, data: np.ndarray) -> "Image":
        """Put other `data` on this grid."""
        return Image(data, self.affine)

    def frame(self, index: int) -> "Image":
        """Take one volume of a 4D image."""
        return self.like(np.ascontiguousarray(self.data[..., index]))

    def points(self, where: np.ndarray | None = None) -> np.ndarray:
        """Give the positions (n, 3) of all voxels, or of those `where`, as `data[where]`."""
        where = np.ones(self.shape, bool) if where is None else where
        return apply_affine(self.affine, np.argwhere(where))

    def voxels(self, points: np.ndarray) -> np.ndarray:
        """Give the fractional voxel indices (3, n) of `points`."""
        inverse = np.linalg.inv(self.affine)
        return inverse[:3, :3] @ points.T + inverse[:3, 3:]

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Tell which `points` (n, 3) lie within the grid."""
        voxels = self.voxels(points)
        return ((voxels >= -0.5) & (voxels <= np.array(self.shape)[:, None] - 0.5)).all(axis=0)

    def at(self, points: np.ndarray, order: int = 1) -> np.ndarray:
        """Interpolate at `points` (n, 3), zero outside. Order 0 is for labels, and 3 is cubic."""
        values = ndimage.map_coordinates(
            self.data, self.voxels(points), order=order, mode="nearest"
        )
        return values * self.covers(points)

    def frames_at(self, points: np.ndarray) -> np.ndarray:
        """Interpolate all frames at `points`, as (n, frames); outside, the border is continued."""
        voxels, frames = self.voxels(points), np.moveaxis(self.data, -1, 0)
        values = [ndimage.map_coordinates(one, voxels, order=1, mode="nearest") for one in frames]
        return np.column_stack(values)

    def smoothed(self, sigma_mm: ArrayLike) -> "Image":
        """Blur with a Gaussian."""
        sigma = np.asarray(sigma_mm) / self.spacing
        return self.like(ndimage.gaussian_filter(self.data, sigma, output=np.float32, truncate=3))

    def thinned(self, step: ArrayLike) -> "Image":
        """Take every `step`-th voxel along each axis."""
        x, y, z = np.broadcast_to(step, 3)
        data = np.ascontiguousarray(self.data[::x, ::y, ::z])
        return Image(data, self.affine @ np.diag([x, y, z, 1]))

    def spread_over(self, grid: "Image") -> np.ndarray:
        """Interpolate linearly to a parallel `grid`, an axis at a time. The border is continued."""
        data, to_voxels = self.data.astype(np.float32), np.linalg.inv(self.affine) @ grid.affine
        for axis, size in enumerate(self.shape):
            where = to_voxels[axis, axis] * np.arange(grid.shape[axis]) + to_voxels[axis, 3]
            weights = 1 - np.abs(np.arange(size)[:, None] - where.clip(0, size - 1))
            data = np.tensordot(data, weights.clip(0).astype(np.float32), (0, 0))
        return data

    def coarsened(self, voxel_mm: float) -> "Image":
        """Blur and thin to voxels of about `voxel_mm`; an axis at a time, for speed."""
        image = self
        for axis, spacing in zip(np.eye(3, dtype=int), self.spacing, strict=True):
            step = max(1, int(voxel_mm / spacing + 0.25))
            sigma = np.sqrt(max(0, voxel_mm**2 - spacing**2)) / 2
            image = image.smoothed(sigma * axis).thinned(1 + (step - 1) * axis)
        return image

    def detail(self, sigma_mm: float) -> "Image":
        """Keep the structures of about this size, as a difference of two blurs."""
        step = np.maximum(1, sigma_mm / self.spacing).astype(int)
        blurred = self.smoothed(sigma_mm).thinned(step)
        return blurred.like(blurred.data - blurred.smoothed(2.5 * sigma_mm).data)

    def cropped(self, box: tuple[slice, ...]) -> "Image":
        """Cut out a box of voxels, which keep their positions."""
        corner = from_matvec(np.eye(3), [side.start for side in box])
        return Image(np.ascontiguousarray(self.data[box]), self.affine @ corner)

    def padded(self, margin_mm: float) -> "Image":
        """Add a border of zeros."""
        margins = np.ceil(margin_mm / self.spacing).astype(int)
        data = np.pad(self.data, margins[:, None])
        return Image(data, self.affine @ from_matvec(np.eye(3), -margins))

    def box_around(self, margin_mm: float) -> tuple[slice, ...]:
        """Find the slices that hold all non-zero voxels, with a margin."""
        (tight,) = ndimage.find_objects((self.data > 0).view(np.uint8))
        margins = np.ceil(margin_mm / self.spacing).astype(int)
        return tuple(
            slice(max(0, side.start - margin), min(size, side.stop + margin))
            for side, margin, size in zip(tight, margins, self.shape, strict=True)
        )

    def resampled(self, grid: "Image", transform: np.ndarray = IDENTITY, order: int = 1) -> "Image":
        """Resample to `grid`. `transform` takes a point of the grid to a point of this image."""
        matrix = np.linalg.inv(self.affine) @ transform @ grid.affine
        # Rounding must not push a border voxel out of the image.
        matrix = matrix.round(9)
        return grid.like(ndimage.affine_transform(self.data, matrix, 0, grid.shape, order=order))

    def antialiased(self, grid: "Image") -> "Image":
        """Blur just enough for resampling to a much coarser `grid`."""
        target = grid.spacing.min()
        excess = np.where(target > 1.4 * self.spacing, target**2 - self.spacing**2, 0)
        return self.smoothed(np.sqrt(excess) / FWHM_PER_SIGMA) if excess.any() else self

    def nonzero_nearby(self) -> "Image":
        """Mask where there is data.

        Padding and a defacer's cut are zero throughout, and noise is not.
        """
        closed = self.data != 0
        for combine, axis in product((np.logical_or, np.logical_and), range(3)):
            rows = np.moveaxis(closed, axis, 0)  # a view; ten times as fast as SciPy's closing
            combine(rows[1:], rows[:-1], out=rows[1:])
            combine(rows[:-1], rows[1:], out=rows[:-1])
        return self.like(closed)

    def filled(self, where: np.ndarray, values: np.ndarray) -> "Image":
        """Make an image on this grid with `values` at the voxels `where`, and zero elsewhere."""
        data = np.zeros((*self.shape, *values.shape[1:]), values.dtype)
        data[where] = values
        return self.like(data)

    def distance_outside(self) -> np.ndarray:
        """Give the millimetres from each voxel to the nearest non-zero one."""
        return ndimage.distance_transform_edt(self.data == 0, self.spacing)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Apply a soft threshold: 0 up to `low`, 1 from `high`, and linear between."""
    return ((values - low) / (high - low)).clip(0, 1)


def largest_solid(mask: np.ndarray) -> np.ndarray:
    """Keep the largest connected part of `mask`, with its holes filled."""

    def largest(voxels: np.ndarray) -> np.ndarray:
        parts, count = ndimage.label(voxels)
        return parts == 1 + np.bincount(parts.ravel())[1:].argmax() if count else voxels

    return ~largest(np.pad(~largest(mask), 1, constant_values=True))[1:-1, 1:-1, 1:-1]
