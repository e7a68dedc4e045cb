"""The one place where users' voxels are read and brought to a common form."""

import nibabel as nib
import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging.image import Image
from mcnet.imaging.repairs import unwrapped, without_noisy_air
from mcnet.study.headers.image_header import Header, as_scan_error

WRAPPED = "its brightest values had wrapped round in 16 bits, and were restored"
MAX_T1_VOLUMES = 8  # echoes, or repeats
MIN_T1_EXTENT_MM = 80
LIKE_VOLUMES = 0.9  # a correlation


class RawScan(Header):
    """A checked image file. Frames are read one at a time, so a long run needs little memory."""

    def frame(self, index: int) -> Image:
        """Read one volume: float32, finite, and with its axes as near to RAS as the scan allows."""
        with as_scan_error(self.path):
            place = np.unravel_index(index, self.stored.shape[3:] or 1, order="F")
            stored = self.stored[..., *map(int, place[: self.stored.ndim - 3])]
            data = nib.apply_orientation(stored, self.orientation)
        data = np.nan_to_num(np.ascontiguousarray(data, np.float32), posinf=0, neginf=0)
        restored = unwrapped(data, float(self.stored.slope), float(self.stored.inter))
        if restored is not data and WRAPPED not in self.warnings:
            self.warnings.append(WRAPPED)
        return Image(restored, self.affine)

    def refuse_blank(self, image: Image) -> Image:
        """Return `image`, or raise `ScanError` if all its voxels are alike."""
        if image.data.min() == image.data.max():
            raise ScanError(f"{self.path.name} is blank, in whole or part; export it again")
        return image


def check_t1_header(name: str, frames: int, extent_mm: np.ndarray) -> None:
    """Raise `ScanError` if the header shows a series or a slab rather than a whole T1."""
    if frames > MAX_T1_VOLUMES:
        raise ScanError(f"{name} has {frames} volumes, but a T1 has one; check its name")
    if extent_mm.min() < MIN_T1_EXTENT_MM:
        raise ScanError(f"{name} is a slab of {extent_mm.min():.0f} mm; supply the whole head")


def read_t1(scan: RawScan) -> Image:
    """Read a T1 with air at zero and no negative voxels, which N4 cannot take."""
    name = scan.path.name
    check_t1_header(name, scan.frames, scan.extent_mm)
    head = scan.refuse_blank(scan.frame(0))
    for index in range(1, scan.frames):
        pair = [each.coarsened(6).data.ravel() for each in (head, scan.frame(index))]
        if pair[1].std() == 0 or np.corrcoef(pair)[0, 1] < LIKE_VOLUMES:
            raise ScanError(
                f"{name} has {scan.frames} volumes of different kinds; keep the T1 alone"
            )
    if scan.frames > 1:
        scan.warnings.append(f"it has {scan.frames} like volumes, of which the first was used")

    data = without_noisy_air(head.data)
    air, brightest = np.percentile(data[::2, ::2, ::2], [20, 99.95])
    if brightest <= air:
        raise ScanError(f"{name} is all but blank; export it again")
    data = data.clip(min(air, 0), brightest) - min(air, 0)
    return head.like((data * (1000 / data.max())).astype(np.float32))
