"""Who converted from MCI to dementia, and which scheduled visit a scan stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

SEVERITY = {"CN": 0, "MCI": 1, "AD": 2}


@dataclass(frozen=True)
class Outcome:
    """A person's group, and how long they were followed."""

    group: str  # CN, AD, sMCI, pMCI, censored or reverted
    months: float  # of the conversion for pMCI; otherwise of the last diagnosis before any


def outcome(
    baseline: str, later: Iterable[tuple[float, str]], horizon: float, tolerance: float
) -> Outcome:
    """Decide a person's group from their diagnoses.

    `later` holds the (months, diagnosis) of every visit after month 0, scanned or not.
    """
    course = [(0.0, baseline), *sorted(visit for visit in later if visit[1] in SEVERITY)]
    within = [(months, name) for months, name in course if months <= horizon + tolerance]
    if any(SEVERITY[b] < SEVERITY[a] for (_, a), (_, b) in pairwise(within)):
        return Outcome("reverted", within[-1][0])
    if baseline != "MCI":
        return Outcome(baseline, course[-1][0])
    if demented := [months for months, name in within if name == "AD"]:
        return Outcome("pMCI", demented[0])
    last = max(months for months, name in course if name == "MCI")
    return Outcome("sMCI" if last >= horizon - tolerance else "censored", last)


def visit_slot(months: float, schedule: Sequence[float], tolerance: float) -> int | None:
    """Find the index of the nearest scheduled visit, if it is near enough; of two, the later."""
    slot = min(reversed(range(len(schedule))), key=lambda index: abs(schedule[index] - months))
    return slot if abs(schedule[slot] - months) <= tolerance else None
