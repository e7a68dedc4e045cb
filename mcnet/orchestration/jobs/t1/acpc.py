"""AC-PC correction."""

from mcnet.imaging.t1.acpc import acpc_grid, set_upright
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.jobs.t1.first_step import open_head, store_geometry, try_in_turn


def run(job: Job) -> None:
    """Write the upright head, with its transform and geometry."""
    try_in_turn(job, _align)


def _align(job: Job) -> None:
    scan, pose = open_head(job)
    store_geometry(job, scan, pose.rigid, pose.scaling, pose.stripped)
    head = set_upright(scan, pose.rigid, acpc_grid(job.settings.t1.voxel_mm), pose.stripped)
    head.save(job.outputs["head"], step=0.5)
