"""Keeping an output folder in order: the user's files stay, and those of people who left go."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from mcnet import paths
from mcnet.errors import InputError, ScanError
from mcnet.orchestration.outputs.checksums import checksum
from mcnet.orchestration.outputs.ledger import Entry, Ledger
from mcnet.study.headers.image_header import as_scan_error
from mcnet.study.records import Study
from mcnet.study.timeline.choice import EXCLUDED, NOT_BASELINE, OTHER_MODALITY

VISIT = re.compile(r"/(sub-[^/]+?)_(ses-[^_/]+)_[^/]*$")
IMAGES = ("sub-", "qc/pictures/", paths.INTERIM)
MASK = "_desc-brain_mask.nii.gz"
# What release 0.1.0, which kept no ledger, may have written.
EARLY_FILES = (
    *(paths.REPORT, paths.DESCRIPTION, paths.BIDS_IGNORE, paths.QC, paths.IGNORED, paths.MRI),
    *(paths.VOLUMES, paths.PET, paths.CLINICAL, paths.RUNS, paths.PROVENANCE),
    *("qc/pictures/sub-*.webp", "logs/**/*.log", ".mcnet/status/*/*", ".mcnet/converted/*"),
)
EARLY_IMAGES = re.compile(
    r"sub-[^_]+_ses-[^_]+(_(task|acq|ce|rec|dir|run)-[^_]+)*_("
    r"space-(ACPC|baseline)_(T1w|desc-preproc_T1w|desc-brain_mask|desc-change_xfm|probseg|geometry"
    r"|atlas-AAL_(dseg|volumes))|space-MNIColin27_desc-brain_T1w|space-T1w_pet|atlas-AAL_suvr"
    r"|from-(T1w|ACPC|MNIColin27|pet|boldref)_to-(T1w|ACPC|baseline|MNIColin27)_mode-image_xfm"
    r"|boldref|(desc-motion|desc-confounds|atlas-AAL_desc-raw)_timeseries)\.(nii\.gz|json|txt|tsv)"
)
EARLY_FOLDERS = (paths.TIMESERIES, paths.DFC, paths.PEOPLE, "models/*", "compare/*")
EARLY_NAMES = re.compile(
    r"sub-.+\.(tsv|json|npy|html)|model\.json|weights\.safetensors|not_trained\.txt|roc\.png"
    r"|\.made_from|(people|metrics|predictions|history|importance|imputed_(mri|pet)|table)\.tsv"
)


def adopt_early_outputs(ledger: Ledger) -> None:
    """Take the files of a folder from before the ledger for ours, by their names."""
    output = ledger.output
    if ledger.file.exists() or not (output / paths.STUDY).exists():
        return
    files = [file for pattern in EARLY_FILES for file in output.glob(pattern)]
    files += [file for file in output.glob("sub-*/*/*/*") if EARLY_IMAGES.fullmatch(file.name)]
    for name in (str(file.relative_to(output)) for file in files):
        ledger.entries[name] = Entry("", {name: ""})
        if name.endswith(MASK) and _differs_from_its_volume(output, name):
            ledger.edited[name] = checksum(output / name)
    for folder in (folder for pattern in EARLY_FOLDERS for folder in output.glob(pattern)):
        name = str(folder.relative_to(output))
        own = [file for file in ledger.files_at(name) if EARLY_NAMES.fullmatch(Path(file).name)]
        ledger.entries[name] = Entry("", dict.fromkeys(own, ""))


def refuse_foreign_files(ledger: Ledger, outputs: Iterable[str]) -> None:
    """Stop if one of the `outputs` would replace a file that we did not write."""
    visible = (name for name in outputs if not name.startswith(".mcnet/"))
    for file in (file for name in visible for file in ledger.foreign_files(name)):
        raise InputError(
            f"{ledger.output / file} was not written by mcnet, and the run would replace or delete "
            "it. Move it away, or choose another output folder."
        )


def refuse_own_outputs_as_input(ledger: Ledger, files: Iterable[str]) -> None:
    """Stop if one of the input `files` is also an output."""
    inside, written = f"{ledger.output}/", {paths.CLINICAL, *ledger.entries}
    for file in (file for file in files if file.startswith(inside)):
        if file.removeprefix(inside) in written:
            raise InputError(
                f"{file} is an input, but the run writes that file itself. Copy it out of "
                f"{ledger.output}, and give the copy."
            )


def keep_edited_masks(ledger: Ledger) -> None:
    """Copy each mask that was changed by hand to edits/, where skull stripping takes it from."""
    for name in (name for name in ledger.edited if name.endswith(MASK)):
        mask, kept = ledger.output / name, ledger.output / paths.edited(name)
        if not mask.stat().st_size or not ledger.entries[name].made_from:
            continue
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(mask, kept)
        image = name.replace(MASK, "_desc-preproc_T1w.nii.gz")
        drawn_on = (ledger.entries[image].files or {}).get(image)
        paths.sidecar(kept).write_text(json.dumps({"DrawnOn": drawn_on}))
        ledger.add({name: Entry("", {name: ledger.edited[name]})})
        print(f"Using the edited mask {name}. It is kept in {paths.EDITS}/.", file=sys.stderr)
    ledger.edited = {n: now for n, now in ledger.edited.items() if not _is_kept(ledger, n)}


def set_edits_aside(ledger: Ledger, outputs: Iterable[str]) -> None:
    """Save what was changed by hand in these outputs, before they are made again or deleted."""
    names = (
        file
        for name in outputs
        if name in ledger.entries
        for file in ledger.entries[name].files or ()
    )
    for name in (n for n in names if n in ledger.edited and not n.startswith(".mcnet/")):
        stem, dot, suffix = Path(name).name.partition(".")
        kept = Path(paths.edited(name)).with_name(f"{stem}_{ledger.edited[name][:6]}{dot}{suffix}")
        (ledger.output / kept).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ledger.output / name, ledger.output / kept)
        print(f"{name} was changed by hand. That version is kept as {kept}.", file=sys.stderr)


def outputs_of_lost_scans(ledger: Ledger, study: Study) -> list[str]:
    """List the outputs of scans that have left the study, or have been excluded from it.

    Those that `study.modalities` or `study.baseline_only` only leave out for now are kept.
    """
    scans = [] if study.tabular else study.scans
    used = [scan for scan in scans if not scan.left_out]
    resting = {
        (s.participant, s.session) for s in scans if s.left_out in (OTHER_MODALITY, NOT_BASELINE)
    }
    visits = {(scan.participant, scan.session) for scan in used}
    expected = {path for scan in used for path in vars(scan.files).values()}
    lost = []
    for name in ledger.entries:
        if not (match := VISIT.search(name)) or match.groups() in resting:
            continue
        if match.groups() not in visits or (name.startswith(IMAGES) and name not in expected):
            lost.append(name)
    return lost


def refuse_another_study(ledger: Ledger, study: Study) -> None:
    """Stop if most people's images would be deleted, as after a slip of the hand."""
    imaged = {name.split("/")[0] for name in ledger.entries if name.startswith("sub-")}
    imaged = {person for person in imaged if any((ledger.output / person).glob("*/*/*"))}
    meant = ("", EXCLUDED, OTHER_MODALITY, NOT_BASELINE)
    known = {s.participant for s in study.scans if s.left_out in meant and not study.tabular}
    if len(gone := imaged - known) > len(imaged) / 2:
        raise InputError(
            f"The input lacks {len(gone)} of the {len(imaged)} people in {ledger.output}, such as "
            f"{min(gone)}, whose images the run would delete. Check the input, choose a new "
            "output folder or, if that is meant, delete their folders there yourself."
        )


