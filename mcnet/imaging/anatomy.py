"""A person's regions and tissues at one visit: what PET and fMRI are measured against."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mcnet.imaging.atlas import bundled
from mcnet.imaging.image import Image
from mcnet.imaging.transforms import Warp


@dataclass(frozen=True)
class Anatomy:
    labels: Image  # AAL regions 1 to 116
    tissues: Image  # (x, y, z, 3) probabilities, zero outside the brain mask

    @classmethod
    def load(cls, labels: Path, tissues: Path) -> "Anatomy":
        return cls(Image.load(labels), Image.load(tissues))

    @classmethod
    def from_template(cls, tissues: Image, to_template: Warp) -> "Anatomy":
        inside = _any_tissue(tissues)
        labels = bundled("aal").at(to_template(tissues.points(inside)), order=0)
        return cls(tissues.filled(inside, labels), tissues)

    @cached_property
    def mask(self) -> Image:
        return self.tissues.like(_any_tissue(self.tissues))

    def cropped(self, margin_mm: float) -> "Anatomy":
        box = self.mask.box_around(margin_mm)
        return Anatomy(self.labels.cropped(box), self.tissues.cropped(box))

    def carried(self, to_here: Warp) -> "Anatomy":
        """This anatomy at another visit, whose points `to_here` takes to this one."""
        inside = self.mask.data
        points = to_here(self.labels.points(inside))
        return Anatomy(
            self.labels.filled(inside, self.labels.at(points, order=0)),
            self.labels.filled(inside, self.tissues.frames_at(points)),
        )


def _any_tissue(tissues: Image) -> np.ndarray:
    return tissues.data @ np.ones(3, np.float32) > 0.5
