"""The hippocampus, by hippodeep. Its image stays empty where there is none to be trusted."""

from pathlib import Path

import numpy as np

from mcnet import paths
from mcnet.imaging.atlas import GREY
from mcnet.imaging.image import Image
from mcnet.imaging.volumes import sides
from mcnet.jobs.job import Job
from mcnet.jobs.t1_common import Geometry

PLAUSIBLE_ML = (1.0, 7.0)  # the smallest in late Alzheimer's are about 1.5
MIN_GREY_SHARE = 0.6


def run(job: Job) -> None:
    head = Image.load(job.inputs["corrected"])
    found = head.like(np.zeros_like(head.data))
    if job.settings["has_weights"]:
        from mcnet.imaging.hippocampus import find_hippocampi  # slow to import

        scaling = Geometry.load(job.inputs["geometry"]).scaling
        found = find_hippocampi(head, scaling, Path(paths.HIPPODEEP))
        erase_implausible(job, found, Image.load(job.inputs["tissues"]).frame(GREY))
    found.save(job.outputs["hippocampus"], step=1 / 255)


def erase_implausible(job: Job, hippocampi: Image, grey: Image) -> None:
    for name, side, its_grey in zip(("left", "right"), sides(hippocampi), sides(grey), strict=True):
        volume_ml = side.sum() * hippocampi.voxel_mm3 / 1000
        grey_share = (side * its_grey).sum() / (side.sum() + 1e-9)
        job.status.record(f"hippocampus_{name}_grey_share", grey_share)
        if not PLAUSIBLE_ML[0] <= volume_ml <= PLAUSIBLE_ML[1] or grey_share < MIN_GREY_SHARE:
            side[:] = 0
            job.status.warnings.append(
                f"the {name} hippocampus was not found, and is n/a; look for lesions or artefacts "
                f"(it came to {volume_ml:.1f} ml, {grey_share:.0%} of it grey matter)"
            )
