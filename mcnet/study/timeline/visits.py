"""One person's visits in time: sessions meet diagnoses, and months count from the baseline."""

from dataclasses import replace
from itertools import pairwise

from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.names import Names
from mcnet.study.records import DAYS_PER_MONTH, Unused, Visit
from mcnet.study.sources.covariates import has_scores, is_trait
from mcnet.study.timeline.clock import set_months
from mcnet.study.timeline.dated_scans import SAME_VISIT_DAYS
from mcnet.study.timeline.undated_diagnoses import refuse_if_label_in_doubt
from mcnet.tables.place import Place
from mcnet.tables.spelling import NUMBER, plain

NOTHING = "it has no diagnosis, score or scan"


def build_timeline(
    sessions: list[Visit], rows: list[Visit], tolerance_days: float, settings: Settings
) -> tuple[list[Visit], list[Unused]]:
    """Join a person's scanned `sessions` with their table `rows`, in order of time.

    Month 0 is the first T1 with a diagnosis; without any scan, it is the table's own.
    Sessions that cannot be placed come last.
    Also returns the rows whose diagnosis has no effect.
    """
    by_name = {visit.session: visit for visit in sessions}
    personal, unscanned, unused = Visit((sessions or rows)[0].participant), [], []
    timed_files = {_file(row) for row in rows if not _is_untimed(row)}
    for name, row in Names(name for name in by_name if name).pair(rows, "session"):
        if name and _is_same_visit(by_name[name], row):
            _merge(by_name[name], row)
        elif _is_untimed(row) and _file(row) in timed_files:  # a visit, not facts about the person
            traits = {
                key: value for key, value in row.covariates.items() if is_trait(key, settings)
            }
            _merge(personal, replace(row, covariates=traits))
            unused += [_unused(row, "its time is unknown")] * (not row.diagnosis)
        elif _is_untimed(row):
            _merge(personal, row)
        else:
            unscanned.append(replace(row))
    if not sessions and not unscanned:
        unscanned = [replace(personal, months=0.0)]
    set_months(sessions, unscanned)
    if not all(visit.named for visit in sessions):
        for row in unscanned:
            row.session = None  # a table's M012 need not be the session that we named so
    visits = sorted(sessions + unscanned, key=lambda v: (v.months is None, v.months or 0))
    reach = tolerance_days / DAYS_PER_MONTH
    _borrow_diagnoses(visits, by_name, reach, settings)

    placed = [v for v in visits if (v.session in by_name or not sessions) and v.months is not None]
    candidates = [visit for visit in placed if visit.has_t1w] or placed
    if personal.diagnosis:
        # One diagnosis for the person says nothing of later visits, if we know which those are.
        for visit in candidates[:1] or sessions:
            if visit.diagnosis is None:
                visit.diagnosis, visit.source = personal.diagnosis, personal.source
        if all(visit.diagnosis != personal.diagnosis for visit in candidates[:1] or sessions):
            unused.append(
                _unused(personal, "it has no time, and the baseline has its own diagnosis")
            )
        _borrow_diagnoses(visits, by_name, reach, settings)
    baseline = next((visit for visit in candidates if visit.diagnosis), None)
    zero = (baseline or candidates[0]).months if candidates else None
    if candidates and not sessions and not any(visit.day for visit in visits):
        zero = 0.0
    untimed = [visit for visit in visits if visit.months is None]
    scored = {id(visit) for visit in visits if has_scores(visit.covariates, settings)}
    # Scores without a time are the baseline's, as a diagnosis is; they were not taken again.
    lasting = {k: x for k, x in personal.covariates.items() if not has_scores({k: x}, settings)}
    for visit in visits:
        visit.months, visit.day = _since(visit.months, zero), None
        visit.covariates = (lasting if visit.months else personal.covariates) | visit.covariates
        visit.diagnosis_months = _since(visit.diagnosis_months, zero)

    def is_kept(visit: Visit) -> bool:
        tells = bool(visit.diagnosis) or id(visit) in scored or len(visits) == 1
        return visit.session in by_name or (tells and visit.months is not None)

    lost = [v for v in visits if v.diagnosis and v.months is None and v.session not in by_name]
    # Scans that nothing orders are measured on their own and flagged, and get no label at all.
    if not settings.study.baseline_only and (candidates or lost):
        refuse_if_label_in_doubt(visits, untimed, settings.study)
    cause = "its time is unknown" if candidates else "the time of the person's scans is unknown"
    unused += [_unused(visit, cause) for visit in lost]
    for visit in (v for v in visits if not v.diagnosis and not is_kept(v)):
        unused.append(_unused(visit, cause if id(visit) in scored else NOTHING))
    return [replace(visit, source=None) for visit in visits if is_kept(visit)], unused


