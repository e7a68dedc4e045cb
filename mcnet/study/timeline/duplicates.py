"""One scan that was given for two people, or for two visits."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from mcnet.errors import ScanError
from mcnet.study.headers.image_header import Header, as_scan_error
from mcnet.study.records import Scan


def leave_out_duplicates(scans: list[Scan]) -> None:
    """Leave out the copies of a scan.

    `scans` are in order of time within each person.

    Of one person's copies the first stays. Nobody can say whose a scan under two names is.
    """
    groups = [[scan for scan in scans if not scan.left_out]]
    # From the cheapest comparison to the dearest, so that hardly any image is read whole.
    for key in (_outline, _first_slice, _voxels):
        groups = [same for group in groups for same in _alike(group, key)]
    for group in groups:
        for copies in _alike(group, _format):
            _keep_at_most_one(copies)
        # Nobody converts a file to another format by a slip of the hand, so that is only flagged.
        for scan in (scan for scan in group if not scan.left_out):
            twins = [each for each in group if each.name != scan.name and not each.left_out]
            scan.warnings += [_same_as(twin) + ", in another format" for twin in twins[:1]]


def _keep_at_most_one(copies: list[Scan]) -> None:
    first = copies[0]
    for scan in copies:
        if twins := [each for each in copies if each.participant != scan.participant]:
            scan.left_out = f"{_same_as(twins[0])}; give each person their own scan"
        elif scan.session != first.session:
            scan.left_out = f"{_same_as(first)}; give each visit its own scan"
        elif scan.modality == "bold" and scan is not first:
            scan.left_out = f"{_same_as(first)}; list it once"


def _same_as(twin: Scan) -> str:
    return f"it is the same scan as one of {twin.participant}_{twin.session}"


def _format(scan: Scan) -> Hashable:
    return scan.is_dicom or Path(scan.path.lower().removesuffix(".gz")).suffix


def _alike(scans: list[Scan], key: Callable[[Scan], Hashable]) -> list[list[Scan]]:
    groups = defaultdict(list)
    for scan in scans:
        try:
            groups[key(scan)].append(scan)
        except ScanError:
            continue  # its own job will say so
    return [group for group in groups.values() if len(group) > 1]


def _outline(scan: Scan) -> Hashable:
    """Give a file's grid; of DICOM, two files' voxels, from where few volumes begin or end."""
    if scan.is_dicom:
        return scan.modality, _dicom_voxels(scan, (0.43, 0.61))
    header = Header(Path(scan.path))
    return scan.modality, header.stored.shape, tuple(header.affine.round(2).ravel())


def _first_slice(scan: Scan) -> Hashable:
    return None if scan.is_dicom else _digest(_read(scan, whole=False).tobytes())


def _voxels(scan: Scan) -> Hashable:
    """Digest the middle volume; of DICOM, all files. Blank scans are no copies."""
    if scan.is_dicom:
        return _dicom_voxels(scan, None) or scan.path
    values = _read(scan, whole=True)
    return _digest(values.tobytes()) if values.min() < values.max() else scan.path


def _read(scan: Scan, whole: bool) -> np.ndarray:
    stored = Header(path := Path(scan.path)).stored
    volume = [size // 2 if whole else 0 for size in stored.shape[3:]]
    with as_scan_error(path):
        values = stored[:, :, : None if whole else 1, *volume]
    return np.nan_to_num(np.ascontiguousarray(values, np.float32))


def _dicom_voxels(scan: Scan, places: tuple[float, ...] | None) -> frozenset[bytes]:
    """Digests of the files at these `places` in the folder, or of all."""
    from mcnet.study.headers.dicom import list_files, voxel_bytes  # slow to import

    files = list_files(Path(scan.path))
    chosen = [files[int(place * len(files))] for place in places] if places and files else files
    return frozenset(_digest(content) for content in map(voxel_bytes, chosen) if content)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
