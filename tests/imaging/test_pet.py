import numpy as np
import pytest

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.tracers import FDG
from mcnet.errors import ScanError
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.image import Image
from mcnet.imaging.pet import uptake
from mcnet.imaging.pet.frames import frame_weights
from mcnet.imaging.registration.motion import from_parameters
from mcnet.imaging.registration.to_t1 import coregister
from mcnet.imaging.templates import bundled
from mcnet.orchestration.jobs.coregistration import fit_to_t1
from mcnet.orchestration.jobs.job import Job
from mcnet.qc.limits import LIMITS
from mcnet.simulate.head import template_tissues


@pytest.fixture(scope="module")
def anatomy():
    tissues = np.stack([tissue.data for tissue in template_tissues()], axis=-1)
    return Anatomy(labels := bundled("aal").thinned(2), labels.like(tissues), AAL)


@pytest.fixture(scope="module")
def activity(anatomy):
    return anatomy.labels.like(anatomy.tissues.data @ np.float32([0, 4, 1])).smoothed(3)


def test_frames_count_by_their_seconds_within_the_window():
    sidecar = {
        "FrameTimesStart": [60, 1560, 2160, 3060],
        "FrameDuration": [1500, 600, 900, 900],
        "InjectionStart": 60,
    }
    assert list(frame_weights(4, sidecar, [30, 60])[0]) == [0, 300, 900, 600]
    with pytest.raises(ScanError, match="cover 0%"):
        frame_weights(4, sidecar, [80, 90])


@pytest.mark.parametrize(
    ("first", "durations", "weights", "is_flagged"),
    [
        (1800, [600] * 4, [600, 600, 600, 0], False),  # only an injection can be so far back
        (0, [10, 1790, 900, 900], [0, 0, 900, 900], False),  # the first frame is for the bolus
        (0, [600] * 3, [600] * 3, True),  # a late scan, on its own clock
        (0, [600] * 6, None, None),  # from minute 0, or 10, or 30
    ],
)
def test_an_unknown_injection_is_not_taken_for_zero(first, durations, weights, is_flagged):
    sidecar = {
        "FrameTimesStart": first + np.cumsum([0, *durations[:-1]]),
        "FrameDuration": durations,
    }
    if weights is None:
        with pytest.raises(ScanError, match="injection is unknown; put InjectionStart"):
            frame_weights(len(durations), sidecar, [30, 60])
        return
    found, warnings = frame_weights(len(durations), sidecar, [30, 60])
    assert (list(found), bool(warnings)) == (weights, is_flagged)


def test_a_brain_of_another_shape_fails_though_it_fits_passably(anatomy, activity):
    stranger = Image(activity.data, np.diag([1.05, 0.96, 1, 1]) @ activity.affine)
    own, other = (
        coregister(each, anatomy.tissues, FDG.contrast, FDG.blur_mm)
        for each in (activity, stranger)
    )
    assert other.correlation > LIMITS["pet/t1_fit"].usual[0]
    assert (
        own.stretch_gain < LIMITS["stretch_gain"].usual[1]
        and other.stretch_gain > LIMITS["stretch_gain"].usable[1]
    )


def test_a_middling_fit_counts_only_if_the_mirror_image_fits_worse(anatomy, activity, tmp_path):
    anatomy.tissues.save(tissues := tmp_path / "tissues.nii")
    outputs = {"rigid": tmp_path / "rigid.txt", "picture": tmp_path / "picture.webp"}

    def verdict(image):
        job = Job({"tissues": tissues}, outputs, {"doubtful_fit": 1}, {})
        fit_to_t1(job, "pet", image, FDG.contrast, FDG.blur_mm)
        return job.status

    assert verdict(activity).metrics["mirror_ratio"] < 0.9
    with pytest.raises(ScanError, match="check whose scan it is"):
        verdict(activity.like(activity.data + activity.data[::-1]))


def test_a_tilted_far_off_pet_is_found(anatomy, activity):
    pose = from_parameters(np.array([90, -100, 60, 0.4, 0.1, -0.15]), np.zeros(3))
    fit = coregister(
        Image(activity.data, pose @ activity.affine), anatomy.tissues, FDG.contrast, FDG.blur_mm
    )
    np.testing.assert_allclose(fit.transform[:3, 3], pose[:3, 3], atol=0.5)
    np.testing.assert_allclose(fit.transform[:3, :3], pose[:3, :3], atol=0.01)


def test_what_the_field_of_view_cuts_is_nan(anatomy, activity):
    whole = uptake.regional_uptake(activity, np.eye(4), anatomy, "cerebellum", True)
    cut = activity.cropped((slice(0, None), slice(0, None), slice(0, 65)))
    found = uptake.regional_uptake(cut.like(7 * cut.data), np.eye(4), anatomy, "cerebellum", True)
    assert np.isnan(found.regions[0]) and found.coverage[0] < 0.9  # Precentral_L
    assert found.regions[36] == pytest.approx(whole.regions[36])  # Hippocampus_L


def test_smoothing_adds_what_the_target_resolution_lacks():
    point = Image(np.full((41, 41, 41), 1e-12), np.eye(4))
    point.data[20, 20, 20] = 1
    profile = uptake.smooth_to(point, 6, 10).data.sum(axis=(1, 2))
    assert 2.3548 * np.sqrt(profile @ (np.arange(41) - 20) ** 2) == pytest.approx(8, rel=0.02)
