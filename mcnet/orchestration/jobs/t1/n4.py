"""Bias-field correction."""

from mcnet.imaging.image import Image
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.n4 import correct_bias
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the head without its bias field."""
    head, geometry = Image.load(job.inputs["head"]), Geometry.load(job.inputs["geometry"])
    correct_bias(head, geometry.scaling).save(job.outputs["corrected"], step=0.5)
