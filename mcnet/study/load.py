"""From the `input` and `clinical` settings to a study."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcnet.catalogue.standard_volumes import STANDARD_VOLUMES
from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.headers.image_header import IMAGE_SUFFIX
from mcnet.study.headers.sidecars import read_json
from mcnet.study.names import Names, refuse_near_twins
from mcnet.study.records import Found, Scan, Study, Unused, Visit
from mcnet.study.sources import adni, bids, cohort_tables, feature_folder, oasis, scan_list
from mcnet.study.sources.covariates import SCORES, has_scores, is_readable
from mcnet.study.sources.diagnoses import (
    DATE,
    DIAGNOSIS,
    MONTHS,
    STAGES,
    read_visits,
    session_column,
)
from mcnet.study.sources.region_columns import AAL_SPELLINGS
from mcnet.study.timeline.anchors import anchor_scans
from mcnet.study.timeline.choice import choose_scans, keep_baselines, screen_scans
from mcnet.study.timeline.duplicates import leave_out_duplicates
from mcnet.study.timeline.pet_levels import bring_to_level, shared_level
from mcnet.study.timeline.visits import build_timeline
from mcnet.tables.place import Place
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, SUMMARIES, Table, read_table

DIAGNOSIS_TOLERANCE_DAYS = 90
OASIS_TOLERANCE_DAYS = 365  # its visits are yearly, and its own matching script allows this


def load_study(source: Path, settings: Settings) -> Study:
    """Read any input into a `Study`.

    Reads names, sidecars, tables and headers; voxels only to tell whether two scans are one.
    """
    check_input(source)
    root = source if source.is_dir() else source.parent
    if tabular := is_tabular(source):
        found = feature_folder.find_study(root, settings) if source.is_dir() else Found()
    else:
        found = _find_scans(source, settings)
    study = Study(found.scans, [], str(root), tabular, _provenance(root), found.ignored)

    people = Names((scan.participant for scan in found.scans), found.written)
    rows, study.unused, study.regions = found.visits, found.unused, found.regions
    tolerance = DIAGNOSIS_TOLERANCE_DAYS
    own_table = tabular and (
        feature_folder.find_table(root, "clinical") if source.is_dir() else source
    )
    if clinical := settings.clinical or own_table:
        table = read_table(Path(clinical), holding=(*DIAGNOSIS, *cohort_tables.DIAGNOSIS_COLUMNS))
        study.unused += [Unused(*each) for each in table.unread()]
        if cohort_tables.is_oasis(table):
            table, tolerance = cohort_tables.from_oasis(table), OASIS_TOLERANCE_DAYS
            study.provenance["DiagnosesFromCDR"] = True
        elif cohort_tables.is_adni(table):
            table = cohort_tables.from_adni(table, people)
        # Our own table holds the people of an earlier run, whose scans may all have failed.
        is_own = tabular and table.find(["has_t1w"]) and not settings.clinical
        if settings.study.without_scans or not found.scans or is_own:
            people = _with_unscanned(table, people)
        if source.is_file() and tabular and not settings.clinical:
            _refuse_measures(table)
        rows += _read_clinical(table, people, settings)

    excluded = screen_scans(found.scans, people.known, settings)
    scans_of, rows_of = defaultdict(list), defaultdict(list)
    for scan in found.scans:
        scans_of[scan.participant].append(scan)
    _refuse_unclear_names(rows, people)
    for name, row in people.pair(rows, "participant"):
        if name:
            rows_of[name].append(replace(row, participant=name))
        elif row.source:
            study.unused.append(Unused(row.source, "the study has no scan of this person"))
    own, timelines = settings.study.diagnosis_tolerance_days, {}
    study.unused += _unreadable_scores(rows_of, settings)
    for name in dict.fromkeys([*scans_of, *rows_of]):
        scans = scans_of.get(name, [])
        sessions = _sessions(scans, rows_of[name]) if scans else []
        reach = tolerance if own is None else own
        timeline, unused = build_timeline(sessions, rows_of[name], reach, settings)
        study.unused += unused
        if settings.study.baseline_only:
            keep_baselines(scans, timeline, settings)
        study.visits += timeline if name not in excluded else []
        timelines[name] = timeline

    if not tabular:
        _choose(study, scans_of, timelines, settings)
    if not study.scans and not study.visits:
        raise InputError(f"{clinical} has no visit with a time. Add a 'months' or 'date' column.")
    if study.scans and all(scan.left_out for scan in study.scans):
        first = next(scan for scan in study.scans if scan.left_out)
        raise InputError(
            f"No scan in {source} can be used. For one, {first.path}: {first.left_out}."
        )
    return study


def is_tabular(source: Path) -> bool:
    """Tell whether an input holds tables rather than scans. A diagnosis table alone does."""
    if source.is_file():
        return not IMAGE_SUFFIX.search(source.name) and not scan_list.lists_scans(source)
    if feature_folder.is_feature_folder(source):
        return True
    has_scans = (
        feature_folder.find_table(source, "scans")
        or any(source.glob("sub-*"))
        or adni.person_folders(source)
        or oasis.session_folders(source)
        or any(IMAGE_SUFFIX.search(path.name) for path in source.iterdir())
    )
    tables = ("clinical", "volumes", "pet")
    return not has_scans and any(feature_folder.find_table(source, name) for name in tables)


def _refuse_measures(table: Table) -> None:
    """Stop at regional measures in a table that is given alone: they would go unread."""
    if column := table.find([*AAL_SPELLINGS, *STANDARD_VOLUMES[1:], "Left-Hippocampus"]):
        raise InputError(
            f"{table.path} holds measures such as {column}, but a table alone is read for its "
            "diagnoses and scores. Put it into a folder as mri.tsv or mri.csv, and give that."
        )


def _with_unscanned(table: Table, people: Names) -> Names:
    """Add those who stand in the diagnosis table alone."""
    places = table.first_lines(table.need(PARTICIPANT))
    new = {name: place for name, place in places.items() if not people.candidates(name)}
    refuse_near_twins(new)
    names = (feature_folder.labelled("sub", name) for name in new if plain(name) not in SUMMARIES)
    return Names([*people.known, *names], people.written)


def _unreadable_scores(rows_of: dict[str, list[Visit]], settings: Settings) -> list[Unused]:
    """List the cells that `risk` takes as missing, in columns that the user has not chosen."""
    names = SCORES if settings.risk.scores is None else ()
    return [
        Unused(row.source, f"its {name} is no number, so risk does without it", person)
        for person, rows in rows_of.items()
        for row in rows
        for name, text in row.covariates.items()
        if row.source and name in names and not is_readable(name, text)
    ]


def _refuse_unclear_names(rows: list[Visit], people: Names) -> None:
    """Every file may have its own spelling."""
    files: dict[tuple[str, str], dict[str, Place]] = defaultdict(dict)
    for row in rows:
        if place := row.source:
            files[place.file, place.sheet].setdefault(row.participant, place)
    for places in files.values():
        people.refuse_doubts(places)


def _choose(
    study: Study,
    scans_of: dict[str, list[Scan]],
    timelines: dict[str, list[Visit]],
    settings: Settings,
) -> None:
    """Settle which scans are used, and the T1 that each is aligned to."""
    for name, scans in scans_of.items():
        order = [visit.session for visit in timelines[name]]
        scans.sort(key=lambda scan: order.index(scan.session))
    in_order = [scan for scans in scans_of.values() for scan in scans]
    leave_out_duplicates(in_order)
    study.pet_level = settings.pet.level or shared_level(in_order)
    for name, scans in scans_of.items():
        choose_scans(scans, timelines[name], study.pet_level)
        anchor_scans([scan for scan in scans if not scan.left_out], timelines[name], settings)
    bring_to_level(study.used("pet"), study.pet_level)


def check_columns(study: Study, settings: Settings) -> None:
    """Stop if the settings name what the diagnosis table lacks, before days of imaging."""
    own, baselines = settings.mcnet, [v.covariates for v in study.visits if v.months == 0]
    for name in (name for name in own.covariates if not any(name in each for each in baselines)):
        raise InputError(
            f"mcnet.covariates names '{name}', but the diagnosis table has no such value at "
            "anyone's baseline. Add the column, or remove the name."
        )
    known = {plain(name) for visit in study.visits for name in visit.covariates}
    for name in (name for name in settings.risk.scores or () if plain(name) not in known):
        raise InputError(
            f"risk.scores names '{name}', but the diagnosis table has no such value at any "
            "visit. Add the column, or remove the name."
        )
    sites = {visit.covariates.get(own.site_column, "").casefold() for visit in study.visits}
    for site in (site for site in own.outside_sites if site.casefold() not in sites):
        raise InputError(
            f"mcnet.outside_sites names '{site}', but nobody has that in the column "
            f"'{own.site_column}' of the diagnosis table. Correct it, or mcnet.site_column."
        )


def _find_scans(source: Path, settings: Settings) -> Found:
    if IMAGE_SUFFIX.search(source.name):
        raise InputError(f"The input {source} is one scan. Give a dataset, or a list of scans.")
    if listed := source if source.is_file() else feature_folder.find_table(source, "scans"):
        found = scan_list.find_study(listed, settings)
    elif adni.person_folders(source):
        found = adni.find_study(source)
    else:
        is_oasis = not any(source.glob("sub-*")) and oasis.session_folders(source)
        found = oasis.find_study(source) if is_oasis else bids.find_study(source, settings)
        bids.name_runs(found.scans, settings.fmri.task)
    if not found.scans:
        raise InputError(
            f"{source} holds no scans. Give a BIDS dataset (sub-01/anat/sub-01_T1w.nii.gz), an "
            "ADNI or OASIS-3 download, a table that lists scans, or a feature folder with mri.tsv "
            "or clinical.tsv."
        )
    return found


def _sessions(scans: list[Scan], rows: list[Visit]) -> list[Visit]:
    # An excluded or missing baseline still marks month 0, so that no follow-up takes its place.
    with_t1 = {scan.session for scan in scans if scan.modality == "T1w"}
    failed = [row.session for row in rows if row.has_t1w and row.session]  # in an earlier run
    names = dict.fromkeys([*(scan.session for scan in scans), *failed])
    person, ours = scans[0].participant, {scan.session for scan in scans if not scan.named}
    return [Visit(person, name, has_t1w=name in with_t1, named=name not in ours) for name in names]


def _read_clinical(table: Table, people: Names, settings: Settings) -> list[Visit]:
    if settings.study.needs_diagnoses:
        table.need(DIAGNOSIS)
    _refuse_unread_diagnoses(table, people)
    # The faults of people without scans are no concern. Their dates still show the order of parts.
    person, cells = table.need(PARTICIPANT), table.cells.copy()
    strangers = [name for name in cells[person].unique() if name and not people.candidates(name)]
    cells.loc[
        cells[person].isin(strangers),
        cells.columns.difference([person, table.find(DATE) or person]),
    ] = ""
    rows = read_visits(replace(table, cells=cells), settings)
    counts = Counter(row.participant for row in rows)
    timed = session_column(table) or table.find((*MONTHS, *DATE))
    for row in (row for row in rows if counts[row.participant] > 1):
        matters = row.diagnosis or (not timed and has_scores(row.covariates, settings))
        if matters and row.session is None and row.day is None and row.months is None:
            remedy = (
                f"Fill in {timed}" if timed else "Add a 'session_id', 'months' or 'date' column"
            )
            raise InputError(
                f"{row.source}: {row.participant} has several rows, and nothing to tell their "
                f"visits apart. {remedy}."
            )
    if not people.known:
        raise InputError(f"{table.path} has no row. Add a row for each visit.")
    if not any(map(people.candidates, counts)):
        example = f"'{rows[0].participant}'" if rows else "nobody"
        raise InputError(
            f"{table.path} names none of the study's people: it has {example}, and the study has "
            f"'{min(people.known)}'. Use the same names in both."
        )
    return rows


def _refuse_unread_diagnoses(table: Table, people: Names) -> None:
    for sheet, rows in table.other_sheets.items():
        for line, row in enumerate(rows or (), start=1):
            if any(plain(x) in STAGES for x in row) and any(people.candidates(x) for x in row if x):
                raise InputError(
                    f"{table.path}, sheet '{sheet}', line {line}: this looks like a diagnosis, but "
                    "the sheet lacks the headings of the others. Give it those, or hide it."
                )


def _provenance(root: Path) -> dict[str, Any]:
    if (root / "provenance.json").exists():
        return {"Simulated": False} | read_json(root / "provenance.json")
    path = root / "dataset_description.json"
    return {"Simulated": path.exists() and read_json(path).get("Simulated") is True}


def check_input(source: Path) -> None:
    """Stop if the input does not exist."""
    if not source.exists():
        raise InputError(f"The input {source} does not exist. Check its path.")
