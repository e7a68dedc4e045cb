"""A user's regional tables, written again in our own spelling."""

from mcnet.orchestration.jobs.job import Job
from mcnet.study.records import Study
from mcnet.study.sources.feature_folder import read_measures, read_volumes
from mcnet.tables.own import write_table


def run(job: Job) -> None:
    """Write mri.tsv, volumes.tsv and pet.tsv."""
    study = Study.declared(job.params["reads"])
    write_table(read_measures(study, "T1w"), job.outputs["mri"])
    write_table(read_volumes(study), job.outputs["volumes"])
    write_table(read_measures(study, "pet"), job.outputs["pet"])
