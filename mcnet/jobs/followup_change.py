"""A follow-up's volumes: the baseline's tissues, deformed as the brain has been since."""

import numpy as np

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.change import measure_change
from mcnet.imaging.image import Image
from mcnet.imaging.infarct import find_infarct
from mcnet.imaging.picture import draw_anatomy
from mcnet.imaging.tissue import segment
from mcnet.imaging.transforms import Warp
from mcnet.imaging.volumes import measure_volumes
from mcnet.jobs.job import Job
from mcnet.jobs.measures import load_measures, save_measures
from mcnet.jobs.t1_common import Geometry
from mcnet.jobs.t1_measures import trusted
from mcnet.status import at_least, at_most

MISMATCH = at_most("mismatch", 0.05, 0.1, "it differs much from the baseline; look for artefacts")
FOLDING = at_least("least_jacobian", 0.1, 0, "the change is extreme; look for lesions or artefacts")


def run(job: Job) -> None:
    head, baseline, ventricles, hippocampus = (
        Image.load(job.inputs[name])
        for name in ("corrected", "baseline", "baseline_ventricles", "baseline_hippocampus")
    )
    anatomy = Anatomy.load(job.inputs["baseline_labels"], job.inputs["baseline_tissues"])
    change = measure_change(baseline, head, anatomy.mask)
    change.to_followup.save(job.outputs["change"])
    job.status.judge(MISMATCH, change.mismatch)
    job.status.judge(FOLDING, change.to_followup.jacobian().data.min())

    now = anatomy.carried(change.to_baseline)
    now.labels.save(job.outputs["labels"])
    now.tissues.save(job.outputs["tissues"], step=1 / 255)
    carried = change.carry(hippocampus)
    carried.save(job.outputs["hippocampus"], step=1 / 255)

    # New lesions are no deformation, so they are looked for afresh.
    to_template = Warp.load(job.inputs["to_template"]).after(change.to_baseline)
    found = segment(head, now.mask, to_template)
    found.lesions.save(job.outputs["lesions"], step=1 / 255)
    infarct = find_infarct(found.tissues, found.ventricles, found.lesions, to_template)

    before = load_measures(job.inputs["baseline_measures"])
    volumes = measure_volumes(anatomy, ventricles, hippocampus, change.growth(anatomy.mask))
    volumes |= {"white_lesions_mm3": found.lesions.volume_mm3, "icv_mm3": before["icv_mm3"]}
    volumes |= {name: value for name, value in before.items() if np.isnan(value)}
    geometry = Geometry.load(job.inputs["geometry"])
    save_measures(job.outputs["measures"], trusted(job, volumes, now, geometry, infarct))
    draw_anatomy(head, now, found.lesions, carried, job.outputs["picture"])
