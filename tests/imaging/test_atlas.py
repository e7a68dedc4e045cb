import numpy as np

from mcnet.catalogue.atlases import AAL
from mcnet.imaging.templates import bundled


def test_left_regions_lie_on_the_left():
    atlas = bundled("aal").thinned(2)
    assert len(AAL.regions) == atlas.data.max() == 116
    for label, name in enumerate(AAL.regions[:108], start=1):
        assert (
            np.sign(atlas.points(atlas.data == label)[:, 0].mean()) == {"L": -1, "R": 1}[name[-1]]
        )
