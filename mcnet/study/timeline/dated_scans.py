"""Sessions for scans that come with dates alone."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from mcnet.study.records import DAYS_PER_MONTH, Scan, Visit

SAME_VISIT_DAYS = 31  # for repeated T1s; just over a month, so no two sessions get one name
JOIN_T1_DAYS = 90  # for PET and fMRI


@dataclass(frozen=True)
class DatedScan:
    """A scan whose session is not yet known."""

    scan: Scan
    day: date


def into_sessions(dated: list[DatedScan]) -> tuple[list[Scan], list[Visit]]:
    """Group dated scans into sessions.

    Sessions are named by months since the person's first, such as ses-M012, and hold no date.
    """
    by_person = defaultdict(list)
    for each in sorted(dated, key=lambda each: (each.scan.participant, each.day, each.scan.path)):
        by_person[each.scan.participant].append(each)
    visits = []
    for person, own in by_person.items():
        starts = _session_starts([each for each in own if not each.scan.left_out] or own)
        names = {
            day: f"ses-M{round((day - starts[0]).days / DAYS_PER_MONTH):03d}" for day in starts
        }
        for each in own:
            earlier = [day for day in starts if day <= each.day and each.scan.modality == "T1w"]
            start = min(earlier or starts, key=lambda day: abs(day - each.day))
            each.scan.session, each.scan.named = names[start], False
        visits += [Visit(person, name, day) for day, name in names.items()]
    return [each.scan for own in by_person.values() for each in own], visits


def _session_starts(scans: list[DatedScan]) -> list[date]:
    t1_days: list[date] = []
    other_days: list[date] = []

    def near(day: date, days: list[date], reach: int) -> bool:
        return any(abs((day - other).days) <= reach for other in days)

    for each in scans:
        if each.scan.modality == "T1w" and not near(each.day, t1_days, SAME_VISIT_DAYS):
            t1_days.append(each.day)
    for each in scans:
        if not near(each.day, t1_days, JOIN_T1_DAYS) and not near(
            each.day, other_days, SAME_VISIT_DAYS
        ):
            other_days.append(each.day)
    return sorted(t1_days + other_days)
