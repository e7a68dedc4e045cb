"""Linear transforms and warps, stored as ANTs and ITK store them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec

from mcnet.imaging.image import Image

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
FLIP = np.array([-1, -1, 1], np.float32)

PointMap = Callable[[np.ndarray], np.ndarray]  # from points (n, 3) to points, in millimetres


def save_linear(transform: np.ndarray, path: Path) -> None:
    """Write a (4, 4) transform of RAS points as an ITK text file."""
    lps = RAS_TO_LPS @ transform @ RAS_TO_LPS
    numbers = " ".join(map(str, [*lps[:3, :3].ravel(), *lps[:3, 3]]))
    path.write_text(
        "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
        f"Parameters: {numbers}\nFixedParameters: 0 0 0\n"
    )


def load_linear(path: Path) -> np.ndarray:
    """Read what `save_linear` wrote."""
    numbers = np.array(path.read_text().splitlines()[3].split()[1:], float)
    return RAS_TO_LPS @ from_matvec(numbers[:9].reshape(3, 3), numbers[9:]) @ RAS_TO_LPS


@dataclass(frozen=True)
class Warp:
    """A displacement field. Calling it moves points (n, 3)."""

    field: Image  # (x, y, z, 3): how far each point moves, in RAS millimetres

    @classmethod
    def load(cls, path: Path) -> "Warp":
        """Read a displacement field as ANTs stores it."""
        image = Image.load(path)
        return cls(image.like(image.data[:, :, :, 0] * FLIP))

    @classmethod
    def sampled(cls, mapping: PointMap, grid: Image) -> "Warp":
        """Sample any `mapping`, such as a chain of transforms, as one warp on `grid`."""
        points = grid.points()
        shifts = (mapping(points) - points).astype(np.float32)
        return cls(grid.like(shifts.reshape(*grid.shape, 3)))

    def save(self, path: Path) -> None:
        """Write the field as ANTs stores it."""
        # Rounding to 1/128 mm halves the compressed size.
        lps = ((self.field.data * FLIP * 128).round() / 128).astype(np.float32)
        nifti = self.field.like(lps[:, :, :, None]).nifti()
        nifti.header.set_intent("vector")
        nib.save(nifti, path)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Move `points` (n, 3)."""
        return points + self.field.frames_at(points)

    def after(self, first: "Warp") -> "Warp":
        """Compose `first` and then this warp into one, on the grid of `first`."""
        return Warp.sampled(lambda points: self(first(points)), first.field)

    def jacobian(self) -> Image:
        """Tell by what factor the warp changes the volume around each voxel."""
        (a, b, c), (d, e, f), (g, h, i) = (
            np.gradient(self.field.data[..., axis], *self.field.spacing.tolist())
            for axis in range(3)
        )
        a, e, i = a + 1, e + 1, i + 1
        return self.field.like(a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
