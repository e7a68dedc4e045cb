"""Co-registration of a BOLD run to its T1."""

from mcnet.errors import ScanError
from mcnet.imaging.fmri import bold
from mcnet.imaging.image import Image
from mcnet.imaging.scan import RawScan
from mcnet.orchestration.jobs.coregistration import fit_to_t1
from mcnet.orchestration.jobs.job import Job

MIN_STEADY_VOLUMES = 20


def run(job: Job) -> None:
    """Write the transform from the T1 to the run's reference volume, and a picture of the fit."""
    if "anchor_status" not in job.inputs:
        raise ScanError(bold.NO_T1)
    job.require_anchor("T1")
    open_run(job)
    fit_to_t1(job, "bold", Image.load(job.inputs["reference"]), bold.CONTRAST, bold.BLUR_MM)


def open_run(job: Job) -> tuple[RawScan, float]:
    """Open the run without its empty last volumes, and give its repetition time in seconds."""
    scan = RawScan(job.scan)
    scan.frames -= int(job.status.metrics["empty_volumes"])
    repetition_time_s = bold.repetition_time(job.sidecar, scan.seconds_per_frame)
    job.status.record("repetition_time", repetition_time_s)
    if scan.frames - job.status.metrics["non_steady_volumes"] < MIN_STEADY_VOLUMES:
        raise ScanError(f"{scan.path.name} has only {scan.frames} volumes; supply the whole run")
    return scan, repetition_time_s
