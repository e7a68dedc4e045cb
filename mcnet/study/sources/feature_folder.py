"""A study that comes as regional tables, from an earlier run or from another tool."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.standard_volumes import STANDARD_VOLUMES
from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.headers.sidecars import read_json
from mcnet.study.names import Names, refuse_near_twins
from mcnet.study.records import (
    ONLY_SESSION,
    REPETITION_TIME_LIMITS,
    Found,
    Modality,
    Scan,
    Study,
    Unused,
)
from mcnet.study.sources import impossible_values
from mcnet.study.sources.diagnoses import DATE, DIAGNOSIS, MONTHS, read_own_visits, session_column
from mcnet.study.sources.region_columns import AAL_SPELLINGS, ICV, sort_columns
from mcnet.tables.place import Place
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, SUMMARIES, Table, read_table

TABLES: dict[Modality, str] = {"T1w": "mri", "pet": "pet"}
REMEDY = "; if it is a region, name it in study.extra_regions"


def find_table(root: Path, name: str) -> Path | None:
    """Find the folder's table `name`, as TSV, CSV or xlsx."""
    found = [p for p in root.iterdir() if re.fullmatch(rf"(?i){name}\.(tsv|csv|xlsx)", p.name)]
    if len(found) > 1:
        raise InputError(f"{root} holds both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def is_feature_folder(root: Path) -> bool:
    """Tell whether a folder holds regional tables or time series rather than scans."""
    return bool(find_table(root, "mri")) or (root / "timeseries").is_dir()


def find_study(root: Path, settings: Settings) -> Found:
    """Make a scan for each row of the tables and each file of time series."""
    scans: list[Scan] = []
    visits, unused, regions = [], [], {}
    for modality, name in TABLES.items():
        if path := find_table(root, name):
            table = _measures(path)
            regions[modality], others = sort_columns(table, settings.study.extra_regions)
            unused += [Unused(*each) for each in table.unread()]
            unused += [
                Unused(Place(str(path), column=n), why + REMEDY) for n, why in others.items()
            ]
            scans += (own := _same_names(_rows(table, modality, regions[modality]), scans))
            if table.find((*DATE, *MONTHS, *DIAGNOSIS)):
                rows = zip(own, read_own_visits(table, settings), strict=True)
                visits += [
                    replace(v, participant=s.participant, session=s.session) for s, v in rows
                ]
        elif modality == "T1w" and (path := find_table(root, "volumes")):
            scans += _rows(_measures(path), modality, [])
    if "T1w" in regions and (volumes := _volumes(root)):
        t1s = [scan for scan in scans if scan.modality == "T1w"]
        names = {scan.name for scan in t1s}
        unused += [
            Unused(
                volumes.where(s.sidecar["line"]), "the MRI table lacks this visit", s.participant
            )
            for s in _same_names(_rows(volumes, "T1w", []), t1s)
            if s.name not in names
        ]
    runs = []
    for path in sorted((root / "timeseries").glob("[!.]*.tsv")):
        if not (name_parts := re.fullmatch(r"(sub-[^_]+)(?:_(ses-[^_]+))?(_.+)?", path.stem)):
            raise InputError(f"{path} is not named like sub-01_ses-M000.tsv. Rename it.")
        person, session, run = name_parts.groups()
        scan = Scan(person, session or ONLY_SESSION, "bold", str(path), run or "")
        scan.sidecar, scan.named = _timing(path.with_suffix(".json")), bool(session)
        scan.shown_as = f"timeseries/{scan.name}.tsv"
        runs.append(scan)
    if not scans and not runs and not (settings.clinical or find_table(root, "clinical")):
        raise InputError(f"{root} has no row in mri.tsv and no time series. Add the measures.")
    return Found(scans + _same_names(runs, scans), visits, unused=unused, regions=regions)


def read_measures(study: Study, modality: Modality, judged: bool = True) -> pd.DataFrame:
    """Read the used rows as numbers, under our names for people, sessions and regions.

    If `judged`, an impossible value or a copied row stops the run.
    """
    scans = study.used(modality)
    lines = [scan.sidecar["line"] for scan in scans]
    keys = [(scan.participant, scan.session) for scan in scans]
    rows = pd.DataFrame(keys, lines, ["participant_id", "session_id"])
    if not scans or modality not in study.regions:
        return rows[:0]
    table = _measures(Path(scans[0].path))
    measures = _regions(table, study.regions[modality]).loc[lines]
    if modality == "T1w" and (icv := table.find(ICV)):
        rows["icv_mm3"] = table.numbers(icv)
        if judged:
            impossible_values.refuse_impossible_icv(table, rows["icv_mm3"].rename(icv))
    if judged:
        impossible_values.refuse_impossible_measures(
            table, measures, "Preprocessing" in study.provenance
        )
        with_icv = pd.concat([rows.iloc[:, 2:], measures], axis=1)
        for values in (measures, with_icv):  # a table of few regions tells too little alone
            impossible_values.refuse_copied_rows(table, values, rows["participant_id"])
        impossible_values.refuse_near_copies(table, measures, rows["participant_id"])
    return pd.concat([rows, measures], axis=1).reset_index(drop=True)


def read_volumes(study: Study, judged: bool = True) -> pd.DataFrame:
    """Read the folder's standard volumes, if it has any, for the T1s that are used."""
    key, used = ["participant_id", "session_id"], study.used("T1w")
    if not used or (table := _volumes(Path(study.root))) is None:
        return pd.DataFrame(columns=[*key, *STANDARD_VOLUMES])
    rows, wanted = (
        pd.DataFrame([(scan.participant, scan.session) for scan in scans], columns=key)
        for scans in (_same_names(_rows(table, "T1w", []), used), used)
    )
    for name in STANDARD_VOLUMES:
        column = table.find([name])
        rows[name] = table.numbers(column).to_numpy() if column else np.nan
    rows = wanted.merge(rows.assign(line=table.cells.index)).set_index("line")
    if judged:
        impossible_values.refuse_impossible_icv(table, rows["icv_mm3"])
        is_own = "Preprocessing" in study.provenance
        impossible_values.refuse_impossible_measures(table, rows[STANDARD_VOLUMES[1:]], is_own)
    return rows.reset_index(drop=True)


def read_series(study: Study, judged: bool = True) -> Iterator[tuple[Scan, pd.DataFrame]]:
    """Yield each run's time series, with the columns in one order for all."""
    order: list[str] = []
    first_copies: dict[int, Scan] = {}
    for scan in study.used("bold"):
        table = read_table(Path(scan.path), key=None)
        if all(re.fullmatch(r"[-+\d.,e]*\d[.,]\d[-+\de]*", name) for name in table.cells):
            raise table.fault(1, "it holds numbers. Add a first row that names the regions.")
        for line in table.cells.index[1:][np.diff(table.cells.index) > 1][:1]:
            cause = "the row is empty. Delete it or, if a volume is missing, fill it with n/a."
            raise table.fault(line - 1, cause)
        series = _regions(table, sort_columns(table, list(table.cells))[0])
        order = order or list(series)
        if odd := set(series) ^ set(order):
            raise InputError(f"{scan.path} and the runs before it differ in the region {min(odd)}.")
        twin = first_copies.setdefault(hash(series[order].to_numpy().tobytes()), scan)
        if judged and twin.participant != scan.participant and series.std().any():
            raise InputError(
                f"{scan.path} holds the same signals as {twin.path}. Keep one, or exclude one of "
                "the two people."
            )
        yield scan, series[order]


def read_motion(root: Path) -> dict[str, float]:
    """Read each run's mean framewise displacement, where the folder lists it."""
    if not (path := find_table(root, "runs")):
        return {}
    table = read_table(path)
    return dict(
        zip(
            table.cells[table.need(["name"])],
            table.numbers(table.need(["mean_fd_mm"])),
            strict=True,
        )
    )


def _volumes(root: Path) -> Table | None:
    table = _measures(path) if (path := find_table(root, "volumes")) else None
    return table if table and table.find(STANDARD_VOLUMES) else None


def _measures(path: Path) -> Table:
    """Read a table of measures once, though it is wanted for its rows and then for its values."""
    return _remembered(path, (path.stat().st_mtime_ns, path.stat().st_size))


@lru_cache(len(TABLES) + 1)
def _remembered(path: Path, stamp: tuple[int, int]) -> Table:
    return read_table(path)


def _regions(table: Table, columns: list[str]) -> pd.DataFrame:
    """Read the `columns` as numbers.

    AAL's regions come first, in the atlas's order and spelling.
    """
    if not columns:
        raise InputError(
            f"{table.path} has no column of numbers for any region. Add one for each or, if they "
            "are there, name them in the setting study.extra_regions."
        )
    table.find(name for name in columns if plain(name) in table.repeated)  # refuses any
    found = {AAL_SPELLINGS.get(plain(name), name): table.numbers(name) for name in columns}
    return pd.DataFrame({name: found[name] for name in AAL.regions if name in found} | found)


def _rows(table: Table, modality: Modality, regions: list[str]) -> list[Scan]:
    person_column, column = table.need(PARTICIPANT), session_column(table)
    refuse_near_twins(table.first_lines(person_column))
    people = table.cells[person_column]
    sessions = table.cells[column] if column else [""] * len(people)
    empty = ~np.any(table.cells[regions or list(table.cells)].to_numpy() != "", axis=1)
    scans: dict[tuple[str, str], Scan] = {}
    for line, person, session, blank in zip(people.index, people, sessions, empty, strict=True):
        if not person:
            raise table.fault(line, "the row is nobody's. Fill in participant_id.")
        key = labelled("sub", person), labelled("ses", session) if session else ONLY_SESSION
        if key in scans:
            cause = f"{person} has a second row for {session or 'one visit'}. Keep one, "
            raise table.fault(line, cause + "or tell them apart by a session_id column.")
        sidecar = {"line": int(line)}
        scan = Scan(*key, modality, str(table.path), sidecar=sidecar, named=bool(session))
        scans[key], scan.shown_as = scan, table.path.name
        if blank or plain(person) in SUMMARIES:
            scan.left_out = f"line {line} " + ("has no values" if blank else "is a summary")
    return list(scans.values())


def labelled(prefix: str, name: str) -> str:
    """Put `sub-` or `ses-` before a name, once."""
    return f"{prefix}-" + re.sub(rf"(?i)^{prefix}-", "", name)


def _same_names(scans: list[Scan], earlier: list[Scan]) -> list[Scan]:
    """Spell people and sessions as the earlier tables do."""
    places = {s.participant: Place(s.path, line=s.sidecar.get("line", 0)) for s in scans[::-1]}
    Names(scan.participant for scan in earlier).refuse_doubts(dict(reversed(places.items())))
    for field in ("participant", "session"):
        known = Names(getattr(scan, field) for scan in earlier)
        spelled = known.match(getattr(scan, field) for scan in scans)
        for scan in scans:
            setattr(scan, field, spelled.get(getattr(scan, field), getattr(scan, field)))
    return scans


def _timing(path: Path) -> dict[str, float]:
    sidecar = read_json(path) if path.exists() else {}
    repetition_time_s = sidecar.get("RepetitionTime")
    low, high = REPETITION_TIME_LIMITS
    if not isinstance(repetition_time_s, int | float) or not low <= repetition_time_s <= high:
        raise InputError(
            f'{path} must give the repetition time in seconds: {{"RepetitionTime": 3}}.'
        )
    return {key: sidecar[key] for key in ("RepetitionTime", "HighPassHz") if key in sidecar}
