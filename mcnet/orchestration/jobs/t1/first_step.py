"""What a baseline and a follow-up share: opening the scan, and storing its geometry."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import save_linear
from mcnet.imaging.scan import RawScan, read_t1
from mcnet.imaging.t1 import acpc
from mcnet.imaging.t1.geometry import MIN_COVERAGE, Geometry, imaged_shares, template_interior
from mcnet.imaging.templates import bundled
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status

QC_REGIONS = 90  # AAL's cerebral ones judge the field of view, whichever atlas is measured


def try_in_turn(job: Job, step: Callable[[Job], None]) -> None:
    """Do a visit's first `step` on its chosen T1 or, while that fails, on its next."""
    for _ in job.context["scans"][1:]:
        try:
            return step(job)
        except ScanError as error:
            job.status = Status(passed_over=[*job.status.passed_over, str(error)])
    return step(job)


def open_head(job: Job) -> tuple[Image, acpc.HeadPose]:
    """Read the job's T1, find the head in it, and judge both."""
    with tempfile.TemporaryDirectory() as scratch:
        path = job.scan
        if path.is_dir():
            from mcnet.imaging.dicom_conversion import convert  # slow to import

            path = Path(scratch) / f"{path.name}.nii"
            job.status.warnings += convert(job.scan, path)[1]
        scan = read_t1(raw := RawScan(path))
    job.status.warnings += raw.warnings
    job.status.judge("voxel_mm", scan.spacing.max())
    fit, stripped = acpc.find_head(scan)
    job.status.judge("head_fit", fit.correlation)
    job.status.record("skull_stripped", stripped)
    pose = acpc.refine_pose(scan, fit.transform, stripped)
    job.status.judge("head_size_ml", pose.size_mm3 / 1000)
    return scan, pose


def store_geometry(
    job: Job, scan: Image, to_scan: np.ndarray, scaling: np.ndarray, stripped: bool
) -> None:
    """Judge the field of view, and write the transform, the imaged part and the geometry."""
    imaged = acpc.imaged_part(scan, to_scan @ scaling, stripped)
    shares = imaged_shares(imaged, bundled("aal"), QC_REGIONS)
    brain_share = float(imaged.data[template_interior().data].mean())
    job.status.record("least_coverage", shares.min())
    job.status.judge("t1/regions_in_view", (shares >= MIN_COVERAGE).sum())
    job.status.judge("brain_in_view", brain_share)
    save_linear(to_scan, job.outputs["rigid"])
    imaged.save(job.outputs["imaged"])
    Geometry(scaling, stripped, brain_share).save(job.outputs["geometry"])
