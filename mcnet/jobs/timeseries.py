"""Cleaned time series of the runs that pass, and a list of them. No image is read."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from mcnet import paths
from mcnet.errors import ScanError
from mcnet.imaging.cleaning import clean, nuisance_columns
from mcnet.jobs.job import Job
from mcnet.series import RUN_COLUMNS, save_series
from mcnet.status import Status, at_least, at_most
from mcnet.study.records import Study
from mcnet.tables import read_own_table, write_table

MOVING_MM = 0.5
FREEDOM = at_least(
    "degrees_of_freedom",
    15,
    10,
    "too little is left; widen the band or lower fmri.motion_terms",
)


def run(job: Job) -> None:
    job.outputs["folder"].mkdir()
    verdicts, rows = {}, []
    for scan in Study.load(Path(paths.STUDY)).used("bold"):
        status = verdicts[scan.name] = Status.load(Path(scan.files.verdict))
        if status.failure:
            continue
        try:
            series = _cleaned(scan.files, status, job.settings)
        except ScanError as error:
            status.failure = str(error)
            continue
        seconds, path = status.figures["repetition_time"], job.outputs["folder"] / scan.name
        save_series(path, series, seconds, job.settings["high_pass_hz"])
        rows.append(
            (scan.participant, scan.session, scan.name, seconds, status.figures["mean_fd_mm"])
        )
    write_table(pd.DataFrame(rows, columns=RUN_COLUMNS), job.outputs["runs"])
    job.outputs["verdicts"].write_text(json.dumps(verdicts, default=vars))


def judge_length(status: Status, seconds: float, shortest: float) -> None:
    short = "the run is too short; see the settings fmri.min_seconds and dfc.window_s"
    status.judge(at_least("seconds", shortest, shortest, short), seconds)


def _cleaned(files: paths.BoldFiles, status: Status, settings: dict[str, Any]) -> pd.DataFrame:
    fmri, seconds = settings["fmri"], status.figures["repetition_time"]
    steady = slice(int(status.figures["non_steady_volumes"]), None)
    series = read_own_table(Path(files.raw_series))[steady]
    confounds = read_own_table(Path(files.confounds))[steady]

    steps = confounds["framewise_displacement"][1:]
    mean, share = fmri["max_mean_fd_mm"], fmri["max_moving_share"]
    moved = "the head moved much; the limit is the setting fmri."
    status.judge(at_most("mean_fd_mm", 0.6 * mean, mean, moved + "max_mean_fd_mm"), steps.mean())
    moving = at_most("moving_share", share / 2, share, moved + "max_moving_share")
    status.judge(moving, (steps > MOVING_MM).mean())
    judge_length(status, len(series) * seconds, settings["min_seconds"])

    nuisance = confounds[nuisance_columns(list(confounds), fmri["motion_terms"])].fillna(0)
    band = (settings["high_pass_hz"], fmri["band_hz"][1])
    in_band = 2 * (min(band[1], 0.5 / seconds) - band[0]) * len(series) * seconds
    status.judge(FREEDOM, in_band - nuisance.shape[1])
    cleaned = clean(series.to_numpy(), seconds, *band, confounds=nuisance.to_numpy())
    return pd.DataFrame(cleaned, columns=series.columns)
