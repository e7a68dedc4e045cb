"""A dry run of this leaves an empty file for every output, and a ledger that says all is done."""

from pathlib import Path

from mcnet.orchestration import snakemake_internals
from mcnet import paths


include: paths.PIPELINE / "Snakefile"


def pretend():
    for job in (job for level in workflow.dag.toposorted() for job in level):
        for name in job.output:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).mkdir(exist_ok=True) if name.is_directory else Path(name).touch()
        plan.ledger.finish(map(str, job.output), snakemake_internals.made_from(plan.ledger, job))
    plan.ledger.checksums.save()


snakemake_internals.around_planning(workflow, before=lambda: None, after=pretend)
