"""The T1 that each of a person's scans is aligned to."""

from mcnet.settings import Settings
from mcnet.study.labels import visit_slot
from mcnet.study.records import DAYS_PER_MONTH, Scan, Visit

UNORDERED = "its place among the visits is unknown; give the session a date or months"


def anchor_scans(scans: list[Scan], visits: list[Visit], settings: Settings) -> None:
    """Set the T1 that each scan is aligned to, or leave the scan out.

    `scans` are one person's used scans, and `visits` their timeline.
    """
    months = {visit.session: visit.months for visit in visits}
    t1_sessions = {scan.session for scan in scans if scan.modality == "T1w"}
    placed = {name: time for name in sorted(t1_sessions) if (time := months[name]) is not None}
    first = baseline_visit(visits)
    baseline = first.session if first and first.session in placed else None
    study = settings.study

    for scan in scans:
        now = months[scan.session]
        if now is None:
            scan.warnings.append(UNORDERED)
        if first and first.warning and scan.session == first.session:
            scan.warnings.append(first.warning)
        if scan.modality == "T1w":
            if settings.t1.longitudinal and now is not None and scan.session != baseline:
                scan.anchor = baseline
            continue
        if (
            now is not None
            and visit_slot(now, study.visit_months, study.visit_tolerance_months) == 0
        ):
            scan.anchor = baseline  # never a later T1, however near: that would leak the future
            if first and baseline is None and scan.modality == "pet":
                scan.left_out = "the baseline T1, which it needs, is left out"
                continue
        if scan.anchor is None and scan.session in t1_sessions:
            scan.anchor = scan.session
        if scan.anchor is None and now is not None and placed:
            gap, nearest = min((abs(time - now), name) for name, time in placed.items())
            scan.anchor = nearest if gap * DAYS_PER_MONTH <= study.t1_tolerance_days else None
        if scan.anchor is None and now is None and len(t1_sessions) == 1:
            (scan.anchor,) = t1_sessions
        if scan.anchor is None and scan.modality == "pet":
            scan.left_out = no_t1(study.t1_tolerance_days)


def baseline_visit(visits: list[Visit]) -> Visit | None:
    """Find the visit with the T1 of month 0, if there is one."""
    at_zero = [visit for visit in visits if visit.months == 0 and visit.has_t1w]
    return min(at_zero, key=lambda visit: visit.diagnosis is None, default=None)


def no_t1(days: float) -> str:
    """Word the reason for a scan that has no T1 near it."""
    return f"the person has no T1 within {days:g} days; add one, or raise study.t1_tolerance_days"
