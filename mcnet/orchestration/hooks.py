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

from mcnet import paths
from mcnet.catalogue.tasks import TASK_SPECS
from mcnet.errors import InputError
from mcnet.imaging.weights import HD_BET, HIPPODEEP
from mcnet.orchestration import snakemake_internals as internals
from mcnet.orchestration.memory import memory_limit_bytes
from mcnet.orchestration.outputs import upkeep
from mcnet.orchestration.outputs.fingerprint import versions
from mcnet.orchestration.outputs.folders import check_folders, is_work_folder, refuse_to_lose_model
from mcnet.orchestration.outputs.ledger import Ledger
from mcnet.orchestration.outputs.remembered import Remembered
from mcnet.orchestration.plan import Plan, add_checksums
from mcnet.paths import PACKAGE
from mcnet.settings import Settings, load_settings
from mcnet.study.records import Study

TARGETS = ("features", *TASK_SPECS, "compare", "report")


def prepare(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """Check the settings and read the study."""
    with _one_plain_message():
        called = internals.invocation(workflow)
        settings, remembered = _settings(called, config)
        output = Path(settings.output)
        if not called.is_main:  # a cluster job must not walk the dataset again
            return Plan(settings, Study.load(output / paths.STUDY), called.in_conda)
        _check_methods(settings)
        plan = Plan(settings, _read_study(settings), called.in_conda)
        _claim(output)
        plan.ledger = ledger = Ledger(output)
        upkeep.adopt_early_outputs(ledger)
        add_checksums(plan.study, ledger.checksums)
        if plan.results("T1w", "verdict"):
            _fetch_hippodeep(plan, download=bool(settings.input) and not called.is_dry)
    # Many cores with little memory must not start more jobs than fit.
    internals.limit_memory(workflow, int(0.8 * memory_limit_bytes() / 1e6))
    internals.around_planning(
        workflow,
        lambda: _before_planning(workflow, ledger),
        lambda: _after_planning(workflow, plan, remembered),
    )
    internals.hasten_planning(workflow)
    return plan


def needs(megabytes: int, minutes: int) -> dict[str, Callable[..., int]]:
    """Make a rule's resources. A retry gets more."""
    return {
        "mem_mb": lambda wildcards, attempt: megabytes * attempt,
        "runtime": lambda wildcards, attempt: minutes * attempt,
    }


def begin(workflow: Any, plan: Plan) -> None:
    """Prepare for the first job: save the study and the settings, and watch the jobs."""
    internals.spare_the_scheduler(workflow)
    internals.record_jobs(workflow, plan.ledger)
    internals.stop_jobs_on_sigterm()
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
    """Print the summary of a run that has succeeded."""
    from mcnet.report.summary import summarise

    print(
        f"\n{summarise(Path(plan.settings.output), internals.targets(workflow))}", file=sys.stderr
    )
    if plan.why_no_hippodeep:
        print(f"The hippocampi in volumes.tsv are n/a. {plan.why_no_hippodeep}", file=sys.stderr)


def explain_failure(plan: Plan) -> None:
    """Print why a run has failed, in place of Snakemake's traceback."""
    logs = Path(plan.settings.output) / "logs"
    fault = Path(paths.FAULT)
    cause = fault.read_text() if fault.exists() else f"A job failed; its log is under {logs}."
    _tell_fault(f"{cause}\nFinished work is kept. Run the same command to go on.")


def _tell_fault(message: str) -> None:
    print(f"mcnet: {message}", file=sys.stderr, flush=True)
    if file := os.environ.get(paths.FAULT_FOR_CALLER):
        Path(file).write_text(message)


@contextlib.contextmanager
def _one_plain_message() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _tell_fault(str(error))
        os._exit(2)  # Snakemake would wrap any exception in a traceback


def _settings(
    called: internals.Invocation, config: Mapping[str, Any]
) -> tuple[Settings, Remembered]:
    """Those that were given, over those that the output folder remembers."""
    cwd = Path(os.environ.setdefault(paths.LAUNCH_FOLDER, str(Path.cwd())))
    folders = {name: config[name] for name in ("input", "output") if name in config}
    output = Path(load_settings(folders, cwd, demo=True).output)
    earlier = Remembered({}, {}) if is_work_folder(output) else Remembered.load(output, config)
    remembered = earlier.updated(config, called.pairs, called.has_configfile)
    if called.is_main and (kept := remembered.kept(config)):
        print(f"Settings kept from earlier runs: {' '.join(kept)}", file=sys.stderr)
    return load_settings(remembered.overrides | {"output": str(output)}, cwd, demo=True), remembered


def _check_methods(settings: Settings) -> None:
    if settings.compare != load_settings().compare:
        from mcnet.learning.comparison.registry import check_methods  # slow to import

        check_methods(settings.compare)


def _before_planning(workflow: Any, ledger: Ledger) -> None:
    with _one_plain_message():
        for name in internals.targets(workflow):
            if not internals.is_rule(workflow, name) and not {"/", "."} & set(name):
                (nearest,) = difflib.get_close_matches(name, TARGETS, n=1, cutoff=0)
                raise InputError(
                    f"There is no target '{name}'. Did you mean '{nearest}'? "
                    f"The targets are {', '.join(TARGETS)}."
                )
    if internals.will_run(workflow):
        ledger.compact()
        upkeep.keep_edited_masks(ledger)
    internals.judge_by_content(workflow, ledger)


def _after_planning(workflow: Any, plan: Plan, remembered: Remembered) -> None:
    """Stop if the run would fail or destroy anything. Otherwise make way for it."""
    ledger, study, jobs = plan.ledger, plan.study, internals.planned_jobs(workflow)
    ledger.checksums.save()
    outputs = [name for _, written in jobs for name in written]
    sources = [plan.settings.clinical or "", *(scan.path for scan in study.scans)]
    with _one_plain_message():
        upkeep.refuse_own_outputs_as_input(ledger, sources)
        upkeep.refuse_foreign_files(ledger, outputs)
        if not is_work_folder(ledger.output):
            upkeep.refuse_another_study(ledger, study)
        if not internals.will_run(workflow):
            return
        _check_needs(plan, {rule for rule, _ in jobs})
    remembered.save(plan.settings)
    upkeep.set_edits_aside(ledger, outputs)
    if lost := upkeep.outputs_of_lost_scans(ledger, study):
        upkeep.delete_outputs(ledger, lost, study)
        ledger.compact()


def _check_needs(plan: Plan, rules: set[str]) -> None:
    """Make sure of what these rules will need, before any of them starts."""
    for task in TASK_SPECS.values():
        if f"{task.name}_model" in rules and not plan.may_train(task):
            lack = f"{task.modality} scan with a diagnosis" if task.modality else "dementia"
            why = f"The study has no {lack}."
            refuse_to_lose_model(plan.ledger.output / paths.model(task.name), why)
    if any(rule.startswith(("mcnet_", "risk_")) for rule in rules):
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
