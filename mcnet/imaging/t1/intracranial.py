"""Intracranial volume: the brain's hull, and the fluid that lies between it and the skull.

In a T1 the skull's inner table is the darkest layer outside the brain. It stays where it is while
the brain, and with it any brain mask, shrinks.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import softmax

from mcnet.imaging.image import Image
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.n4 import WHITE_LEVEL

MIN_VIEW = 0.9  # a smaller cut is made up for by the template's proportions
VOXEL_MM = 2
HULL_MM = 12  # the radius of a ball that is too large for any sulcus or cistern
SEARCH_MM = np.arange(-1, 5.5, 0.5)  # outwards from the hull; further out comes the outer table
TOUCHING_MM = 2  # where the brain touches the skull, the darkest layer is this far from the hull
PATCH_POINTS = 25  # about a square centimetre, over which profiles are averaged
NOISE = 0.03  # layers that differ by less, as a share of white matter, are about as dark


def intracranial_mm3(head: Image, mask: Image) -> float:
    """Measure intracranial volume from a bias-corrected whole `head` and its brain `mask`."""
    hull = _hull(mask)
    points, normals, areas_mm2 = _surface(hull)
    profiles = np.column_stack([head.at(points + mm * normals) for mm in SEARCH_MM]) / WHITE_LEVEL
    _, patches = KDTree(points).query(points, PATCH_POINTS)
    darkest_mm = softmax(-profiles[patches].mean(axis=1) / NOISE, axis=1) @ SEARCH_MM
    fluid_mm3 = areas_mm2 @ (darkest_mm - TOUCHING_MM).clip(0)
    return hull.volume_mm3 + float(fluid_mm3)


def whole_icv_mm3(head: Image, mask: Image, geometry: Geometry) -> float:
    """Measure intracranial volume, making up for a small cut; NaN without enough of the skull."""
    if geometry.stripped or geometry.brain_in_view < MIN_VIEW:
        return np.nan
    return intracranial_mm3(head, mask) / geometry.brain_in_view


def _hull(mask: Image) -> Image:
    step = max(1, round(VOXEL_MM / mask.spacing[0]))
    coarse = mask.cropped(mask.box_around(0)).padded(HULL_MM + 4).smoothed(0.8).thinned(step)
    outside = coarse.like(coarse.data > 0.5).distance_outside() > HULL_MM
    return coarse.like(coarse.like(outside).distance_outside() > HULL_MM)


def _surface(solid: Image) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points (n, 3) on a mask's smoothed surface, their outward normals, and each one's area."""
    soft = solid.smoothed(VOXEL_MM)
    edge = solid.data & ~ndimage.binary_erosion(solid.data)
    slopes = np.column_stack([slope[edge] for slope in soft.gradient]) / solid.spacing
    steepness = np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-6
    normals = -slopes / steepness
    depth_mm = ((soft.data[edge, None] - 0.5) / steepness).clip(-VOXEL_MM, VOXEL_MM)
    areas_mm2 = solid.spacing[0] ** 2 / np.abs(normals).max(axis=1).clip(3**-0.5)
    return solid.points(edge) + depth_mm * normals, normals, areas_mm2
