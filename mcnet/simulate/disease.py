"""Where simulated Alzheimer's disease strikes: the share lost at its worst, by cerebral region."""

import numpy as np

from mcnet.catalogue.atlases import AAL
from mcnet.imaging.regional import region_sums
from mcnet.imaging.templates import bundled
from mcnet.imaging.tissue_maps import GREY


def _pattern(**losses: float) -> np.ndarray:
    return np.array([losses.get(name[:-2], 0.0) for name in AAL.cerebral])


LIMBIC_ATROPHY = _pattern(Hippocampus=0.36, Amygdala=0.3, ParaHippocampal=0.24)
CORTICAL_ATROPHY = _pattern(Temporal_Inf=0.2, Temporal_Mid=0.2, Fusiform=0.16, Angular=0.12)
HYPOMETABOLISM = _pattern(Cingulum_Post=0.24, Precuneus=0.2, Angular=0.22, Parietal_Inf=0.1)


def typical_volumes() -> np.ndarray:
    """Give each region's grey matter in mm³: the template's, scaled to an ordinary old head."""
    priors = bundled("tissue_priors")
    sums = region_sums(bundled("aal").thinned(2).data, priors.data[..., GREY], len(AAL.regions))
    return 0.7 * priors.voxel_mm3 * sums[: len(AAL.cerebral)]
