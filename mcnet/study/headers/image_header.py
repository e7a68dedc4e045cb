"""What an image file's header says, checked: the size, the position and the number of volumes."""

import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, voxel_sizes
from nibabel.filebasedimages import ImageFileError
from nibabel.freesurfer.mghformat import MGHError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError

from mcnet.errors import ScanError

# Of a pair of .hdr and .img, the second stands for both.
IMAGE_SUFFIX = re.compile(r"\.(nii|nii\.gz|mgz|mgh|img)$", re.IGNORECASE)
MAX_VOXELS_PER_VOLUME = 200_000_000  # a whole head at 0.45 mm
MAX_VOXELS_PER_SERIES = 10_000_000_000  # 10,000 multiband volumes
GZIP_BEST_RATIO = 1032
FIELD_OF_VIEW_MM = (40, 2500)
MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # NIfTI's codes for metres and microns
SECONDS_PER_UNIT = {16: 1e-3, 24: 1e-6}  # and for milliseconds and microseconds
MGH_ORIENTED_BYTE = 29  # nibabel hides a flag of zero there behind a default orientation
DAMAGE = (EOFError, OSError, ValueError, zlib.error, ImageFileError, HeaderDataError, MGHError)
UNORIENTED = "so left and right are unknown; convert it from DICOM again"


class Header:
    """The checked header of a NIfTI or MGH image.

    `shape` and `affine` have their axes nearest to RAS.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with as_scan_error(path):
            if (partner := header_file(path)) != path and not partner.exists():
                raise ScanError(f"{path.name} lacks its header; put {partner.name} beside it")
            image: Any = nib.load(path, keep_file_open=True, mmap=False)
            affine, self.warnings = _position(image, path)
            self.frames = _count_frames(image, path)
        _check_extent(voxel_sizes(affine) * image.shape[:3], path)
        # For each stored axis: which of x, y and z it is nearest to, and in which direction.
        self.orientation = nib.io_orientation(affine)
        self.affine = affine @ nib.orientations.inv_ornt_aff(self.orientation, image.shape[:3])
        self.shape = tuple(np.array(image.shape[:3])[self.orientation[:, 0].argsort()])
        self.voxel_mm = voxel_sizes(self.affine)
        self.extent_mm = self.voxel_mm * self.shape
        self.seconds_per_frame = _seconds_per_frame(image)
        self.stored = image.dataobj


def header_file(path: Path) -> Path:
    """Name the .hdr of an .img; any other image holds its own header."""
    return path.with_suffix({".img": ".hdr", ".IMG": ".HDR"}.get(path.suffix, path.suffix))


def voxel_file(path: Path) -> Path:
    """Name the .img of a .hdr; any other path stays as it is."""
    suffix = {".hdr": ".img", ".HDR": ".IMG"}.get(path.suffix)
    return path.with_suffix(suffix) if suffix else path


@contextmanager
def as_scan_error(path: Path) -> Iterator[None]:
    """Turn the errors of reading a damaged image into a `ScanError`."""
    try:
        yield
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise  # the machine's fault, such as a lost mount: not to be cached as the scan's
        cause = str(error).splitlines()[0].replace(str(path), path.name)
        raise ScanError(
            f"{path.name} is truncated or damaged ({cause}); copy or download it again"
        ) from error


def _count_frames(image: Any, path: Path) -> int:
    """Refuse from the header alone what is no head scan."""
    shape = tuple(map(int, image.shape))
    size = " × ".join(map(str, shape))
    if len(shape) < 3 or min(shape[:3]) < 8 or min(shape) < 1:
        raise ScanError(f"{path.name} ({size} voxels) is not a volume; supply the whole scan")
    if math.prod(shape[:3]) > MAX_VOXELS_PER_VOLUME or math.prod(shape) > MAX_VOXELS_PER_SERIES:
        raise ScanError(
            f"{path.name} claims {size} voxels; the limits are {MAX_VOXELS_PER_VOLUME:,} a volume "
            f"and {MAX_VOXELS_PER_SERIES:,} in all. Repair the header or downsample the scan"
        )
    if image.get_data_dtype().kind not in "iuf":
        raise ScanError(f"{path.name} holds colour or complex voxels; supply the magnitude image")
    room = path.stat().st_size * (GZIP_BEST_RATIO if path.suffix.lower().endswith("gz") else 1)
    if math.prod(shape) * image.get_data_dtype().itemsize > room:
        raise EOFError(f"it is too small for {size} voxels")
    return math.prod(shape[3:])


def _position(image: Any, path: Path) -> tuple[np.ndarray, list[str]]:
    """Give the affine in millimetres, and any warning about it."""
    if isinstance(image, nib.Nifti1Pair):
        affine, warnings = _nifti_position(image, path)
    elif isinstance(image, nib.MGHImage):
        with ImageOpener(str(path)) as file:
            if not file.read(MGH_ORIENTED_BYTE + 1)[MGH_ORIENTED_BYTE]:
                raise ScanError(f"{path.name} holds no orientation, {UNORIENTED}")
        affine, warnings = image.affine, []
    elif isinstance(image, nib.AnalyzeImage):
        raise ScanError(f"{path.name} is in Analyze format, not NIfTI, {UNORIENTED}")
    else:
        raise ScanError(f"{path.name} is not a NIfTI or MGH image; convert it with dcm2niix")
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise ScanError(f"{path.name} has an impossible orientation; convert it from DICOM again")
    return affine, warnings


def _nifti_position(nifti: nib.Nifti1Pair, path: Path) -> tuple[np.ndarray, list[str]]:
    """By NIfTI's rule: the sform if it is set, else the qform."""
    sform, qform = nifti.get_sform(coded=True)[0], nifti.get_qform(coded=True)[0]
    if sform is None and qform is None:
        raise ScanError(f"{path.name} has neither qform nor sform, {UNORIENTED}")
    affine, warnings = qform if sform is None else sform, []
    if sform is not None and qform is not None:
        corners = np.array(list(np.ndindex(2, 2, 2))) * (*nifti.shape, 1, 1)[:3]
        if np.abs(apply_affine(sform - qform, corners)).max() > voxel_sizes(affine).max():
            warnings.append("qform and sform disagree; the sform was used")
    unit = MM_PER_UNIT.get(int(nifti.header["xyzt_units"]) & 7, 1.0)
    return np.diag([unit, unit, unit, 1]) @ affine, warnings


def _check_extent(extent_mm: np.ndarray, path: Path) -> None:
    if extent_mm.min() < FIELD_OF_VIEW_MM[0] or extent_mm.max() > FIELD_OF_VIEW_MM[1]:
        size = " × ".join(f"{side:.3g}" for side in extent_mm)
        raise ScanError(f"{path.name} spans {size} mm, which fits no head; check its voxel size")


def _seconds_per_frame(image: Any) -> float:
    if isinstance(image, nib.MGHImage):
        return float(image.header["tr"]) / 1000
    unit = SECONDS_PER_UNIT.get(int(image.header["xyzt_units"]) & 56, 1.0)
    return float(image.header["pixdim"][4]) * unit
