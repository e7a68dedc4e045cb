"""fMRI: known motion, real and planted connectivity, speed against ANTs, and memory."""

import os

from common import ONE_THREAD, Bench, logged_seconds, peak_gigabytes, show

os.environ.update(ONE_THREAD)

import json
import time
from functools import partial

import ants
import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from mcnet.imaging.fmri import bold
from mcnet.imaging.image import Image
from mcnet.imaging.registration.motion import MotionTracker, from_parameters, to_parameters
from mcnet.imaging.scan import RawScan
from mcnet.paths import BoldFiles
from mcnet.simulate import scanner
from mcnet.simulate.head import Head, shrinking
from mcnet.simulate.series import MEMBERSHIP, simulate_series
from mcnet.tables.own import read_own_table

bench = Bench(__doc__)
output, rng = bench.open_heads(), np.random.default_rng(4)
path = next(bench.heads.glob("sub-forrest/func/*.nii.gz"))

scan, errors = RawScan(path), []
tracker = MotionTracker(bold.make_reference(scan, 0), bold.MOTION_SIGMA_MM)
for frame in map(scan.frame, range(0, scan.frames, 2)):
    added = from_parameters(rng.uniform(-1, 1, 6) * [2, 2, 2, 0.035, 0.035, 0.035], tracker.centre)
    where = frame.voxels(
        apply_affine(np.linalg.inv(added), frame.points(np.ones(frame.shape, bool)))
    )
    moved = frame.like(
        ndimage.map_coordinates(frame.data, where, order=3, mode="nearest").reshape(frame.shape)
    )
    expected, found = added @ tracker.locate(frame), tracker.locate(moved)
    errors.append(to_parameters(found, tracker.centre) - to_parameters(expected, tracker.centre))
worst = np.abs(errors).max(axis=0)
show(
    "Up to 2 mm and 2° added to the real run",
    [{"worst mm": worst[:3].max(), "worst degrees": np.degrees(worst[3:].max())}],
)

across = (
    read_own_table(next(output.glob("features/timeseries/*.tsv")))
    .iloc[:, :90]
    .corr()
    .to_numpy()[::2, 1::2]
)
others = np.nanmean(across[~np.eye(45, dtype=bool)])
show("Correlation across hemispheres", [{"twins": np.nanmean(np.diag(across)), "others": others}])

start = time.perf_counter()
ants.motion_correction(ants.image_read(str(path)))
stock = time.perf_counter() - start
ours = bench.mcnet(
    bench.heads, output, "features", "-R", "bold_motion", "--config", "fmri.task=objects", cores=1
)
show(
    "Seconds",
    [{"ants.motion_correction": stock, "mcnet run, all fMRI steps": ours, "share": ours / stock}],
)

# One simulated head: a run with states and motion-linked signal, and a long multiband run.
root, edges = bench.fresh("simulated-fmri") / "sub-1", np.triu_indices(116, 1)
to_template = partial(Head.draw(rng).to_template, atrophy=shrinking(np.zeros(90)))
(root / "anat").mkdir(parents=True)
(root / "func").mkdir()
scanner.t1_image(to_template, rng, 2).save(root / "anat/sub-1_T1w.nii", step=1)
series, states = simulate_series(rng, 300, 2)
motion = scanner.head_motion(300, rng)
artefact = np.gradient(motion[:, 2]) / np.gradient(motion[:, 2]).std()
run = scanner.bold_image(to_template, series + 2 * artefact[:, None], motion, rng)
run.save(root / "func/sub-1_task-rest_run-1_bold.nii", step=1)
grid = Image.box(run.affine[:3, 3] - 16, run.affine[:3, 3] + [192, 216, 160], 2)
fine = [run.frame(index).resampled(grid).data.astype(np.int16) for index in range(50)]
grid.like(np.stack((fine + fine[::-1]) * 10, -1)).save(root / "func/sub-1_task-rest_run-2_bold.nii")
for number, seconds in ((1, 2), (2, 0.6)):
    timing = {"SliceTiming": np.tile(np.arange(11) * 0.05, 8).tolist()} if number == 2 else {}
    (root / f"func/sub-1_task-rest_run-{number}_bold.json").write_text(
        json.dumps({"RepetitionTime": seconds} | timing)
    )
result = bench.fresh("simulated-fmri-out")
bench.mcnet(
    root.parent, result, "features", "--config", "dfc.window_s=40", "t1.voxel_mm=2", "t1.warp_mm=4"
)

files, name = BoldFiles("sub-1", "ses-01", "_task-rest_run-1"), "sub-1_ses-01_run-1"
windows = np.nan_to_num(np.load(result / f"features/dfc/{name}.npy"))
patterns = [(each[:, None] == each)[edges] for each in MEMBERSHIP]
guessed = np.corrcoef(windows, patterns)[: len(windows), -3:].argmax(axis=1)
cleaned = read_own_table(result / f"features/timeseries/{name}.tsv")
raw, dropped = read_own_table(result / files.raw_series), 300 - len(cleaned)
row = {"windows in the right state": np.mean(guessed == states[dropped + 10 :: 3][: len(guessed)])}
for name, table in (("raw", raw), ("cleaned", cleaned)):
    linked = np.corrcoef(artefact[-len(table) :], table.dropna(axis=1).T)[0, 1:]
    row[f"correlation with the artefact, {name}"] = np.abs(linked).mean()
show("A simulated run", [row])
seconds = logged_seconds(result, "*/*_run-2_bold_*.log")
show(f"1,000 volumes of {grid.shape} in {seconds:.0f} s; peak GB", peak_gigabytes(result))
