"""A dry run of this leaves an empty file for every output, and a ledger that says all is done."""

from pathlib import Path

from mcnet import engine, paths


include: paths.PIPELINE / "Snakefile"


def pretend():
    for job in (job for level in workflow.dag.toposorted() for job in level):
        for name in job.output:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).mkdir(exist_ok=True) if name.is_directory else Path(name).touch()
        plan.ledger.finish(map(str, job.output), engine.made_from(plan.ledger, job))
    plan.ledger.checksums.save()


engine.around_planning(workflow, before=lambda: None, after=pretend)
