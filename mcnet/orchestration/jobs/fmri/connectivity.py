"""Sliding-window connectivity of every run."""

from mcnet.features.connectivity import write_connectivity
from mcnet.orchestration.jobs.job import Job


def run(job: Job) -> None:
    """Write features/dfc/."""
    runs, series = job.inputs["runs"], job.inputs["series"]
    write_connectivity(runs, series, job.outputs["folder"], job.settings.dfc.model_dump())
