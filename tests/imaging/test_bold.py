import nibabel as nib
import numpy as np
import pytest

from mcnet.errors import ScanError
from mcnet.features.cleaning import clean
from mcnet.imaging.fmri import bold, confounds
from mcnet.imaging.scan import RawScan
from mcnet.imaging.templates import bundled


@pytest.mark.parametrize(("flip", "per_second"), [(1, 1), (-1, 1), (1, 1000)])
def test_slice_timing_brings_every_slice_to_mid_volume(tmp_path, flip, per_second):
    offsets = np.array([0, 1, 0.25, 1.25, 0.5, 1.5, 0.75, 1.75])
    wave = np.sin(0.3 * (2 * np.arange(40) + offsets[:, None]))
    data = wave + np.arange(8)[:, None, None, None] + np.zeros((8, 8, 1, 1))
    nib.Nifti1Image(data, np.diag([6, 6, 6 * flip, 1])).to_filename(tmp_path / "bold.nii")
    scan = RawScan(tmp_path / "bold.nii")
    delays = bold.slice_delays(scan, {"SliceTiming": (per_second * offsets).tolist()}, 2)
    found = np.array([frame.data[0, 0] for frame in bold.timed_frames(scan, delays, 0)])
    expected = np.sin(0.3 * (2 * np.arange(40) + 0.875))
    np.testing.assert_allclose(found[3:-3], expected[3:-3, None].repeat(8, 1), atol=0.02)


@pytest.mark.parametrize(
    "sidecar",
    [
        {},
        {"RepetitionTime": 2000},
        {"RepetitionTime": 1.79, "RepetitionTimeExcitation": 2},
        {"RepetitionTime": 2, "RepetitionTimeExcitation": 0.05},
    ],
)
def test_the_repetition_time_however_it_is_stated(sidecar):
    assert bold.repetition_time(sidecar, 2) == 2


def test_volumes_without_a_head_are_cut_from_the_end_and_refused_in_the_middle(tmp_path):
    head = bundled("colin27_head").coarsened(6)
    noise = np.random.default_rng(0).rayleigh(1, head.shape)

    def tracked(*volumes):
        nib.Nifti1Image(np.stack(volumes, -1), head.affine).to_filename(tmp_path / "bold.nii")
        return bold.track_motion(RawScan(tmp_path / "bold.nii"), head, steady=0)

    np.testing.assert_allclose(
        tracked(head.data, head.data, noise, 0 * noise), np.zeros((2, 6)), atol=1e-3
    )
    with pytest.raises(ScanError, match=r"volume 2 .* holds no head"):
        tracked(head.data, noise, head.data)


def test_framewise_displacement_is_powers():
    table = confounds.motion_confounds(
        np.array([[0.0] * 6, [1, -2, 0, 0.01, 0, -0.02], [0] * 6]), 1
    )
    assert table["framewise_displacement"][1] == pytest.approx(3 + 50 * 0.03)
    assert list(table["non_steady_state_outlier00"]) == [1, 0, 0]


def test_bright_first_volumes_are_not_steady():
    means = np.random.default_rng(0).normal(100, 0.3, 50) + np.pad([20, 6], (0, 48))
    assert confounds.count_non_steady(means) == 2


def test_cleaning_removes_confounds_and_drift_and_keeps_the_signal():
    rng, seconds = np.random.default_rng(0), 2 * np.arange(300)
    signal, motion = np.sin(2 * np.pi * 0.04 * seconds), rng.normal(size=300)
    drift = 5 * np.sin(2 * np.pi * 0.003 * seconds)
    series = np.column_stack([signal + 3 * motion + drift, np.ones(300)])
    cleaned = clean(series, 2, 1 / 90, 0.1, motion[:, None])
    assert np.corrcoef(cleaned[:, 0], signal)[0, 1] > 0.97
    assert np.isnan(cleaned[:, 1]).all()
