import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcnet.errors import ScanError
from mcnet.imaging.scan import RawScan, read_t1
from mcnet.imaging.templates import bundled

DATA = np.random.default_rng(0).uniform(1, 100, (20, 24, 22)).astype(np.float32)
AFFINE = nib.affines.from_matvec(np.diag([4.0, 4.5, 5]), [-30, -40, -50])


def saved(folder, image, name="scan.nii.gz"):
    image.to_filename(folder / name)
    return folder / name


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3))
def test_any_axis_order_reads_the_same(tmp_path_factory, axes, signs):
    stored = nib.Nifti1Image(DATA, AFFINE).as_reoriented(np.column_stack([axes, signs]))
    frame = RawScan(saved(tmp_path_factory.mktemp("scan"), stored)).frame(0)
    np.testing.assert_array_equal(frame.data, DATA)
    np.testing.assert_allclose(frame.affine, AFFINE)


def test_a_trailing_axis_and_scaled_integers(tmp_path):
    image = nib.Nifti1Image(DATA[..., None], AFFINE, dtype=np.int16)
    np.testing.assert_allclose(
        RawScan(saved(tmp_path, image, "a.nii")).frame(0).data, DATA, atol=0.01
    )


def test_negative_and_nan_voxels_are_gone(tmp_path, colin):
    data = colin.data - 30
    data[0] = np.nan
    head = read_t1(RawScan(saved(tmp_path, nib.Nifti1Image(data, colin.affine))))
    assert head.data.min() == 0 and np.isfinite(head.data).all()


def test_the_sform_wins_and_the_disagreement_is_flagged(tmp_path):
    image = nib.Nifti1Image(DATA, AFFINE)
    image.set_qform(np.diag([-1, 1, 1, 1]) @ AFFINE, 1)
    image.set_sform(AFFINE, 1)
    scan = RawScan(saved(tmp_path, image))
    np.testing.assert_allclose(scan.affine, AFFINE)
    assert "disagree" in scan.warnings[0]


def test_milliseconds_in_the_header(tmp_path):
    image = nib.Nifti1Image(np.stack([DATA, DATA], -1), AFFINE)
    image.header.set_zooms((4, 4.5, 5, 2000))
    image.header.set_xyzt_units("mm", "msec")
    assert RawScan(saved(tmp_path, image)).seconds_per_frame == 2


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (nib.Nifti1Image(DATA, None), "left and right are unknown"),
        (nib.Nifti1Image(0 * DATA, AFFINE), "blank"),
        (nib.Nifti1Image(np.stack([DATA] * 30, -1), AFFINE), "has 30 volumes"),
        (nib.Nifti1Image(np.stack([DATA, -DATA], -1), AFFINE), "different kinds"),
        (nib.Nifti1Image(DATA[:12], AFFINE), "slab of 48 mm"),
        (nib.Nifti1Image(DATA[:, :, 0], AFFINE), "not a volume"),
        (nib.Nifti1Image(DATA, np.diag([0.01, 0.01, 0.01, 1])), "fits no head"),
    ],
)
def test_unusable_scans(tmp_path, image, cause):
    with pytest.raises(ScanError, match=cause):
        read_t1(RawScan(saved(tmp_path, image)))


@pytest.mark.parametrize("name", ["cut.nii", "cut.nii.gz"])
@pytest.mark.parametrize("kept", [0, 100, 20000])
def test_a_truncated_file(tmp_path, name, kept):
    path = saved(tmp_path, nib.Nifti1Image(DATA, AFFINE), name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ScanError, match="truncated or damaged"):
        read_t1(RawScan(path))


@pytest.mark.parametrize(("side", "message"), [(30000, "claims 30000"), (580, "too small for 580")])
def test_an_absurd_size_is_refused_from_the_header(tmp_path, side, message):
    header = nib.Nifti1Image(DATA, AFFINE).header
    header.set_data_shape((side, side, side))
    (tmp_path / "huge.nii").write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(ScanError, match=message):
        RawScan(tmp_path / "huge.nii")


@pytest.mark.parametrize(("kind", "name"), [(nib.MGHImage, "a.mgz"), (nib.Nifti1Pair, "a.img")])
def test_other_formats_read_the_same(tmp_path, kind, name):
    flipped = nib.Nifti1Image(DATA, AFFINE).as_reoriented([[2, -1], [0, 1], [1, -1]])
    frame = RawScan(saved(tmp_path, kind(flipped.dataobj, flipped.affine), name)).frame(0)
    np.testing.assert_array_equal(frame.data, DATA)
    np.testing.assert_allclose(frame.affine, AFFINE, atol=1e-4)


def test_other_formats_without_an_orientation_are_refused(tmp_path):
    analyze = saved(tmp_path, nib.AnalyzeImage(DATA, AFFINE), "a.img")
    mgh = saved(tmp_path, nib.MGHImage(DATA, AFFINE), "b.mgh")
    mgh.write_bytes(mgh.read_bytes()[:28] + bytes(2) + mgh.read_bytes()[30:])
    for path in (analyze, mgh):
        with pytest.raises(ScanError, match="left and right are unknown"):
            RawScan(path)
    analyze.with_suffix(".hdr").unlink()
    with pytest.raises(ScanError, match="lacks its header"):
        RawScan(analyze)


@pytest.fixture(scope="module")
def colin():
    return bundled("colin27_head").coarsened(2)


@given(st.floats(70, 99.9), st.sampled_from([0, -300]), st.sampled_from([1, 0.25]))
def test_values_that_wrapped_round_are_restored(tmp_path_factory, colin, percentile, air, slope):
    level = np.percentile(colin.data[colin.data > 0], percentile)
    values = (colin.data * 32767 / level).clip(0, 55000).astype(int) + air
    image = nib.Nifti1Image(values.astype(np.int16), colin.affine)
    image.header.set_slope_inter(slope, 0)
    scan = RawScan(saved(tmp_path_factory.mktemp("scan"), image, "a.nii"))
    np.testing.assert_array_equal(scan.frame(0).data, slope * values)
    assert "wrapped" in scan.warnings[0]


def test_integers_that_use_the_whole_signed_range_are_left_alone(tmp_path, colin):
    scan = RawScan(saved(tmp_path, nib.Nifti1Image(colin.data, colin.affine, dtype=np.int16)))
    np.testing.assert_allclose(scan.frame(0).data, colin.data, atol=0.01)
    assert not scan.warnings


def test_noisy_air_turns_dark_and_the_brain_stays(tmp_path, colin):
    air, top = colin.data < 5, np.percentile(colin.data, 99)
    data = np.where(
        air, np.random.default_rng(0).uniform(0, top, air.shape), colin.data.clip(0, top)
    )
    head = read_t1(RawScan(saved(tmp_path, nib.Nifti1Image(data, colin.affine)))).data
    brain = bundled("colin27_mask").resampled(colin, order=0).data > 0
    assert np.percentile(head[air], 95) < 20
    assert np.corrcoef(head[brain], colin.data[brain])[0, 1] > 0.99


def test_of_like_volumes_the_first_is_read(tmp_path, colin):
    one, two = (
        RawScan(saved(tmp_path, nib.Nifti1Image(data, colin.affine), f"{data.ndim}.nii"))
        for data in (colin.data, np.stack([colin.data, colin.data**0.9], -1))
    )
    np.testing.assert_array_equal(read_t1(two).data, read_t1(one).data)
    assert "2 like volumes" in two.warnings[0]
