"""Slices with overlays, for checking by eye. Nothing beyond the scalp is drawn, so no face is."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
from nibabel.affines import apply_affine
from numpy.typing import ArrayLike
from scipy import ndimage

from mcnet.imaging.image import IDENTITY, Image
from mcnet.imaging.t1.acpc import GRID_HIGH_MM, GRID_LOW_MM
from mcnet.imaging.tissue_maps import GREY, WHITE, brain_mask

# The axis that each slice cuts, and where in AC-PC millimetres.
CUTS = ((2, -12), (2, 10), (2, 38), (1, -20), (1, -55), (0, -24), (0, 4))
MARGIN_MM = 12
RED, BLUE, YELLOW = (255, 60, 60), (70, 200, 255), (255, 230, 0)
PALETTE = np.random.default_rng(3).uniform(40, 255, (117, 3))


def _mosaic_points() -> np.ndarray:
    """Give the AC-PC position (rows, columns, 3) of each pixel.

    The person's left is on the left.
    """
    tiles = []
    for axis, position in CUTS:
        across, up = (other for other in range(3) if other != axis)
        middle = (GRID_LOW_MM[up] + GRID_HIGH_MM[up]) // 2
        columns = np.arange(GRID_LOW_MM[across], GRID_HIGH_MM[across])
        tile = np.full((208, len(columns), 3), float(position))
        tile[..., across], tile[..., up] = np.meshgrid(columns, middle + np.arange(104, -104, -1))
        tiles.append(tile)
    return np.hstack(tiles)


def slices(image: Image, transform: np.ndarray = IDENTITY, order: int = 1) -> np.ndarray:
    """Sample a row of slices (rows, columns); `transform` takes AC-PC space to `image`."""
    points = _mosaic_points()
    values = image.at(apply_affine(transform, points.reshape(-1, 3)), order)
    return values.reshape(points.shape[:2])


def draw_anatomy(
    head: Image, tissues: Image, labels: Image, lesions: Image, hippocampus: Image, path: Path
) -> None:
    """Draw three rows: outlines of brain and hippocampi; grey matter and lesions; the atlas."""
    mask = slices(brain_mask(tissues), order=0) > 0
    plain = _greyscale(slices(head), mask)
    outlines = _outlined(_outlined(plain, mask, RED), slices(hippocampus) > 0.5, BLUE)
    grey = _tinted(plain, slices(tissues.frame(GREY)), RED)
    regions = slices(labels, order=0)
    atlas = _tinted(plain, regions > 0, PALETTE[regions % len(PALETTE)])
    _save([outlines, _tinted(grey, slices(lesions), YELLOW), atlas], path)


def draw_alignment(image: Image, transform: np.ndarray, tissues: Image, path: Path) -> None:
    """Draw a PET or BOLD image under the outlines of the T1's brain and white matter."""
    mask = slices(brain_mask(tissues), order=0) > 0
    white = ndimage.gaussian_filter(slices(tissues.frame(WHITE)), 1) > 0.5
    plain = _greyscale(slices(image, transform), mask)
    _save([_outlined(_outlined(plain, white, BLUE), mask, RED)], path)


def _greyscale(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    near = ndimage.distance_transform_edt(~mask) < MARGIN_MM
    brightness = (235 * near * values / np.percentile(values[mask], 99.5)).clip(0, 255)
    return np.repeat(brightness[..., None], 3, axis=-1)


def _tinted(pixels: np.ndarray, share: np.ndarray, colour: ArrayLike) -> np.ndarray:
    return pixels + 0.45 * share[..., None] * (np.asarray(colour) - pixels)


def _outlined(pixels: np.ndarray, region: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    return np.where((region & ~ndimage.binary_erosion(region))[..., None], colour, pixels)


def _save(rows: list[np.ndarray], path: Path) -> None:
    picture = PIL.Image.fromarray(np.vstack(rows).astype(np.uint8))
    PIL.ImageDraw.Draw(picture).text((4, 4), "L", fill="white")
    picture.save(path, quality=80, method=2)
