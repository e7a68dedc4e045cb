"""T1 measures on real scans: rescans, two scanners, manual labels, old heads, and lesions."""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from common import Bench, show, standard_volumes, timed, volumes
from scipy import stats

from mcnet import paths
from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.standard_volumes import HIPPOCAMPI
from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import load_linear
from mcnet.tables.own import read_own_table

MANUAL_HIPPOCAMPI, MANUAL_CAUDATES = (48, 47), (36, 37)  # left, then right
CAUDATES = ["Caudate_L", "Caudate_R"]
LESIONS, INFARCT = "t1_white_matter_lesions", "t1_large_infarct"  # planted in the head uih
FIRST, LATER = "ses-M000", "ses-M012"

bench = Bench(__doc__)
people = pd.read_csv(bench.data / "labelled" / "scans.tsv", sep="\t", dtype=str).set_index("scan")
pairs = {first: again for again, first in people["rescan_of"].dropna().items()}
reference = pd.read_csv(bench.data / "ageing" / "reference.tsv", sep="\t", index_col=0)
output = bench.work / "real"


def labelled(scan: str, kind: str = "T1w") -> Path:
    return bench.data / "labelled" / f"{scan}_{kind}.nii.gz"


def with_larger_voxels(scan: Path) -> Path:
    path = bench.work / f"larger_{scan.name}"
    if not path.exists():
        image = nib.load(scan)
        affine = image.affine @ np.diag([1.01, 1.01, 1.01, 1])
        nib.Nifti1Image(image.get_fdata(dtype="f4"), affine).to_filename(path)
    return path


def planted(case: str) -> Path:
    path = bench.work / "cases" / case / "t1.nii"
    if not path.exists():
        timed(
            [
                sys.executable,
                bench.data.parent / "cases/scans.py",
                bench.data,
                path.parents[1],
                case,
            ]
        )
    return path


def all_scans() -> list[tuple[str, int, Path]]:
    one, other = (bench.data / "two-scanners" / f"{n}_T1w.nii.gz" for n in ("first", "second"))
    scans = [(scan, 0, labelled(scan)) for scan in people.index]
    scans += [(first, 12, labelled(again)) for first, again in pairs.items()]
    scans += [("one", 0, one), ("one", 12, other), ("other", 0, other), ("other", 12, one)]
    scans += [("one", 24, with_larger_voxels(one)), ("one", 36, with_larger_voxels(other))]
    scans += [("uih", 0, bench.t1("uih")), ("uih", 12, with_larger_voxels(bench.t1("uih")))]
    scans += [("lesions", 0, planted(LESIONS)), ("infarct", 0, planted(INFARCT))]
    for person in reference.index:
        scans.append((person, 0, next(bench.data.glob(f"*/{person}/anat/*_T1w.nii.gz"))))
    return scans


