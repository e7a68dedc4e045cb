"""What is known of a scan beside its voxels, from JSON files and DICOM headers, in BIDS's terms."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcnet.catalogue.tracers import is_fdg, is_other, stated_tracer
from mcnet.errors import InputError
from mcnet.study.headers.image_header import IMAGE_SUFFIX
from mcnet.study.records import SIDECAR_KEYS, Scan

UNCORRECTED = re.compile(r"(?<![a-z])(nac(dyn|stat)?|non?[-_ ]?(ac|attn)|uncorrected)(?![a-z])")
IN_A_TEMPLATE = re.compile(r"(?i)_space-(mni|icbm|tal|fs|oasis)")
# A T1 that has only been stripped or evened out still has its own size and shape.
PROCESSED = {"T1w": IN_A_TEMPLATE, "pet": IN_A_TEMPLATE, "bold": re.compile("_(space|desc)-")}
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
    if PROCESSED[scan.modality].search(Path(scan.path).name):
        scan.left_out = "it is another pipeline's output; give the raw scan"
    if scan.modality == "pet" and not scan.left_out:
        if scan.is_dicom:
            from mcnet.study.headers import dicom  # slow to import

            header = dicom.pet_facts(dicom.sample_header(Path(scan.path)))
            stated = (
                header | stated | ({"Radiopharmaceutical": ""} if "TracerName" in stated else {})
            )
        scan.left_out = _fault_of_tracer(scan, stated, tracers) or _fault_of_correction(
            stated, name
        )


def _fault_of_tracer(scan: Scan, stated: dict[str, Any], tracers: Sequence[str]) -> str:
    own = [str(stated.get(key) or "") for key in ("TracerName", "Radiopharmaceutical")]
    tracer = stated_tracer([*tracers, *own])
    if is_fdg(tracer):
        return ""
    if is_other(tracer) and not scan.is_dicom:
        return f"its tracer is {tracer}, not FDG"
    remedy = f'if it is FDG, put "TracerName": "FDG" in {sidecar_beside(Path(scan.path)).name}'
    return f"its tracer is {tracer or 'not stated'}; {remedy}"


def _fault_of_correction(stated: dict[str, Any], name: str) -> str:
    """By DICOM's CorrectedImage if that is known, else by any sign to the contrary."""
    if corrections := stated.get("CorrectedImage"):
        is_corrected = "ATTN" in str(corrections)
    else:
        names = f"{name} {stated.get('SeriesDescription', '')}".casefold()
        method = str(stated.get("AttenuationCorrection", "")).casefold()
        is_corrected = method not in ("none", "no", "false") and not UNCORRECTED.search(names)
    return "" if is_corrected else "it is not corrected for attenuation; export the AC series"


def sidecar_beside(path: Path) -> Path:
    """Name the JSON sidecar of an image, or of a folder of DICOM."""
    return path.parent / (IMAGE_SUFFIX.sub("", path.name) + ".json")


def read_json(path: Path) -> dict[str, Any]:
    """Read a JSON object, or raise `InputError`."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}); correct it") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} does not hold names and values; correct it")
    return content


def _older_frame_times(stated: dict[str, Any]) -> dict[str, Any]:
    """Turn the table `FrameTimes` of PET-BIDS's drafts, as in OASIS-3, into today's fields."""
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
