"""A user's time series, written again in our own spelling."""

from mcnet.features.importing import import_series
from mcnet.orchestration.jobs.job import Job
from mcnet.study.records import Study


def run(job: Job) -> None:
    """Write features/timeseries/ and features/runs.tsv."""
    study = Study.declared(job.params["reads"])
    import_series(study, job.outputs["series"], job.outputs["runs"], job.settings.dfc.window_s)
