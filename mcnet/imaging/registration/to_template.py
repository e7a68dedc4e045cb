"""Registration of a brain to the template: affine, ventricles, then ANTs' SyN (Avants et al. 2008).

The target is an average brain in Colin27's shape: one person's folds offer many false matches.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from nibabel.affines import apply_affine

from mcnet.imaging.ants_internals import run_ants
from mcnet.imaging.image import Image
from mcnet.imaging.registration import least_squares
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.registration.ventricles import widen_ventricles
from mcnet.imaging.t1.intensity import fit_intensities
from mcnet.imaging.templates import bundled, template_brain

# Every step is taken: stopping early, at a step that varies, would set two rescans apart.
SYN = (
    "--dimensionality 3 --float 1 --random-seed 1 --output syn "
    "--metric MeanSquares[fixed.nii,moving.nii,1,0] "
    "--transform SyN[0.3,4,0.25] --convergence [20x16x4,0,100] "
    "--shrink-factors 4x2x1 --smoothing-sigmas 1x0.5x0vox"
)


@dataclass(frozen=True)
class Normalisation:
    """The warps between a brain and the template, affine part included."""

    to_brain: Warp  # takes a template point to the brain
    to_template: Warp  # takes a point of the brain to the template

    def check(self, brain: Image) -> tuple[Image, float, float]:
        """Warp `brain` to the template; give that, its correlation, and the least Jacobian."""
        template = template_brain().thinned(2)
        warped = brain.at(self.to_brain(template.points())).reshape(template.shape)
        inside = template.data > 0
        fit = np.corrcoef(template.data[inside], warped[inside])[0, 1]
        return (
            template.like(warped),
            fit,
            self.to_brain.jacobian().at(template.points(inside)).min(),
        )


def normalise(head: Image, mask: Image, scaling: np.ndarray, warp_mm: float) -> Normalisation:
    """Register the brain of an AC-PC `head`; `scaling` is a first fit of the template to it."""
    # On the standard scale fluid is as dark as the background, so the mask's edge does not pull.
    intensities = fit_intensities(head, mask, partial(apply_affine, np.linalg.inv(scaling)))
    brain = intensities.standardised().padded(6)
    template = bundled("average_brain").coarsened(warp_mm)
    affine = fit_affine(template, brain.coarsened(warp_mm), scaling)
    widen, narrow = widen_ventricles(brain, affine)

    blurred = brain.smoothed(np.sqrt(max(0, warp_mm**2 - brain.spacing[0] ** 2)) / 2)
    moving = blurred.at(apply_affine(affine, widen(template.points()))).reshape(template.shape)
    # SyN would take a lesion for cortex or caudate, so it is shown the template in their place.
    moving += bundled("zone_lesion_prone").resampled(template).data * (template.data - moving)
    forward, backward = syn(template, template.like(moving))

    grid, inverse = brain.thinned(max(1, round(warp_mm / brain.spacing[0]))), np.linalg.inv(affine)
    return Normalisation(
        Warp.sampled(lambda points: apply_affine(affine, widen(forward(points))), template),
        Warp.sampled(lambda points: backward(narrow(apply_affine(inverse, points))), grid),
    )


def fit_affine(template: Image, brain: Image, start: np.ndarray) -> np.ndarray:
    """Find the affine transform from one standardised brain to another."""
    blurred = template.smoothed(2.5)
    points = least_squares.scatter(blurred.like(blurred.data > 0.01), n_points=15000)
    target = least_squares.Target(points, blurred.at(points))
    return least_squares.register(brain.smoothed(2.5), target, start, affine=True).transform


def syn(template: Image, brain: Image, arguments: str = SYN) -> tuple[Warp, Warp]:
    """Run ANTs' SyN: the warp from the template to a brain on its grid, and the inverse."""
    with run_ants("antsRegistration", arguments, fixed=template, moving=brain) as folder:
        return Warp.load(folder / "syn0Warp.nii.gz"), Warp.load(folder / "syn0InverseWarp.nii.gz")
