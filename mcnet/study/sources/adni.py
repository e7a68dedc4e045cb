"""An ADNI download: PTID/description/date/image, each holding DICOM or one NIfTI."""

import os
import re
from datetime import date
from pathlib import Path

from mcnet.catalogue.tracers import is_fdg, tracer_in
from mcnet.study.headers.image_header import IMAGE_SUFFIX
from mcnet.study.headers.sidecars import add_sidecar, sidecar_beside
from mcnet.study.records import Found, Modality, Scan
from mcnet.study.timeline.dated_scans import DatedScan, into_sessions
from mcnet.study.timeline.pet_levels import set_level

PERSON = re.compile(r"\d{3}_S_\d{4,5}")
T1 = re.compile(r"mp-?_?rage|mpr\b|mpr[-_]|ir[-_]?f?spgr|mt1")
NOT_A_HEAD = re.compile(r"mask|locali[sz]er|calibration|scout|_mpr_(cor|tra|sag)|phantom")
# From the least processed to the most; a tracer other than FDG is named before these.
PET_LEVELS = {
    "raw": r"raw",
    "dynamic": r"co-?registered_dynamic",
    "averaged": r"co-?registered,?_averaged",
    "standardised": r"coreg,?_avg,?_standardized",
    "6mm": r"coreg,?_avg,?_std_img.*6mm",
    "8mm": r"coreg,?_avg,?_std_img.*uniform_resolution",
}
# "Phase" followed by a direction only says how the run was encoded.
NOT_A_RUN = re.compile(
    r"moco|perfusion|cbf|field_?map|phase(?![-_]*(dir|enc|[ap][-_]*(to|>)?[-_]*[ap]))"
)
SCANNER_FORMATS = (".v", ".i")
CORRECTIONS = ("gradwarp", "b1_corr", "n3", "scaled")


def person_folders(root: Path) -> list[Path]:
    """List the people's folders of an ADNI download.

    They may lie in `ADNI`, or in several unpacked archives.
    """
    patterns = (f"{above}[0-9][0-9][0-9]_S_*" for above in ("", "ADNI*/", "*/ADNI/"))
    found = {path for pattern in patterns for path in root.glob(pattern)}
    return sorted(path for path in found if PERSON.fullmatch(path.name) and path.is_dir())


def find_study(root: Path) -> Found:
    """Find the scans of an ADNI download, and put them into sessions by their dates."""
    dated: list[DatedScan] = []
    ignored: dict[str, str] = {}
    for person in person_folders(root):
        for description, path in _series(person, ignored):
            day = _day(path, person)
            if (modality := _modality(description)) is None:
                ignored[str(path)] = "it is no T1, PET or resting fMRI"
            elif day is None:
                ignored[str(path)] = "no folder above it is a date, as in 2006-04-18_08_20_30.0"
            else:
                scan = Scan("sub-ADNI" + person.name.replace("_", ""), "", modality, str(path))
                scan.shown_as = f"{person.name}, image I{_image_number(scan)}"
                describe = {"T1w": _describe_t1, "pet": _describe_pet, "bold": _describe_bold}
                describe[modality](scan, description)
                dated.append(DatedScan(scan, day))
    scans, visits = into_sessions(dated)
    return Found(scans, visits, ignored)


def _series(person: Path, ignored: dict[str, str]) -> list[tuple[str, Path]]:
    """Each image file and each folder of DICOM, with its description."""
    found = []
    for folder, _, names in sorted(os.walk(person, followlinks=True)):
        here = Path(folder)
        description = re.sub(r"[ ;]", "_", (*here.relative_to(person).parts, "")[0].casefold())
        names = sorted(name for name in names if not name.startswith("."))
        if any(name.lower().endswith((".dcm", ".ima")) for name in names):
            found.append((description, here))
        for name in names:
            if IMAGE_SUFFIX.search(name) or name.lower().endswith(SCANNER_FORMATS):
                found.append((description, here / name))
            elif not name.lower().endswith((".dcm", ".ima", ".json", ".hdr")):
                ignored[str(here / name)] = "it is neither DICOM nor NIfTI; download it as either"
    return found


def _day(path: Path, person: Path) -> date | None:
    """From the folder: the date in a file's name is that of its processing."""
    try:
        return date.fromisoformat(path.relative_to(person).parts[1][:10])
    except (IndexError, ValueError):
        return None


def _modality(description: str) -> Modality | None:
    if re.search(r"co-?reg|(?<![a-z])pet(?![a-z])|fdg", description):
        return "pet"
    if re.search(r"rsfmri|fcmri|resting", description):
        return None if NOT_A_RUN.search(description) else "bold"
    return "T1w" if T1.search(description) and not NOT_A_HEAD.search(description) else None


def _image_number(scan: Scan) -> int:
    return int((re.findall(r"(?<![a-zA-Z0-9])[IS](\d+)", scan.path) or [0])[-1])


def _describe_t1(scan: Scan, description: str) -> None:
    add_sidecar(scan, [sidecar_beside(Path(scan.path))])
    corrections = [step for step in CORRECTIONS if step in description]
    accelerated = bool(re.search(r"accel|grappa|sense", description))
    repeat = bool(re.search(r"repe|mpr-r", description))
    undistorted = not re.search(r"_nd(_|$)", description)
    scan.rank = [len(corrections), undistorted, not accelerated, not repeat, _image_number(scan)]
    scan.kind = " ".join(["spgr" if "spgr" in description else "mprage", *corrections])
    scan.kind += " accelerated" * accelerated


def _describe_pet(scan: Scan, description: str) -> None:
    matches = {level: re.search(pattern, description) for level, pattern in PET_LEVELS.items()}
    level = next((level for level, match in reversed(matches.items()) if match), "raw")
    if level == "raw":
        tracer = tracer_in(description)
    else:
        tracer = description[: description.index("co")].strip("_-").upper() or "FDG"
    if scan.path.lower().endswith(SCANNER_FORMATS):
        scan.left_out = (
            "it is in ECAT or Interfile format, which leaves left and right in doubt; "
            "download this scan as 'Co-registered, Averaged' or a later level"
        )
    add_sidecar(scan, [sidecar_beside(Path(scan.path))], [tracer], description)
    if tracer and not is_fdg(tracer):
        scan.left_out = f"its tracer is {tracer}, not FDG"
    scan.rank = [_image_number(scan)]
    set_level(scan, level)


def _describe_bold(scan: Scan, description: str) -> None:
    add_sidecar(scan, [sidecar_beside(Path(scan.path))])
    scan.run = f"_run-{_image_number(scan)}"
