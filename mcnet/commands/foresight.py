"""The refusals of a run that headers alone can show, by the run's own rules."""

from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from mcnet.errors import ScanError
from mcnet.features.cleaning import judge_length
from mcnet.imaging.fmri import bold
from mcnet.imaging.fmri.bold import NO_T1
from mcnet.imaging.pet.frames import frame_weights
from mcnet.imaging.scan import check_t1_header
from mcnet.qc.status import Status
from mcnet.settings import Settings
from mcnet.study.headers.dicom import rough_grid
from mcnet.study.headers.dicom_series import read_series
from mcnet.study.headers.image_header import Header
from mcnet.study.records import Scan, Study


def foresee_failures(study: Study, settings: Settings) -> None:
    """Leave out each scan that would fail, with the cause, and what would fail with it."""
    scans = [scan for scan in study.scans if not scan.left_out]
    with ProcessPoolExecutor() as pool:  # DICOM has a header in each of a million files
        verdicts = list(pool.map(_verdict, scans, repeat(settings), chunksize=8))
    spares, failed = study.spares(), {}
    for scan, verdict in zip(scans, verdicts, strict=True):
        for spare in spares.get(scan.name, []) if scan.modality == "T1w" else []:
            if verdict.failure:
                scan.left_out, spare.left_out, spare.anchor = verdict.failure, "", scan.anchor
                scan, verdict = spare, _verdict(spare, settings)
        scan.left_out, scan.warnings = verdict.failure, scan.warnings + verdict.flags
        if scan.modality == "T1w" and scan.left_out:
            failed[scan.participant, scan.session] = scan.left_out
    for modality in ("T1w", "pet", "bold"):
        for scan in study.used(modality):
            if cause := failed.get((scan.participant, scan.anchor or "")):
                scan.left_out = f"the T1 that it is aligned to fails: {cause}"
                failed |= {(scan.participant, scan.session): cause} if modality == "T1w" else {}


def _verdict(scan: Scan, settings: Settings) -> Status:
    status = Status()
    try:
        _judge(scan, settings, status)
    except ScanError as error:
        status.failure = str(error)
    return status


def _judge(scan: Scan, settings: Settings, status: Status) -> None:
    path, header = Path(scan.path), None
    if scan.is_dicom:
        series = read_series(path)
        frames, sidecar, grid = series.frames, series.sidecar | scan.sidecar, rough_grid(path)
        status.warnings += series.warnings
    else:
        header = Header(path)
        frames, sidecar, grid = header.frames, scan.sidecar, (header.voxel_mm, header.extent_mm)
        status.warnings += header.warnings
    if frames is None:
        return
    if scan.modality == "T1w" and grid:
        check_t1_header(path.name, frames, grid[1])
        status.judge("voxel_mm", grid[0].max())
    elif scan.modality == "pet":
        status.warnings += frame_weights(frames, sidecar, list(settings.pet.window_minutes))[1]
    elif scan.modality == "bold":
        if scan.anchor is None:
            raise ScanError(NO_T1)
        repetition_time_s = bold.repetition_time(sidecar, header.seconds_per_frame if header else 0)
        judge_length(status, frames * repetition_time_s, settings.shortest_run_s)
        if header:
            bold.slice_delays(header, sidecar, repetition_time_s)
