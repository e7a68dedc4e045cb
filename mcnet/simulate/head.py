"""A simulated person's head: the template, reshaped, and shrunken by disease."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from nibabel.affines import apply_affine
from scipy import fft, ndimage

from mcnet.catalogue.atlases import AAL
from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_means
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.templates import bundled

LEVELS = (40, 72, 92, 108)  # the template's intensity: CSF up to the first, white from the last


@cache
def template_tissues() -> tuple[Image, Image, Image]:
    """Map CSF, grey and white matter by plain thresholds, not by the method under test."""
    head, mask = bundled("colin27_head"), bundled("colin27_mask").data
    shares = ([1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1])
    csf, grey, white = (head.like(np.interp(head.data, LEVELS, each) * mask) for each in shares)
    return csf.coarsened(2), grey.coarsened(2), white.coarsened(2)


def paint(values: np.ndarray) -> np.ndarray:
    """Spread a number for each region over the 2 mm template grid."""
    return np.pad(values, (1, 116 - len(values)))[bundled("aal").thinned(2).data]


def shrinking(loss: np.ndarray) -> Warp:
    """Make a pull-back under which each region loses about `loss` of its volume to fluid."""
    csf = template_tissues()[0]
    wanted = ndimage.gaussian_filter(paint(loss), 1)
    wanted -= wanted.sum() * csf.data / csf.data.sum()
    # The displacement is the gradient of a potential whose Laplacian is the wanted change.
    waves = np.ix_(*(np.pi * np.arange(size) / (2 * size) for size in csf.shape))
    squared = sum(wave**2 for wave in waves)
    potential = fft.idctn(-fft.dctn(wanted) / np.where(squared > 0, squared, np.inf))
    return Warp(csf.like(np.stack(np.gradient(potential, 2), axis=-1).astype(np.float32)))


@dataclass(frozen=True)
class Head:
    """One simulated person's size and shape."""

    size: np.ndarray  # from the person to the template
    shape: Warp

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Head":
        """Draw a random head."""
        size = np.diag([*(rng.normal(1, 0.025) * rng.normal([1.06, 1.05, 1.1], 0.02)), 1])
        grid = Image.box((-110, -150, -110), (110, 120, 130), 5)
        shifts = ndimage.gaussian_filter(
            rng.normal(size=(*grid.shape, 3)), (4, 4, 4, 0), mode="wrap"
        )
        return cls(size, Warp(grid.like((2 * shifts / shifts.std()).astype(np.float32))))

    def to_template(self, points: np.ndarray, atrophy: Warp) -> np.ndarray:
        """Take this head's `points` (n, 3), after `atrophy`, to the template."""
        return atrophy(self.shape(apply_affine(self.size, points)))


def grey_left(atrophy: Warp) -> np.ndarray:
    """Give the share of each cerebral region's grey matter that is left after `atrophy`."""
    grey = template_tissues()[1]
    inside = grey.data > 0
    points, labels = grey.points(inside), bundled("aal").thinned(2).data[inside]
    stretch = atrophy.jacobian().at(2 * points - atrophy(points))  # where each point has gone
    return region_means(labels, 1 / stretch, grey.data[inside], len(AAL.regions))[
        : len(AAL.cerebral)
    ]
