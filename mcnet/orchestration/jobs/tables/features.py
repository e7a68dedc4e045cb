"""mri.tsv and volumes.tsv, or pet.tsv: a row for each scan that did not fail."""

import json
from pathlib import Path

import pandas as pd

from mcnet.catalogue.atlases import ATLASES
from mcnet.catalogue.standard_volumes import STANDARD_VOLUMES
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status
from mcnet.study.records import Study
from mcnet.tables.own import write_table


def run(job: Job) -> None:
    """Gather the scans' measures into the rule's tables."""
    (modality,), regions = job.params["reads"], ATLASES[job.params["atlas"]].cerebral
    measures = {"mri": ["icv_mm3", *regions], "volumes": STANDARD_VOLUMES, "pet": regions}
    rows = [
        {"participant_id": scan.participant, "session_id": scan.session}
        | json.loads(Path(scan.files.measures).read_text())
        for scan in Study.declared(job.params["reads"]).used(modality)
        if not Status.load(Path(scan.files.verdict)).failure
    ]
    for name, path in job.outputs.items():
        columns = ["participant_id", "session_id", *measures[name]]
        write_table(pd.DataFrame(rows, columns=columns), path)
