"""From the `input` and `clinical` settings to a study."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.diagnosis_table import (
    read_clinical,
    refuse_measures,
    unreadable_scores,
    with_unscanned,
)
from mcnet.study.headers.image_header import IMAGE_SUFFIX
from mcnet.study.headers.sidecars import read_json
from mcnet.study.names import Names
from mcnet.study.records import Found, Scan, Study, Unused, Visit
from mcnet.study.sources import adni, bids, cohort_tables, feature_folder, oasis, scan_list
from mcnet.study.sources.diagnoses import (
    DIAGNOSIS,
)
from mcnet.study.timeline.anchors import anchor_scans
from mcnet.study.timeline.choice import choose_scans, keep_baselines, screen_scans
from mcnet.study.timeline.duplicates import leave_out_duplicates
from mcnet.study.timeline.pet_levels import bring_to_level, shared_level
from mcnet.study.timeline.visits import build_timeline
from mcnet.tables.place import Place
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import read_table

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
            people = with_unscanned(table, people)
        if source.is_file() and tabular and not settings.clinical:
            refuse_measures(table)
        rows += read_clinical(table, people, settings)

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
    study.unused += unreadable_scores(rows_of, settings)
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


def _provenance(root: Path) -> dict[str, Any]:
    if (root / "provenance.json").exists():
        return {"Simulated": False} | read_json(root / "provenance.json")
    path = root / "dataset_description.json"
    return {"Simulated": path.exists() and read_json(path).get("Simulated") is True}


def check_input(source: Path) -> None:
    """Stop if the input does not exist."""
    if not source.exists():
        raise InputError(f"The input {source} does not exist. Check its path.")
