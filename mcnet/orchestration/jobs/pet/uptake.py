"""A PET's uptake by region."""

import numpy as np

from mcnet.catalogue.atlases import ATLASES
from mcnet.catalogue.tracers import TRACERS
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.pet.uptake import regional_uptake, smooth_to
from mcnet.imaging.registration.transforms import load_linear
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write the regions' SUVR, and the PET in the T1's space."""
    job.require_anchor("T1")
    settings = getattr(job.settings, TRACERS[job.params["tracer"]].section)
    image, transform = Image.load(job.inputs["average"]), load_linear(job.inputs["rigid"])
    atlas = ATLASES[job.params["atlas"]]
    anatomy = Anatomy.load(job.inputs["labels"], job.inputs["tissues"], atlas).cropped()

    own_mm = job.sidecar.get("FwhmMm", settings.scanner_fwhm_mm)
    wanted_mm = max(own_mm, settings.smooth_to_fwhm_mm or job.sidecar.get("StudyFwhmMm", 0))
    job.status.record("fwhm_mm", wanted_mm)
    if wanted_mm > own_mm:
        image = smooth_to(image, own_mm, wanted_mm)
    grid = anatomy.labels.thinned(max(1, round(2 / anatomy.labels.spacing[0])))
    image.resampled(grid, transform).save(job.outputs["image"])

    uptake = regional_uptake(
        image, transform, anatomy, settings.reference, settings.grey_matter_only
    )
    cerebrum = slice(len(atlas.cerebral))
    job.status.record("least_coverage", uptake.coverage[cerebrum].min())
    job.status.judge("reference_coverage", uptake.reference_coverage)
    job.status.judge("pet/regions_in_view", np.isfinite(uptake.regions[cerebrum]).sum())
    job.save_measures(dict(zip(atlas.cerebral, uptake.regions.tolist(), strict=False)))
