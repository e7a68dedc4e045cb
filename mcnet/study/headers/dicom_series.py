"""The one whole series in a folder of DICOM, and its timing, from every file's header."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from mcnet.errors import ScanError
from mcnet.study.headers.dicom import is_corrected, list_files, read_header

TAGS = [
    *("SOPInstanceUID", "SeriesInstanceUID", "InstanceNumber", "TemporalPositionIdentifier"),
    *("Modality", "ImageType", "EchoNumbers", "Rows", "Columns", "NumberOfFrames"),
    *("ImagePositionPatient", "ImageOrientationPatient", "RescaleSlope", "CorrectedImage"),
    *("AcquisitionTime", "RepetitionTime", "ActualFrameDuration", "FrameReferenceTime"),
    "RadiopharmaceuticalInformationSequence",
]
NOT_THE_SCAN = {"P", "PHASE", "PHASE MAP", "R", "REAL", "I", "IMAGINARY", "LOCALIZER"}
MIN_SHARE = 0.1  # of the largest series' slices; a smaller one is a planning image or a screenshot
MISSING = "slices of its DICOM series are missing; download it again"
DAY_S, HOUR_S = 86400, 3600
INJECTION_TO_SCAN_S = (-600, 4 * HOUR_S)  # beyond these, the time of injection is a placeholder


@dataclass(frozen=True)
class Series:
    """The files of a DICOM series that count, and what their headers say."""

    slices: list[list[Dataset]]  # by position, then time; a mosaic or multi-frame file is one
    warnings: list[str]

    @property
    def headers(self) -> list[Dataset]:
        """Volume by volume."""
        return [header for volume in zip(*self.slices, strict=True) for header in volume]

    @property
    def is_misnumbered(self) -> bool:
        """Whether a PET's instance numbers disagree with the order of its frames."""
        steps = np.diff([[_number(each) for each in position] for position in self.slices])
        return self.slices[0][0].get("Modality") == "PT" and bool((steps <= 0).any())

    @property
    def frames(self) -> int | None:
        """None where a file may hold several."""
        return None if _frames_in(self.slices[0][0]) > 1 else len(self.slices[0])

    @property
    def sidecar(self) -> dict[str, Any]:
        """The timing in BIDS's terms, as far as it is known."""
        if self.frames is None:
            return {}
        is_pet = self.slices[0][0].get("Modality") == "PT"
        return (_pet_timing if is_pet else _repetition_time)(self.slices[0])


def read_series(folder: Path) -> Series:
    """Read every header in a folder and pick its one series, or raise `ScanError`."""
    headers = (read_header(path, TAGS) for path in list_files(folder))
    unique = {
        (each.get("SOPInstanceUID") or each.filename, _number(each)): each
        for each in headers
        if each
    }
    if not unique:
        raise ScanError("its folder holds no DICOM image; correct the path")
    slices = _by_position(_main_series(list(unique.values())))
    whole = min(map(len, slices))
    if all(len(position) == whole for position in slices):
        return Series(slices, [])
    if not _stopped_early(slices, whole):
        raise ScanError(MISSING)
    return Series(
        [each[:whole] for each in slices], ["its last volume is cut short, and was left out"]
    )


