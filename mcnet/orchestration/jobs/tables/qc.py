"""qc/scans.tsv: a row for every scan that was found. qc/ignored.tsv lists other images,
and qc/unused.tsv what had no effect in the tables."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mcnet.errors import InputError
from mcnet.features.clinical import unused_table
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status
from mcnet.study.privacy import shown_name, shown_path, without_file_names
from mcnet.study.records import Scan, Study
from mcnet.study.timeline.choice import keep
from mcnet.tables.own import write_table

COLUMNS = ["participant_id", "session_id", "modality", "status", "reason", "left_out", "picture"]


def run(job: Job) -> None:
    """Write the three QC tables, or stop if every scan has failed."""
    study = Study.declared(job.params["reads"])
    runs = json.loads(job.inputs["runs"].read_text()) if "runs" in job.inputs else {}
    rows, spares = [], study.spares()
    for scan in sorted(study.scans, key=lambda scan: bool(scan.left_out)):
        if scan.spare:
            continue  # it follows the T1 that was chosen
        if scan.left_out or study.tabular:
            rows.append(_row(scan, Status(), study))
        elif scan.modality == "bold":
            rows.append(_row(scan, Status(**runs[scan.name]), study))
        else:
            queue = [scan, *spares.get(scan.name, [])] if scan.modality == "T1w" else [scan]
            turns = _in_turn(queue, Status.load(Path(scan.files.verdict)))
            rows += [_row(each, status, study) for each, status in turns]
    if rows and all(row["status"] == "failed" for row in rows):
        causes = "".join(f"\n  {row['file']}: {row['reason']}" for row in rows[:20])
        raise InputError(f"Every scan failed.{causes}")
    write_table(pd.DataFrame(rows, columns=None if rows else COLUMNS), job.outputs["table"])
    ignored = [(shown_path(study.relative(path)), why) for path, why in study.ignored.items()]
    write_table(pd.DataFrame(ignored, columns=["file", "reason"]), job.outputs["ignored"])
    write_table(unused_table(study), job.outputs["unused"])


def _in_turn(queue: list[Scan], verdict: Status) -> list[tuple[Scan, Status]]:
    """Order a visit's T1s: the one that was measured, those that failed before it, the rest."""
    chosen, turn = queue[0], len(verdict.passed_over)
    measured, waiting = (
        replace(chosen, path=queue[turn].path, shown_as=queue[turn].shown_as),
        queue[turn + 1 :],
    )
    if turn:
        measured.notes = [f"it stands in for {shown_name(chosen)}, which failed"]
        keep(queue[turn], waiting)
    if verdict.failure and waiting:
        verdict.failure += "; to use the visit's next T1, name this one in study.exclude"
    failed = [
        (replace(scan, left_out=cause, notes=[]), Status())
        for scan, cause in zip(queue, verdict.passed_over, strict=False)
    ]
    return [(measured, verdict), *failed, *((scan, Status()) for scan in waiting)]


def _row(scan: Scan, status: Status, study: Study) -> dict[str, Any]:
    warnings = scan.warnings + status.flags
    failure = f"left out: {scan.left_out}" if scan.left_out else status.failure
    edited = ["its brain mask was edited by hand"] * ("mask_edited" in status.metrics)
    picture = Path(scan.files.picture)
    drawn = not scan.left_out and picture.exists() and picture.stat().st_size > 0
    return {
        "participant_id": scan.participant,
        "session_id": scan.session,
        "modality": scan.modality,
        "status": "failed" if failure else "flagged" if warnings else "ok",
        "reason": without_file_names(failure or "; ".join(warnings), scan) or None,
        "left_out": bool(scan.left_out),
        "file": scan.shown_as or shown_path(study.relative(scan.path)),
        "task": scan.task if scan.modality == "bold" and not study.tabular else None,
        "run": scan.run or None,
        "aligned_to": scan.anchor,
        "note": "; ".join(scan.notes + edited) or None,
        "picture": picture if drawn else None,
    } | status.metrics
