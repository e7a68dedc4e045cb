"""Filtering and confound regression of regional time series."""

import numpy as np
import pandas as pd

from mcnet.qc.limits import at_least, at_most
from mcnet.qc.status import Status
from mcnet.settings import Settings

MOVING_MM = 0.5


def nuisance_columns(names: list[str], motion_terms: int) -> list[str]:
    """Pick the columns of a confounds table that are regressed out.

    Its motion terms come in sixes.
    """
    motion = [name for name in names if name.startswith(("trans_", "rot_"))]
    return motion[:motion_terms] + [name for name in names if name.startswith("a_comp_cor")]


def clean(
    series: np.ndarray,
    repetition_time_s: float,
    high_pass_hz: float,
    low_pass_hz: float | None = None,
    confounds: np.ndarray | None = None,
) -> np.ndarray:
    """Clean and z-score (volumes, regions). A constant or incomplete region comes back as NaN.

    It is one step: the confounds pass the same filter, so that neither undoes the other.
    """
    from nilearn import signal  # slow to import

    usable = np.isfinite(series).all(axis=0) & (np.ptp(series, axis=0) > 0)
    if confounds is not None:
        confounds = confounds[:, np.ptp(confounds, axis=0) > 0]
    cleaned = np.full(series.shape, np.nan)
    if usable.any():
        cleaned[:, usable] = signal.clean(
            series[:, usable],
            confounds=confounds,
            t_r=repetition_time_s,
            high_pass=high_pass_hz,
            low_pass=low_pass_hz if low_pass_hz and low_pass_hz < 0.5 / repetition_time_s else None,
            standardize="zscore_sample",
            # Three periods of padding, or the filter rings through the first and last windows.
            butterworth__padlen=min(len(series) - 1, round(3 / high_pass_hz / repetition_time_s)),
            butterworth__padtype="even",
        )
    return cleaned


def clean_run(
    series: pd.DataFrame, confounds: pd.DataFrame, status: Status, settings: Settings
) -> pd.DataFrame:
    """Judge a run's motion and length, then clean its signals (volumes, regions).

    Volumes before the steady state are dropped. Raises `ScanError` if the run fails.
    """
    fmri, repetition_time_s = settings.fmri, status.metrics["repetition_time"]
    steady = slice(int(status.metrics["non_steady_volumes"]), None)
    series, confounds = series[steady], confounds[steady]
    steps, duration_s = confounds["framewise_displacement"][1:], len(series) * repetition_time_s

    mean, share = fmri.max_mean_fd_mm, fmri.max_moving_share
    moved = "the head moved much; the limit is the setting fmri."
    status.judge_by(at_most(0.6 * mean, mean, moved + "max_mean_fd_mm"), "mean_fd_mm", steps.mean())
    moving = at_most(share / 2, share, moved + "max_moving_share")
    status.judge_by(moving, "moving_share", (steps > MOVING_MM).mean())
    judge_length(status, duration_s, settings.shortest_run_s)

    nuisance = confounds[nuisance_columns(list(confounds), fmri.motion_terms)].fillna(0)
    band = (settings.high_pass_hz, fmri.band_hz[1])
    in_band = 2 * (min(band[1], 0.5 / repetition_time_s) - band[0]) * duration_s
    status.judge("degrees_of_freedom", in_band - nuisance.shape[1])
    cleaned = clean(series.to_numpy(), repetition_time_s, *band, confounds=nuisance.to_numpy())
    return pd.DataFrame(cleaned, columns=series.columns)


def judge_length(status: Status, duration_s: float, shortest_s: float) -> None:
    """Fail a run that is too short."""
    short = "the run is too short; see the settings fmri.min_seconds and dfc.window_s"
    status.judge_by(at_least(shortest_s, shortest_s, short), "seconds", duration_s)
