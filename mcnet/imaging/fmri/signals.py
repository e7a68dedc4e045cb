"""A BOLD run's regional signals and noise voxels. The atlas comes to the data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage, sparse

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_means
from mcnet.imaging.tissue_maps import CSF, GREY, WHITE

MIN_REGION_COVERAGE = 0.5
MAX_NOISE_VOXELS = 3000  # of each tissue: plenty for a few principal components


@dataclass(frozen=True)
class Signals:
    """The raw signals of one run."""

    regions: np.ndarray  # (volumes, regions), NaN for a region that is mostly out of view
    coverage: np.ndarray  # (regions,)
    whole_brain: np.ndarray  # (volumes,)
    white: np.ndarray  # (volumes, voxels) of deep white matter
    csf: np.ndarray  # (volumes, voxels) of the ventricles


def extract_signals(
    frames: Iterator[Image],
    motion: list[np.ndarray],
    reference: Image,
    to_bold: np.ndarray,
    anatomy: Anatomy,
) -> Signals:
    """Take regional means, weighted by grey matter, and noise voxels from each moved volume."""
    inside, count = anatomy.mask.data, len(anatomy.atlas.regions)
    points = apply_affine(to_bold, anatomy.labels.points(inside))
    labels, tissues = anatomy.labels.data[inside], anatomy.tissues.data[inside]
    # The BOLD voxel that each T1 voxel falls in.
    voxel = np.ravel_multi_index(
        tuple(reference.voxels(points).round().astype(int)), reference.shape, mode="clip"
    )
    in_view = reference.covers(points)
    brightness = reference.data.ravel()[voxel]
    usable = in_view & (brightness > 0.25 * np.median(brightness[in_view]))  # not dropped out
    coverage = np.nan_to_num(region_means(labels, usable, tissues[:, GREY], count))

    voxels, column = np.unique(voxel[usable], return_inverse=True)
    labels, tissues = labels[usable], tissues[usable]
    shape = (count + 1, len(voxels))
    averaging = sparse.csr_array((tissues[:, GREY], (labels, column)), shape)[1:]
    totals = np.where(coverage >= MIN_REGION_COVERAGE, averaging.sum(axis=1), np.nan)

    deep = (anatomy.mask.smoothed(5).data > 0.97)[inside][usable]
    white, csf = (_purest(tissues[:, tissue] * deep, column) for tissue in (WHITE, CSF))
    centres = apply_affine(
        reference.affine, np.transpose(np.unravel_index(voxels, reference.shape))
    )
    rows = []
    for frame, transform in zip(frames, motion, strict=True):
        where = frame.voxels(apply_affine(transform, centres))
        values = ndimage.map_coordinates(frame.data, where, order=1, mode="nearest")
        rows.append((averaging @ values / totals, values.mean(), values[white], values[csf]))
    regions, whole_brain, in_white, in_csf = map(np.array, zip(*rows, strict=True))
    return Signals(regions, coverage, whole_brain, in_white, in_csf)


def _purest(probability: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Pick the BOLD voxels most filled by a tissue, since grey matter in them is real signal."""
    share = np.bincount(column, probability) / np.bincount(column)
    count = np.clip((share > 0.97).sum() // 2, 10, MAX_NOISE_VOXELS)
    return np.argsort(-share, kind="stable")[:count]
