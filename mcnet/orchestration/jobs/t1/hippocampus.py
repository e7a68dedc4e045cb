"""The hippocampus, by hippodeep."""

from pathlib import Path

import numpy as np

from mcnet import paths
from mcnet.imaging.image import Image
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.tissue_maps import GREY
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the map of both hippocampi. It stays empty where there is none to be trusted."""
    head = Image.load(job.inputs["corrected"])
    found = head.like(np.zeros_like(head.data))
    if job.params["has_weights"]:
        from mcnet.imaging.t1.hippocampus import erase_implausible, find_hippocampi  # needs torch

        scaling = Geometry.load(job.inputs["geometry"]).scaling
        found = find_hippocampi(head, scaling, Path(paths.HIPPODEEP))
        erase_implausible(job.status, found, Image.load(job.inputs["tissues"]).frame(GREY))
    found.save(job.outputs["hippocampus"], step=1 / 255)
