"""The Snakemake command for an input and an output, wherever mcnet is installed."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcnet.errors import InputError
from mcnet.orchestration.outputs.folders import check_folders
from mcnet.paths import FAULT_FOR_CALLER, LAUNCH_FOLDER, PIPELINE
from mcnet.settings import PATH_SETTINGS, for_snakemake


def snakemake_command(source: Path, output: Path, options: Sequence[str]) -> list[str]:
    """Build the command line that runs the workflow from `source` into `output`.

    `options` are Snakemake's own. A profile may be one of ours, by its name.
    """
    options = [part for option in options for part in _split(option)]
    for index, option in enumerate(options[:-1]):
        shipped = PIPELINE / "workflow" / "profiles" / options[index + 1]
        if option == "--profile" and shipped.is_dir() and not Path(options[index + 1]).exists():
            options[index + 1] = str(shipped)
    # Snakemake keeps only the last --config, and would take a target after it for a setting.
    settings, others = separate_settings(options)
    if not any(o.startswith(("-c", "-j", "--cores", "--jobs", "--profile")) for o in others):
        others += ["--cores", "all"]
    folders = [f"input={source}", f"output={output}"]
    snakefile = ["--snakefile", str(PIPELINE / "Snakefile"), "--directory", str(output)]
    return [
        sys.executable,
        "-m",
        "snakemake",
        *("--rerun-incomplete", "--workflow-profile", "none"),  # a wheel has no profiles/default
        *others,
        *snakefile,
        "--config",
        *map(for_snakemake, settings + folders),
    ]


def run_workflow(source: Path, output: Path, options: Sequence[str] = (), **variables: str) -> int:
    """Run it, and return Snakemake's exit status."""
    check_folders(source.resolve(), output.resolve())
    command = snakemake_command(source.absolute(), output.absolute(), options)
    with subprocess.Popen(
        command, env=os.environ | variables | {LAUNCH_FOLDER: str(Path.cwd())}
    ) as run:
        try:
            return run.wait()
        except SystemExit:
            run.terminate()
            raise


def run_or_raise(source: Path, output: Path, options: Sequence[str]) -> None:
    """Run the workflow, and raise `InputError` with the cause if it fails."""
    with tempfile.NamedTemporaryFile("r") as fault:
        if run_workflow(source, output, options, **{FAULT_FOR_CALLER: fault.name}):
            raise InputError(fault.read() or f"The run into {output} failed; the cause is above.")


def _split(option: str) -> list[str]:
    return option.split("=", 1) if option.startswith(("--profile=", "--config=")) else [option]


def separate_settings(options: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split options into the KEY=VALUE pairs of every --config, and the rest, targets first."""
    settings: list[str] = []
    targets: list[str] = []
    others, within = [], False
    for option in options:
        if option.startswith("-"):
            within = option in ("--config", "-C")
            others += [] if within else [option]
        elif within:
            (settings if "=" in option else targets).append(option)
        else:
            others.append(option)
    return settings, targets + others


def as_options(cores: int | str, settings: Mapping[str, Any]) -> list[str]:
    """Spell a Python call's keywords as the options of a quiet run."""
    pairs = [
        f"{name}={value if name in PATH_SETTINGS and value else json.dumps(value)}"
        for name, value in settings.items()
    ]
    return ["--cores", str(cores), "--quiet", "all", *["--config"] * bool(pairs), *pairs]
