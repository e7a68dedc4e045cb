"""What happens around a Snakemake run: checks before it, and a summary after it."""

import contextlib
import fcntl
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import psutil

from mcnet import paths
from mcnet.errors import InputError
from mcnet.fingerprint import PACKAGE, versions
from mcnet.folders import check_folders
from mcnet.imaging.weights import HD_BET, HIPPODEEP
from mcnet.plan import Plan
from mcnet.settings import Settings, load_settings
from mcnet.study.records import Study


def prepare(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """Check the settings and read the study."""
    with _one_plain_message():
        cwd = Path(os.environ.setdefault(paths.LAUNCH_FOLDER, str(Path.cwd())))
        settings = load_settings(config, cwd, demo=True)
        in_conda = "conda" in {
            method.name.lower() for method in workflow.deployment_settings.deployment_method
        }
        if not workflow.is_main_process:  # a cluster job must not walk the dataset again
            return Plan(settings, Study.load(Path(settings.output) / paths.STUDY), in_conda)
        plan = Plan(settings, _read_study(settings), in_conda)
        _claim(Path(settings.output))
        if plan.results("T1w", "verdict"):
            _fetch_hippodeep(plan, download=bool(settings.input) and not workflow.dryrun)
    if workflow.local_exec and "mem_mb" not in workflow.resource_settings.resources:
        # Many cores with little memory must not start more jobs than fit.
        workflow.register_resource("mem_mb", int(0.8 * psutil.virtual_memory().total / 1e6))
    return plan


def targets(workflow: Any) -> set[str]:
    """What was asked for. Snakemake knows it only once the Snakefile has been read."""
    return set(workflow.dag_settings.targets) or {"all"}


def needs(megabytes: int, minutes: int) -> dict[str, Callable[..., int]]:
    """A rule's resources. A retry gets more."""
    return {
        "mem_mb": lambda wildcards, attempt: megabytes * attempt,
        "runtime": lambda wildcards, attempt: minutes * attempt,
    }


def begin(workflow: Any, plan: Plan) -> None:
    with _one_plain_message():
        _check_needs(plan, {job.rule.name for job in workflow.dag.needrun_jobs()})
    _spare_the_scheduler(workflow.scheduler)
    plan.study.save(Path(paths.STUDY))
    Path(paths.SETTINGS).parent.mkdir(exist_ok=True)
    Path(paths.SETTINGS).write_text(
        json.dumps({"settings": plan.values, "versions": versions()}, indent=1)
    )
    Path(paths.FAULT).unlink(missing_ok=True)
    if plan.in_conda:  # its Python gets this package, and nothing else of this environment
        link = Path(paths.PACKAGE_LINK) / "mcnet"
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)


def finish(workflow: Any, plan: Plan) -> None:
    from mcnet.report.summary import summarise

    print(f"\n{summarise(Path(plan.settings.output), targets(workflow))}", file=sys.stderr)
    if plan.why_no_hippodeep:
        print(f"The hippocampi in volumes.tsv are n/a. {plan.why_no_hippodeep}", file=sys.stderr)


def explain_failure(plan: Plan) -> None:
    logs = Path(plan.settings.output) / "logs"
    fault = Path(paths.FAULT)
    cause = fault.read_text() if fault.exists() else f"A job failed; its log is under {logs}."
    print(
        f"\nmcnet: {cause}\nFinished work is kept. Run the same command to go on.", file=sys.stderr
    )


@contextlib.contextmanager
def _one_plain_message() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"mcnet: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would wrap any exception in a traceback


def _check_needs(plan: Plan, rules: set[str]) -> None:
    """Make sure of what these rules will need, before any of them starts."""
    if any(rule.startswith("mcnet_") for rule in rules):
        from mcnet.study.load import check_columns

        check_columns(plan.study, plan.settings)
    if any("compare" in rule for rule in rules):
        from mcnet.learning.methods import check_methods  # slow to import

        check_methods(plan.settings.compare)
    # Not a rule: its rerun would redo every scan or, marked `ancient`, hide their own changes.
    if "t1_skullstrip" in rules and plan.settings.brain_extraction == "hd-bet":
        HD_BET.find(plan.settings.hd_bet_weights)


def _fetch_hippodeep(plan: Plan, download: bool) -> None:
    """Copy its weights to the output folder, or note why not: a run can do without them."""
    copy = Path(plan.settings.output) / paths.HIPPODEEP
    if not HIPPODEEP.is_in(copy):
        copy.unlink(missing_ok=True)
        try:
            shutil.copyfile(HIPPODEEP.find(plan.settings.hd_bet_weights, download), copy)
        except InputError as error:
            plan.why_no_hippodeep = str(error)


def _read_study(settings: Settings) -> Study:
    from mcnet.study.load import load_study

    output = Path(settings.output)
    source = Path(settings.input) if settings.input else output / paths.DEMO_INPUT
    check_folders(source, output)
    if settings.input is None and not source.exists():
        from mcnet.simulate.scans import simulate_scans

        print(f"No input is set, so a demo study is simulated in {source}", file=sys.stderr)
        simulate_scans(source)
    return load_study(source, settings)


def _spare_the_scheduler(scheduler: Any) -> None:
    """Left alone, Snakemake's scheduler takes a whole core in a large study."""
    scheduler.subsample = scheduler.subsample or 100  # or it weighs every waiting job, every time
    # Under a rate limit, each finished job leaves a timer that wakes it every second for good.
    if (limiter := scheduler.job_rate_limiter) and limiter.max_jobs >= 100 * limiter.timespan:
        scheduler.job_rate_limiter = None


def _claim(output: Path) -> None:
    """Hold a lock that ends with this process. Snakemake's own outlive a killed run."""
    try:
        (output / paths.LOCK).parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(output / paths.LOCK, os.O_CREAT | os.O_RDWR)
    except OSError as error:
        raise InputError(f"Cannot write to {output} ({error.strerror}). Choose another.") from None
    with contextlib.suppress(OSError):  # a file system without locks keeps Snakemake's
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is using {output}. Wait for it, or stop it.") from None
        shutil.rmtree(output / ".snakemake" / "locks")
