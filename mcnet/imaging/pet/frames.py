"""From a PET's frames to one image of the window after injection."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcnet.errors import ScanError
from mcnet.imaging.image import Image
from mcnet.imaging.registration.motion import MotionTracker
from mcnet.imaging.scan import RawScan

MAX_UNTIMED_FRAMES = 8  # ADNI's late scans have six; more suggest a scan from the injection on
BOLUS_FRAME_S = 60  # frames so short serve only to follow the tracer's arrival
MIN_FIRST_TO_LAST = 0.6  # from minute 30 on, FDG's uptake rises by less
ADD_INJECTION = (
    "put InjectionStart in its JSON sidecar: the injection's time in seconds on the frames' "
    "clock, such as -1800"
)


def frame_weights(
    frames: int, sidecar: dict[str, Any], window_minutes: Sequence[float]
) -> tuple[np.ndarray, list[str]]:
    """Weight each frame by its seconds within the window after injection; also give warnings."""
    if sidecar.get("AllFrames"):
        return np.ones(frames), []
    low, high = np.multiply(window_minutes, 60)
    window = f"{window_minutes[0]:g} to {window_minutes[1]:g} minutes after injection"
    try:
        starts = np.array(sidecar["FrameTimesStart"], float, ndmin=1)
        ends = starts + np.array(sidecar["FrameDuration"], float, ndmin=1)
        injection = _injection(starts, ends - starts, sidecar)
    except (LookupError, TypeError, ValueError):
        starts, ends, injection = np.empty(0), np.empty(0), None

    if frames == 1:
        # Static scans often give their own start as the injection's, so that says nothing.
        is_timed = injection is not None and starts[0] != injection
        is_outside = is_timed and (starts[0] - injection >= high or ends[-1] - injection <= low)
        return np.ones(1), [f"the scan was not taken {window}"] if is_outside else []
    if len(starts) != frames:
        cause = f"the sidecar has no FrameTimesStart and FrameDuration for the {frames} frames"
        if frames > MAX_UNTIMED_FRAMES:
            raise ScanError(f"{cause}; add them")
        return np.ones(frames), [f"{cause}; all were averaged"]
    if injection is None:
        if ends[-1] - starts[0] > 1.1 * (high - low):
            raise ScanError(f"the time of injection is unknown; {ADD_INJECTION}")
        return ends - starts, ["the time of injection is unknown; all frames were averaged"]

    starts, ends = starts - injection, ends - injection
    weights = (np.minimum(ends, high) - np.maximum(starts, low)).clip(0)
    share = weights.sum() / (high - low)
    span = f"minutes {starts[0] / 60:.0f} to {ends[-1] / 60:.0f}"
    cause = f"its frames, {span}, cover {share:.0%} of {window}"
    if share < 0.3:
        raise ScanError(f"{cause}; set pet.window_minutes, or {ADD_INJECTION}")
    return weights, [cause] if share < 0.6 else []


def _injection(starts: np.ndarray, durations: np.ndarray, sidecar: dict[str, Any]) -> float | None:
    """Its time on the frames' clock. BIDS starts that clock with the injection or the scan."""
    if sidecar.get("InjectionStart") is not None:
        return float(sidecar["InjectionStart"])
    follows_bolus = durations[0] <= min(BOLUS_FRAME_S, durations[-1] / 4)
    return 0.0 if starts[0] > BOLUS_FRAME_S or follows_bolus else None


def average_frames(scan: RawScan, weights: np.ndarray) -> Image:
    """Align the frames to the middle one, and take their weighted mean."""
    used = np.flatnonzero(weights)
    reference = scan.refuse_blank(scan.frame(used[len(used) // 2]))
    if len(used) == 1:
        return reference
    tracker, means = MotionTracker(reference, sigma_mm=3), []
    total, seen = np.zeros((2, *reference.shape), np.float32)
    for index in used:
        frame = scan.refuse_blank(scan.frame(index))
        transform = tracker.locate(frame)
        # A voxel that a frame has moved out of view is averaged over the other frames.
        in_view = frame.nonzero_nearby().resampled(reference, transform, order=0).data
        total += weights[index] * in_view * frame.resampled(reference, transform, order=3).data
        seen += weights[index] * in_view
        means.append(frame.data.mean())
    if means[0] < MIN_FIRST_TO_LAST * means[-1]:
        scan.warnings.append("the tracer was still arriving; check the time of injection")
    return reference.like(total / np.maximum(seen, 1e-6))
