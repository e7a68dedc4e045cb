"""Diagnoses whose time is unknown: harmless ones are listed, and the others stop the run."""

from mcnet.errors import InputError
from mcnet.settings import StudySettings
from mcnet.study.labels import SEVERITY, outcome
from mcnet.study.records import Visit

MOMENT = 0.001  # months
LONG_BEFORE_MONTHS = 120  # a worse diagnosis then has a stand-in for a date, such as 1970-01-01


def refuse_if_label_in_doubt(
    visits: list[Visit], untimed: list[Visit], study: StudySettings
) -> None:
    """Stop if a person's group depends on when an `untimed` diagnosis was made.

    `visits` are all of one person's, scanned or not, with months since their baseline.
    """
    staged = [visit for visit in visits if visit.diagnosis in SEVERITY]
    course = [
        (v.months if v.diagnosis_months is None else v.diagnosis_months, v.diagnosis or "")
        for v in staged
        if v.months is not None and v.months > 0
    ]
    baseline = next((v.diagnosis for v in staged if v.months == 0 and v.has_t1w), None)
    for visit in (v for v in staged if baseline and (v.months or 0) < -LONG_BEFORE_MONTHS):
        if SEVERITY[visit.diagnosis or ""] > SEVERITY[baseline or ""]:
            raise InputError(
                f"{visit.source}: {visit.participant} has {visit.diagnosis} over ten years before "
                f"{baseline} at their baseline. Correct the date, or delete the row."
            )
    for visit in (visit for visit in untimed if visit.diagnosis in SEVERITY):
        if baseline:
            in_doubt = _could_change_group(baseline, course, visit.diagnosis or "", study)
        else:  # any of them may be the baseline's
            in_doubt = any(each.diagnosis == "MCI" for each in staged)
        if in_doubt:
            raise InputError(
                f"{visit.source}: it is unknown when {visit.participant} had this diagnosis of "
                f"{visit.diagnosis}, and their label depends on it. Give all their visits a date "
                "or months, or delete the row."
            )


def _could_change_group(
    baseline: str, course: list[tuple[float, str]], diagnosis: str, study: StudySettings
) -> bool:
    horizon = (study.horizon_months, study.horizon_tolerance_months)
    times = [MOMENT, study.horizon_months, *(months + MOMENT for months, _ in course)]
    group = outcome(baseline, course, *horizon).group
    return any(outcome(baseline, [*course, (t, diagnosis)], *horizon).group != group for t in times)
