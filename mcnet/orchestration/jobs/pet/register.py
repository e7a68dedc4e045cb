"""A PET's frames averaged, and co-registered to its T1."""

from mcnet.catalogue.tracers import TRACERS
from mcnet.imaging.pet.frames import average_frames, frame_weights
from mcnet.imaging.scan import RawScan
from mcnet.orchestration.jobs.coregistration import fit_to_t1
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the average of the frames, its transform, and a picture of the fit."""
    job.require_anchor("T1")
    tracer, scan = TRACERS[job.params["tracer"]], RawScan(job.scan)
    window_minutes = getattr(job.settings, tracer.section).window_minutes
    weights, warnings = frame_weights(scan.frames, job.sidecar, window_minutes)
    image = average_frames(scan, weights)
    job.status.warnings += scan.warnings + warnings
    fit = fit_to_t1(job, "pet", image, tracer.contrast, tracer.blur_mm)
    job.status.judge("stretch_gain", fit.stretch_gain)
    image.save(job.outputs["average"])
