"""Finding the scans and visits of a BIDS dataset."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from mcnet.catalogue.tracers import is_fdg, tracer_in
from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.headers.image_header import IMAGE_SUFFIX
from mcnet.study.headers.sidecars import add_sidecar, read_json
from mcnet.study.records import ONLY_SESSION, Found, Modality, Scan, Visit
from mcnet.study.sources.diagnoses import read_own_visits
from mcnet.study.timeline.choice import keep
from mcnet.study.timeline.pet_levels import CLINICA_NAMES, set_level
from mcnet.tables.place import Place
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import SESSION, read_table

SCAN_NAME = re.compile(rf"[^.].*_(t1w|pet|bold){IMAGE_SUFFIX.pattern}", re.IGNORECASE)


def entities(path: Path | str) -> dict[str, str]:
    """Read the key-value pairs of a BIDS file name."""
    return dict(re.findall(r"([a-z]+)-([a-zA-Z0-9]+)", Path(path).name))


def find_study(root: Path, settings: Settings) -> Found:
    """Find the scans and visits of a BIDS dataset."""
    _refuse_fmriprep(root)
    found, sidecars = Found(), Sidecars(root)
    for person in sorted(folder for folder in root.glob("sub-*") if folder.is_dir()):
        for path in sorted([*person.glob("*"), *person.glob("*/*"), *person.glob("ses-*/*/*")]):
            inner, label = path.relative_to(person).parts[0], entities(path).get("ses")
            session = (
                inner if inner.startswith("ses-") else f"ses-{label}" if label else ONLY_SESSION
            )
            if scan := named_scan(path, person.name, session, found):
                scan.named = bool(label) or inner.startswith("ses-")
                add_named_sidecar(scan, sidecars.of(path, scan.modality))
                scan.left_out = _fault_of_name(scan) or scan.left_out
    found.visits = find_visits(root, found.scans, settings)
    return found


def named_scan(path: Path, participant: str, session: str, found: Found) -> Scan | None:
    """Add to `found` the scan that a BIDS file name stands for, if it is one of ours."""
    if not (match := SCAN_NAME.fullmatch(path.name)):
        if re.fullmatch(r"(?i)[^.].*\.(nii(\.gz)?|dcm|mgz|img)", path.name):
            found.ignored[str(path)] = "its name does not end in _T1w, _pet or _bold"
        return None
    modality = cast(Modality, match[1].lower().replace("t1w", "T1w"))
    scan, named = Scan(participant, session, modality, str(path)), entities(path)
    # A scan is most often repeated because the person moved, so the last run is taken.
    scan.rank = ["echo" not in named, int(run) if (run := named.get("run", "")).isdigit() else 0]
    scan.kind = " ".join(named.get(key, "") for key in ("acq", "rec"))
    if named.get("part", "mag") != "mag":
        scan.left_out = "it is not a magnitude image"
    if modality == "T1w" and "ce" in named:
        scan.left_out = "it was taken with a contrast agent"
    found.scans.append(scan)
    return scan


def add_named_sidecar(scan: Scan, files: Iterable[Path | None], tracer: str = "") -> None:
    """Add what the JSON `files` and the scan's own name say."""
    named = entities(scan.path)
    tracers = [named.get("trc", ""), tracer_in(named.get("acq", "")), tracer]
    add_sidecar(scan, files, tracers, named.get("rec", ""))
    if scan.modality != "pet":
        return
    if "trc" in named and not is_fdg(named["trc"]):
        scan.left_out = f"its tracer is {named['trc']}, not FDG"
    if level := CLINICA_NAMES.get(named.get("rec", "")):
        set_level(scan, level)


def name_runs(scans: list[Scan], task: str) -> None:
    """Keep the BOLD runs of `task`, one echo of each, and tell them apart by their names."""
    runs = defaultdict(list)
    for scan in (scan for scan in scans if scan.modality == "bold" and not scan.left_out):
        named = entities(scan.path)
        found = named.get("task", "")
        if plain(found) != plain(task) and not (plain(task) == "rest" == plain(found)[:4]):
            scan.left_out = f"its task is '{found}', and the setting fmri.task is '{task}'"
            continue
        scan.task = found
        keys = [key for key in named if key not in ("sub", "ses", "sess", "echo", "part")]
        scan.run = "".join(f"_{key}-{named[key]}" for key in keys).replace("_task-rest_", "_")
        runs[scan.participant, scan.session, scan.run].append(scan)
    for echoes in runs.values():
        keep(echoes[len(echoes) // 2], echoes)


def find_visits(root: Path, scans: list[Scan], settings: Settings) -> list[Visit]:
    """Read dates from scans and sessions files; their diagnoses too, unless `clinical` is set."""
    visits = []
    for name in dict.fromkeys(scan.participant for scan in scans):
        if (path := root / name / f"{name}_sessions.tsv").exists():
            visits += read_own_visits(read_table(path, (*SESSION, "ses")), settings, name)
    dated = {(visit.participant, visit.session) for visit in visits if visit.day}
    for name, session in dict.fromkeys((scan.participant, scan.session) for scan in scans):
        lists = [root / name / session / f"{name}_{session}_scans.tsv"]
        lists += [root / name / f"{name}_scans.tsv"] if session == ONLY_SESSION else []
        for path in (path for path in lists if (name, session) not in dated and path.exists()):
            table = read_table(path, ["filename"])
            days = table.dates(column) if (column := table.find(["acq_time"])) else {}
            visits.append(
                Visit(name, session, min(days.values(), default=None), source=Place(str(path)))
            )
    if (root / "participants.tsv").exists():
        visits += read_own_visits(read_table(root / "participants.tsv"), settings)
    return visits


def _refuse_fmriprep(root: Path) -> None:
    description = root / "dataset_description.json"
    stated = read_json(description) if description.exists() else {}
    makers = str([stated.get(key) for key in ("GeneratedBy", "PipelineDescription")])
    if "fmriprep" in makers.casefold():
        raise InputError(
            f"{root} holds fMRIPrep's output, not raw scans. Give the raw BIDS dataset."
        )


class Sidecars:
    """The JSON sidecars of a dataset.

    BIDS's inheritance principle. Each folder is listed once.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.listings: dict[tuple[Path, str], list[Path]] = {}

    def of(self, scan: Path, suffix: str) -> list[Path]:
        """List the JSON files that apply to `scan`, from the most general."""
        files = []
        for level in reversed(scan.relative_to(self.root).parents):
            if (key := (self.root / level, suffix)) not in self.listings:
                found = [*key[0].glob(f"[!.]*_{suffix}.json"), *key[0].glob(f"{suffix}.json")]
                self.listings[key] = sorted(found, key=lambda path: (len(entities(path)), path))
            files += self.listings[key]
        return [path for path in files if entities(path).items() <= entities(scan).items()]


def _fault_of_name(scan: Scan) -> str:
    name = Path(scan.path).name
    if not re.fullmatch(r"sub-[\w+-]+/ses-[a-zA-Z0-9+-]+", f"{scan.participant}/{scan.session}"):
        return "BIDS labels hold only letters and digits; rename the folder and its files"
    if not name.casefold().startswith(f"{scan.participant}_".casefold()):
        return (
            f"it lies in the folder of {scan.participant} under another's name; move or rename it"
        )
    if "_ses-" in name and f"_{scan.session}_".casefold() not in name.casefold():
        return f"it lies in the folder of {scan.session} under another's name; move or rename it"
    if not Path(scan.path).exists():
        return "it is a link to a missing file; fetch the file"
    return ""
