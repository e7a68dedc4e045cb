"""clinical.tsv"""

from mcnet.features.clinical import clinical_table
from mcnet.orchestration.jobs.job import Job
from mcnet.study.records import Study
from mcnet.tables.own import write_table


def run(job: Job) -> None:
    """Write features/clinical.tsv."""
    write_table(clinical_table(Study.declared(job.params["reads"])), job.outputs["table"])
