"""PET on real heads: pose, steadiness of SUVR, a planted deficit, and speed against ANTs."""

import os

from common import FINE_HEADS, ONE_THREAD, Bench, logged_seconds, show

os.environ.update(ONE_THREAD)

import tempfile
import time

import ants
import numpy as np
from scipy.spatial.transform import Rotation

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.tracers import FDG
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.pet.frames import average_frames
from mcnet.imaging.pet.uptake import regional_uptake
from mcnet.imaging.pictures import draw_alignment, draw_anatomy
from mcnet.imaging.registration.motion import from_parameters
from mcnet.imaging.registration.to_t1 import coregister
from mcnet.imaging.registration.to_template import normalise
from mcnet.imaging.scan import RawScan, read_t1
from mcnet.imaging.t1 import acpc
from mcnet.imaging.t1.n4 import correct_bias
from mcnet.imaging.t1.skullstrip import hdbet_mask
from mcnet.imaging.t1.tissue import segment
from mcnet.imaging.weights import HD_BET
from mcnet.paths import T1Files

bench = Bench(__doc__)
output, rng = bench.open_heads(), np.random.default_rng(4)
PARIETAL = [
    1 + AAL.regions.index(f"{n}_L")
    for n in ("Parietal_Inf", "Angular", "SupraMarginal", "Precuneus", "Parietal_Sup")
]


def random_pose(millimetres: float, degrees: float) -> np.ndarray:
    shift, axis = (each / np.linalg.norm(each) for each in rng.normal(size=(2, 3)))
    turn = Rotation.from_rotvec(degrees * axis, degrees=True).as_euler("xyz")
    return from_parameters(np.concatenate([millimetres * shift, turn]), np.zeros(3))


def noisy(activity: Image) -> Image:
    """With 10% counting noise. It then moves with the head, so that a pose is all that changes."""
    grain = activity.like(rng.standard_normal(activity.shape, np.float32)).smoothed(2).data
    return activity.like(activity.data + 0.1 * np.sqrt(activity.data + 0.01) * grain / grain.std())


def scanned(activity: Image, pose: np.ndarray) -> Image:
    """7 mm resolution, 2 × 2 × 2.8 mm voxels, and an upright field of view around the head."""
    corner = pose[:3, 3] - [126, 138, 110]
    grid = Image(
        np.zeros((128, 128, 76)), np.column_stack([np.diag([2, 2, 2.8, 0])[:, :3], [*corner, 1]])
    )
    return activity.resampled(grid, np.linalg.inv(pose))


def measure(image: Image, anatomy: Anatomy) -> tuple[np.ndarray, np.ndarray]:
    found = coregister(image, anatomy.tissues, FDG.contrast, FDG.blur_mm).transform
    return found, regional_uptake(image, found, anatomy, "cerebellum", True).regions[:90]


rows = []
for head in (*FINE_HEADS, "IXI175"):
    files = T1Files(f"sub-{head}", "ses-01")
    whole, t1 = (
        Anatomy.load(output / files.labels, output / files.tissues, AAL),
        Image.load(output / files.corrected),
    )
    anatomy, soft = (
        whole.cropped(),
        ~whole.mask.data & (t1.data > 0.3 * t1.data[whole.mask.data].mean()),
    )
    low = np.arange(t1.shape[2]) < 20  # hot muscle in the neck
    uptake = whole.tissues.data @ np.float32([0, 1, 0.25]) + soft * np.where(low, 0.7, 0.12)
    activity, ill = (
        t1.like(uptake * np.where(np.isin(whole.labels.data, PARIETAL), left, 1)).smoothed(
            7 / FWHM_PER_SIGMA
        )
        for left in (1, 0.8)
    )
    again, activity, ill = noisy(activity), noisy(activity), noisy(ill)
    _, plain = measure(scanned(activity, np.eye(4)), anatomy)
    row = {"head": head, "mm": 0.0, "degrees": 0.0, "SUVR % by pose and gain": 0.0}
    for _ in range(4):
        image = scanned(activity, pose := random_pose(150, 25))
        found, suvr = measure(image.like(image.data * rng.uniform(1, 5000)), anatomy)
        error = np.linalg.inv(pose) @ found
        turned = np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude())
        errors = (np.linalg.norm(error[:3, 3]), turned, 100 * np.median(np.abs(suvr / plain - 1)))
        row |= {
            name: max(row[name], each) for name, each in zip(list(row)[1:], errors, strict=True)
        }

    still = scanned(activity, np.eye(4))
    frames = [still.resampled(still, random_pose(3, 3), 3).data for _ in range(6)]
    frames = (
        np.stack(frames, -1)
        + rng.normal(0, 0.1, (*still.shape, 6)) * np.sqrt(still.data.clip(0))[..., None]
    )
    still.like(frames.astype("f4")).save(bench.work / "dynamic.nii")
    _, suvr = measure(average_frames(RawScan(bench.work / "dynamic.nii"), np.ones(6)), anatomy)
    row["by moving frames"] = 100 * np.median(np.abs(suvr / plain - 1))
    _, suvr = measure(scanned(again, np.eye(4)), anatomy)
    row["by new noise"] = 100 * np.median(np.abs(suvr / plain - 1))
    change = 100 * (measure(scanned(ill, np.eye(4)), anatomy)[1] / plain - 1)
    rows.append(
        row
        | {
            "deficit left": change[np.subtract(PARIETAL, 1)].mean(),
            "right": change[PARIETAL].mean(),
        }
    )
show("The worst of four poses at 150 mm and 25°; a 20% left parietal deficit", rows)

pet = next(bench.heads.glob("sub-myconnectome/pet/*.nii.gz"))
with tempfile.TemporaryDirectory() as scratch:
    fixed, moving = (ants.image_read(str(path)) for path in (bench.t1("myconnectome"), pet))
    start = time.perf_counter()
    ants.registration(fixed, moving, "Rigid", outprefix=f"{scratch}/rigid")
    stock = time.perf_counter() - start
bench.mcnet(
    bench.heads, output, "features", "-R", "pet_register", "--config", "fmri.task=objects", cores=1
)
ours = logged_seconds(output, "*/*_pet_*.log")
show("Seconds", [{"ants.registration": stock, "the whole PET job": ours, "share": ours / stock}])

# The workflow refuses this T1 for its 6 mm slices, so the steps are called one by one.
real = bench.heads.parent / "pet"
scan = read_t1(RawScan(real / "cmtk_pat001_T1w.nii.gz"))
pose = acpc.refine_pose(scan, acpc.find_head(scan)[0].transform, stripped=False)
upright = acpc.set_upright(scan, pose.rigid, acpc.acpc_grid(2), stripped=False)
head = correct_bias(upright, pose.scaling)
mask = hdbet_mask(head, HD_BET.find(bench.given.weights))
warp = normalise(head, mask, pose.scaling, 4).to_template
found = segment(head, mask, warp)
anatomy = Anatomy.from_template(found.tissues, warp, AAL)
image = RawScan(real / "cmtk_pat001_pet.nii.gz").frame(0)
fit = coregister(image, anatomy.tissues, FDG.contrast, FDG.blur_mm)
no_hippocampus = head.like(np.zeros_like(head.data))
draw_anatomy(
    head,
    anatomy.tissues,
    anatomy.labels,
    found.lesions,
    no_hippocampus,
    bench.work / "real-t1.webp",
)
draw_alignment(image, fit.transform, anatomy.tissues, bench.work / "real-pet.webp")
show(
    "The real pair; see real-t1.webp and real-pet.webp",
    {"t1_fit": fit.correlation, "stretch_gain": fit.stretch_gain},
)
