"""All that changes Snakemake's own behaviour. pyproject.toml holds its version for this."""

import contextlib
import gc
import signal
from collections.abc import Callable
from functools import cache
from typing import Any

import psutil
import snakemake.common
import snakemake.rules
from snakemake.jobs import Job

from mcnet.ledger import Ledger


def around_planning(workflow: Any, before: Callable[[], None], after: Callable[[], None]) -> None:
    """Snakemake's own `onstart` misses dry runs, and runs with nothing to do."""
    build = workflow._build_dag

    def build_between() -> None:
        before()
        build()
        after()

    workflow._build_dag = build_between


def hasten_planning(workflow: Any) -> None:
    """Spare a large plan its two needless costs."""
    signatures = cache(snakemake.common.get_function_params)  # asked for again for every job
    snakemake.common.get_function_params = snakemake.rules.get_function_params = signatures

    def collect_again() -> None:
        gc.freeze()
        gc.enable()

    around_planning(workflow, gc.disable, collect_again)  # the plan's objects all stay in use


def judge_by_content(workflow: Any, ledger: Ledger) -> None:
    """Let the ledger alone say what is out of date, in place of times and of .snakemake/."""

    async def no_time(job: Job) -> None:
        return None

    def why_outdated(job: Job) -> str:
        return ledger.why_outdated(job.output, made_from(ledger, job)) if job.output else ""

    Job.output_mintime = property(no_time)
    records = workflow.persistence
    records.has_metadata, records.has_outdated_metadata = (lambda job: True), (lambda job: False)
    records.input_changed = records.code_changed = lambda job, file=None: ()
    records.software_stack_changed = records.input_changed
    records.params_changed = lambda job, file=None: why_outdated(job)


def record_jobs(workflow: Any, ledger: Ledger) -> None:
    """Note each job in the ledger, before it starts and when it has succeeded."""
    submit, postprocess = workflow.scheduler.run, Job.postprocess

    def note_and_submit(jobs: list[Any], executor: Any = None) -> None:
        members = [each for job in jobs for each in (job if job.is_group() else [job])]
        ledger.begin(str(name) for job in members for name in (*job.output, *job.log))
        submit(jobs, executor)

    async def postprocess_and_note(job: Job, *, error: bool = False, **options: Any) -> None:
        await postprocess(job, error=error, **options)
        if not error:
            ledger.finish(map(str, job.output), made_from(ledger, job))

    workflow.scheduler.run, Job.postprocess = note_and_submit, postprocess_and_note


def spare_the_scheduler(scheduler: Any) -> None:
    """Left alone, Snakemake's scheduler takes a whole core in a large study."""
    scheduler.subsample = scheduler.subsample or 100  # or it weighs every waiting job, every time
    # Under a rate limit, each finished job leaves a timer that wakes it every second for good.
    if (limiter := scheduler.job_rate_limiter) and limiter.max_jobs >= 100 * limiter.timespan:
        scheduler.job_rate_limiter = None


def stop_jobs_on_sigterm() -> None:
    """As on Ctrl-C. Snakemake would let running jobs finish, which may take an hour."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.terminate()
        raise KeyboardInterrupt  # on which Snakemake cancels a cluster's jobs

    signal.signal(signal.SIGTERM, stop)


def made_from(ledger: Ledger, job: Job) -> str:
    """A digest of all that the job's outputs depend on."""
    params = {name: value for name, value in job.params.items() if name != "command"}
    return ledger.made_from(params, map(str, job.input))
