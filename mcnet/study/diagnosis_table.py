"""Whose rows a study's diagnosis table holds, and what in it cannot be used."""

from collections import Counter
from dataclasses import replace

from mcnet.catalogue.standard_volumes import STANDARD_VOLUMES
from mcnet.errors import InputError
from mcnet.settings import Settings
from mcnet.study.names import Names, refuse_near_twins
from mcnet.study.records import Unused, Visit
from mcnet.study.sources import feature_folder
from mcnet.study.sources.covariates import SCORES, has_scores, is_readable
from mcnet.study.sources.diagnoses import (
    DATE,
    DIAGNOSIS,
    MONTHS,
    STAGES,
    read_visits,
    session_column,
)
from mcnet.study.sources.region_columns import AAL_SPELLINGS
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import PARTICIPANT, SUMMARIES, Table


def refuse_measures(table: Table) -> None:
    """Stop at regional measures in a table that is given alone: they would go unread."""
    if column := table.find([*AAL_SPELLINGS, *STANDARD_VOLUMES[1:], "Left-Hippocampus"]):
        raise InputError(
            f"{table.path} holds measures such as {column}, but a table alone is read for its "
            "diagnoses and scores. Put it into a folder as mri.tsv or mri.csv, and give that."
        )


def with_unscanned(table: Table, people: Names) -> Names:
    """Add those who stand in the diagnosis table alone."""
    places = table.first_lines(table.need(PARTICIPANT))
    new = {name: place for name, place in places.items() if not people.candidates(name)}
    refuse_near_twins(new)
    names = (feature_folder.labelled("sub", name) for name in new if plain(name) not in SUMMARIES)
    return Names([*people.known, *names], people.written)


def unreadable_scores(rows_of: dict[str, list[Visit]], settings: Settings) -> list[Unused]:
    """List the cells that `risk` takes as missing, in columns that the user has not chosen."""
    names = SCORES if settings.risk.scores is None else ()
    return [
        Unused(row.source, f"its {name} is no number, so risk does without it", person)
        for person, rows in rows_of.items()
        for row in rows
        for name, text in row.covariates.items()
        if row.source and name in names and not is_readable(name, text)
    ]


def read_clinical(table: Table, people: Names, settings: Settings) -> list[Visit]:
    """Read the rows of the study's `people`, or stop if their visits cannot be told apart."""
    if settings.study.needs_diagnoses:
        table.need(DIAGNOSIS)
    _refuse_unread_diagnoses(table, people)
    # The faults of people without scans are no concern. Their dates still show the order of parts.
    person, cells = table.need(PARTICIPANT), table.cells.copy()
    strangers = [name for name in cells[person].unique() if name and not people.candidates(name)]
    cells.loc[
        cells[person].isin(strangers),
        cells.columns.difference([person, table.find(DATE) or person]),
    ] = ""
    rows = read_visits(replace(table, cells=cells), settings)
    counts = Counter(row.participant for row in rows)
    timed = session_column(table) or table.find((*MONTHS, *DATE))
    for row in (row for row in rows if counts[row.participant] > 1):
        matters = row.diagnosis or (not timed and has_scores(row.covariates, settings))
        if matters and row.session is None and row.day is None and row.months is None:
            remedy = (
                f"Fill in {timed}" if timed else "Add a 'session_id', 'months' or 'date' column"
            )
            raise InputError(
                f"{row.source}: {row.participant} has several rows, and nothing to tell their "
                f"visits apart. {remedy}."
            )
    if not people.known:
        raise InputError(f"{table.path} has no row. Add a row for each visit.")
    if not any(map(people.candidates, counts)):
        example = f"'{rows[0].participant}'" if rows else "nobody"
        raise InputError(
            f"{table.path} names none of the study's people: it has {example}, and the study has "
            f"'{min(people.known)}'. Use the same names in both."
        )
    return rows


def _refuse_unread_diagnoses(table: Table, people: Names) -> None:
    for sheet, rows in table.other_sheets.items():
        for line, row in enumerate(rows or (), start=1):
            if any(plain(x) in STAGES for x in row) and any(people.candidates(x) for x in row if x):
                raise InputError(
                    f"{table.path}, sheet '{sheet}', line {line}: this looks like a diagnosis, but "
                    "the sheet lacks the headings of the others. Give it those, or hide it."
                )
