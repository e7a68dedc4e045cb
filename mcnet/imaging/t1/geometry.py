"""How a T1 lies: its size against the template, what of it was imaged, and its two sides."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcnet.imaging.image import Image
from mcnet.imaging.regional import region_means
from mcnet.imaging.templates import bundled

MIN_COVERAGE = 0.99  # a structure with less of it in view is not measured
BRAIN_DEPTH_MM = 2  # below the template's skull


@dataclass(frozen=True)
class Geometry:
    """The facts about a T1 that its first step finds, and the later ones need."""

    scaling: np.ndarray  # (4, 4), from the template to AC-PC space
    stripped: bool  # whether the scan came without its skull
    brain_in_view: float  # the share of the brain that was imaged

    @classmethod
    def load(cls, path: Path) -> "Geometry":
        """Read what `save` wrote."""
        stored = json.loads(path.read_text())
        return cls(**stored | {"scaling": np.array(stored["scaling"])})

    def save(self, path: Path) -> None:
        """Write the geometry as JSON."""
        path.write_text(json.dumps(vars(self), default=np.ndarray.tolist))


def template_interior() -> Image:
    """Mask what lies inside the template's skull, on a grid of 2 mm."""
    distance = bundled("colin27_skull_distance")
    return distance.like(distance.data < -BRAIN_DEPTH_MM)


def imaged_shares(imaged: Image, atlas_labels: Image, regions: int) -> np.ndarray:
    """Tell what share of each of the first `regions` lies in the template-space mask `imaged`."""
    inside = template_interior().data
    labels = atlas_labels.resampled(imaged, order=0).data[inside]
    return region_means(labels, imaged.data[inside], np.ones(len(labels)), regions)[:regions]


def sides(image: Image) -> list[np.ndarray]:
    """Split an image in AC-PC space into views of its left and its right half."""
    return np.split(image.data, [round(image.voxels(np.zeros((1, 3)))[0, 0])])
