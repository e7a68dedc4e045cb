"""A quick look into a folder of DICOM: one file stands for all."""

import contextlib
import re
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

from mcnet.catalogue.tracers import is_fdg, stated_tracer, tracer_in

NO_TRACER = re.compile(
    r"(?i)$|none|other|unknown|[\W\d]*f(luorine)?[\W\d]*$"
)  # as a code's meaning
FDG_CODES = ("C-B1031", "35321007")  # in SNOMED RT and CT
NO_IMAGES = (".json", ".xml", ".txt", ".nii", ".gz")


def list_files(folder: Path) -> list[Path]:
    """List a folder's files or, if none could be images, those of its subfolders."""
    for pattern in ("[!.]*", "**/[!.]*"):
        found = [path for path in sorted(folder.glob(pattern)) if path.is_file()]
        found = [p for p in found if p.suffix.lower() not in NO_IMAGES and p.name != "DICOMDIR"]
        if found:
            return found
    return []


def read_header(path: Path, tags: list[str] | None = None) -> Dataset:
    """Read a file's header, which is empty if it is no DICOM image."""
    # A damaged file can raise nearly anything. What it leaves missing is reported instead.
    with path.open("rb") as file, contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True, specific_tags=tags)
        if header.get("Rows"):
            return header
    return Dataset()


@lru_cache(64)
def sample_header(folder: Path) -> Dataset:
    """Read a header from mid-series; among a PET's reconstructions and CT, a corrected one's."""
    files = list_files(folder)
    header = read_header(files[len(files) // 2]) if files else Dataset()
    if header.get("Modality") == "MR" or is_corrected(header):
        return header
    others = map(read_header, files[:: max(1, len(files) // 12)])
    return max(
        [header, *others], key=lambda h: (is_corrected(h), h.get("Modality") == "PT", bool(h))
    )


def is_corrected(header: Dataset) -> bool:
    """Tell whether a header is that of a PET corrected for attenuation."""
    return "ATTN" in str(header.get("CorrectedImage"))


def voxel_bytes(path: Path) -> bytes:
    """Read a file's voxels as stored; none if it is no DICOM image."""
    with path.open("rb") as file, contextlib.suppress(Exception):
        return pydicom.dcmread(file, force=True).PixelData
    return b""


def field_strength(header: Dataset) -> float | None:
    """Give the field strength in tesla, to the nearest half."""
    if tesla := header.get("MagneticFieldStrength"):
        return round(2 * (tesla / 1e4 if tesla > 100 else tesla)) / 2  # older GE gives gauss
    return None


def pet_facts(header: Dataset) -> dict[str, str]:
    """Give the tracer and the corrections, as a sidecar would give them."""
    description = str(header.get("SeriesDescription") or "")
    said, other_codes = [tracer_in(description)], []
    for dose in header.get("RadiopharmaceuticalInformationSequence") or []:
        said.append(str(dose.get("Radiopharmaceutical") or ""))
        for code in dose.get("RadiopharmaceuticalCodeSequence") or []:
            meaning = "FDG" if code.get("CodeValue") in FDG_CODES else str(code.get("CodeMeaning"))
            said.append(meaning)
            other_codes += [] if is_fdg(meaning) or NO_TRACER.match(meaning) else [meaning]
    return {
        "TracerName": stated_tracer(said),
        "Radiopharmaceutical": f"coded as {other_codes[0]}" if other_codes else "",
        "SeriesDescription": description,
        "CorrectedImage": str(header.get("CorrectedImage") or ""),
        "AttenuationCorrection": str(header.get("AttenuationCorrected") or ""),
    }


def rough_grid(folder: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """Give the voxel size and field of view in mm, if each file is a slice that states them."""
    header = sample_header(folder)
    thickness = header.get("SpacingBetweenSlices") or header.get("SliceThickness")
    if not (thickness and header.get("PixelSpacing")) or (header.get("NumberOfFrames") or 1) > 1:
        return None
    voxel_mm = np.abs([*header.PixelSpacing, thickness])
    return voxel_mm, voxel_mm * [header.Rows, header.Columns, len(list_files(folder))]
