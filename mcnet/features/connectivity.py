"""Sliding-window functional connectivity."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mcnet.tables.own import read_own_table

MAX_CORRELATION = 0.999999  # keeps Fisher's z finite


def window_starts(
    volumes: int, repetition_time_s: float, window_s: float, stride_s: float
) -> np.ndarray:
    """Find the volume nearest to each multiple of the stride at which a whole window still fits."""
    starts = np.floor(
        np.arange(0, volumes * repetition_time_s, stride_s) / repetition_time_s + 0.5
    ).astype(int)
    return starts[starts + round(window_s / repetition_time_s) <= volumes]


def sliding_connectivity(
    series: np.ndarray,
    repetition_time_s: float,
    window_s: float,
    stride_s: float,
    tapered: bool = False,
) -> np.ndarray:
    """Correlate regions in sliding windows: (volumes, regions) to Fisher z (windows, edges).

    Edges are in the order of `numpy.triu_indices`. An edge is NaN in a window where either region
    is constant or has a missing value.
    """
    length = round(window_s / repetition_time_s)
    weights = _tukey(length) if tapered else np.ones(length)
    edges = np.triu_indices(series.shape[1], 1)
    starts = window_starts(len(series), repetition_time_s, window_s, stride_s)
    result = np.empty((len(starts), len(edges[0])), np.float32)
    for row, start in enumerate(starts):
        window = series[start : start + length].astype(float)
        centred = (window - np.average(window, 0, weights)) * np.sqrt(weights)[:, None]
        unit = centred / np.where(np.ptp(window, 0) > 0, np.linalg.norm(centred, axis=0), np.nan)
        result[row] = np.arctanh((unit.T @ unit)[edges].clip(-MAX_CORRELATION, MAX_CORRELATION))
    return result


def _tukey(length: int) -> np.ndarray:
    """Flat in the middle half, with cosine flanks that stop short of zero."""
    from scipy.signal.windows import tukey  # slow to import, and not the default

    return tukey(length + 2, 0.5)[1:-1]


def write_connectivity(listing: Path, series: Path, folder: Path, dfc: dict[str, Any]) -> None:
    """Save the connectivity of each run in `listing` as `folder`/NAME.npy."""
    folder.mkdir()
    for name in read_own_table(listing)["name"]:
        signals = read_own_table(series / f"{name}.tsv").to_numpy(float)
        repetition_time_s = json.loads((series / f"{name}.json").read_text())["RepetitionTime"]
        np.save(folder / f"{name}.npy", sliding_connectivity(signals, repetition_time_s, **dfc))
