"""The Snakemake command for an input and an output, wherever mcnet is installed."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mcnet.folders import check_folders
from mcnet.paths import LAUNCH_FOLDER, PIPELINE

PATH_SETTINGS = ("input", "output", "clinical", "hd_bet_weights")


def snakemake_command(source: Path, output: Path, options: Sequence[str]) -> list[str]:
    """`options` are Snakemake's own. A profile may be one of ours, by its name."""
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


def run_workflow(source: Path, output: Path, options: Sequence[str] = ()) -> int:
    """Run it, and return Snakemake's exit status."""
    check_folders(source.resolve(), output.resolve())
    command = snakemake_command(source.absolute(), output.absolute(), options)
    with subprocess.Popen(command, env=os.environ | {LAUNCH_FOLDER: str(Path.cwd())}) as run:
        try:
            return run.wait()
        except SystemExit:
            run.terminate()
            raise


def for_snakemake(setting: str) -> str:
    """Snakemake reads a value as YAML, once it has stripped its quotes, and takes no dotted key."""
    key, _, value = setting.partition("=")
    if key in PATH_SETTINGS:
        return f"{key}= {json.dumps(value, ensure_ascii=False)} "
    section, dot, name = key.partition(".")
    return f"{section}={{{name}: {value}}}" if dot else setting


def _split(option: str) -> list[str]:
    return option.split("=", 1) if option.startswith(("--profile=", "--config=")) else [option]


def separate_settings(options: Sequence[str]) -> tuple[list[str], list[str]]:
    """The KEY=VALUE pairs of every --config, and the rest with the targets first."""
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
