"""File names as tables and pages show them. A real one may hold a patient's name or a date."""

import re
from pathlib import Path

from mcnet.study.records import Scan

EXTENSION = r"(?i:\.(nii(\.gz)?|hdr|img|mgz|mgh|dcm|ima|v|i|json|xml|tsv|csv))"
SUFFIX = re.compile(f"{EXTENSION}$")
LABEL = r"(sub-[a-zA-Z0-9+-]+|OAS\d+_\w+_d\d+|\d{3}_S_\d+)"
KINDS = r"(?i:T[12](w|star)|FLAIR|PDw?|pet|bold|sbref|dwi|swi|asl|epi|angio|phasediff|magnitude\d)"
BIDS_NAME = re.compile(rf"sub-[^\W_]+(_[a-z]+-[^\W_]+)*_{KINDS}{EXTENSION}")
# The folders of BIDS, OASIS-3 and ADNI that hold a study's labels and nothing else.
PLAIN_FOLDER = re.compile(rf"{LABEL}|ses-[\w+-]+|[IS]\d+|ADNI|NIFTI|(anat|pet|func|dwi|fmap)\d*")


def shown_path(path: str) -> str:
    """Hide the parts of a path that may hold a name or a date.

    `sub-01/anat/Smith_T1.nii` becomes `sub-01/anat/….nii`. BIDS names stay whole.
    """
    *folders, name = Path(path).parts
    shown = [part if PLAIN_FOLDER.fullmatch(part) else "…" for part in folders]
    if not (BIDS_NAME.fullmatch(name) or PLAIN_FOLDER.fullmatch(name)):
        name = "…" + name[len(SUFFIX.sub("", name, count=1)) :]
    return "/".join([*shown, name])


def shown_name(scan: Scan) -> str:
    """Name a scan as tables and pages may show it."""
    return scan.shown_as or shown_path(Path(scan.path).name)


def without_file_names(message: str, scan: Scan) -> str:
    """Take the names of a scan's files, sidecars too, out of a message about it."""
    path = Path(scan.path)
    message = message.replace(f"{path.parent}/", "")
    if BIDS_NAME.fullmatch(path.name) and not scan.shown_as:
        return message
    stem = re.escape(SUFFIX.sub("", path.name, count=1))
    message = re.sub(rf"(?<!\w){stem}(\.json)\b", r"the scan's \1 sidecar", message)
    return re.sub(rf"(?<!\w){stem}(/\S+|{EXTENSION}\b)", "the file", message)
