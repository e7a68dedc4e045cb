"""A person's regions and tissues at one visit: what all regional measures are taken from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcnet.catalogue.atlases import Atlas
from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import Warp
from mcnet.imaging.tissue_maps import brain_box, brain_mask


@dataclass(frozen=True)
class Anatomy:
    """The labels of an atlas and the tissue maps, on one grid."""

    labels: Image
    tissues: Image  # (x, y, z, 3)
    atlas: Atlas

    @classmethod
    def load(cls, labels: Path, tissues: Path, atlas: Atlas) -> "Anatomy":
        """Read the two images."""
        return cls(Image.load(labels), Image.load(tissues), atlas)

    @classmethod
    def from_template(cls, tissues: Image, to_template: Warp, atlas: Atlas) -> "Anatomy":
        """Label each voxel of the brain as the atlas labels its place in the template."""
        inside = brain_mask(tissues).data
        labels = Image.load(atlas.image).at(to_template(tissues.points(inside)), order=0)
        return cls(tissues.filled(inside, labels), tissues, atlas)

    @cached_property
    def mask(self) -> Image:
        """The brain."""
        return brain_mask(self.tissues)

    def carried(self, to_here: Warp, tissues: Image) -> "Anatomy":
        """Bring the labels to another visit, with `tissues`, whose points `to_here` takes here."""
        points = to_here(self.labels.points(self.mask.data))
        labels = self.labels.filled(self.mask.data, self.labels.at(points, order=0))
        return Anatomy(labels, tissues, self.atlas)

    def cropped(self) -> "Anatomy":
        """Cut both images down to the brain and a margin."""
        box = brain_box(self.tissues)
        return Anatomy(self.labels.cropped(box), self.tissues.cropped(box), self.atlas)
