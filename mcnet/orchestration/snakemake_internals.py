"""All use of Snakemake's private parts. Its version is pinned, and a test watches them."""

import contextlib
import gc
import signal
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import snakemake.common
import snakemake.rules
from snakemake.jobs import Job

from mcnet.orchestration.outputs.ledger import Ledger
from mcnet.qc.status import Status


class Invocation(NamedTuple):
    """How Snakemake was called."""

    is_main: bool  # not a cluster job
    is_dry: bool
    in_conda: bool
    pairs: Mapping[str, Any]  # the settings from --config
    has_configfile: bool


def invocation(workflow: Any) -> Invocation:
    """Tell how Snakemake was called, while the Snakefile is being read."""
    methods, given = workflow.deployment_settings.deployment_method, workflow.config_settings
    in_conda = "conda" in {method.name.lower() for method in methods}
    return Invocation(
        workflow.is_main_process, workflow.dryrun, in_conda, given.config, bool(given.configfiles)
    )


def targets(workflow: Any) -> set[str]:
    """Tell what was asked for. Snakemake knows it only once the Snakefile has been read."""
    return set(workflow.dag_settings.targets) or {"all"}


def is_rule(workflow: Any, name: str) -> bool:
    """Tell whether the workflow has a rule of this name."""
    return bool(workflow.is_rule(name))


def will_run(workflow: Any) -> bool:
    """Tell whether jobs will run: not in a dry run, nor under an option such as --summary."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def planned_jobs(workflow: Any) -> list[tuple[str, list[str]]]:
    """List the jobs to be run, each as its rule's name and all that it writes."""
    return [(job.rule.name, _written(job)) for job in workflow.dag.needrun_jobs()]


def limit_memory(workflow: Any, megabytes: int) -> None:
    """Keep a local run's jobs within `megabytes` together, unless the user has set a limit."""
    if workflow.local_exec and "mem_mb" not in workflow.resource_settings.resources:
        workflow.register_resource("mem_mb", megabytes)


def run_in_conda(workflow: Any, environment: Path) -> None:
    """Give every rule with a job the conda `environment`."""
    for rule in (rule for rule in workflow.rules if rule.is_shell):
        rule.conda_env = str(environment)


def around_planning(workflow: Any, before: Callable[[], None], after: Callable[[], None]) -> None:
    """Have `before` and `after` called around the building of the job graph.

    Snakemake's own `onstart` misses dry runs, and runs with nothing to do.
    """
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
        reason = ledger.why_outdated(job.output, made_from(ledger, job)) if job.output else ""
        status = not reason and job.output.get("status")
        is_judged_anew = status and Path(status).exists() and Status.load(Path(status)).is_outdated
        return "a QC limit has changed its verdict" if is_judged_anew else reason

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
        ledger.begin(name for job in members for name in _written(job))
        submit(jobs, executor)

    async def postprocess_and_note(job: Job, *, error: bool = False, **options: Any) -> None:
        await postprocess(job, error=error, **options)
        if not error:
            ledger.finish(map(str, job.output), made_from(ledger, job))

    workflow.scheduler.run, Job.postprocess = note_and_submit, postprocess_and_note


def spare_the_scheduler(workflow: Any) -> None:
    """Keep Snakemake's scheduler from taking a whole core in a large study."""
    scheduler = workflow.scheduler
    scheduler.subsample = scheduler.subsample or 100  # or it weighs every waiting job, every time
    # Under a rate limit, each finished job leaves a timer that wakes it every second for good.
    if (limiter := scheduler.job_rate_limiter) and limiter.max_jobs >= 100 * limiter.timespan:
        scheduler.job_rate_limiter = None


def stop_jobs_on_sigterm() -> None:
    """Have SIGTERM act as Ctrl-C.

    Snakemake would let running jobs finish, which may take an hour.
    """

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.terminate()
        raise KeyboardInterrupt  # on which Snakemake cancels a cluster's jobs

    signal.signal(signal.SIGTERM, stop)


def made_from(ledger: Ledger, job: Job) -> str:
    """Digest all that the job's outputs depend on."""
    params = {name: value for name, value in job.params.items() if name != "command"}
    return ledger.made_from(params, map(str, job.input))


def _written(job: Job) -> list[str]:
    return [str(name) for name in (*job.output, *job.log)]
