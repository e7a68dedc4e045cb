"""Registration to the template."""

import numpy as np

from mcnet.imaging.atlas import template_brain
from mcnet.imaging.image import Image
from mcnet.imaging.normalise import normalise
from mcnet.jobs.job import Job
from mcnet.jobs.t1_common import Geometry
from mcnet.status import at_least

TEMPLATE_FIT = at_least(
    "template_fit", 0.55, 0.4, "the brain fits the template poorly; look for lesions or artefacts"
)
FOLDING = at_least("least_jacobian", 0.01, 0, "the warp folds; look for lesions or artefacts")


def run(job: Job) -> None:
    head, mask = Image.load(job.inputs["corrected"]), Image.load_mask(job.inputs["mask"])
    brain = head.like(head.data * mask.data)
    scaling = Geometry.load(job.inputs["geometry"]).scaling
    warps = normalise(head, mask, scaling, job.settings["warp_mm"])
    warps.to_brain.save(job.outputs["to_brain"])
    warps.to_template.save(job.outputs["to_template"])

    template = template_brain().thinned(2)
    warped = template.like(brain.at(warps.to_brain(template.points())).reshape(template.shape))
    warped.save(job.outputs["in_template"], step=0.5)
    inside = template.data > 0
    job.status.judge(TEMPLATE_FIT, np.corrcoef(template.data[inside], warped.data[inside])[0, 1])
    job.status.judge(FOLDING, warps.to_brain.jacobian().at(template.points(inside)).min())
