"""A follow-up T1 onto its baseline, and through N4 as the baseline went."""

import numpy as np

from mcnet.imaging.acpc import set_upright
from mcnet.imaging.bias import correct_bias
from mcnet.imaging.followup import match_baseline, scanner_drift
from mcnet.imaging.image import Image
from mcnet.imaging.linear import rigid_part
from mcnet.jobs.job import Job
from mcnet.jobs.t1_common import Geometry, open_head, store_geometry, try_in_turn
from mcnet.status import at_least, at_most

LIKENESS = at_least(
    "likeness", 0.75, 0.6, "it is unlike the baseline; check that both are the same person's"
)
# Drift is taken out, but no scanner drifts by 2% along every axis.
SIZE_CHANGE = at_most(
    "icv_change_percent", 6, 15, "the head's size is not the baseline's; check both voxel sizes"
)


def run(job: Job) -> None:
    job.require_anchor("baseline T1")
    try_in_turn(job, align)


def align(job: Job) -> None:
    scan, pose = open_head(job)
    baseline, mask = Image.load(job.inputs["baseline"]), Image.load_mask(job.inputs["mask"])
    geometry = Geometry.load(job.inputs["baseline_geometry"])
    stretched = match_baseline(scan, pose.rigid, baseline, mask, affine=True)
    job.status.judge(LIKENESS, stretched.likeness)
    start, size = rigid_part(stretched.to_scan), np.linalg.det(stretched.to_scan)
    if not (pose.stripped or geometry.stripped):  # without a skull, drift looks like atrophy
        baseline_head = Image.load(job.inputs["baseline_head"])
        drift = scanner_drift(scan, stretched.to_scan, baseline_head, mask)
        start, size = start @ drift, np.linalg.det(drift)
    job.status.judge(SIZE_CHANGE, 100 * abs(size - 1))
    match = match_baseline(scan, start, baseline, mask)
    store_geometry(job, scan, match.to_scan, geometry.scaling, pose.stripped)
    head = set_upright(scan, match.to_scan, baseline, pose.stripped)
    correct_bias(head, geometry.scaling).save(job.outputs["corrected"], step=0.5)
