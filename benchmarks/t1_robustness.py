"""Real heads, spoilt in ordinary ways: each must give its own volumes, or not pass."""

import nibabel as nib
import numpy as np
from common import Bench, show, volumes
from nibabel.affines import from_matvec
from planted import RealHead
from scipy import ndimage
from scipy.spatial.transform import Rotation

from mcnet.imaging.image import Image
from mcnet.tables.own import read_own_table

WRONG_MEDIAN, WRONG_WORST = 3, 20  # percent; a run that is ok beyond either is silently wrong
rng = np.random.default_rng(2027)


def white(image: Image) -> float:
    return float(np.percentile(image.data[image.data > image.data.mean()], 75))


def pose(image: Image) -> nib.Nifti1Image:
    """Turned by 30° about any axis, and far from the origin. The field of view turns with it."""
    axis = rng.normal(size=3) * [2, 1, 1]
    turn = Rotation.from_rotvec(30 * axis / np.linalg.norm(axis), degrees=True).as_matrix()
    return nib.Nifti1Image(image.data, from_matvec(turn, rng.uniform(-100, 100, 3)) @ image.affine)


def noise(image: Image) -> nib.Nifti1Image:
    real, imaginary = rng.normal(0, 0.04 * white(image), (2, *image.shape))
    return image.like(np.hypot(image.data + real, imaginary).astype("f4")).nifti()


def bias(image: Image) -> nib.Nifti1Image:
    field = ndimage.zoom(rng.normal(0, 0.25, (3, 3, 3)), np.divide(image.shape, 3), order=2)
    return image.like((image.data * np.exp(field)).astype("f4")).nifti()


def fat(image: Image) -> nib.Nifti1Image:
    """The brightest voxels outside the brain become four times as bright."""
    outside = image.like(brain).smoothed(2).data < 0.05
    bright = outside & (image.data > 0.9 * np.median(image.data[brain]))
    return image.like(np.where(bright, 4 * image.data, image.data)).nifti()


def axes(image: Image) -> nib.Nifti1Image:
    return image.nifti().as_reoriented(
        np.column_stack([rng.permutation(3), rng.choice([-1, 1], 3)])
    )


def header(image: Image) -> nib.Nifti1Image:
    """A fourth axis, a slight shear, and negative and NaN voxels."""
    data = image.data + rng.normal(0, 0.005 * white(image), image.shape).astype("f4")
    data[:2] = np.nan
    shear = from_matvec(np.eye(3) + 0.002 * rng.normal(size=(3, 3)) * (1 - np.eye(3)))
    return nib.Nifti1Image(data[..., None], shear @ image.affine)


bench = Bench(__doc__)
reference = volumes(bench.open_heads()).droplevel(1)
names = [name.removeprefix("sub-") for name in reference.index]
cases, listed = {}, []
for number, spoil in enumerate([pose, noise, bias, fat, header, pose, axes] * 4 + [pose, bias]):
    head = names[(5 * number) % len(names)]
    real = RealHead(bench.t1(head), bench.work / "heads", f"sub-{head}")
    source, brain = real.image, sum(real.tissues) > 0.5
    path = bench.work / f"spoilt-{number}.nii"
    spoilt = spoil(source.like(source.data.astype(np.float32)))
    if not path.exists():
        spoilt.to_filename(path)
    cases[f"sub-{number}"] = head, spoil.__name__
    listed.append((str(number), 0, path))
# Strangers as follow-ups, and the same head in negative, which is rather like a T2.
listed += [("0", months, bench.t1(head)) for months, head in enumerate(names[1:], start=1)]
source = Image.load(bench.t1("forrest"))
in_head = source.smoothed(6).data > 0.2 * white(source)
source.like((in_head * (1.3 * white(source) - source.data).clip(0)).astype("f4")).save(
    bench.work / "t2.nii"
)
listed.append(("negative", 0, bench.work / "t2.nii"))

output = bench.work / "robustness"
bench.mcnet(bench.dataset("robustness", listed), output, "features")
scans, found = read_own_table(output / "qc" / "scans.tsv"), volumes(output)
baselines, rows = scans[scans["session_id"] == "ses-M000"].set_index("participant_id"), []
for person, (head, case) in cases.items():
    row = {"case": case, "head": head, "status": baselines["status"][person]}
    if row["status"] != "failed":
        change = 100 * (found.loc[person, "ses-M000"] / reference.loc[f"sub-{head}"] - 1).abs()
        row |= {"ICV": change.iloc[0], "median": change[1:].median(), "worst": change[1:].max()}
        row["wrong"] = row["median"] > WRONG_MEDIAN or row["worst"] > WRONG_WORST
    rows.append(row)
show("Percent difference from the unspoilt scan", sorted(rows, key=lambda row: row["case"]))
strangers = scans[scans["session_id"] != "ses-M000"]
show("Strangers as follow-ups", strangers[["status", "likeness"]])
show("A head in negative", baselines.loc[["sub-negative"], ["status", "reason"]])
