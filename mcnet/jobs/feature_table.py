"""mri.tsv and volumes.tsv, or pet.tsv: a row for each scan that did not fail."""

import json
from pathlib import Path

import pandas as pd

from mcnet import paths
from mcnet.jobs.job import Job
from mcnet.regions import CEREBRAL_REGIONS, STANDARD_VOLUMES
from mcnet.status import Status
from mcnet.study.records import Study
from mcnet.tables import write_table

COLUMNS = {
    "mri": ["icv_mm3", *CEREBRAL_REGIONS],
    "volumes": STANDARD_VOLUMES,
    "pet": CEREBRAL_REGIONS,
}


def run(job: Job) -> None:
    modality = job.settings["modality"]
    rows = [
        {"participant_id": scan.participant, "session_id": scan.session}
        | json.loads(Path(scan.files.measures).read_text())
        for scan in Study.load(Path(paths.STUDY)).used(modality)
        if not Status.load(Path(scan.files.verdict)).failure
    ]
    for name, path in job.outputs.items():
        columns = ["participant_id", "session_id", *COLUMNS[name]]
        write_table(pd.DataFrame(rows, columns=columns), path)
