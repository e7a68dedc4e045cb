"""Co-registration of a BOLD run to its T1; its regional signals and confounds."""

import shutil

import numpy as np
import pandas as pd

from mcnet.errors import ScanError
from mcnet.imaging import bold, confounds
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.coregister import BOLD_CONTRAST, coregister
from mcnet.imaging.image import Image
from mcnet.imaging.motion import PARAMETERS, MotionTracker, from_parameters
from mcnet.imaging.picture import draw_alignment
from mcnet.imaging.scan import RawScan
from mcnet.imaging.transforms import save_linear
from mcnet.jobs.coregistration import judge_fit
from mcnet.jobs.job import Job
from mcnet.regions import ALL_REGIONS
from mcnet.status import at_least
from mcnet.tables import read_own_table, write_table

BLUR_MM = 1.5
MIN_STEADY_VOLUMES = 20
NO_T1 = "the person has no T1 near it; add one, or raise study.t1_tolerance_days"
FIT = at_least("t1_fit", 0.45, 0.4, "it fits the T1 poorly; check that both are the same person's")
REGIONS_IN_VIEW = at_least(
    "regions_in_view", 110, 70, "regions are out of view or without signal, and are n/a"
)


def run(job: Job) -> None:
    shutil.copyfile(job.inputs["motion"], job.outputs["confounds"])  # stands if the rest fails
    if "anchor_status" not in job.inputs:
        raise ScanError(NO_T1)
    job.require_anchor("T1")
    scan, sidecar = RawScan(job.scan), job.sidecar
    scan.frames -= int(job.status.figures["empty_volumes"])
    seconds = bold.repetition_time(sidecar, scan.seconds_per_frame)
    job.status.record("repetition_time", seconds)
    non_steady = int(job.status.figures["non_steady_volumes"])
    if scan.frames - non_steady < MIN_STEADY_VOLUMES:
        raise ScanError(f"{scan.path.name} has only {scan.frames} volumes; supply the whole run")

    reference = Image.load(job.inputs["reference"])
    anatomy = Anatomy.load(job.inputs["labels"], job.inputs["tissues"]).cropped(16)
    fit = coregister(reference, anatomy, BOLD_CONTRAST, BLUR_MM)
    save_linear(fit.transform, job.outputs["rigid"])
    draw_alignment(reference, fit.transform, anatomy, job.outputs["picture"])
    judge_fit(job.status, FIT, fit, reference, anatomy, BOLD_CONTRAST, BLUR_MM)

    table = read_own_table(job.inputs["motion"])
    centre = MotionTracker(reference, bold.MOTION_SIGMA_MM).centre
    motion = [from_parameters(row, centre) for row in table[PARAMETERS].to_numpy()]
    frames = bold.timed_frames(scan, bold.slice_delays(scan, sidecar, seconds), non_steady)
    signals = bold.extract_signals(frames, motion, reference, fit.transform, anatomy)
    tissue = confounds.tissue_confounds(signals.white, signals.csf, non_steady, seconds)
    table = table.join(tissue).assign(global_signal=signals.whole_brain)
    write_table(table, job.outputs["confounds"])
    write_table(pd.DataFrame(signals.regions, columns=ALL_REGIONS), job.outputs["raw_series"])
    job.status.record("least_coverage", signals.coverage.min())
    job.status.judge(REGIONS_IN_VIEW, np.isfinite(signals.regions[0]).sum())
