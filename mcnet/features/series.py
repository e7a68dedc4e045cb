"""A run's regional time series on disk: a table, and a sidecar with its timing."""

import json
from pathlib import Path

import pandas as pd

from mcnet.tables.own import write_table

RUN_COLUMNS = ["participant_id", "session_id", "name", "repetition_time", "mean_fd_mm"]


def save_series(
    stem: Path, series: pd.DataFrame, repetition_time_s: float, high_pass_hz: float = 0
) -> None:
    """Write a run's signals (volumes, regions) as `stem`.tsv, and its timing as `stem`.json."""
    write_table(series, Path(f"{stem}.tsv"))
    sidecar = {"RepetitionTime": repetition_time_s, "HighPassHz": high_pass_hz}
    Path(f"{stem}.json").write_text(json.dumps(sidecar))
