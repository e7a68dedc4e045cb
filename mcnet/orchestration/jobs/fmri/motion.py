"""Head motion in a BOLD run. It needs no T1, so every readable run gets its motion confounds."""

import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging.fmri import bold, confounds
from mcnet.imaging.scan import RawScan
from mcnet.orchestration.jobs.job import Job
from mcnet.tables.own import write_table

MIN_VOLUMES = 3
SETTLING_VOLUMES = 50  # looked at, as fMRIPrep does, to find those before the steady state


def run(job: Job) -> None:
    """Write the run's reference volume and its motion confounds."""
    scan = RawScan(job.scan)
    if scan.frames < MIN_VOLUMES:
        raise ScanError(f"{scan.path.name} has {scan.frames} volumes; supply the whole run")
    means = [scan.frame(index).data.mean() for index in range(min(scan.frames, SETTLING_VOLUMES))]
    non_steady = confounds.count_non_steady(np.array(means))
    reference = bold.make_reference(scan, non_steady)
    reference.save(job.outputs["reference"])

    parameters = bold.track_motion(scan, reference, non_steady)
    job.status.warnings += scan.warnings
    job.status.record("empty_volumes", scan.frames - len(parameters))
    write_table(confounds.motion_confounds(parameters, non_steady), job.outputs["motion"])
    job.status.record("non_steady_volumes", non_steady)
