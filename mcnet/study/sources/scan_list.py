"""A table of a clinic's own scans: who, when, what and where. Each is a file or a DICOM folder."""

import re
from collections import Counter
from pathlib import Path

from mcnet.settings import Settings
from mcnet.study.headers.image_header import voxel_file
from mcnet.study.headers.sidecars import add_sidecar, sidecar_beside
from mcnet.study.names import exact_spelling, refuse_near_twins
from mcnet.study.records import ONLY_SESSION, Found, Modality, Scan, Unused
from mcnet.study.sources.diagnoses import DATE, read_own_visits, session_column
from mcnet.study.timeline.dated_scans import DatedScan, into_sessions
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, Table, read_table

PATH = ("path", "file", "filename", "folder")
WORDS: dict[Modality, tuple[str, ...]] = {
    "T1w": ("t1", "t1w", "mri", "mr", "mprage", "anat"),
    "pet": ("pet", "pt", "fdg", "fdgpet", "petfdg"),
    "bold": ("bold", "fmri", "rsfmri", "rest", "func"),
}
MODALITIES = {word: modality for modality, words in WORDS.items() for word in words}


def lists_scans(path: Path) -> bool:
    """Tell whether a table is meant as a list of scans, and not of diagnoses or scores."""
    table = read_table(path, holding=PATH)
    return bool(table.find([*PATH, "modality"]))


def find_study(path: Path, settings: Settings) -> Found:
    """Read the scans, and any diagnoses, of a scan list."""
    table = read_table(path, holding=PATH)
    person, kind, place = (
        table.need(PARTICIPANT),
        table.need(["modality", "type"]),
        table.need(PATH),
    )
    when, session = table.find(DATE), session_column(table)
    days, found, dated = table.dates(when) if when else {}, Found(), []
    labels: dict[str, str] = {}
    refuse_near_twins(table.first_lines(person))
    found.unused = [Unused(*each) for each in table.unread()]
    for line, row in zip(table.cells.index, table.cells.to_dict("records"), strict=True):
        for column in (person, kind, place, session or when or person):
            if not row[column]:
                raise table.fault(line, f"{column} is empty. Fill it in, or drop the row.")
        name, file = _label("sub", row[person]), path.parent / Path(row[place]).expanduser()
        if labels.setdefault(name.casefold(), name) != name or name == "sub-":
            raise table.fault(line, f"'{row[person]}' is unclear as a name. Spell it one way.")
        twin = found.written.setdefault(name, row[person])
        if exact_spelling(twin) != exact_spelling(row[person]):
            cause = f"'{row[person]}' and '{twin}' would both be {name}, since BIDS labels hold "
            raise table.fault(line, cause + "no punctuation. Put a letter between the numbers.")
        if (modality := MODALITIES.get(plain(row[kind]))) is None:
            found.ignored[str(file)] = f"its modality, {row[kind]}, is not T1, FDG or fMRI"
            found.unused.append(Unused(table.where(line), "its modality is not T1, FDG or fMRI"))
            continue
        visit = _label("ses", row[session]) if session else ONLY_SESSION
        found.scans.append(scan := _scan(name, visit, modality, file, "fdg" in plain(row[kind])))
        scan.rank, scan.run = [line], f"_run-{line}" if modality == "bold" else ""
        scan.named = bool(session)
        scan.shown_as = str(table.where(line)._replace(file=path.name))
        if when and not session:
            dated.append(DatedScan(scan, days[row[when]]))
    found.visits = into_sessions(dated)[1]
    found.visits += [
        v for v in read_own_visits(table, settings) if v.session or v.diagnosis or v.covariates
    ]
    _refuse_repeats(table, found.scans, timed=bool(when or session))
    return found


def _label(prefix: str, name: str) -> str:
    return f"{prefix}-" + re.sub(rf"(?i)^{prefix}[-_]|[\W_]", "", name)


def _scan(person: str, session: str, modality: Modality, file: Path, says_fdg: bool) -> Scan:
    scan = Scan(person, session, modality, str(file := voxel_file(file)))
    if not file.exists():
        scan.left_out = "the file does not exist; correct its path in the scan list"
    else:
        add_sidecar(scan, [sidecar_beside(file)], ["FDG"] * says_fdg, file.name)
    return scan


def _refuse_repeats(table: Table, scans: list[Scan], timed: bool) -> None:
    t1s = Counter(scan.participant for scan in scans if scan.modality == "T1w")
    for person, count in t1s.items() if not timed else ():
        if count > 1:
            raise table.fault(1, f"{person} has {count} T1s. Add a 'date' column to order them.")
