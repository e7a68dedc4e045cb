"""Tissue segmentation."""

from mcnet.imaging.atlas import CSF, GREY, WHITE
from mcnet.imaging.image import Image
from mcnet.imaging.tissue import segment
from mcnet.imaging.transforms import Warp
from mcnet.jobs.job import Job
from mcnet.status import Limits, at_least

CONTRAST = at_least(
    "grey_white_contrast", 1.1, 0.6, "white matter hardly stands out; check that it is a clean T1"
)
ODD_SHARE = "the tissues' shares are odd; look for lesions or artefacts"
SHARES = {
    CSF: Limits("csf_share", (0.03, 0.35), (0.005, 0.5), ODD_SHARE),
    GREY: Limits("grey_share", (0.35, 0.62), (0.25, 0.7), ODD_SHARE),
    WHITE: Limits("white_share", (0.24, 0.46), (0.15, 0.55), ODD_SHARE),
}


def run(job: Job) -> None:
    head, mask = Image.load(job.inputs["corrected"]), Image.load_mask(job.inputs["mask"])
    found = segment(head, mask, Warp.load(job.inputs["to_template"]))
    for name in ("tissues", "ventricles", "lesions"):
        getattr(found, name).save(job.outputs[name], step=1 / 255)

    job.status.judge(CONTRAST, found.contrast)
    shares = found.tissues.data[mask.data > 0].mean(axis=0, dtype=float)
    for tissue, limits in SHARES.items():
        job.status.judge(limits, shares[tissue])
