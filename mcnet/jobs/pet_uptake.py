"""Co-registration of a PET to its T1, and uptake by region."""

import numpy as np

from mcnet.imaging import pet
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.coregister import FDG_CONTRAST, coregister
from mcnet.imaging.pet_frames import average_frames, frame_weights
from mcnet.imaging.picture import draw_alignment
from mcnet.imaging.scan import RawScan
from mcnet.imaging.transforms import save_linear
from mcnet.jobs.coregistration import judge_fit
from mcnet.jobs.job import Job
from mcnet.jobs.measures import save_measures
from mcnet.regions import CEREBRAL_REGIONS
from mcnet.status import at_least, at_most

BLUR_MM = 2.5
FIT = at_least(
    "t1_fit", 0.55, 0.35, "it fits the T1 poorly; check that it is this person's FDG scan"
)
SHAPE = at_most(
    "stretch_gain", 0.03, 0.055, "its brain has another shape than the T1's; check whose scan it is"
)
REFERENCE = at_least(
    "reference_coverage", 0.95, 0.8, "the field of view cuts the reference; see pet.reference"
)
REGIONS_IN_VIEW = at_least(
    "regions_in_view", 90, 45, "the field of view cuts regions, which are n/a"
)


def run(job: Job) -> None:
    job.require_anchor("T1")
    settings, sidecar = job.settings["pet"], job.sidecar
    scan = RawScan(job.scan)
    weights, warnings = frame_weights(scan.frames, sidecar, settings["window_minutes"])
    image = average_frames(scan, weights)
    job.status.warnings += scan.warnings + warnings

    anatomy = Anatomy.load(job.inputs["labels"], job.inputs["tissues"]).cropped(16)
    fit = coregister(image, anatomy, FDG_CONTRAST, BLUR_MM)
    save_linear(fit.transform, job.outputs["rigid"])
    draw_alignment(image, fit.transform, anatomy, job.outputs["picture"])
    judge_fit(job.status, FIT, fit, image, anatomy, FDG_CONTRAST, BLUR_MM)
    job.status.judge(SHAPE, fit.stretch_gain)

    own_mm = sidecar.get("FwhmMm", settings["scanner_fwhm_mm"])
    wanted_mm = max(own_mm, settings["smooth_to_fwhm_mm"] or sidecar.get("StudyFwhmMm", 0))
    job.status.record("fwhm_mm", wanted_mm)
    if wanted_mm > own_mm:
        image = pet.smooth_to(image, own_mm, wanted_mm)
    grid = anatomy.labels.thinned(max(1, round(2 / anatomy.labels.spacing[0])))
    image.resampled(grid, fit.transform).save(job.outputs["image"])
    uptake = pet.regional_uptake(
        image, fit.transform, anatomy, settings["reference"], settings["grey_matter_only"]
    )
    cerebrum = slice(len(CEREBRAL_REGIONS))
    job.status.record("least_coverage", uptake.coverage[cerebrum].min())
    job.status.judge(REFERENCE, uptake.reference_coverage)
    job.status.judge(REGIONS_IN_VIEW, np.isfinite(uptake.regions[cerebrum]).sum())
    suvr = dict(zip(CEREBRAL_REGIONS, uptake.regions[cerebrum].tolist(), strict=True))
    save_measures(job.outputs["measures"], suvr)
