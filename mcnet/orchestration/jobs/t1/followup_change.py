"""The deformation since the baseline, and the baseline's tissues carried along by it."""

from mcnet.imaging.image import Image
from mcnet.imaging.longitudinal.change import measure_change
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.t1.infarct import find_infarct
from mcnet.imaging.t1.tissue import segment
from mcnet.imaging.tissue_maps import brain_mask
from mcnet.orchestration.jobs.job import Job

GROWTH_STEP = 1 / 4096  # stored so, a voxel may grow eightfold


def run(job: Job) -> None:
    """Write the warps, each voxel's growth, and the follow-up's tissues, lesions and infarct."""
    head, baseline, tissues, hippocampus = (
        Image.load(job.inputs[name])
        for name in ("corrected", "baseline", "baseline_tissues", "baseline_hippocampus")
    )
    change = measure_change(baseline, head, mask := brain_mask(tissues))
    change.to_followup.save(job.outputs["change"])
    job.status.judge("mismatch", change.mismatch)
    job.status.judge("followup/least_jacobian", change.to_followup.jacobian().data.min())
    change.to_baseline.field.save(job.outputs["to_baseline"])
    mask.like(change.growth(mask)).save(job.outputs["growth"], step=GROWTH_STEP)
    (tissues := change.carry_tissues(tissues)).save(job.outputs["tissues"], step=1 / 255)
    change.carry(hippocampus).save(job.outputs["hippocampus"], step=1 / 255)

    # New lesions are no deformation, so they are looked for afresh.
    to_template = Warp.load(job.inputs["to_template"]).after(change.to_baseline)
    found = segment(head, brain_mask(tissues), to_template)
    found.lesions.save(job.outputs["lesions"], step=1 / 255)
    infarct = find_infarct(found.tissues, found.ventricles, found.lesions, to_template)
    infarct.save(job.outputs["infarct"])
