"""Putting a person's visits on one clock, whether they come with months, dates or labels."""

import re
from datetime import date
from statistics import median

from mcnet.errors import InputError
from mcnet.study.records import DAYS_PER_MONTH, Visit

MONTHS_PER_UNIT = {"m": 1, "d": 1 / DAYS_PER_MONTH, "w": 7 / DAYS_PER_MONTH, "y": 12}
MAX_MONTHS = 480  # from a person's first visit to their last
ASSUMED = "the diagnoses have no dates, so the first scan was taken for month 0; add their dates"


def label_months(session: str) -> float | None:
    """Read the time that a label such as M006, d0129, 12mo or bl states."""
    label = session.casefold().removeprefix("ses-")
    if label in ("bl", "baseline", "sc", "scmri", "screening"):
        return 0.0
    unit, number = "(?P<unit>m|mo|months?|d|days?|w|weeks?|y|years?)", r"(?P<number>\d{1,5})"
    match = re.fullmatch(unit + number, label) or re.fullmatch(number + unit, label)
    return int(match["number"]) * MONTHS_PER_UNIT[match["unit"][0]] if match else None


def set_months(sessions: list[Visit], unscanned: list[Visit]) -> None:
    """Time one person's visits by stated months if all have them, else dates, else labels."""
    visits = sessions + unscanned
    if all(visit.months is not None for visit in visits):
        return
    for visit in visits:
        if visit.months is None and visit.session and visit.named:
            visit.months = label_months(visit.session)
        if digits := re.fullmatch(r"ses-((?:19|20)\d\d[01]\d[0-3]\d)", visit.session or ""):
            visit.day = visit.day or _calendar_day(digits[1])
    if len(sessions) == 1 and sessions[0].months is None and sessions[0].day is None:
        _place_only_session(sessions[0], unscanned)
    if any(visit.day for visit in visits):
        _use_calendar(sessions, visits)
    _refuse_long_span(visits)


def _refuse_long_span(visits: list[Visit]) -> None:
    """Stop at a stand-in such as 1900-01-01, which lies far from the person's other visits."""
    timed = sorted(((v.months, v) for v in visits if v.months is not None), key=lambda p: p[0])
    if timed and (span := timed[-1][0] - timed[0][0]) > MAX_MONTHS:
        first, last = (visit.source or visit.session for _, visit in (timed[0], timed[-1]))
        raise InputError(
            f"{first}: this visit of {visits[0].participant} is {span / 12:.0f} years before "
            f"another ({last}). Correct the date that is wrong, or delete its row."
        )


def _place_only_session(only: Visit, rows: list[Visit]) -> None:
    """Take a single scan for the baseline, if it is clear which row that is."""
    first = [row for row in rows if row.months == 0] or rows
    if not first:
        only.months = 0.0
    elif len(first) == 1 and not first[0].months and not (only.named and first[0].session):
        if first[0].months is None and first[0].day is None:
            first[0].months = 0.0
        only.months, only.day = first[0].months, first[0].day


def _use_calendar(sessions: list[Visit], visits: list[Visit]) -> None:
    """Visits that have both a date and months tell where those with months alone belong."""
    calendar = {id(v): v.day.toordinal() / DAYS_PER_MONTH for v in visits if v.day}
    offsets = [calendar[id(v)] - v.months for v in visits if v.day and v.months is not None]
    undated = [visit for visit in visits if visit.day is None and visit.months is not None]
    if undated and not offsets:
        if not sessions or sessions[0].named or sessions[0].day is None:
            dated = next(each for each in visits if each.day)
            raise InputError(
                f"{dated.source or dated.session}: this visit of {dated.participant} has a date, "
                f"but {undated[0].session or undated[0].source} has only months, so their order is "
                "unknown. Give the diagnoses a session_id or months column, or the sessions a date."
            )
        first = min(sessions, key=lambda visit: (not visit.has_t1w, calendar[id(visit)]))
        first.warning, offsets = ASSUMED, [calendar[id(first)]]
    for visit in visits:
        if visit.day:
            visit.months = calendar[id(visit)]
        elif visit.months is not None:
            visit.months += median(offsets)
        if offsets and visit.diagnosis_months is not None:
            visit.diagnosis_months += median(offsets)


def _calendar_day(digits: str) -> date | None:
    try:
        return date.fromisoformat(digits)
    except ValueError:
        return None
