"""Skull stripping. A scan that came stripped keeps its own mask, as does one edited by hand."""

import json
import shutil

import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging.image import Image, largest_solid
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.skullstrip import deepbet_mask, hdbet_mask, leak_mm3
from mcnet.imaging.templates import template_icv_mm3
from mcnet.imaging.weights import HD_BET
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.outputs.checksums import checksum
from mcnet.study.headers.image_header import as_scan_error


def run(job: Job) -> None:
    """Write the brain mask, and judge it against the skull."""
    head, geometry = Image.load(job.inputs["corrected"]), Geometry.load(job.inputs["geometry"])
    if "edited" in job.inputs:
        mask = _take_edited_mask(job, head)
    elif geometry.stripped:
        mask = head.like(largest_solid(head.data > 0))
    elif job.settings.brain_extraction == "hd-bet":
        mask = hdbet_mask(head, HD_BET.find(job.context["weights"]))
    else:
        mask = deepbet_mask(head)
    if "edited" not in job.inputs:
        mask.save(job.outputs["mask"])
    job.status.record("mask_ml", mask.volume_mm3 / 1000)
    expected_mm3 = template_icv_mm3() * np.linalg.det(geometry.scaling)
    job.status.judge("mask_to_icv", mask.volume_mm3 / expected_mm3)
    job.status.judge("mask_leak_ml", leak_mm3(mask, geometry.scaling) / 1000)


def _take_edited_mask(job: Job, head: Image) -> Image:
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
