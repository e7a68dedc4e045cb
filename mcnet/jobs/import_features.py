"""A user's regional tables, written again in our own spelling."""

from pathlib import Path

from mcnet import paths
from mcnet.jobs.job import Job
from mcnet.study.feature_folder import read_measures, read_volumes
from mcnet.study.records import Study
from mcnet.tables import write_table


def run(job: Job) -> None:
    study = Study.load(Path(paths.STUDY))
    write_table(read_measures(study, "T1w"), job.outputs["mri"])
    write_table(read_volumes(study), job.outputs["volumes"])
    write_table(read_measures(study, "pet"), job.outputs["pet"])
