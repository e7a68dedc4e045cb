"""From a table of diagnoses to visits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.labels import SEVERITY
from mcnet.study.records import Visit
from mcnet.study.sources.covariates import read_covariate, wanted_covariates
from mcnet.study.timeline.clock import MAX_MONTHS, label_months
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, SESSION, Table

DIAGNOSIS = ("diagnosis", "dx", "clinical_diagnosis")
DATE = ("date", "examination_date", "examdate", "visit_date", "scan_date", "acq_time")
MONTHS = ("months", "month", "months_since_baseline", "months_from_baseline")
WORDS = {
    "CN": ("CN", "NL", "NC", "HC", "CU", "SMC", "normal", "cognitively normal", "control"),
    "MCI": ("MCI", "EMCI", "LMCI", "aMCI", "mild cognitive impairment"),
    "AD": ("AD", "DEM", "DAT", "dementia", "demented", "Alzheimer's", "Alzheimer's disease"),
}
STAGES = {plain(word): stage for stage, spellings in WORDS.items() for word in spellings}
SUBGROUPS = ("smc", "emci", "lmci", "amci")  # kept apart where `bilstm.groups` names them
MAX_USUAL_GAP_MONTHS = 85  # over seven years between visits: a quarterly visit, in days


def group_name(word: str) -> str:
    """Tell what stands in clinical.tsv for one of `bilstm.groups`."""
    return word if plain(word) in SUBGROUPS else STAGES.get(plain(word), word)


def vocabulary(settings: Settings) -> dict[str, str | None]:
    """Map each word to its diagnosis; to None for those that the user has us ignore."""
    words: dict[str, str | None] = dict(STAGES)
    words |= {plain(group): group_name(group) for group in settings.bilstm.groups}
    for word, meaning in settings.study.diagnosis_names.items():
        words[_code(word)] = meaning and words.get(plain(meaning), meaning)
    return words


def session_column(table: Table) -> str | None:
    """Find the column that names the session.

    `SES` is more often socioeconomic status, so it counts only if it holds sessions' labels.
    """
    if (column := table.find(SESSION)) or not (column := table.find(["ses"])):
        return column
    labels = set(table.cells[column]) - {""}
    is_session = any(x.startswith("ses-") or label_months(x) is not None for x in labels)
    return column if is_session else None


def read_visits(table: Table, settings: Settings, participant: str | None = None) -> list[Visit]:
    """Read a visit for each row. `participant` is for a table that is about one person."""
    cells, words = table.cells, vocabulary(settings)
    person = None if participant else table.need(PARTICIPANT)
    session, diagnosis, when = session_column(table), table.find(DIAGNOSIS), table.find(DATE)
    dates = table.dates(when) if when else {}
    months, diagnosed = (_months(table, names) for names in (MONTHS, ["diagnosis_months"]))
    scanned = table.find(["has_t1w"])  # only our own clinical.tsv has it
    covariates = {
        name: read_covariate(table, name, settings, is_own=bool(scanned))
        for name in wanted_covariates(settings)
    }

    visits = []
    for line, row in zip(cells.index, cells.to_dict("records"), strict=True):
        word = row.get(diagnosis, "")
        if word and _code(word) not in words:
            raise table.fault(
                line,
                f"the diagnosis '{word}' is unknown. Write CN, MCI or AD, or say what it means in "
                "the setting study.diagnosis_names, or name it in bilstm.groups.",
            )
        if not (name := participant or row[person]):
            if word:
                raise table.fault(line, f"the diagnosis is nobody's. Fill in {person}.")
            continue
        visits.append(
            Visit(
                participant=name,
                session=row.get(session) or None,
                day=dates.get(row.get(when, "")),
                months=months.get(line),
                diagnosis=words.get(_code(word)),
                diagnosis_months=diagnosed.get(line),
                has_t1w=row.get(scanned, "").lower() in ("true", "1"),
                covariates={key: own[line] for key, own in covariates.items() if own.get(line)},
                source=table.where(line),
            )
        )
    if not scanned:
        _refuse_odd_months(visits)
    return visits


def read_own_visits(
    table: Table, settings: Settings, participant: str | None = None
) -> list[Visit]:
    """Read the visits of a table within the input.

    Its diagnoses give way to those that `clinical` names.
    """
    if settings.clinical and (column := table.find(DIAGNOSIS)):
        table = replace(table, cells=table.cells.drop(columns=column))
    return read_visits(table, settings, participant)


def _code(word: str) -> str:
    """Words lose their punctuation; numbers must not, or 0.5 would be 05 and -1 would be 1."""
    try:
        return f"{float(word.replace(',', '.')):g}"
    except ValueError:
        return plain(word)


def _months(table: Table, names: Sequence[str]) -> Mapping[int, float]:
    if not (column := table.find(names)):
        return {}
    if plain(column) == "month" and table.find(["year"]):
        raise InputError(
            f"{table.path} has the columns month and year. Join them into a 'date' column or, if "
            "the months count from the baseline, name the column 'months'."
        )
    numbers = table.numbers(column).dropna()
    for line in numbers.index[numbers.abs() > MAX_MONTHS][:1]:
        cause = f"{column} is {numbers[line]:g}, over {MAX_MONTHS // 12} years. "
        raise table.fault(line, cause + "Write the months since the baseline, or n/a.")
    return numbers.to_dict()


def _refuse_odd_months(visits: list[Visit]) -> None:
    """Months that are really days, or a code such as -4 that puts dementia before the baseline."""
    timed = sorted(
        (v.participant, v.months, n) for n, v in enumerate(visits) if v.months is not None
    )
    gaps = []
    for (name, months, first), (next_name, later, second) in pairwise(timed):
        if name != next_name or later == months:
            continue
        gaps.append((later - months, second))
        before, after = (SEVERITY.get(visits[n].diagnosis or "", math.nan) for n in (first, second))
        if months < 0 and before > after:
            raise InputError(
                f"{visits[first].source}: month {months:g} puts {visits[first].diagnosis} before "
                f"{visits[second].diagnosis}. If it is a code for an unknown time, give the true "
                "one; if it is true, count this person's months from that visit."
            )
    usual_gap, row = sorted(gaps)[len(gaps) // 2] if gaps else (0, 0)
    if usual_gap > MAX_USUAL_GAP_MONTHS:
        raise InputError(
            f"{visits[row].source}: this visit is {usual_gap:g} months after the one before, and "
            "most are as far apart. If the column holds days, divide it by 30.44."
        )
