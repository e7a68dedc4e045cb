"""Tissue segmentation."""

from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.t1.tissue import segment
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the maps of the tissues, the ventricles and the lesions."""
    head, mask = Image.load(job.inputs["corrected"]), Image.load_mask(job.inputs["mask"])
    found = segment(head, mask, Warp.load(job.inputs["to_template"]))
    for name in ("tissues", "ventricles", "lesions"):
        getattr(found, name).save(job.outputs[name], step=1 / 255)
    job.status.judge("grey_white_contrast", found.contrast)
    shares = found.tissues.data[mask.data > 0].mean(axis=0, dtype=float)
    for metric, share in zip(("csf_share", "grey_share", "white_share"), shares, strict=True):
        job.status.judge(metric, share)
