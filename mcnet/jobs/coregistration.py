"""What PET and BOLD share: judging by its fit to the T1 whether a scan is this person's."""

import numpy as np

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.coregister import Coregistration, coregister
from mcnet.imaging.image import Image
from mcnet.status import Limits, Status, at_most

MIRROR = at_most(
    "mirror_ratio", 0.9, 0.9, "its mirror image fits the T1 as well; check whose scan it is"
)


def judge_fit(
    status: Status,
    limits: Limits,
    fit: Coregistration,
    image: Image,
    anatomy: Anatomy,
    contrast: np.ndarray,
    blur_mm: float,
) -> None:
    """A middling fit is a poor scan's, or a stranger's. A stranger's fits as well when mirrored."""
    status.judge(limits, fit.correlation)
    if fit.correlation < limits.usual[0]:
        mirrored = coregister(image.like(image.data[::-1].copy()), anatomy, contrast, blur_mm)
        status.judge(MIRROR, mirrored.correlation / fit.correlation)
