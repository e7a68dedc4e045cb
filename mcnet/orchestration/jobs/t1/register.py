"""Registration to the template."""

from mcnet.imaging.image import Image
from mcnet.imaging.registration.to_template import normalise
from mcnet.imaging.t1.geometry import Geometry
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the warps in both directions, and the brain in the template's space."""
    head, mask = Image.load(job.inputs["corrected"]), Image.load_mask(job.inputs["mask"])
    scaling = Geometry.load(job.inputs["geometry"]).scaling
    warps = normalise(head, mask, scaling, job.settings.t1.warp_mm)
    warps.to_brain.save(job.outputs["to_brain"])
    warps.to_template.save(job.outputs["to_template"])
    warped, fit, least_jacobian = warps.check(head.like(head.data * mask.data))
    warped.save(job.outputs["in_template"], step=0.5)
    job.status.judge("template_fit", fit)
    job.status.judge("t1/least_jacobian", least_jacobian)
