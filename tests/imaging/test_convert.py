"""DICOM folders as scanners and archives leave them."""

import numpy as np
import pytest

from mcnet.errors import ScanError
from mcnet.imaging.dicom_conversion import convert
from mcnet.imaging.pet.frames import frame_weights
from mcnet.imaging.scan import RawScan

DATA = np.random.default_rng(0).integers(1, 3000, (10, 12, 9, 6))
AFFINE = np.diag([5.0, 6, 7, 1])


def converted(folder):
    """The voxels (x, y, z, volumes), the sidecar and the warnings."""
    sidecar, warnings = convert(folder, path := folder.parent / "converted.nii")
    scan = RawScan(path)
    return np.stack([scan.frame(n).data for n in range(scan.frames)], axis=-1), sidecar, warnings


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "series"


@pytest.mark.parametrize(
    ("shape", "tags"),
    [
        ((12, 9, 1), {"ImageType": ["DERIVED", "SECONDARY", "LOCALIZER"]}),
        ((10, 12, 9), {"ImageType": ["ORIGINAL", "PRIMARY", "R_FFE", "R", "FFE"]}),
        ((10, 12, 9), {"ImageType": ["ORIGINAL", "PRIMARY", "I_FFE", "I", "FFE"]}),
        ((16, 16, 1), {}),
    ],
)
def test_other_images_and_files_beside_the_series_change_nothing(folder, write_dicom, shape, tags):
    write_dicom(folder, DATA[..., :2], AFFINE)
    write_dicom(folder, np.ones(shape), AFFINE, "other", **tags)
    write_dicom(folder / "below", DATA, AFFINE)
    (folder / "VERSION").write_text("not DICOM")
    data, _, warnings = converted(folder)
    np.testing.assert_array_equal(data, DATA[..., :2])
    assert not warnings


def test_a_series_in_a_subfolder_is_found_and_two_are_refused(folder, write_dicom):
    write_dicom(folder / "one", DATA, AFFINE)
    np.testing.assert_array_equal(converted(folder)[0], DATA)
    write_dicom(folder / "two", DATA, AFFINE)
    with pytest.raises(ScanError, match="holds 2 DICOM series"):
        converted(folder)


def test_of_two_reconstructions_in_one_folder_the_corrected_is_read(folder, write_dicom, dose):
    write_dicom(folder, DATA[..., 0], AFFINE, "a", CorrectedImage=["DECY", "ATTN"], **dose())
    write_dicom(folder, DATA[..., 1], AFFINE, "b", CorrectedImage=["DECY"], **dose())
    np.testing.assert_array_equal(converted(folder)[0], DATA[..., :1])


@pytest.mark.parametrize("lost", [[1], [5], [9], [14], [23, 32], [45], [50, 51, 52, 53, 54], [54]])
def test_only_the_last_volume_may_lack_slices(folder, write_dicom, lost):
    write_dicom(folder, DATA, AFFINE)
    for number in lost:
        (folder / f"{number:05d}.dcm").unlink()
    if lost[0] <= 45:
        with pytest.raises(ScanError, match=r"slices .* are missing"):
            converted(folder)
        return
    data, _, (warning,) = converted(folder)
    np.testing.assert_array_equal(data, DATA[..., :5])
    assert "cut short" in warning


@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1, 0], [0, 3, 4, 2, 1, 5], [0] * 6])
def test_pet_frames_are_stacked_by_time_and_not_by_number(folder, write_dicom, dose, order):
    tags = {"ActualFrameDuration": 300_000, "AcquisitionTime": lambda n, _: f"10{30 + 5 * n}00"}
    tags["InstanceNumber"] = lambda frame, index: 1 + index + 9 * order[frame]
    data, sidecar, _ = converted(write_dicom(folder, DATA, AFFINE, **tags, **dose()))
    np.testing.assert_array_equal(data, DATA)
    assert sidecar["FrameTimesStart"] == list(range(0, 1800, 300))


@pytest.mark.parametrize("tags", [{"ImageType": "ORIGINAL"}, {"SOPInstanceUID": "1.2.3"}])
def test_a_roughly_anonymised_series(folder, write_dicom, tags):
    np.testing.assert_array_equal(converted(write_dicom(folder, DATA, AFFINE, **tags))[0], DATA)


@pytest.mark.parametrize("size", [1, 1e-4, 1e-9])
def test_each_slice_keeps_its_own_slope(folder, write_dicom, dose, size):
    slopes = size * np.arange(1, 10)
    tags = {"RescaleSlope": lambda _, index: f"{slopes[index]:.6g}", "RescaleIntercept": 0}
    write_dicom(folder, DATA[..., 0], AFFINE, **tags, **dose())
    np.testing.assert_allclose(converted(folder)[0][..., 0], DATA[..., 0] * slopes, rtol=1e-5)


@pytest.mark.parametrize(
    ("stated_ms", "clock"),
    [
        (2000, [10, 12, 14, 16, 18, 20]),
        (2000, [10, 12, 14, 16, 3, 5]),
        (2000, [10, 12, 14, 16, 50, 52]),
        (50, [10, 12, 14, 16, 18, 20]),  # a 3D sequence states the time between excitations
    ],
)
def test_the_repetition_time_survives_a_faulty_clock(folder, write_dicom, stated_ms, clock):
    times = {"AcquisitionTime": lambda volume, _: f"1030{clock[volume]:02d}"}
    data, sidecar, _ = converted(
        write_dicom(folder, DATA, AFFINE, RepetitionTime=stated_ms, **times)
    )
    assert sidecar["RepetitionTime"] == 2 and "RepetitionTimeExcitation" not in sidecar
    np.testing.assert_array_equal(data, DATA)


@pytest.mark.parametrize(
    ("injected", "weights"),
    [("232000", [600, 600, 600, 0, 0, 0]), ("234000", [0, 0, 600, 600, 600, 0]), ("", None)],
)
def test_frames_are_timed_from_the_injection_across_midnight(
    folder, write_dicom, dose, injected, weights
):
    clock = ["235000", "000000", "001000", "002000", "003000", "004000"]
    tags = {"ActualFrameDuration": 600_000, "AcquisitionTime": lambda frame, _: clock[frame]}
    _, sidecar, _ = converted(write_dicom(folder, DATA, AFFINE, **tags, **dose(injected=injected)))
    if weights:
        assert list(frame_weights(6, sidecar, [30, 60])[0]) == weights
    else:
        assert "InjectionStart" not in sidecar
