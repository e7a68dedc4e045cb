"""A quick look into a folder of DICOM: one file stands for all."""

import contextlib
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

FDG_CODES = ("C-B1031", "35321007")  # in SNOMED RT and CT
NO_IMAGES = (".json", ".xml", ".txt", ".nii", ".gz")


def list_files(folder: Path) -> list[Path]:
    """Those in the folder itself; if it has none that could be images, those in its subfolders."""
    for pattern in ("[!.]*", "**/[!.]*"):
        found = [path for path in sorted(folder.glob(pattern)) if path.is_file()]
        found = [p for p in found if p.suffix.lower() not in NO_IMAGES and p.name != "DICOMDIR"]
        if found:
            return found
    return []


def read_header(path: Path, tags: list[str] | None = None) -> Dataset:
    """Empty if the file is no DICOM image."""
    # A damaged file can raise nearly anything. What it leaves missing is reported instead.
    with path.open("rb") as file, contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True, specific_tags=tags)
        if header.get("Rows"):
            return header
    return Dataset()


@lru_cache(64)
def sample_header(folder: Path) -> Dataset:
    """Of a file from the middle, or of its corrected twin if a PET comes in two reconstructions."""
    files = list_files(folder)
    header = read_header(files[len(files) // 2]) if files else Dataset()
    if not header or "ATTN" not in str(header.get("CorrectedImage", "ATTN")):
        others = [read_header(path) for path in files[:: max(1, len(files) // 7)]]
        return max(
            [header, *others], key=lambda h: ("ATTN" in str(h.get("CorrectedImage")), bool(h))
        )
    return header


def middle_slice(folder: Path) -> bytes:
    """The sampled file's last bytes: voxels, whatever an anonymiser did to its header."""
    header = sample_header(folder)
    if not header:
        return b""
    return Path(str(header.filename)).read_bytes()[-header.Rows * header.Columns :]


def field_strength(header: Dataset) -> float | None:
    """In tesla, to the nearest half."""
    if tesla := header.get("MagneticFieldStrength"):
        return round(2 * (tesla / 1e4 if tesla > 100 else tesla)) / 2  # older GE gives gauss
    return None


def tracers(header: Dataset) -> list[str]:
    """All that the header says of the tracer: in codes, and in free text."""
    said = []
    for dose in header.get("RadiopharmaceuticalInformationSequence") or []:
        for code in dose.get("RadiopharmaceuticalCodeSequence") or []:
            said.append("FDG" if code.get("CodeValue") in FDG_CODES else code.get("CodeMeaning"))
        said.append(dose.get("Radiopharmaceutical"))
    return [str(each) for each in said if each]


def rough_grid(folder: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """Voxel size and field of view in mm, if each file is a slice that states them."""
    header = sample_header(folder)
    thickness = header.get("SpacingBetweenSlices") or header.get("SliceThickness")
    if not (thickness and header.get("PixelSpacing")) or (header.get("NumberOfFrames") or 1) > 1:
        return None
    voxel_mm = np.abs([*header.PixelSpacing, thickness])
    return voxel_mm, voxel_mm * [header.Rows, header.Columns, len(list_files(folder))]