def _main_series(headers: list[Dataset]) -> list[Dataset]:
    """Without planning slices, phase images, the uncorrected PET, and all echoes but one."""
    headers = [each for each in headers if not NOT_THE_SCAN & _kinds(each)]
    if not headers:
        raise ScanError("it is a localizer or a phase image; supply the magnitude series")
    headers = [each for each in headers if is_corrected(each)] or headers
    groups = defaultdict(list)
    for each in headers:
        plane = np.abs(_normal(each)).argmax()
        groups[each.get("SeriesInstanceUID"), each.Rows, each.Columns, plane].append(each)
    sizes = [sum(map(_frames_in, group)) for group in groups.values()]
    large = [
        g for g, size in zip(groups.values(), sizes, strict=True) if size > MIN_SHARE * max(sizes)
    ]
    if len(large) > 1:
        raise ScanError(f"its folder holds {len(large)} DICOM series; keep one in a folder")
    echoes = sorted({str(each.get("EchoNumbers")) for each in large[0]})
    return [
        each for each in large[0] if str(each.get("EchoNumbers")) == echoes[(len(echoes) - 1) // 2]
    ]


def _by_position(headers: list[Dataset]) -> list[list[Dataset]]:
    headers.sort(key=lambda each: (each.get("TemporalPositionIdentifier") or 0, _number(each)))
    first = headers[0]
    if _frames_in(first) > 1 or "MOSAIC" in _kinds(first):
        if len(set(np.diff(sorted(map(_number, headers))))) > 1:
            raise ScanError(MISSING)
        return [headers]
    if any(not each.get("ImagePositionPatient") for each in headers):
        raise ScanError("its DICOM files lack their positions; export the original series")
    depths = np.array([each.ImagePositionPatient for each in headers], float) @ _normal(first)
    ordered = np.sort(depths)
    planes = ordered[np.diff(ordered, prepend=-np.inf) > 0.1]
    if len(planes) > 2 and np.diff(planes).max() > 1.5 * np.diff(planes).min():
        raise ScanError(MISSING)
    slices: list[list[Dataset]] = [[] for _ in planes]
    for header, plane in zip(headers, planes.searchsorted(depths, "right") - 1, strict=True):
        slices[plane].append(header)
    if first.get("Modality") == "PT":  # some scanners number the frames backwards, or at random
        for position in slices:
            position.sort(
                key=lambda each: (_since(first, each), each.get("FrameReferenceTime") or 0)
            )
    return slices


def _stopped_early(slices: list[list[Dataset]], whole: int) -> bool:
    """Whether only the last volume lacks slices: a gap further in would shift a slice in time."""
    numbers = np.array([[_number(each) for each in position[:whole]] for position in slices])
    steps, firsts = np.unique(np.diff(numbers)), np.sort(numbers[:, 0])
    is_regular = len(steps) == 1 and len(np.unique(np.diff(firsts))) == 1 and firsts[0] <= 1
    return is_regular and max(map(len, slices)) == whole + 1


def _repetition_time(volumes: list[Dataset]) -> dict[str, Any]:
    """Take the header's, unless most volumes are further apart, as in a 3D or a sparse sequence."""
    if len(volumes) < 2 or not (stated := float(volumes[0].get("RepetitionTime") or 0) / 1000):
        return {}
    step = np.median(np.diff([_seconds(each.get("AcquisitionTime")) for each in volumes]) % DAY_S)
    is_rounded = stated > 0.5 and step == np.ceil(stated)  # some clocks give only whole seconds
    is_longer = step > 1.05 * stated and not is_rounded
    return {"RepetitionTime": round(float(step), 4) if is_longer else stated}


def _pet_timing(frames: list[Dataset]) -> dict[str, Any]:
    """Count times from the first frame. Dates are not used: anonymisers shift only some."""
    durations = np.array([float(each.get("ActualFrameDuration") or 0) / 1000 for each in frames])
    if not durations.all():
        return {}
    first = _seconds(frames[0].get("AcquisitionTime"))
    starts = np.array([_since(frames[0], each) for each in frames])
    if not (np.diff(starts) > 0).all():  # some scanners stamp all frames alike
        starts = durations.cumsum() - durations
    timing = {"FrameTimesStart": starts.tolist(), "FrameDuration": durations.tolist()}

    dose = (frames[0].get("RadiopharmaceuticalInformationSequence") or [Dataset()])[0]
    dated = str(dose.get("RadiopharmaceuticalStartDateTime") or "")[8:]
    delay = (first - _seconds(dated or dose.get("RadiopharmaceuticalStartTime")) + HOUR_S) % DAY_S
    if INJECTION_TO_SCAN_S[0] <= delay - HOUR_S <= INJECTION_TO_SCAN_S[1]:
        timing["InjectionStart"] = float(HOUR_S - delay)
    return timing


def _since(first: Dataset, header: Dataset) -> float:
    """Seconds from one acquisition to another, also across midnight; 0 if that is unknown."""
    start, end = (_seconds(each.get("AcquisitionTime")) for each in (first, header))
    return float(np.nan_to_num((end - start + DAY_S / 2) % DAY_S - DAY_S / 2))


def _kinds(header: Dataset) -> set[str]:
    kinds = header.get("ImageType") or []
    return {kinds} if isinstance(kinds, str) else set(kinds)


def _seconds(time: object) -> float:
    """Since midnight; NaN if it is no time."""
    if match := re.match(r"(\d\d):?(\d\d):?(\d\d(\.\d+)?)?", str(time)):
        return int(match[1]) * HOUR_S + int(match[2]) * 60 + float(match[3] or 0)
    return np.nan


def _normal(header: Dataset) -> np.ndarray:
    a, b, c, d, e, f = header.get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0)
    return np.array([b * f - c * e, c * d - a * f, a * e - b * d])


def _number(header: Dataset) -> int:
    return int(header.get("InstanceNumber") or 0)


def _frames_in(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)
