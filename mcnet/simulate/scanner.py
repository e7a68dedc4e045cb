"""T1, FDG-PET and BOLD images of a simulated head, each with its own pose, bias and noise."""

from collections.abc import Callable

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.registration.motion import from_parameters
from mcnet.imaging.templates import bundled
from mcnet.simulate.head import paint, template_tissues

ToTemplate = Callable[[np.ndarray], np.ndarray]


def t1_image(to_template: ToTemplate, rng: np.random.Generator, voxel_mm: float) -> Image:
    """Simulate a T1 scan, with a bias field and noise."""
    grid = Image.box((-92, -128, -84), (92, 96, 96), voxel_mm)
    head = _viewed([bundled("colin27_head").smoothed(0.3 * voxel_mm)], to_template, grid, rng)[0]
    bias = ndimage.zoom(rng.normal(0, 0.08, (3, 3, 3)), np.divide(grid.shape, 3), order=2)
    real, imaginary = rng.normal(0, 1.5, (2, *grid.shape))
    return grid.like(np.hypot(head * np.exp(bias) + real, imaginary) * rng.uniform(4, 8))


def pet_image(to_template: ToTemplate, deficit: np.ndarray, rng: np.random.Generator) -> Image:
    """Simulate an FDG scan.

    `deficit` is the share of its uptake that each region's grey matter has lost.
    """
    _, grey, white = template_tissues()
    activity = grey.data * (1 - paint(deficit)) + 0.3 * white.data + 0.08 * _soft_tissue()
    grid = Image.box((-96, -128, -84), (96, 100, 96), 3)
    counts = _viewed([grey.like(activity).smoothed(5 / FWHM_PER_SIGMA)], to_template, grid, rng)[0]
    noise = ndimage.gaussian_filter(rng.normal(0, 0.15, grid.shape), 0.8) * np.sqrt(counts + 0.02)
    affine = grid.affine.copy()
    affine[:3, 3] += rng.uniform(-60, 60, 3)  # another scanner has another origin
    return Image((counts + noise).clip(0) * rng.uniform(3000, 9000), affine)


def bold_image(
    to_template: ToTemplate, series: np.ndarray, motion: np.ndarray, rng: np.random.Generator
) -> Image:
    """Simulate a BOLD run.

    `series` (volumes, 116) is in percent of the signal; `motion` is (volumes, 6).
    """
    csf, grey, white = template_tissues()
    resting = grey.like(1.4 * csf.data + grey.data + 0.7 * white.data + 0.1 * _soft_tissue())
    fine = Image.box((-88, -120, -76), (88, 92, 92), 2)
    sources = [resting.smoothed(1.5), grey.smoothed(1), bundled("aal")]
    still, active, labels = _viewed(sources, to_template, fine, rng)
    grid, frames = fine.thinned(2), []
    for signals, parameters in zip(np.pad(series, ((0, 0), (1, 0))), motion, strict=True):
        now = fine.like(still + active * (signals / 100).astype(np.float32)[labels])
        frames.append(
            now.resampled(grid, np.linalg.inv(from_parameters(parameters, np.zeros(3)))).data
        )
    data = np.stack(frames, axis=-1)
    return grid.like(800 * np.abs(data + 0.008 * rng.standard_normal(data.shape, np.float32)))


def head_motion(volumes: int, rng: np.random.Generator) -> np.ndarray:
    """Draw a slow drift with a few jerks, as `motion.PARAMETERS`."""
    steps = rng.normal(0, 0.02, (volumes, 6)) * np.where(rng.random((volumes, 1)) < 0.04, 10, 1)
    return steps.cumsum(axis=0) / [1, 1, 1, 60, 60, 60]


def _soft_tissue() -> np.ndarray:
    return bundled("colin27_head").thinned(2).data > 25


def _viewed(
    images: list[Image], to_template: ToTemplate, grid: Image, rng: np.random.Generator
) -> list[np.ndarray]:
    """Template images as a scanner sees them on `grid`, the head lying in a random pose."""
    pose = from_parameters(rng.uniform(-1, 1, 6) * [4, 4, 4, 0.15, 0.08, 0.08], np.zeros(3))
    points = to_template(apply_affine(pose, grid.points(np.ones(grid.shape, bool))))
    labelled = [image.data.dtype == np.uint8 for image in images]
    return [
        image.at(points, order=0 if labels else 1).reshape(grid.shape)
        for image, labels in zip(images, labelled, strict=True)
    ]
