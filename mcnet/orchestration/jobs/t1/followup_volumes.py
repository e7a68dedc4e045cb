"""A follow-up's volumes: the baseline's, each voxel grown or shrunk as it has since."""

import json

import numpy as np

from mcnet.catalogue.atlases import ATLASES
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.pictures import draw_anatomy
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.t1.volumes import measure_volumes
from mcnet.orchestration.jobs.job import Job
from mcnet.orchestration.jobs.t1.volumes import save_volumes


def run(job: Job) -> None:
    """Write a follow-up's labels, its volumes and its picture."""
    job.require_anchor("baseline T1")
    head, tissues, lesions, hippocampus, growth, infarct, shifts = (
        Image.load(job.inputs[name])
        for name in (
            "corrected",
            "tissues",
            "lesions",
            "hippocampus",
            "growth",
            "infarct",
            "to_baseline",
        )
    )
    atlas = ATLASES[job.params["atlas"]]
    then = Anatomy.load(job.inputs["baseline_labels"], job.inputs["baseline_tissues"], atlas)
    structures = [Image.load(job.inputs[f"baseline_{n}"]) for n in ("ventricles", "hippocampus")]
    volumes = measure_volumes(then, structures[0], structures[1], growth.data)
    before = json.loads(job.inputs["baseline_measures"].read_text())
    volumes |= {"white_lesions_mm3": lesions.volume_mm3, "icv_mm3": before["icv_mm3"]}
    volumes |= {name: np.nan for name, value in before.items() if value is None}
    now = then.carried(Warp(shifts), tissues)
    save_volumes(job, volumes, now, infarct)
    draw_anatomy(head, tissues, now.labels, lesions, hippocampus, job.outputs["picture"])
