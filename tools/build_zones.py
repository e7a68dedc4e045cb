"""Rebuild the average brain and its zones in mcnet/data/, after build_data.py.

python tools/build_zones.py
"""

from pathlib import Path

import nilearn
import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from mcnet.imaging.image import Image, ramp
from mcnet.imaging.registration.to_template import fit_affine, syn
from mcnet.imaging.t1.intensity import fit_intensities
from mcnet.imaging.t1.skullstrip import deepbet_mask
from mcnet.imaging.templates import bundled
from mcnet.paths import DATA

ICBM = Path(nilearn.__file__).parent / "datasets" / "data"
THOROUGH_SYN = (
    "--dimensionality 3 --float 1 --random-seed 1 --output syn "
    "--metric Demons[fixed.nii,moving.nii,1,0] --transform SyN[0.2,3,0.1] "
    "--convergence [40x30x25,1e-7,8] --shrink-factors 4x2x1 --smoothing-sigmas 1x0.5x0vox"
)
HIPPOCAMPI, CAUDATES, PALE_NUCLEI = (37, 38), (71, 72), range(73, 79)  # AAL's labels
IN_THE_FRONTAL_HORNS = np.array([[-6.0, 10, 14], [7, 10, 14]])


def icbm(kind: str) -> Image:
    image = Image.load(ICBM / f"mni_icbm152_{kind}_tal_nlin_sym_09a_converted.nii.gz")
    return image.like((image.data / image.data.max()).astype(np.float32))


def standardised(head: Image, mask: Image) -> Image:
    return fit_intensities(head, mask, lambda points: points).standardised()


def average_brain() -> tuple[Image, Image]:
    """ICBM152's standardised T1 and its grey matter, warped to Colin27."""
    colin, t1 = bundled("colin27_head"), icbm("t1")
    colin = colin.like(colin.data.astype(np.float32))
    fixed = standardised(colin, deepbet_mask(colin)).padded(4).coarsened(2)
    average = standardised(t1, t1.like(t1.data > 0)).padded(6)
    affine = fit_affine(fixed, average.coarsened(2), np.eye(4))
    warp, _ = syn(fixed, average.smoothed(0.87).resampled(fixed, affine), THOROUGH_SYN)
    points = apply_affine(affine, warp(colin.points()))
    return tuple(colin.like(each.at(points).reshape(colin.shape)) for each in (average, icbm("gm")))


def draw_zones(brain: Image, grey: Image) -> dict[str, np.ndarray]:
    x, y, z = brain.points().T.reshape(3, *brain.shape)
    aal, fluid = bundled("aal").data, brain.data < 0.4

    def distance(region: np.ndarray) -> np.ndarray:
        return brain.like(region).distance_outside()

    # The third ventricle and the cisterns touch the lateral ventricles, and are cut off first.
    behind = (y < -4) & (((abs(x) < 14) & (z < 15)) | ((abs(x) < 23) & (z < 6)))
    parts, _ = ndimage.label(fluid & ~(behind | (z < -2) | ((abs(x) < 5) & (y < -22))))
    to_ventricles = distance(np.isin(parts, brain.like(parts).at(IN_THE_FRONTAL_HORNS, order=0)))
    to_other_fluid = distance(fluid & (to_ventricles > 2))

    # ICBM152's own map calls the ventricles' walls grey.
    cortex = (grey.data > 0.35) & ((to_ventricles > 3.5) | np.isin(aal, HIPPOCAMPI))
    to_cortex = distance(ndimage.binary_opening(cortex & ~np.isin(aal, [*CAUDATES, *PALE_NUCLEI])))
    nuclei = np.isin(aal, PALE_NUCLEI) | (np.isin(aal, CAUDATES) & (grey.data > 0.5))
    nuclei |= (to_ventricles < 1.5) & (distance(nuclei) < 4)  # they fill a narrow ventricle
    deep = bundled("colin27_skull_distance").resampled(brain).data < -10
    deep &= (z > -12) & (to_other_fluid > 2) & ~nuclei
    # The further from the ventricles, the less surely a warp places a person's cortex.
    margin = (0.4 * (to_ventricles - 3)).clip(0, 4)
    no_grey = deep * ramp(to_cortex - margin, 0, 2) * (to_cortex > 0)

    ventricles = to_ventricles < np.minimum(3, to_other_fluid)
    ventricles |= (to_ventricles < 10) & (no_grey > 0.5)
    ventricles |= (distance(np.isin(aal, HIPPOCAMPI)) < 3) & (abs(x) > 25)  # the temporal horns
    lining = distance(np.isin(aal, CAUDATES) & (z > 2)) < 2.5
    lining |= (to_ventricles < 2) & (z > 8) & (to_cortex > 1)
    lesion_prone = np.maximum(lining, deep * ramp(to_cortex - 1.5 * margin, 0, 2))

    def soft(zone: np.ndarray, sigma_mm: float) -> np.ndarray:
        return brain.like(zone.astype(np.float32)).smoothed(sigma_mm).data

    return {
        "no_grey": soft(no_grey, 0.5),
        "pale_nuclei": ramp(soft(np.isin(aal, PALE_NUCLEI), 1.5), 0.4, 0.75),
        "ventricles": soft(ventricles, 0.7),
        "lesion_prone": soft(lesion_prone, 1),
    }


def main() -> None:
    brain, grey = average_brain()
    box = brain.like(brain.data > 0.01).box_around(4)
    brain.cropped(box).save(DATA / "average_brain.nii.gz", step=1 / 100)
    for name, values in draw_zones(brain, grey).items():
        zone = brain.like(values)
        box = brain.like(values > 0.01).box_around(2)
        zone.cropped(box).save(DATA / f"zone_{name}.nii.gz", step=1 / 50)


if __name__ == "__main__":
    main()
