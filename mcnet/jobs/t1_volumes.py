"""Grey-matter volume by region, and the standard volumes."""

import numpy as np

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.infarct import find_infarct
from mcnet.imaging.intracranial import intracranial_mm3
from mcnet.imaging.picture import draw_anatomy
from mcnet.imaging.transforms import Warp
from mcnet.imaging.volumes import measure_volumes
from mcnet.jobs.job import Job
from mcnet.jobs.measures import save_measures
from mcnet.jobs.t1_common import Geometry
from mcnet.jobs.t1_measures import trusted

MIN_VIEW_FOR_ICV = 0.9  # a smaller cut is made up for by the template's proportions


def run(job: Job) -> None:
    head, tissues, ventricles, lesions, hippocampus = (
        Image.load(job.inputs[name])
        for name in ("corrected", "tissues", "ventricles", "lesions", "hippocampus")
    )
    to_template = Warp.load(job.inputs["to_template"])
    geometry = Geometry.load(job.inputs["geometry"])
    anatomy = Anatomy.from_template(tissues, to_template)
    anatomy.labels.save(job.outputs["labels"])

    volumes = measure_volumes(anatomy, ventricles, hippocampus)
    volumes |= {"white_lesions_mm3": lesions.volume_mm3, "icv_mm3": np.nan}
    if not geometry.stripped and geometry.brain_in_view >= MIN_VIEW_FOR_ICV:
        volumes["icv_mm3"] = intracranial_mm3(head, anatomy.mask) / geometry.brain_in_view
        job.status.record("icv_ml", volumes["icv_mm3"] / 1000)
    infarct = find_infarct(tissues, ventricles, lesions, to_template)
    save_measures(job.outputs["measures"], trusted(job, volumes, anatomy, geometry, infarct))
    draw_anatomy(head, anatomy, lesions, hippocampus, job.outputs["picture"])
