"""A BOLD run's timing, its reference volume, and the head's motion in it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from nibabel.affines import apply_affine

from mcnet.errors import ScanError
from mcnet.imaging.image import Image
from mcnet.imaging.registration.motion import MotionTracker, to_parameters
from mcnet.imaging.scan import RawScan
from mcnet.study.headers.image_header import Header
from mcnet.study.records import REPETITION_TIME_LIMITS

NO_T1 = "the person has no T1 near it; add one, or raise study.t1_tolerance_days"
LANCZOS_REACH = 3
MOTION_SIGMA_MM = 2.5
CONTRAST, BLUR_MM = (1, 1, 0.8), 1.5  # of CSF, grey and white matter; the images' own sigma
MIN_SIGNAL = 0.5  # of the usual; a volume with less was taken without excitation


def repetition_time(sidecar: dict[str, Any], in_header: float) -> float:
    """Settle a run's repetition time in seconds. The sidecar wins over the header."""
    repetition_time_s = sidecar.get("RepetitionTime", in_header)
    low, high = REPETITION_TIME_LIMITS
    if isinstance(repetition_time_s, int | float) and repetition_time_s > 10 * high:
        repetition_time_s /= 1000  # it can only be milliseconds
    if not isinstance(repetition_time_s, int | float) or not low <= repetition_time_s <= high:
        raise ScanError(
            f"its repetition time reads {repetition_time_s!r} s; "
            "give RepetitionTime in seconds in its JSON sidecar"
        )
    # dcm2niix puts the scanner's own value here when a faulty clock suggests a shorter one.
    excitation = sidecar.get("RepetitionTimeExcitation")
    if isinstance(excitation, int | float) and repetition_time_s < excitation <= high:
        repetition_time_s = excitation
    return round(float(repetition_time_s), 6)


def slice_delays(
    scan: Header, sidecar: dict[str, Any], repetition_time_s: float
) -> np.ndarray | None:
    """Tell how many volumes after mid-volume each slice was taken, shaped to fit a frame."""
    if not sidecar.get("SliceTiming"):
        return None
    direction = sidecar.get("SliceEncodingDirection", "k")
    if direction not in ("i", "j", "k", "i-", "j-", "k-"):
        raise ScanError(
            f"SliceEncodingDirection is {direction!r}; make it i, j or k in the sidecar"
        )
    axis, sign = scan.orientation["ijk".index(direction[0])].astype(int)
    times, slices = np.array(sidecar["SliceTiming"]), scan.shape[axis]
    is_list = times.dtype.kind in "if" and times.shape == (slices,)
    if is_list and np.ptp(times) > 100 * repetition_time_s:
        times = times / 1000  # they can only be milliseconds
    if not is_list or np.ptp(times) >= repetition_time_s:
        raise ScanError(
            f"SliceTiming does not fit {slices} slices within {repetition_time_s:g} s; "
            "correct it in the sidecar, in seconds, or remove it"
        )
    times = times[:: -sign if direction.endswith("-") else sign]
    delays = (times - (times.min() + times.max()) / 2) / repetition_time_s
    return delays.reshape([slices if each == axis else 1 for each in range(3)])


def make_reference(scan: RawScan, first: int) -> Image:
    """Take the median of a few aligned volumes from `first` on.

    It is sharp, and unhurt by one bad volume.
    """
    frames = [scan.frame(index) for index in range(first, min(scan.frames, first + 7))]
    middle = scan.refuse_blank(frames[len(frames) // 2])
    tracker = MotionTracker(middle, MOTION_SIGMA_MM)
    everywhere = middle.points(np.ones(middle.shape, bool))
    aligned = [frame.at(apply_affine(tracker.locate(frame), everywhere), 3) for frame in frames]
    return middle.like(np.median(aligned, axis=0).reshape(middle.shape))


def track_motion(scan: RawScan, reference: Image, steady: int) -> np.ndarray:
    """Estimate motion as (volumes, 6), leaving out volumes at the end that hold no head."""
    tracker, rows, has_head = MotionTracker(reference, MOTION_SIGMA_MM), [], []
    bright = reference.data > reference.data.mean()
    for frame in map(scan.frame, range(scan.frames)):
        has_head.append(frame.data[bright].mean() > MIN_SIGNAL * reference.data[bright].mean())
        transform = tracker.locate(frame) if has_head[-1] else tracker.last
        rows.append(to_parameters(transform, tracker.centre))
    end = np.flatnonzero(has_head)[-1] + 1
    if not all(has_head[steady:end]):
        volume = has_head.index(False, steady) + 1
        raise ScanError(f"volume {volume} of {scan.path.name} holds no head; export it again")
    return np.array(rows[:end])


def timed_frames(scan: RawScan, delays: np.ndarray | None, steady: int) -> Iterator[Image]:
    """Correct slice timing: yield the volumes with each slice interpolated to mid-volume.

    Volumes before `steady` are not mixed into later ones.
    """
    if delays is None:
        yield from map(scan.frame, range(scan.frames))
        return
    read = lru_cache(2 * LANCZOS_REACH + 2)(scan.frame)
    lags = range(-LANCZOS_REACH, LANCZOS_REACH + 1)
    gaps = np.array([lag + delays for lag in lags], np.float32)
    kernel = np.sinc(gaps) * np.sinc(gaps / LANCZOS_REACH) * (np.abs(gaps) < LANCZOS_REACH)
    kernel /= kernel.sum(axis=0)
    for index in range(scan.frames):
        first = steady if index >= steady else 0
        near = [read(min(max(index + lag, first), scan.frames - 1)).data for lag in lags]
        yield Image(np.einsum("l...,l...->...", kernel, near), scan.affine)
