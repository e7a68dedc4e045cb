"""Skull stripping. A scan that came stripped keeps its own mask, as does one edited by hand."""

import json
import shutil

import numpy as np

from mcnet.checksums import checksum
from mcnet.errors import ScanError
from mcnet.imaging.atlas import template_icv_mm3
from mcnet.imaging.image import Image, largest_solid
from mcnet.imaging.skullstrip import deepbet_mask, hdbet_mask, leak_mm3
from mcnet.imaging.weights import HD_BET
from mcnet.jobs.job import Job
from mcnet.jobs.t1_common import Geometry
from mcnet.status import Limits, at_most
from mcnet.study.header import as_scan_error

MASK_SHARE = Limits(
    "mask_to_icv", (0.7, 1.1), (0.6, 1.25), "the brain mask does not fit the skull; check the scan"
)
LEAK = at_most("mask_leak_ml", 5, 40, "the brain mask leaks out of the skull; check the scan")


def run(job: Job) -> None:
    head, geometry = Image.load(job.inputs["corrected"]), Geometry.load(job.inputs["geometry"])
    if "edited" in job.inputs:
        mask = take_edited_mask(job, head)
    elif geometry.stripped:
        mask = head.like(largest_solid(head.data > 0))
    elif job.settings["method"] == "hd-bet":
        mask = hdbet_mask(head, HD_BET.find(job.context["weights"]))
    else:
        mask = deepbet_mask(head)
    if "edited" not in job.inputs:
        mask.save(job.outputs["mask"])
    job.status.record("mask_ml", mask.volume_mm3 / 1000)
    expected_mm3 = template_icv_mm3() * np.linalg.det(geometry.scaling)
    job.status.judge(MASK_SHARE, mask.volume_mm3 / expected_mm3)
    job.status.judge(LEAK, leak_mm3(mask, geometry.scaling) / 1000)


def take_edited_mask(job: Job, head: Image) -> Image:
    edited, sidecar = job.inputs["edited"], job.inputs.get("edited_sidecar")
    shutil.copyfile(edited, job.outputs["mask"])
    job.status.record("mask_edited", True)
    if sidecar and json.loads(sidecar.read_text())["DrawnOn"] != checksum(job.inputs["corrected"]):
        raise ScanError(
            f"the image has changed since its mask was edited; if the mask still fits, delete "
            f"{sidecar}, and if not, delete {edited}"
        )
    with as_scan_error(edited):
        mask = Image.load_mask(edited)
    if mask.data.shape != head.data.shape or not np.allclose(mask.affine, head.affine, atol=0.01):
        raise ScanError(f"{edited} is not on the grid of the T1; edit it again, or delete it")
    return head.like(mask.data > 0)
