"""What PET and BOLD share: fitting a scan to its T1, and judging whether it is this person's."""

from collections.abc import Sequence

from mcnet.imaging.image import Image
from mcnet.imaging.pictures import draw_alignment
from mcnet.imaging.registration.to_t1 import Coregistration, coregister, mirror_ratio
from mcnet.imaging.registration.transforms import save_linear
from mcnet.imaging.tissue_maps import brain_box
from mcnet.orchestration.jobs.job import Job


def fit_to_t1(
    job: Job, kind: str, image: Image, contrast: Sequence[float], blur_mm: float
) -> Coregistration:
    """Co-register `image`, save the transform and a picture, and judge the fit of this `kind`."""
    tissues = Image.load(job.inputs["tissues"])
    tissues = tissues.cropped(brain_box(tissues))
    fit = coregister(image, tissues, contrast, blur_mm)
    save_linear(fit.transform, job.outputs["rigid"])
    draw_alignment(image, fit.transform, tissues, job.outputs["picture"])
    job.status.judge(f"{kind}/t1_fit", fit.correlation)
    if fit.correlation < job.params["doubtful_fit"]:  # a poor scan's, or a stranger's
        job.status.judge("mirror_ratio", mirror_ratio(fit, image, tissues, contrast, blur_mm))
    return fit
