"""What happens around a Snakemake run: checks before it, and a summary after it."""

import atexit
import contextlib
import difflib
import fcntl
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mcnet import engine, paths, upkeep
from mcnet.errors import InputError
from mcnet.fingerprint import PACKAGE, versions
from mcnet.folders import check_folders, is_work_folder, refuse_to_lose_model
from mcnet.imaging.weights import HD_BET, HIPPODEEP
from mcnet.ledger import Ledger
from mcnet.memory import memory_limit_bytes
from mcnet.plan import MODALITY_OF_MODEL, Plan, add_checksums
from mcnet.remembered import Remembered
from mcnet.settings import Settings, load_settings
from mcnet.study.records import Study

TARGETS = ("features", "mcnet", "bilstm", "compare", "report")


def prepare(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """Check the settings and read the study."""
    with _one_plain_message():
        settings, remembered = _settings(workflow, config)
        output = Path(settings.output)
        in_conda = "conda" in {
            method.name.lower() for method in workflow.deployment_settings.deployment_method
        }
        if not workflow.is_main_process:  # a cluster job must not walk the dataset again
            return Plan(settings, Study.load(output / paths.STUDY), in_conda)
        _check_methods(settings)
        plan = Plan(settings, _read_study(settings), in_conda)
        _claim(output)
        plan.ledger = ledger = Ledger(output)
        upkeep.adopt_early_outputs(ledger)
        add_checksums(plan.study, ledger.checksums)
        if plan.results("T1w", "verdict"):
            _fetch_hippodeep(plan, download=bool(settings.input) and not workflow.dryrun)
    if workflow.local_exec and "mem_mb" not in workflow.resource_settings.resources:
        # Many cores with little memory must not start more jobs than fit.
        workflow.register_resource("mem_mb", int(0.8 * memory_limit_bytes() / 1e6))
    engine.around_planning(
        workflow,
        lambda: _before_planning(workflow, ledger),
        lambda: _after_planning(workflow, plan, remembered),
    )
    engine.hasten_planning(workflow)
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
    engine.spare_the_scheduler(workflow.scheduler)
    engine.record_jobs(workflow, plan.ledger)
    engine.stop_jobs_on_sigterm()
    atexit.register(plan.ledger.checksums.save)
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


def _settings(workflow: Any, config: Mapping[str, Any]) -> tuple[Settings, Remembered]:
    """Those that were given, over those that the output folder remembers."""
    cwd = Path(os.environ.setdefault(paths.LAUNCH_FOLDER, str(Path.cwd())))
    folders = {name: config[name] for name in ("input", "output") if name in config}
    output, given = Path(load_settings(folders, cwd, demo=True).output), workflow.config_settings
    earlier = Remembered({}, {}) if is_work_folder(output) else Remembered.load(output, config)
    remembered = earlier.updated(config, given.config, has_file=bool(given.configfiles))
    if workflow.is_main_process and (kept := remembered.kept(config)):
        print(f"Settings kept from earlier runs: {' '.join(kept)}", file=sys.stderr)
    return load_settings(remembered.overrides | {"output": str(output)}, cwd, demo=True), remembered


def _check_methods(settings: Settings) -> None:
    if settings.compare != load_settings().compare:
        from mcnet.learning.methods import check_methods  # slow to import

        check_methods(settings.compare)


def _will_run(workflow: Any) -> bool:
    """Not in a dry run, nor under an option such as --summary."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def _before_planning(workflow: Any, ledger: Ledger) -> None:
    with _one_plain_message():
        for name in targets(workflow):
            if not workflow.is_rule(name) and not {"/", "."} & set(name):
                (nearest,) = difflib.get_close_matches(name, TARGETS, n=1, cutoff=0)
                raise InputError(
                    f"There is no target '{name}'. Did you mean '{nearest}'? "
                    f"The targets are {', '.join(TARGETS)}."
                )
    if _will_run(workflow):
        ledger.compact()
        upkeep.keep_edited_masks(ledger)
    engine.judge_by_content(workflow, ledger)


def _after_planning(workflow: Any, plan: Plan, remembered: Remembered) -> None:
    """Stop if the run would fail or destroy anything. Otherwise make way for it."""
    ledger, study, jobs = plan.ledger, plan.study, list(workflow.dag.needrun_jobs())
    ledger.checksums.save()
    outputs = [str(name) for job in jobs for name in (*job.output, *job.log)]
    sources = [plan.settings.clinical or "", *(scan.path for scan in study.scans)]
    with _one_plain_message():
        upkeep.refuse_own_outputs_as_input(ledger, sources)
        upkeep.refuse_foreign_files(ledger, outputs)
        if not is_work_folder(ledger.output):
            upkeep.refuse_another_study(ledger, study)
        if not _will_run(workflow):
            return
        _check_needs(plan, {job.rule.name for job in jobs})
    remembered.save(plan.settings)
    upkeep.set_edits_aside(ledger, outputs)
    if lost := upkeep.outputs_of_lost_scans(ledger, study):
        upkeep.delete_outputs(ledger, lost, study)
        ledger.compact()


def _check_needs(plan: Plan, rules: set[str]) -> None:
    """Make sure of what these rules will need, before any of them starts."""
    for model, modality in MODALITY_OF_MODEL.items():
        if f"{model}_model" in rules and not plan.is_diagnosed(modality):
            why = f"The study has no {modality} scan with a diagnosis."
            refuse_to_lose_model(plan.ledger.output / paths.model(model), why)
    if any(rule.startswith("mcnet_") for rule in rules):
        from mcnet.study.load import check_columns

        check_columns(plan.study, plan.settings)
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
