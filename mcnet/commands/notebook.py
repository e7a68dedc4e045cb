"""`mcnet.run` and `mcnet.measure`: the workflow, called from Python."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mcnet import paths
from mcnet.commands.scans import PathLike, list_one_person
from mcnet.orchestration.launcher import as_options, run_or_raise
from mcnet.orchestration.outputs.folders import claim_work_folder
from mcnet.report.results import Results
from mcnet.study.records import Study
from mcnet.tables.own import read_own_table

IMAGES = ("corrected", "mask", "tissues", "labels", "hippocampus", "picture")


@dataclass(frozen=True)
class Measures:
    """One person's measures. The first four tables have a row for each visit, failed or not."""

    regions: pd.DataFrame  # as features/mri.tsv
    volumes: pd.DataFrame  # as features/volumes.tsv
    qc: pd.DataFrame  # the T1s' rows of qc/scans.tsv
    images: pd.DataFrame  # the path of each of `IMAGES`, where there is one
    pet: pd.DataFrame  # as features/pet.tsv, with the PET's `status` and `reason`
    output: Path  # the folder with all files


def run(
    input: PathLike,
    output: PathLike,
    targets: Sequence[str] = (),
    cores: int | str = "all",
    **settings: Any,
) -> Results:
    """Do as `mcnet run` does, and return the results. A fault raises `mcnet.InputError`.

    `settings` are those of config.yaml: `seed=1`, `mcnet={"rounds": 5}` or `**{"t1.voxel_mm": 2}`.
    """
    names = [targets] if isinstance(targets, str) else targets
    run_or_raise(Path(input), Path(output), [*names, *as_options(cores, settings)])
    return Results(Path(output).absolute())


def measure(
    t1: PathLike,
    followups: Sequence[PathLike] = (),
    pet: PathLike | None = None,
    output: PathLike | None = None,
    **settings: Any,
) -> Measures:
    """Measure a baseline `t1`, its `followups` in order of time, and an FDG `pet` from baseline.

    The files stay in `output`, by default a new temporary folder. `settings` are as for `run`.
    """
    folder = Path(output or tempfile.mkdtemp(prefix="mcnet-")).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        listed = list_one_person(t1, followups, pet, Path(scratch))
        claim_work_folder(folder)
        run(listed, folder, ["features"], **settings)
    scans, key = read_own_table(folder / paths.QC), ["participant_id", "session_id"]
    qc = scans.query("modality == 'T1w'").sort_values("session_id", ignore_index=True)
    pets = scans.query("modality == 'pet'")[[*key, "status", "reason"]]
    regions, volumes, uptake = (
        rows.merge(read_own_table(folder / path), how="left")
        for rows, path in ((qc[key], paths.MRI), (qc[key], paths.VOLUMES), (pets, paths.PET))
    )
    used = Study.load(folder / paths.STUDY).used("T1w")
    files = [
        {"session_id": s.session} | {n: _written(folder, s.files, n) for n in IMAGES} for s in used
    ]
    return Measures(
        regions, volumes, qc, qc[key].merge(pd.DataFrame(files), how="left"), uptake, folder
    )


def _written(folder: Path, files: paths.T1Files, name: str) -> Path | None:
    path = folder / getattr(files, name)
    return path if path.exists() and path.stat().st_size else None