def delete_outputs(ledger: Ledger, names: list[str], study: Study) -> None:
    """Delete these outputs, their sidecars, and the pages of people who are left without any."""
    set_edits_aside(ledger, names)
    for name in names:
        file = ledger.output / name
        file.unlink(missing_ok=True)
        if name.endswith(".nii.gz"):
            paths.sidecar(file).unlink(missing_ok=True)
        del ledger.entries[name]
    for folder in sorted({(ledger.output / name).parent for name in names}, reverse=True):
        if folder.exists() and not any(folder.iterdir()):
            os.removedirs(folder)
    people = {match[1] for name in names if (match := VISIT.search(name))}
    for person in sorted(people - {scan.participant for scan in study.scans if not scan.left_out}):
        (ledger.output / paths.PEOPLE / f"{person}.html").unlink(missing_ok=True)
        print(f"Deleted the images of {person}, who has no scan in use any more.", file=sys.stderr)


def _is_kept(ledger: Ledger, name: str) -> bool:
    return (ledger.entries[name].files or {}).get(name) == ledger.edited[name]


def _differs_from_its_volume(output: Path, name: str) -> bool:
    """Whether a mask has another volume than skull stripping recorded."""
    from mcnet.imaging.image import Image  # slow to import

    person, session = Path(name).parts[:2]
    status = output / paths.T1Files(person, session).status("t1_skullstrip")
    if not status.exists() or not (
        recorded := json.loads(status.read_text())["figures"].get("mask_ml")
    ):
        return False
    try:
        with as_scan_error(output / name):
            return abs(Image.load_mask(output / name).volume_mm3 / 1000 - recorded) > 0.001
    except ScanError:
        return True
