"""A T1's row of the tables, at baseline or follow-up: n/a for what is cut off or destroyed."""

import numpy as np

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.atlas import region_means
from mcnet.imaging.image import Image
from mcnet.jobs.job import Job
from mcnet.jobs.t1_common import MIN_COVERAGE, Geometry
from mcnet.regions import BRAIN_TOTALS, CEREBRAL_REGIONS, HIPPOCAMPI
from mcnet.status import at_most

INFARCT = at_most(
    "infarct_ml", 0, 400, "there is an infarct or a like lesion, and what it spoils is n/a"
)
INFARCT_MARGIN_MM = 10  # around it, the warp to the template is led astray
MAX_INFARCT_SHARE = 0.02  # of a region


def trusted(
    job: Job, volumes: dict[str, float], anatomy: Anatomy, geometry: Geometry, infarct: Image
) -> dict[str, float]:
    """The `volumes`, with NaN for those that the field of view or an `infarct` spoils."""
    job.status.judge(INFARCT, infarct.volume_mm3 / 1000)
    labels = anatomy.labels.resampled(infarct, order=0).data
    near = infarct.distance_outside() < INFARCT_MARGIN_MM if infarct.data.any() else infarct.data
    struck = region_means(labels, near, np.ones(labels.shape)) > MAX_INFARCT_SHARE
    is_spoilt = ~geometry.in_view | struck[: len(CEREBRAL_REGIONS)]
    spoilt = set(np.array(CEREBRAL_REGIONS)[is_spoilt])
    if infarct.data.any() or is_spoilt.any() or geometry.brain_in_view < MIN_COVERAGE:
        spoilt.update(BRAIN_TOTALS)
    for column, region in zip(HIPPOCAMPI, ("Hippocampus_L", "Hippocampus_R"), strict=True):
        if region in spoilt or volumes[column] == 0:
            spoilt.add(column)
    return volumes | dict.fromkeys(spoilt, np.nan)
