"""Scans as they really come, each against its clean twin; and what `mcnet check` foresees."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nibabel as nib
import numpy as np
from common import Bench, show, timed

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.commands.foresight import foresee_failures
from mcnet.errors import InputError
from mcnet.settings import load_settings
from mcnet.study.load import load_study
from mcnet.tables.own import read_own_table
from mcnet.tables.spreadsheets import read_table

TWINS = {"T1w": "clean_t1", "pet": "clean_pet", "bold": "clean_bold"}

bench = Bench(__doc__)
inputs, outputs = bench.work / "awkward", bench.work / "awkward-out"
if not inputs.exists():
    timed([sys.executable, bench.data.parent / "cases/scans.py", bench.data, inputs])


def add_twin(case: str, volumes: int | None, **sidecar: object) -> None:
    """For a case that differs from the clean run in more than its fault."""
    folder = inputs / f"{case}_twin"
    if not folder.exists():
        folder.mkdir()
        clean = read_table(inputs / "clean_bold" / "scans.csv").cells
        nib.load(clean["path"].iloc[1]).slicer[..., :volumes].to_filename(folder / "bold.nii")
        (folder / "bold.json").write_text(json.dumps({"RepetitionTime": 2} | sidecar))
        clean.assign(path=[clean["path"].iloc[0], "bold.nii"]).to_csv(
            folder / "scans.csv", index=False
        )


def modality_of(case: str) -> str:
    return next((name for name in ("pet", "bold") if name in case.split("_")), "T1w")


def run(case: str) -> None:
    twin = outputs / TWINS[modality_of(case)]
    if case.startswith(("pet", "bold", "clean_pet_")) and not (outputs / case).exists():
        shutil.copytree(twin, outputs / case)  # it has the same T1, which need not be done again
    bench.mcnet(inputs / case, outputs / case, "features", cores=1)


def connectivity(output: Path) -> np.ndarray:
    series = read_own_table(next(output.glob(f"{paths.TIMESERIES}/*.tsv")))
    return series.corr().to_numpy()[np.triu_indices(series.shape[1], 1)]


def against_twin(case: str) -> dict[str, float]:
    modality = modality_of(case)
    own_twin = outputs / f"{case}_twin"
    folders = outputs / case, own_twin if own_twin.exists() else outputs / TWINS[modality]
    if modality == "bold":
        found, clean = map(connectivity, folders)
        known = np.isfinite(found + clean)
        return {"r": np.corrcoef(found[known], clean[known])[0, 1]}
    table = paths.PET if modality == "pet" else paths.MRI
    found, clean = (read_own_table(each / table)[AAL.cerebral].to_numpy() for each in folders)
    percent = 100 * np.abs(found / clean - 1)
    return {"median %": np.nanmedian(percent), "worst %": np.nanmax(percent)}


def foreseen(case: str) -> int:
    """How many of the case's scans `mcnet check` expects to be used."""
    try:
        foresee_failures(study := load_study(inputs / case, load_settings()), load_settings())
    except InputError:
        return 0
    return len(study.used(modality_of(case)))


add_twin("bold_dicom_stopped_mid_volume", 130)
add_twin("bold_slice_timing_in_milliseconds", None, SliceTiming=list(np.arange(35) * 2 / 35))
cases = sorted(path.name for path in inputs.iterdir())
with ThreadPoolExecutor(bench.cores) as threads:
    for batch in (TWINS.values(), [case for case in cases if case not in TWINS.values()]):
        list(threads.map(run, batch))

rows = []
for case in cases:
    scans = read_own_table(outputs / case / paths.QC)
    scans = scans[scans["modality"] == modality_of(case)]
    used = (scans["status"] != "failed").sum()
    row = {"case": case, "used": used, "foreseen": foreseen(case)}
    row |= against_twin(case) if used else {}
    rows.append(
        row | {"status": scans["status"].iloc[0], "reason": str(scans["reason"].iloc[0])[:90]}
    )
show("Each case's first scan; its regions, or its connectivity, against the twin's", rows)
