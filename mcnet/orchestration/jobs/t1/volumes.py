"""Grey-matter volume by region, and the standard volumes."""

import numpy as np

from mcnet.catalogue.atlases import ATLASES
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.pictures import draw_anatomy
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.infarct import find_infarct
from mcnet.imaging.t1.intracranial import whole_icv_mm3
from mcnet.imaging.t1.volumes import measure_volumes, without_spoilt
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write a baseline's labels, its volumes and its picture."""
    head, tissues, ventricles, lesions, hippocampus = (
        Image.load(job.inputs[name])
        for name in ("corrected", "tissues", "ventricles", "lesions", "hippocampus")
    )
    to_template = Warp.load(job.inputs["to_template"])
    anatomy = Anatomy.from_template(tissues, to_template, ATLASES[job.params["atlas"]])
    icv_mm3 = whole_icv_mm3(head, anatomy.mask, Geometry.load(job.inputs["geometry"]))
    if np.isfinite(icv_mm3):
        job.status.record("icv_ml", icv_mm3 / 1000)
    volumes = measure_volumes(anatomy, ventricles, hippocampus)
    volumes |= {"white_lesions_mm3": lesions.volume_mm3, "icv_mm3": icv_mm3}
    save_volumes(job, volumes, anatomy, find_infarct(tissues, ventricles, lesions, to_template))
    draw_anatomy(head, tissues, anatomy.labels, lesions, hippocampus, job.outputs["picture"])


def save_volumes(job: Job, volumes: dict[str, float], anatomy: Anatomy, infarct: Image) -> None:
    """Write the labels, and the `volumes` that the field of view and the `infarct` leave sound."""
    anatomy.labels.save(job.outputs["labels"])
    job.status.judge("infarct_ml", infarct.volume_mm3 / 1000)
    geometry, imaged = Geometry.load(job.inputs["geometry"]), Image.load(job.inputs["imaged"])
    job.save_measures(without_spoilt(volumes, anatomy, geometry, imaged, infarct))
