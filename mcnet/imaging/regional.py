"""Sums and means of voxels by the regions of an atlas."""

import numpy as np


def region_sums(labels: np.ndarray, values: np.ndarray, regions: int) -> np.ndarray:
    """Sum `values` under each label from 1 to `regions`. Both arrays have the same shape."""
    return np.bincount(labels.ravel(), values.ravel(), minlength=regions + 1)[1:]


def region_means(
    labels: np.ndarray, values: np.ndarray, weights: np.ndarray, regions: int
) -> np.ndarray:
    """Average `values` under each label, by `weights`. A region without weight is NaN."""
    with np.errstate(invalid="ignore"):
        return region_sums(labels, values * weights, regions) / region_sums(
            labels, weights, regions
        )
