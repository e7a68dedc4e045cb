"""What a run would do, from headers and tables alone."""

import math
from collections import Counter
from pathlib import Path

import pandas as pd

from mcnet.commands.foresight import foresee_failures
from mcnet.features.clinical import clinical_table, unused_table
from mcnet.learning.risk.histories import IMAGING, build_histories
from mcnet.learning.tasks.cohort import KEY, build_cohort
from mcnet.report.study import describe_division, people_by_group, scans_by_visit, unused_by_reason
from mcnet.settings import Settings
from mcnet.study.load import check_columns, load_study
from mcnet.study.records import Scan, Study
from mcnet.study.sources import feature_folder

# Seconds on one core, rounded up from docs/benchmarks.md.
SECONDS = {"T1w": 95, "follow-up": 25, "pet": 5, "bold": 25}


def check_study(source: Path, settings: Settings) -> str:
    """Describe what a run on `source` would use, leave out and cost, as text for the terminal."""
    study = load_study(source, settings)
    check_columns(study, settings)
    if study.tabular:
        feature_folder.read_measures(study, "pet")  # for their faults
        feature_folder.read_volumes(study)
        mri = feature_folder.read_measures(study, "T1w")
    else:
        foresee_failures(study, settings)
        mri = _listed(study.used("T1w"))[KEY].assign(any_region=1.0)
    used, clinical = [scan for scan in study.scans if not scan.left_out], clinical_table(study)
    cohort = build_cohort({"mri": mri}, clinical, settings)
    schedule = (settings.study.visit_months, settings.study.visit_tolerance_months)
    parts = {
        "People": people_by_group(cohort.people, clinical).to_string(index=False),
        "Scans": scans_by_visit(_listed(used), clinical, *schedule).to_string(index=False),
        "Risk over time": _describe_risk(clinical, settings),
        "Left out": _reasons(
            study, {s.path: s.left_out for s in study.scans if s.left_out} | study.ignored
        ),
        "Flagged": _reasons(study, {s.path: "; ".join(s.warnings) for s in used if s.warnings}),
        "Not used in the tables": "\n".join(
            f"{table}, {where} ({count}): {why}"
            for table, count, why, where in unused_by_reason(unused_table(study)).to_numpy()
        ),
    }
    if not study.scans:
        del parts["People"], parts["Scans"]
    elif study.tabular and cohort.regions["mri"]:
        parts["Measures"] = describe_division(cohort.regions["mri"], cohort.divided)
    if study.provenance.get("DiagnosesFromCDR"):
        parts["Risk over time" if not study.scans else "People"] += (
            "\nThe Clinical Dementia Rating stands in for diagnoses."
        )
    if not study.tabular:
        kinds = Counter(
            "follow-up" if s.modality == "T1w" and s.anchor else s.modality for s in used
        )
        hours = sum(SECONDS[kind] * count for kind, count in kinds.items()) / 3600
        parts["Time"] = f"About {float(f'{hours:.2g}'):g} core-hours of imaging."
    return "\n\n".join(f"{title}\n{text}" for title, text in parts.items() if text)


def _describe_risk(clinical: pd.DataFrame, settings: Settings) -> str:
    data = build_histories(dict.fromkeys(IMAGING, clinical[KEY][:0]), clinical, settings)
    visits = data.people[data.usable]
    converted = visits["participant_id"][visits["demented_years"] < math.inf]
    return (
        f"{len(visits)} visits with {' or '.join(data.reading.at_risk)} were followed up, of "
        f"{visits['participant_id'].nunique()} people; {converted.nunique()} became demented.\n"
        f"Scores: {', '.join(data.regions['scores']) or 'none'}. risk.scores chooses others."
    )


def _listed(scans: list[Scan]) -> pd.DataFrame:
    rows = [(scan.participant, scan.session, scan.modality) for scan in scans]
    return pd.DataFrame(rows, columns=[*KEY, "modality"])


def _reasons(study: Study, reasons: dict[str, str]) -> str:
    return "\n".join(f"{study.relative(path)}: {reason}" for path, reason in reasons.items())
