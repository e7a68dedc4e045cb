"""A folder of DICOM to NIfTI, with dcm2niix."""

import errno
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import dcm2niix
import nibabel as nib
import pydicom
from pydicom.valuerep import format_number_as_ds

from mcnet.errors import ScanError
from mcnet.study.headers.dicom_series import MISSING, Series, read_series
from mcnet.study.records import SIDECAR_KEYS

OPTIONS = ("-g", "i", "-z", "n", "-f", "scan")  # the first ignores the user's own defaults
GAPS = re.compile(r"(?i)interslice distance varies|missing images|slice positions repeated")
# These say nothing against the image, or concern what we read from the headers ourselves.
HARMLESS = re.compile(
    r"(?i)empty protocol|patient position|determine manufacturer|repetition time|32-bit|rwv"
    r"|philips scaling|mosaics saved in reverse|instance number varies within"
)
NOT_MAGNITUDE = re.compile(r"_(ph|real|imaginary)")
TINY_SLOPE = 1e-3  # dcm2niix takes slopes that differ by under about 1e-7 for equal


def convert(folder: Path, nifti: Path) -> tuple[dict[str, Any], list[str]]:
    """Write the folder's series to `nifti`; give its sidecar, and any warnings."""
    series = read_series(folder)
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as scratch:
        gain = _lay_out(series, Path(files))
        command = [dcm2niix.bin, *OPTIONS, "-o", scratch, files]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        print(said := result.stdout + result.stderr)
        if result.returncode < 0 or shutil.disk_usage(scratch).free < 1e7:
            raise OSError(errno.EIO, "dcm2niix was killed, or ran out of disk")
        if GAPS.search(said):
            raise ScanError(MISSING)
        images = [p for p in Path(scratch).glob("*.nii") if not NOT_MAGNITUDE.search(p.name)]
        if result.returncode or len(images) != 1:
            raise ScanError(f"its DICOM makes {len(images)} images; keep one whole series a folder")
        sidecar = json.loads(images[0].with_suffix(".json").read_bytes())
        if gain == 1:
            shutil.copyfile(images[0], nifti)
        else:
            image = nib.Nifti1Image.from_filename(images[0])
            data = image.get_fdata(dtype="f4") / gain
            nib.Nifti1Image(data, None, image.header, dtype="f4").to_filename(nifti)

    complaints = dict.fromkeys(re.findall(r"^(?:Warning|Error): *(.{1,160})", said, re.MULTILINE))
    warnings = [
        f"dcm2niix says: {each.strip()}" for each in complaints if not HARMLESS.search(each)
    ]
    if series.sidecar:
        sidecar.pop("RepetitionTimeExcitation", None)
    sidecar = {key: sidecar[key] for key in SIDECAR_KEYS if key in sidecar}
    return sidecar | series.sidecar, series.warnings + warnings


def _lay_out(series: Series, folder: Path) -> float:
    """Put the series' files alone in `folder`; give the factor that raised their values."""
    slopes = {abs(float(each.get("RescaleSlope") or 1)) for each in series.headers}
    gain = 1000 / max(slopes) if len(slopes) > 1 and max(slopes) < TINY_SLOPE else 1
    is_sound = gain == 1 and not series.is_misnumbered
    for number, header in enumerate(series.headers, start=1):
        source, target = Path(str(header.filename)).absolute(), folder / f"{number}.dcm"
        if is_sound:
            target.symlink_to(source)
            continue
        file = pydicom.dcmread(source, force=True)
        file.InstanceNumber = number  # dcm2niix stacks frames by it
        for name in (name for name in ("RescaleSlope", "RescaleIntercept") if file.get(name)):
            setattr(file, name, format_number_as_ds(gain * float(file.get(name))))
        file.save_as(target)
    return gain
