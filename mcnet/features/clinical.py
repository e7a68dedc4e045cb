"""The tables that a study's diagnoses and visits become."""

from pathlib import Path

import pandas as pd

from mcnet.study.records import Study


def clinical_table(study: Study) -> pd.DataFrame:
    """Make clinical.tsv, with a row for each visit, scanned or not.

    It holds months, never dates.
    """
    return pd.DataFrame(
        {
            "participant_id": visit.participant,
            "session_id": visit.session,
            "months": visit.months,
            "diagnosis": visit.diagnosis,
            "diagnosis_months": visit.diagnosis_months,
            "has_t1w": visit.has_t1w,
        }
        | visit.covariates
        for visit in study.visits
    )


def unused_table(study: Study) -> pd.DataFrame:
    """List each row, column and sheet of the user's tables that has no effect."""
    rows = [
        (Path(x.place.file).name, x.place.within, x.participant or None, x.reason)
        for x in study.unused
    ]
    return pd.DataFrame(rows, columns=["table", "place", "participant_id", "reason"])
