"""Which of the scans found are used. Each of the others gets its reason."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from mcnet.errors import InputError, ScanError
from mcnet.settings import Settings
from mcnet.study.headers.image_header import Header
from mcnet.study.labels import visit_slot
from mcnet.study.names import differ
from mcnet.study.privacy import shown_name
from mcnet.study.records import Scan, Visit
from mcnet.tables.spelling import plain

WHOLE_HEAD_MM = 130
FINE_VOXELS_MM = (2.05, 1.55)
EXCLUDED = "excluded by the setting study.exclude"
OTHER_MODALITY = "its modality is not in the setting study.modalities"
NOT_BASELINE = "only baselines are used (study.baseline_only)"


def screen_scans(scans: list[Scan], people: set[str], settings: Settings) -> set[str]:
    """Leave out what the settings exclude, and list the `people` who are excluded altogether."""
    excluded, unused = defaultdict(list), dict.fromkeys(settings.study.exclude)
    for name in settings.study.exclude:
        excluded[_spelling(name)].append(name)

    def is_excluded(name: str) -> bool:
        matches = [x for x in excluded.get(_spelling(name), ()) if not differ(x, name)]
        for given in matches:
            unused.pop(given, None)
        return bool(matches)

    for scan in scans:
        names = (scan.participant, f"{scan.participant}_{scan.session}", Path(scan.path).name)
        if scan.modality not in settings.study.modalities:
            scan.left_out = OTHER_MODALITY
        if excluded and sum(map(is_excluded, names)):
            scan.left_out = EXCLUDED
    gone = set(filter(is_excluded, people))
    for name in unused:
        raise InputError(
            f"The setting study.exclude names '{name}', which matches no scan. "
            "Write a person as sub-01, a visit as sub-01_ses-M012, or a scan's file name."
        )
    return gone


def keep_baselines(scans: list[Scan], visits: list[Visit], settings: Settings) -> None:
    """Leave out every scan of a person's later visits."""
    months = {visit.session: visit.months for visit in visits}
    for scan in scans:
        if not _at_baseline(months[scan.session], scan, settings):
            scan.left_out = scan.left_out or NOT_BASELINE


def choose_scans(scans: list[Scan], visits: list[Visit], pet_level: str | None) -> None:
    """Keep a T1 and a PET a session, and all fMRI, of a person's scans in order of time."""
    months = {visit.session: visit.months for visit in visits}
    candidates = defaultdict(list)
    for scan in (scan for scan in scans if not scan.left_out):
        candidates[scan.session, scan.modality].append(scan)

    baseline: dict[str, Scan] = {}
    for (session, modality), group in candidates.items():
        if modality == "bold":
            group[0].run = group[0].run if len(group) > 1 else ""
            continue
        if len(group) > 1:
            group.sort(key=partial(_merit, baseline.get(modality), pet_level), reverse=True)
        if (months[session] or 0) >= 0:
            baseline.setdefault(modality, group[0])
        keep(group[0], group)
        for turn, scan in enumerate(group if modality == "T1w" else []):
            scan.spare = turn


def keep(chosen: Scan, group: list[Scan]) -> None:
    """Leave out all of `group` but `chosen`, and note the choice."""
    name = shown_name(chosen)
    for scan in group:
        if scan is not chosen:
            scan.left_out = f"{name} was chosen instead, by the rule in docs/inputs.md"
    if len(group) > 1:
        chosen.notes.append(f"{name} was chosen of {len(group)} scans")


def _merit(baseline: Scan | None, pet_level: str | None, scan: Scan) -> tuple[object, ...]:
    """Rank a scan among those of its visit.

    The baseline is chosen from its own visit alone. A follow-up is as like it as can be.
    """
    like = baseline and (_tesla(scan) == _tesla(baseline), scan.kind == baseline.kind)
    return _merit_of_header(scan), scan.kind == pet_level, like or (), scan.rank


def _merit_of_header(scan: Scan) -> tuple[bool, ...]:
    """Whether it can be read; for a T1 also whether it holds a whole head, and in fine voxels."""
    if scan.is_dicom:
        from mcnet.study.headers.dicom import rough_grid  # slow to import

        grid = rough_grid(Path(scan.path))
    else:
        try:
            header = Header(Path(scan.path))
        except ScanError:
            return (False,)
        grid = header.voxel_mm, header.extent_mm
    if grid is None or scan.modality != "T1w":
        return True, True, True, True
    voxel_mm, extent_mm = grid
    return True, extent_mm.min() >= WHOLE_HEAD_MM, *(voxel_mm.max() <= mm for mm in FINE_VOXELS_MM)


def _tesla(scan: Scan) -> float | None:
    if not scan.is_dicom:
        return scan.sidecar.get("MagneticFieldStrength")
    from mcnet.study.headers.dicom import field_strength, sample_header  # slow to import

    return field_strength(sample_header(Path(scan.path)))


def _at_baseline(months: float | None, scan: Scan, settings: Settings) -> bool:
    if months is None or scan.modality == "T1w":
        return months == 0
    return (
        visit_slot(months, settings.study.visit_months, settings.study.visit_tolerance_months) == 0
    )


def _spelling(name: str) -> str:
    return plain(name).removeprefix("sub").removeprefix("adni")