def _file(row: Visit) -> tuple[str, ...]:
    return (row.source.file, row.source.sheet) if row.source else ()


def _is_untimed(row: Visit) -> bool:
    return row.session is None and row.day is None and row.months is None


def _unused(row: Visit, reason: str) -> Unused:
    return Unused(row.source or Place(""), reason, row.participant)


def _is_same_visit(session: Visit, row: Visit) -> bool:
    """Tell whether a row is about this session.

    A name that we made up counts only if a row repeats it exactly, and dates cannot decide.
    """
    return session.named or (row.session == session.session and not (session.day and row.day))


def _since(months: float | None, zero: float | None) -> float | None:
    return None if months is None or zero is None else round(months - zero, 2)


def _merge(visit: Visit, row: Visit) -> None:
    for name in ("diagnosis", "months"):
        known, new = getattr(visit, name), getattr(row, name)
        if known is not None and new is not None and known != new:
            raise _conflict(visit, row, f"{name} {known} and {new}")
        setattr(visit, name, new if known is None else known)
    if row.diagnosis_months is not None:
        visit.diagnosis_months = row.diagnosis_months
    visit.day = visit.day or row.day
    visit.has_t1w |= row.has_t1w
    visit.covariates |= row.covariates
    visit.source = row.source if row.diagnosis else visit.source or row.source


def _conflict(first: Visit, second: Visit, values: str) -> InputError:
    return InputError(
        f"{second.source}: {first.participant} has both {values} for one visit (see also "
        f"{first.source}). Correct one row, or tell them apart by a session_id, months or date "
        "column."
    )


def _borrow_diagnoses(
    visits: list[Visit], sessions: dict[str | None, Visit], reach: float, settings: Settings
) -> None:
    """Give a session without a diagnosis the nearest in time; of two as near, the earlier."""
    timed = ((v.months if v.diagnosis_months is None else v.diagnosis_months, v) for v in visits)
    diagnosed = [(months, v) for months, v in timed if v.diagnosis and months is not None]
    for (months, first), (later, second) in pairwise(diagnosed):
        if months == later and first.diagnosis != second.diagnosis:
            raise _conflict(first, second, f"diagnosis {first.diagnosis} and {second.diagnosis}")
    for visit in sessions.values():
        if visit.diagnosis is None and (now := visit.months) is not None and diagnosed:
            months, nearest = min(diagnosed, key=lambda pair: abs(pair[0] - now))
            if abs(months - now) <= reach:
                visit.diagnosis, visit.diagnosis_months = nearest.diagnosis, months
                known = _known_at(now, [p for p in diagnosed if abs(p[0] - now) <= reach], settings)
                visit.covariates = known | visit.covariates
                is_later = months - now > SAME_VISIT_DAYS / DAYS_PER_MONTH
                keeps_scores = is_later and has_scores(nearest.covariates, settings)
                if nearest.session not in sessions and not keeps_scores:
                    visits[:] = [each for each in visits if each is not nearest]


def _known_at(now: float, nearby: list[tuple[float, Visit]], settings: Settings) -> dict[str, str]:
    """Give the covariates at month `now`, from the nearest visit but no later one's scores."""
    known: dict[str, str] = {}
    for months, visit in sorted(nearby, key=lambda pair: abs(pair[0] - now)):
        if months - now <= SAME_VISIT_DAYS / DAYS_PER_MONTH:
            return visit.covariates | known
        for name, value in visit.covariates.items():
            if is_trait(name, settings):
                known.setdefault(name, value)
            elif plain(name) == "age" and NUMBER.fullmatch(value):
                known.setdefault(name, f"{float(value) - (months - now) / 12:.1f}")
    return known
