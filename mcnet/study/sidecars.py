"""What is known of a scan beside its voxels, from JSON files and DICOM headers, in BIDS's terms."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcnet.errors import InputError
from mcnet.study.header import IMAGE_SUFFIX
from mcnet.study.records import SIDECAR_KEYS, Scan
from mcnet.tracers import OTHERS, is_fdg, stated_tracer

UNCORRECTED = re.compile(r"(?<![a-z])(nac(dyn|stat)?|non?[-_ ]?(ac|attn)|uncorrected)(?![a-z])")
SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}


def add_sidecar(
    scan: Scan, files: Iterable[Path | None], tracers: Sequence[str] = (), name: str = ""
) -> None:
    """Keep what we need of the JSON `files`, of which the later win; leave out unusable PET.

    `tracers` are the source's own statements of the tracer, and `name` its name for the series.
    """
    try:
        stated = {k: v for f in files if f and f.exists() for k, v in read_json(f).items()}
    except InputError as error:
        scan.left_out, stated = scan.left_out or str(error), {}
    stated = _older_frame_times(stated) | stated
    scan.sidecar = {key: stated[key] for key in SIDECAR_KEYS if key in stated}
    if scan.modality != "pet" or scan.left_out:
        return
    tracers = [*tracers, *(str(stated.get(k) or "") for k in ("TracerName", "Radiopharmaceutical"))]
    names, corrections = [name, stated.get("SeriesDescription")], stated.get("CorrectedImage")
    if scan.is_dicom:
        from mcnet.study import dicom  # slow to import

        header = dicom.sample_header(Path(scan.path))
        tracers += dicom.tracers(header)
        names, corrections = [name, header.get("SeriesDescription")], header.get("CorrectedImage")
    if str(stated.get("AttenuationCorrection", "")).casefold() in ("none", "no", "false"):
        corrections = ["none"]
    scan.left_out = _fault_of_tracer(stated_tracer(tracers), scan)
    if not scan.left_out and not is_corrected(corrections, names):
        scan.left_out = "it is not corrected for attenuation; export the corrected series (AC)"


def is_corrected(corrections: object, names: list[Any]) -> bool:
    """For attenuation: by DICOM's CorrectedImage if that is known, else by the series' `names`."""
    if corrections:
        return "ATTN" in str(corrections)
    return not any(UNCORRECTED.search(str(name).casefold()) for name in names)


def sidecar_beside(path: Path) -> Path:
    """Of an image, or of a folder of DICOM."""
    return path.parent / (IMAGE_SUFFIX.sub("", path.name) + ".json")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}); correct it") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold names and values; correct it")
    return content


def _fault_of_tracer(tracer: str, scan: Scan) -> str:
    if is_fdg(tracer):
        return ""
    remedy = f'if it is FDG, put "TracerName": "FDG" in {sidecar_beside(Path(scan.path)).name}'
    if OTHERS.search(tracer):
        return f"its tracer is {tracer}, not FDG"
    return f"its tracer is {tracer or 'not stated'}; {remedy}"


def _older_frame_times(stated: dict[str, Any]) -> dict[str, Any]:
    """The table `FrameTimes` of PET-BIDS's drafts, as in OASIS-3, in today's fields."""
    try:
        table = stated.get("Time", stated)["FrameTimes"]
        labels = [label.casefold() for label in table.get("Labels", ["start", "end"])]
        units = np.broadcast_to(table.get("Units", "s"), len(labels))
        columns = np.array(table["Values"], object, ndmin=2).T

        def seconds(word: str) -> np.ndarray:
            index = [word in label for label in labels].index(True)
            return columns[index].astype(float) * SECONDS_PER_UNIT[units[index]]

        starts, has_ends = seconds("start"), any("end" in label for label in labels)
        durations = seconds("end") - starts if has_ends else seconds("duration")
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}  # frames without times are refused, or flagged, where they are averaged
    return {"FrameTimesStart": starts.tolist(), "FrameDuration": durations.tolist()}
