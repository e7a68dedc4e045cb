"""One scan that was given for two people, or for two visits."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

import numpy as np

from mcnet.errors import ScanError
from mcnet.study.header import Header, as_scan_error
from mcnet.study.records import Scan


def leave_out_duplicates(scans: list[Scan]) -> None:
    """`scans` are in order of time within each person.

    Of one person's copies the first stays. Nobody can say whose a scan under two names is.
    """
    groups = [[scan for scan in scans if not scan.left_out]]
    # From the cheapest comparison to the dearest, so that hardly any image is read whole.
    for key in (_outline, partial(_voxels, slices=1), partial(_voxels, slices=None)):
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
    """A file's grid; for DICOM, the voxels of a slice."""
    if scan.is_dicom:
        from mcnet.study.dicom import middle_slice  # slow to import

        return scan.modality, _digest(middle_slice(Path(scan.path)) or scan.path.encode())
    header = Header(Path(scan.path))
    return scan.modality, header.stored.shape, tuple(header.affine.round(2).ravel())


def _voxels(scan: Scan, slices: int | None) -> Hashable:
    """A digest of the first volume's first `slices`."""
    if scan.is_dicom:
        return None
    header = Header(Path(scan.path))
    with as_scan_error(header.path):
        values = header.stored[:, :, :slices, *[0] * (header.stored.ndim - 3)]
    return _digest(np.ascontiguousarray(values, np.float32).tobytes())


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
