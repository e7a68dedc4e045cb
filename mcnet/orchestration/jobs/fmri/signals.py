"""A BOLD run's regional signals and confounds."""

import shutil

import numpy as np
import pandas as pd

from mcnet.catalogue.atlases import ATLASES
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.fmri import bold, confounds
from mcnet.imaging.fmri.signals import extract_signals
from mcnet.imaging.image import Image
from mcnet.imaging.registration.motion import PARAMETERS, MotionTracker, from_parameters
from mcnet.imaging.registration.transforms import load_linear
from mcnet.orchestration.jobs.fmri.register import open_run
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status
from mcnet.tables.own import read_own_table, write_table


def run(job: Job) -> None:
    """Write the raw regional time series, and the confounds of motion and tissue."""
    shutil.copyfile(job.inputs["motion"], job.outputs["confounds"])  # stands if the rest fails
    job.status = Status.load(job.inputs["fit_status"])
    if job.status.failure:
        return
    job.require_anchor("T1")
    (scan, repetition_time_s), atlas = open_run(job), ATLASES[job.params["atlas"]]
    non_steady = int(job.status.metrics["non_steady_volumes"])
    reference, to_bold = Image.load(job.inputs["reference"]), load_linear(job.inputs["rigid"])
    anatomy = Anatomy.load(job.inputs["labels"], job.inputs["tissues"], atlas).cropped()

    table = read_own_table(job.inputs["motion"])
    centre = MotionTracker(reference, bold.MOTION_SIGMA_MM).centre
    motion = [from_parameters(row, centre) for row in table[PARAMETERS].to_numpy()]
    delays = bold.slice_delays(scan, job.sidecar, repetition_time_s)
    frames = bold.timed_frames(scan, delays, non_steady)
    signals = extract_signals(frames, motion, reference, to_bold, anatomy)
    tissue = confounds.tissue_confounds(signals.white, signals.csf, non_steady, repetition_time_s)
    write_table(
        table.join(tissue).assign(global_signal=signals.whole_brain), job.outputs["confounds"]
    )
    write_table(pd.DataFrame(signals.regions, columns=atlas.regions), job.outputs["raw_series"])
    job.status.record("least_coverage", signals.coverage.min())
    job.status.judge("bold/regions_in_view", np.isfinite(signals.regions[0]).sum())
