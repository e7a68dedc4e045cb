"""N4 bias-field correction (Tustison et al. 2010)."""

import numpy as np

from mcnet.imaging.ants_internals import run_ants
from mcnet.imaging.image import Image
from mcnet.imaging.t1.bias_field import divide_out, fit_bias_field
from mcnet.imaging.templates import bundled

FIT_VOXEL_MM = 5
WHITE_LEVEL = 500
CEILING = 1.3  # times white matter; brighter fat would shift the skull stripper's intensity scale
ITERATIONS = "10x15x15"  # at each level; a level doubles the spline's mesh
CONVERGENCE = "1e-7"
SPLINE_MESH = "1x1x1"  # at the first level
N4 = f"-d 3 -i head.nii -x mask.nii -s 1 -r 0 -c [{ITERATIONS},{CONVERGENCE}] -b [{SPLINE_MESH}]"
N4 += " -o [even.nii,field.nii]"


def correct_bias(head: Image, scaling: np.ndarray) -> Image:
    """Even out an AC-PC head. `scaling` fits the template to it, and so says where the brain is."""
    coarse = head.thinned(int(FIT_VOXEL_MM / head.spacing[0] + 0.6))
    to_template = np.linalg.inv(scaling)
    inside = bundled("colin27_mask").resampled(coarse, to_template, order=0).data > 0
    inside &= coarse.data > 0
    # N4 creeps towards a strong field over hundreds of iterations, so it starts from a rough fit.
    expected = bundled("colin27_head").coarsened(4).resampled(coarse, to_template).data[inside]
    rough = fit_bias_field(coarse, inside, expected / 100, degree=3).data
    even = coarse.like((coarse.data / rough).clip(1e-3))
    # N4 works on logarithms, where dark fluid and bone would outweigh the tissue.
    inside &= even.data > 0.4 * np.median(even.data[inside])
    with run_ants("N4BiasFieldCorrection", N4, head=even, mask=coarse.like(inside)) as folder:
        field = Image.load(folder / "field.nii").data
    field = field.clip(0.8 * field[inside].min(), 1.25 * field[inside].max())
    white = np.percentile((even.data / field)[inside], 75)
    corrected = divide_out(coarse.like(rough * field * white / WHITE_LEVEL), head)
    return head.like(corrected.data.clip(max=CEILING * WHITE_LEVEL))
