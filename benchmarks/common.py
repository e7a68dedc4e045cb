"""What the benchmarks share: their options, and running mcnet and the stock recipe."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.affines import from_matvec

from mcnet.catalogue.atlases import AAL
from mcnet.tables.own import read_own_table

FINE_HEADS = ("forrest", "myconnectome", "uih")  # the three with voxels of 1 mm
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1"
)


class Bench:
    def __init__(self, description: str, real_data: bool = True) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument(
            "work", type=Path, help="a scratch folder; finished work in it is reused"
        )
        if real_data:
            parser.add_argument("material", type=Path, help="the folder with data/ and tools/")
            parser.add_argument("--weights", help="a folder with 0.model and hippodeep.pt")
        parser.add_argument("--cores", type=int, default=2)
        self.given = parser.parse_args()
        self.work, self.cores = self.given.work.resolve(), self.given.cores
        self.work.mkdir(parents=True, exist_ok=True)
        if real_data:
            self.data = self.given.material.resolve() / "data"
            self.heads = self.data / "open-heads"
            self.tools = self.given.material.resolve() / "tools"
            sys.path.append(str(self.tools))

    def t1(self, head: str) -> Path:
        return self.heads / f"sub-{head}" / "anat" / f"sub-{head}_T1w.nii.gz"

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def dataset(self, name: str, scans: Iterable[tuple[str, int, Path]]) -> Path:
        """A scan list of (person, months, T1)."""
        rows, uses = [], Counter()
        for person, months, path in scans:
            rows.append((person, f"M{months:03d}", "T1", self._distinct(path, uses[path])))
            uses[path] += 1
        table = pd.DataFrame(rows, columns=["participant_id", "session_id", "modality", "path"])
        table.to_csv(self.work / f"{name}.csv", index=False)
        return self.work / f"{name}.csv"

    def _distinct(self, path: Path, use: int) -> Path:
        """A scan with another origin for each further `use`, since mcnet refuses copies."""
        copy = self.work / "copies" / f"{use}_{path.name}"
        if use and not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            image = nib.load(path)
            affine = from_matvec(np.eye(3), [use, 0, 0]) @ image.affine
            nib.Nifti1Image(np.asarray(image.dataobj), affine).to_filename(copy)
        return copy if use else path

    def mcnet(self, source: Path, output: Path, *options: str, cores: int | None = None) -> float:
        """Run the command, and return its seconds."""
        command = [Path(sys.executable).with_name("mcnet"), "run", source, output, *options]
        command += ["--cores", str(cores or self.cores)]
        if weights := getattr(self.given, "weights", None):
            command += ["--config", f"hd_bet_weights={weights}"]
        return timed(command)

    def open_heads(self, target: str = "features") -> Path:
        """The output folder for all the real heads."""
        self.mcnet(self.heads, self.work / "heads", target, "--config", "fmri.task=objects")
        return self.work / "heads"

    def stock(self, scans: dict[str, Path], stripped: bool = False) -> None:
        """The stock recipe into stock/NAME, a thread a scan, for those that are not done."""
        recipe = [self.tools / "stock_recipe.py", "--threads", "1"]
        if stripped:
            recipe = [Path(__file__).with_name("stock_stripped.py")]
        commands = [
            [sys.executable, *recipe, scan, self.work / "stock" / name]
            for name, scan in scans.items()
            if not (self.work / "stock" / name / "volumes.tsv").exists()
        ]
        with ThreadPoolExecutor(self.cores) as threads:
            list(threads.map(timed, commands))

    def stock_volumes(self, name: str) -> np.ndarray:
        return pd.read_csv(self.work / "stock" / name / "volumes.tsv", sep="\t")[
            "gm_mm3"
        ].to_numpy()

    def rescan(self, head: str, name: str, seed: int, loss: int = 0) -> Path:
        path = self.work / "rescan" / f"{head}_{name}.nii.gz"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            options = ["--seed", str(seed), "--loss", str(loss)]
            timed([sys.executable, self.tools / "rescan.py", self.t1(head), path, *options])
        return path


def timed(command: list) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if result.returncode:
        sys.exit(result.stderr[-3000:])
    return time.perf_counter() - start


def peak_gigabytes(output: Path) -> dict[str, float]:
    """The most memory that any job of each step took, from the logs' last lines."""
    peaks: dict[str, float] = {}
    for log in output.glob("logs/**/*.log"):
        step, *_, gigabytes, _ = log.read_text().splitlines()[-1].split()
        peaks[step] = max(peaks.get(step, 0), float(gigabytes))
    return peaks


def logged_seconds(output: Path, logs: str) -> float:
    """Of the jobs whose logs match the pattern, with their imports."""
    return sum(float(log.read_text().split()[-5]) for log in output.glob(f"logs/{logs}"))


def volumes(output: Path) -> pd.DataFrame:
    table = read_own_table(output / "features" / "mri.tsv")
    return table.set_index(["participant_id", "session_id"])[["icv_mm3", *AAL.cerebral]]


def standard_volumes(output: Path) -> pd.DataFrame:
    return read_own_table(output / "features" / "volumes.tsv").set_index(
        ["participant_id", "session_id"]
    )


def show(title: str, rows: object) -> None:
    text = (
        json.dumps(rows)
        if isinstance(rows, dict)
        else pd.DataFrame(rows).round(3).to_string(index=False)
    )
    print(f"\n{title}\n{text}", flush=True)
