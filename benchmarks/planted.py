"""Changes with a known size, planted in a real T1 that has been through the pipeline."""

from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import fft, ndimage, optimize

from mcnet.catalogue.atlases import AAL
from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_means
from mcnet.imaging.registration.transforms import Warp, load_linear
from mcnet.imaging.tissue_maps import CSF, GREY, WHITE
from mcnet.paths import T1Files


class RealHead:
    """A scan, with its tissues and labels brought back to its own grid."""

    def __init__(self, scan: Path, output: Path, participant: str) -> None:
        files = T1Files(participant, "ses-01")
        self.image = Image.load(scan)
        self.to_acpc = np.linalg.inv(load_linear(output / files.rigid))
        tissues = Image.load(output / files.tissues)
        self.tissues = [tissues.frame(t).resampled(self.image, self.to_acpc).data for t in range(3)]
        self.labels = Image.load(output / files.labels).resampled(self.image, self.to_acpc, 0).data

    def nifti(self, data: np.ndarray) -> nib.Nifti1Image:
        return self.image.like(data.astype(np.float32)).nifti()

    def _hippocampus(self) -> tuple[np.ndarray, float]:
        """The share of each voxel that is left hippocampus, and the intensity of fluid near it."""
        region = self.labels == 1 + AAL.regions.index("Hippocampus_L")
        near = ndimage.binary_dilation(region, iterations=10) & (self.tissues[CSF] > 0.9)
        return region * self.tissues[GREY], float(np.percentile(self.image.data[near], 25))

    def with_small_hippocampus(self, loss: float) -> nib.Nifti1Image:
        """The hippocampus alone is scaled down; all else stays, and fluid fills the gap."""
        share, fluid = self._hippocampus()
        centre, stretch = np.array(ndimage.center_of_mass(share)), (1 - loss) ** (-1 / 3)

        def shrunk(data: np.ndarray) -> np.ndarray:
            return ndimage.affine_transform(
                data, np.eye(3) * stretch, centre * (1 - stretch), order=3
            )

        solid = ndimage.gaussian_filter(share, 0.5)
        new = shrunk(solid).clip(0, 1)
        gap, overlap = (solid - new).clip(0), (new - solid).clip(0)
        data, excess = self.image.data, self.image.data - fluid
        rest = excess * (1 - solid - overlap).clip(0)
        moved = fluid + rest + shrunk(excess * solid)
        return self.nifti(np.where(solid + new + gap > 1e-4, moved, data))

    def with_atrophied_hippocampus(self, loss: float) -> nib.Nifti1Image:
        """The hippocampus shrinks evenly, other tissue keeps its volume, and fluid makes it up."""
        share, _ = self._hippocampus()
        box = self.image.like(share).box_around(12)
        hippocampus, fluid = share[box], self.tissues[CSF][box]
        waves = np.ix_(*(np.pi * np.arange(size) / size for size in fluid.shape))
        squared = sum(wave**2 for wave in waves)
        grid = np.indices(fluid.shape, float)
        edge = np.minimum(grid, np.reshape(fluid.shape, (3, 1, 1, 1)) - 1 - grid).min(axis=0)
        receiving = fluid * (ndimage.distance_transform_edt(hippocampus < 0.5) < 4)
        wanted = hippocampus / hippocampus.sum() - receiving / receiving.sum()
        potential = fft.idctn(-fft.dctn(wanted) / np.where(squared > 0, squared, np.inf))
        pull = np.array(np.gradient(potential)) * hippocampus.sum() * (edge / 6).clip(0, 1)

        def moved(data: np.ndarray, size: float) -> np.ndarray:
            return ndimage.map_coordinates(data, grid + size * pull, order=3, mode="nearest")

        size = optimize.brentq(
            lambda s: moved(hippocampus, s).sum() / hippocampus.sum() - 1 + loss, 0, 1
        )
        data = self.image.data.copy()
        data[box] = moved(data[box], size)
        return self.nifti(data)

    def with_wide_ventricles(self, growth: float) -> tuple[nib.Nifti1Image, np.ndarray]:
        """Also gives the share of each cerebral region's grey matter that is left."""
        brain = sum(self.tissues) > 0.5
        deep = ndimage.distance_transform_edt(brain, self.image.spacing) > 25
        ventricles = ndimage.binary_opening(deep & (self.tissues[CSF] > 0.5))
        # The ventricles' walls move outwards, and the white matter around them gives way.
        inner, outer = (ndimage.gaussian_filter(ventricles.astype("f4"), s) for s in (2, 5))
        push = np.array(np.gradient(inner + 3 * outer))
        near = np.abs(push).max(axis=0) > 0
        start, direction = np.array(np.nonzero(near), np.float32), push[:, near]

        def moved(data: np.ndarray, size: float, order: int = 1) -> np.ndarray:
            return ndimage.map_coordinates(data, start + size * direction, np.float32, order=order)

        wanted = ventricles[near].sum() + growth * ventricles.sum()
        size = optimize.brentq(lambda s: moved(ventricles, s).sum() - wanted, 0, 30, xtol=0.02)
        data = self.image.data.copy()
        data[near] = moved(self.image.data, size, order=3)

        pull = Warp(Image(np.moveaxis(size * push, 0, -1), np.eye(4)))
        inside = (self.labels > 0) & (self.tissues[GREY] > 0)
        points = now = np.argwhere(inside).astype(float)
        for _ in range(6):
            now = points - pull.field.frames_at(now)
        left = region_means(
            self.labels[inside], 1 / pull.jacobian().at(now), self.tissues[GREY][inside], 116
        )
        return self.nifti(data), left[:90]

    def with_other_contrast(self) -> nib.Nifti1Image:
        """Another scanner: grey matter is darker against white, and edges are softer."""
        white = np.median(self.image.data[self.tissues[WHITE] > 0.9])
        return self.nifti(
            ndimage.gaussian_filter((self.image.data / white).clip(0) ** 1.35, 0.5) * white
        )
