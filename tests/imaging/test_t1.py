"""The T1 steps on the template head, changed in known ways."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import load_linear
from mcnet.imaging.t1 import acpc
from mcnet.imaging.t1.geometry import Geometry
from mcnet.imaging.t1.n4 import correct_bias
from mcnet.imaging.templates import bundled
from mcnet.orchestration.jobs.__main__ import run
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.status import Status

HEAD = bundled("colin27_head").coarsened(2)
BRAIN = bundled("colin27_mask").resampled(HEAD, order=0)


def measured(head):
    """The pose, the upright head, and that head corrected for bias."""
    fit, stripped = acpc.find_head(head)
    pose = acpc.refine_pose(head, fit.transform, stripped)
    upright = acpc.set_upright(head, pose.rigid, acpc.acpc_grid(2), stripped)
    return pose, upright, correct_bias(upright, pose.scaling)


def test_bright_fat_moves_neither_the_skull_nor_the_intensity_scale():
    fat = (BRAIN.distance_outside() > 4) & (HEAD.data > np.median(HEAD.data[BRAIN.data > 0]))
    pose, _, head = measured(HEAD)
    fat_pose, _, fat_head = measured(HEAD.like(HEAD.data * 4**fat))
    assert fat_pose.size_mm3 == pytest.approx(pose.size_mm3, rel=0.003)
    inside = BRAIN.resampled(head, pose.rigid, order=0).data > 0
    white, fat_white = (np.percentile(each.data[inside], 75) for each in (head, fat_head))
    assert fat_white == pytest.approx(white, rel=0.01)
    assert fat_head.data.max() < 1.35 * white  # HD-BET z-scores the whole head


@pytest.mark.parametrize("size", [0.8, 1])
@pytest.mark.parametrize("stripped", [False, True])
def test_a_brain_alone_is_told_from_a_head_of_any_size(size, stripped):
    kept = BRAIN.data > 0 if stripped else HEAD.data > 0
    scan = Image(HEAD.data * kept, np.diag([size, size, size, 1]) @ HEAD.affine)
    fit, found = acpc.find_head(scan)
    assert found == stripped
    np.testing.assert_allclose(fit.transform[:3, :3], size * np.eye(3), atol=0.01)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """The inputs that a follow-up takes from its baseline."""
    folder, (pose, upright, head) = tmp_path_factory.mktemp("baseline"), measured(HEAD)
    inputs = {name: folder / f"{name}.nii" for name in ("baseline", "baseline_head", "mask")}
    inputs |= {name: folder / name for name in ("baseline_geometry", "anchor_status")}
    head.save(inputs["baseline"])
    upright.save(inputs["baseline_head"])
    BRAIN.resampled(head, pose.rigid, order=0).save(inputs["mask"])
    Geometry(pose.scaling, False, 1).save(inputs["baseline_geometry"])
    Status().save(inputs["anchor_status"])
    return inputs


def aligned(scan, baseline, folder):
    """A follow-up's status, and the stretch that its alignment takes out."""
    scan.save(folder / "later.nii")
    outputs = {name: folder / name for name in ("rigid", "geometry", "status")}
    outputs |= {name: folder / f"{name}.nii" for name in ("corrected", "imaged")}
    run("t1.followup_align", Job(baseline, outputs, {}, {"scans": [folder / "later.nii"]}))
    status = Status.load(outputs["status"])
    return status, None if status.failure else load_linear(outputs["rigid"])[:3, :3]


@pytest.mark.parametrize("sizes", [(1, 1, 1), (1.01, 1.01, 1.01), (1, 0.995, 1.015)])
def test_a_scanners_drift_is_taken_out(baseline, tmp_path, sizes):
    scan = Image(HEAD.data, np.diag([*sizes, 1]) @ HEAD.affine)
    status, stretch = aligned(scan, baseline, tmp_path)
    np.testing.assert_allclose(stretch, np.diag(sizes), atol=0.001)
    assert not any("baseline" in warning for warning in status.flags)


@pytest.mark.parametrize(("size", "fails"), [(1.025, False), (1.06, True)])
def test_more_than_drift_does_not_pass(baseline, tmp_path, size, fails):
    scan = Image(HEAD.data, np.diag([size, size, size, 1]) @ HEAD.affine)
    status, _ = aligned(scan, baseline, tmp_path)
    assert "both voxel sizes" in (status.failure if fails else "".join(status.flags))


def test_a_stripped_follow_up_of_a_whole_head_is_not_stretched(baseline, tmp_path):
    status, stretch = aligned(HEAD.like(HEAD.data * BRAIN.data), baseline, tmp_path)
    assert np.linalg.det(stretch) == pytest.approx(1) and not status.flags


@given(st.integers(0, 1000), st.integers(1, 4))
def test_the_quick_image_operations_equal_scipys(seed, step):
    rng = np.random.default_rng(seed)
    fine = Image(rng.random(rng.integers(5, 12, 3)), np.diag([*rng.uniform(0.5, 3, 3), 1]))
    coarse, points = fine.thinned(step), fine.points(fine.data >= 0)
    expected = ndimage.map_coordinates(coarse.data, coarse.voxels(points), order=1, mode="nearest")
    np.testing.assert_allclose(coarse.spread_over(fine).ravel(), expected, atol=1e-5)
    sparse = fine.data < 0.05
    assert (fine.like(sparse).nonzero_nearby().data == ndimage.grey_closing(sparse, 3)).all()