def regional_change(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    change = 100 * (after / before - 1)
    size = np.abs(change)
    return {"median": np.median(size), "worst": size.max(), "mean": change.mean()}


def change(case: str, before: tuple[str, str], after: tuple[str, str]) -> dict:
    """In percent: over the 90 regions, and of each hippocampus."""
    first, second = (table.loc[f"sub-{person}", session] for person, session in (before, after))
    left, right = 100 * (second[HIPPOCAMPI] / first[HIPPOCAMPI] - 1)
    regions = regional_change(*(each[AAL.cerebral].to_numpy() for each in (first, second)))
    return {"case": case, "person": before[0], **regions, "left": left, "right": right}


def against_manual(scan: str) -> dict:
    """In the scan's own grid, where the labels were drawn."""
    files, labels = paths.T1Files(f"sub-{scan}", FIRST), Image.load(labelled(scan, "labels"))
    to_acpc = np.linalg.inv(load_linear(output / files.rigid))
    found = Image.load(output / files.hippocampus).resampled(labels, to_acpc).data > 0.5
    manual, measured = np.isin(labels.data, MANUAL_HIPPOCAMPI), table.loc[f"sub-{scan}", FIRST]
    caudates_mm3 = labels.like(np.isin(labels.data, MANUAL_CAUDATES)).volume_mm3
    return {
        "scan": scan,
        "age": int(people["age"][scan]),
        "Dice": 2 * (found & manual).sum() / (found.sum() + manual.sum()),
        "hippocampi": measured[HIPPOCAMPI].sum(),
        "manual": labels.like(manual).volume_mm3,
        "caudate ratio": measured[CAUDATES].sum() / caudates_mm3,
    }


bench.mcnet(bench.dataset("real", all_scans()), output, "features")
table = standard_volumes(output).join(volumes(output)[AAL.cerebral])
qc = read_own_table(output / paths.QC)
show("Scans that are not ok", qc.query("status != 'ok'")[["participant_id", "status", "reason"]])

rows = [
    change("two scanners", ("one", FIRST), ("one", LATER)),
    change("two scanners", ("other", FIRST), ("other", LATER)),
    change("two scanners, independently", ("one", FIRST), ("other", FIRST)),
    change("voxels 1% larger", ("uih", FIRST), ("uih", LATER)),
    change("voxels 1% larger", ("one", FIRST), ("one", "ses-M024")),
    change("voxels 1% larger, other scanner", ("one", LATER), ("one", "ses-M036")),
]
show("Percent change: over the regions, and of each hippocampus", rows)

manual = pd.DataFrame(map(against_manual, people.index))
show("Against the manual labels", manual)
by_person = manual.groupby(people["rescan_of"].fillna(people.index.to_series()).to_numpy())
means = by_person[["hippocampi", "manual"]].mean()
row = {
    "Dice": manual["Dice"].mean(),
    "r, scans": manual["hippocampi"].corr(manual["manual"]),
    "r, people": means["hippocampi"].corr(means["manual"]),
    "caudate under 40": manual.query("age < 40")["caudate ratio"].mean(),
    "caudate over 60": manual.query("age > 60")["caudate ratio"].mean(),
}
show("In all", [row])

ours = table.xs(FIRST, level=1).loc[reference.index]
icv = ours["icv_mm3"] / reference["icv_mm3"]
trend = stats.linregress(reference["age"], 100 * icv / icv.mean())
shares = [each[HIPPOCAMPI].sum(axis=1) / each["icv_mm3"] for each in (ours, reference)]
row = {
    "people": icv.count(),
    "ICV ratio": icv.mean(),
    "SD %": 100 * icv.std() / icv.mean(),
    "% a decade": 10 * trend.slope,
    "its error": 10 * trend.stderr,
    "ventricles r": ours["ventricles_mm3"].corr(reference["ventricles_mm3"]),
    "hippocampus / ICV r": shares[0].corr(shares[1]),
}
show("Against DLMUSE", [row])

clean, lesioned = (table.loc[f"sub-{person}", FIRST] for person in ("uih", "lesions"))
moved = 100 * (lesioned / clean - 1)
row = moved[CAUDATES].to_dict() | {
    "regions over 5%": (moved[AAL.cerebral].abs() > 5).sum(),
    "worst": moved[AAL.cerebral].abs().max(),
    "ml without": clean["white_lesions_mm3"] / 1000,
    "ml with": lesioned["white_lesions_mm3"] / 1000,
}
show("Percent change by 30 ml of planted lesions", [row])
moved = 100 * (table.loc["sub-infarct", FIRST] / clean - 1)[AAL.cerebral].abs()
row = {"n/a": moved.isna().sum(), "median of the rest": moved.median(), "worst": moved.max()}
show("Regions beside a planted infarct", [row])

rows = [change("as a follow-up", (first, FIRST), (first, LATER)) for first in pairs]
rows += [change("independently", (first, FIRST), (again, FIRST)) for first, again in pairs.items()]
show("Percent change between real rescans", rows)
bench.stock({scan: labelled(scan) for pair in pairs.items() for scan in pair}, stripped=True)
rows = [
    {"person": pair[0], **regional_change(*map(bench.stock_volumes, pair))}
    for pair in pairs.items()
]
show("The same by the stock recipe", rows)
