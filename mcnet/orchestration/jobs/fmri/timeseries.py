"""Cleaned time series of the runs that pass, and a list of them. No image is read."""

import json
from pathlib import Path

import pandas as pd

from mcnet.errors import ScanError
from mcnet.features.cleaning import clean_run
from mcnet.features.series import RUN_COLUMNS, save_series
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status
from mcnet.study.records import Study
from mcnet.tables.own import read_own_table, write_table


def run(job: Job) -> None:
    """Write features/timeseries/, features/runs.tsv, and the verdict on each run."""
    job.outputs["folder"].mkdir()
    verdicts, rows = {}, []
    for scan in Study.declared(job.params["reads"]).used("bold"):
        status = verdicts[scan.name] = Status.load(Path(scan.files.verdict))
        if status.failure:
            continue
        raw = [read_own_table(Path(name)) for name in (scan.files.raw_series, scan.files.confounds)]
        try:
            series = clean_run(raw[0], raw[1], status, job.settings)
        except ScanError as error:
            status.failure = str(error)
            continue
        repetition_time_s, motion_mm = (
            status.metrics[n] for n in ("repetition_time", "mean_fd_mm")
        )
        stem = job.outputs["folder"] / scan.name
        save_series(stem, series, repetition_time_s, job.settings.high_pass_hz)
        rows.append((scan.participant, scan.session, scan.name, repetition_time_s, motion_mm))
    write_table(pd.DataFrame(rows, columns=RUN_COLUMNS), job.outputs["runs"])
    job.outputs["verdicts"].write_text(json.dumps(verdicts, default=vars))
