"""A follow-up T1 onto its baseline, and through N4 as the baseline went."""

from mcnet.imaging.image import Image
from mcnet.imaging.longitudinal.alignment import align_to_baseline
from mcnet.imaging.t1.acpc import set_upright
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.n4 import correct_bias
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.jobs.t1.first_step import open_head, store_geometry, try_in_turn


def run(job: Job) -> None:
    """Write the follow-up in its baseline's space, with its transform and geometry."""
    job.require_anchor("baseline T1")
    try_in_turn(job, _align)


def _align(job: Job) -> None:
    scan, pose = open_head(job)
    baseline, mask = Image.load(job.inputs["baseline"]), Image.load_mask(job.inputs["mask"])
    geometry = Geometry.load(job.inputs["baseline_geometry"])
    skull = None if pose.stripped or geometry.stripped else Image.load(job.inputs["baseline_head"])
    to_scan = align_to_baseline(scan, pose.rigid, baseline, mask, skull, job.status)
    store_geometry(job, scan, to_scan, geometry.scaling, pose.stripped)
    head = set_upright(scan, to_scan, baseline, pose.stripped)
    correct_bias(head, geometry.scaling).save(job.outputs["corrected"], step=0.5)
