"""What a baseline and a follow-up share: opening the scan, and storing its geometry."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging import acpc
from mcnet.imaging.image import Image
from mcnet.imaging.scan import RawScan, read_t1
from mcnet.imaging.transforms import save_linear
from mcnet.jobs.job import Job
from mcnet.regions import CEREBRAL_REGIONS
from mcnet.status import Limits, Status, at_least, at_most

MIN_COVERAGE = 0.99
VOXEL = at_most("voxel_mm", 2.05, 4, "the slices are too thick for volumetry; use a 3D T1")
HEAD_FIT = at_least(
    "head_fit",
    0.55,
    0.45,
    "it does not look like a T1 of a whole head or brain; check the scan and its header",
)
HEAD_SIZE = Limits(
    "head_size_ml", (950, 2100), (750, 2600), "the head's size is odd; check the voxel size"
)
REGIONS_IN_VIEW = at_least(
    "regions_in_view", 90, 60, "the field of view cuts regions, which are n/a; check the export"
)
BRAIN_IN_VIEW = at_least(
    "brain_in_view", MIN_COVERAGE, 0.6, "the field of view cuts the brain, whose totals are n/a"
)


@dataclass(frozen=True)
class Geometry:
    scaling: np.ndarray  # from the template to AC-PC space
    stripped: bool  # whether the scan came without its skull
    in_view: np.ndarray  # whether each cerebral region was imaged whole
    brain_in_view: float  # the share of the brain that was imaged

    @classmethod
    def load(cls, path: Path) -> "Geometry":
        stored = json.loads(path.read_text())
        return cls(**stored | {name: np.array(stored[name]) for name in ("scaling", "in_view")})

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self), default=np.ndarray.tolist))


def try_in_turn(job: Job, step: Callable[[Job], None]) -> None:
    """Do a visit's first `step` on its chosen T1 or, while that fails, on its next."""
    for _ in job.context["scans"][1:]:
        try:
            return step(job)
        except ScanError as error:
            job.status = Status(passed_over=[*job.status.passed_over, str(error)])
    return step(job)


def open_head(job: Job) -> tuple[Image, acpc.HeadPose]:
    with tempfile.TemporaryDirectory() as scratch:
        path = job.scan
        if path.is_dir():
            from mcnet.imaging.convert import convert  # slow to import

            path = Path(scratch) / f"{path.name}.nii"
            job.status.warnings += convert(job.scan, path)[1]
        scan = read_t1(raw := RawScan(path))
    job.status.warnings += raw.warnings
    job.status.judge(VOXEL, scan.spacing.max())
    fit, stripped = acpc.find_head(scan)
    job.status.judge(HEAD_FIT, fit.correlation)
    job.status.record("skull_stripped", stripped)
    pose = acpc.refine_pose(scan, fit.transform, stripped)
    job.status.judge(HEAD_SIZE, pose.size_mm3 / 1000)
    return scan, pose


def store_geometry(
    job: Job, scan: Image, to_scan: np.ndarray, scaling: np.ndarray, stripped: bool
) -> None:
    regions, brain = acpc.coverage(scan, to_scan @ scaling, stripped)
    regions = regions[: len(CEREBRAL_REGIONS)]
    in_view = regions >= MIN_COVERAGE
    job.status.record("least_coverage", regions.min())
    job.status.judge(REGIONS_IN_VIEW, in_view.sum())
    job.status.judge(BRAIN_IN_VIEW, brain)
    save_linear(to_scan, job.outputs["rigid"])
    Geometry(scaling, stripped, in_view, brain).save(job.outputs["geometry"])
