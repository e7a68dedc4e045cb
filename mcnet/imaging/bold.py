"""From a BOLD run to motion estimates and raw signals. The atlas comes to the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage, sparse

from mcnet.errors import ScanError
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.atlas import CSF, GREY, WHITE, region_means
from mcnet.imaging.image import Image
from mcnet.imaging.motion import MotionTracker, to_parameters
from mcnet.imaging.scan import RawScan
from mcnet.regions import ALL_REGIONS
from mcnet.series import REPETITION_TIME_LIMITS
from mcnet.study.header import Header

MIN_REGION_COVERAGE = 0.5
MAX_NOISE_VOXELS = 3000  # of each tissue: plenty for a few principal components
LANCZOS_REACH = 3
MOTION_SIGMA_MM = 2.5
MIN_SIGNAL = 0.5  # of the usual; a volume with less was taken without excitation


@dataclass(frozen=True)
class Signals:
    regions: np.ndarray  # (volumes, 116), NaN for a region that is mostly out of view
    coverage: np.ndarray  # (116,)
    whole_brain: np.ndarray  # (volumes,)
    white: np.ndarray  # (volumes, voxels) of deep white matter
    csf: np.ndarray  # (volumes, voxels) of the ventricles


def repetition_time(sidecar: dict[str, Any], in_header: float) -> float:
    """In seconds. The sidecar wins over the header."""
    seconds = sidecar.get("RepetitionTime", in_header)
    low, high = REPETITION_TIME_LIMITS
    if isinstance(seconds, int | float) and seconds > 10 * high:
        seconds /= 1000  # it can only be milliseconds
    if not isinstance(seconds, int | float) or not low <= seconds <= high:
        raise ScanError(
            f"its repetition time reads {seconds!r} s; "
            "give RepetitionTime in seconds in its JSON sidecar"
        )
    # dcm2niix puts the scanner's own value here when a faulty clock suggests a shorter one.
    excitation = sidecar.get("RepetitionTimeExcitation")
    if isinstance(excitation, int | float) and seconds < excitation <= high:
        seconds = excitation
    return round(float(seconds), 6)


def slice_delays(scan: Header, sidecar: dict[str, Any], seconds: float) -> np.ndarray | None:
    """How long after mid-volume each slice was taken, in volumes, shaped to fit a frame."""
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
    if is_list and np.ptp(times) > 100 * seconds:
        times = times / 1000  # they can only be milliseconds
    if not is_list or np.ptp(times) >= seconds:
        raise ScanError(
            f"SliceTiming does not fit {slices} slices within {seconds:g} s; "
            "correct it in the sidecar, in seconds, or remove it"
        )
    times = times[:: -sign if direction.endswith("-") else sign]
    delays = (times - (times.min() + times.max()) / 2) / seconds
    return delays.reshape([slices if each == axis else 1 for each in range(3)])


def make_reference(scan: RawScan, first: int) -> Image:
    """The median of a few aligned volumes from `first` on: sharp, and unhurt by one bad volume."""
    frames = [scan.frame(index) for index in range(first, min(scan.frames, first + 7))]
    middle = scan.refuse_blank(frames[len(frames) // 2])
    tracker = MotionTracker(middle, MOTION_SIGMA_MM)
    everywhere = middle.points(np.ones(middle.shape, bool))
    aligned = [frame.at(apply_affine(tracker.locate(frame), everywhere), 3) for frame in frames]
    return middle.like(np.median(aligned, axis=0).reshape(middle.shape))


def track_motion(scan: RawScan, reference: Image, steady: int) -> np.ndarray:
    """Six parameters for each volume, but for those at the end that hold no head."""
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
    """The volumes, each slice interpolated to mid-volume from the volumes from `steady` on."""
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


def extract_signals(
    frames: Iterator[Image],
    motion: list[np.ndarray],
    reference: Image,
    to_bold: np.ndarray,
    anatomy: Anatomy,
) -> Signals:
    """Grey-matter-weighted regional means, and noise voxels, from motion-corrected volumes."""
    inside = anatomy.mask.data
    points = apply_affine(to_bold, anatomy.labels.points(inside))
    labels, tissues = anatomy.labels.data[inside], anatomy.tissues.data[inside]
    # The BOLD voxel that each T1 voxel falls in.
    voxel = np.ravel_multi_index(
        tuple(reference.voxels(points).round().astype(int)), reference.shape, mode="clip"
    )
    in_view = reference.covers(points)
    brightness = reference.data.ravel()[voxel]
    usable = in_view & (brightness > 0.25 * np.median(brightness[in_view]))  # not dropped out
    coverage = np.nan_to_num(region_means(labels, usable, tissues[:, GREY]))

    voxels, column = np.unique(voxel[usable], return_inverse=True)
    labels, tissues = labels[usable], tissues[usable]
    shape = (len(ALL_REGIONS) + 1, len(voxels))
    averaging = sparse.csr_array((tissues[:, GREY], (labels, column)), shape)[1:]
    totals = np.where(coverage >= MIN_REGION_COVERAGE, averaging.sum(axis=1), np.nan)

    deep = (anatomy.mask.smoothed(5).data > 0.97)[inside][usable]
    white, csf = (_purest(tissues[:, tissue] * deep, column) for tissue in (WHITE, CSF))
    centres = apply_affine(
        reference.affine, np.transpose(np.unravel_index(voxels, reference.shape))
    )
    rows = []
    for frame, transform in zip(frames, motion, strict=True):
        where = frame.voxels(apply_affine(transform, centres))
        values = ndimage.map_coordinates(frame.data, where, order=1, mode="nearest")
        rows.append((averaging @ values / totals, values.mean(), values[white], values[csf]))
    regions, whole_brain, in_white, in_csf = map(np.array, zip(*rows, strict=True))
    return Signals(regions, coverage, whole_brain, in_white, in_csf)


def _purest(probability: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The BOLD voxels most filled by a tissue, since any grey matter in them is real signal."""
    share = np.bincount(column, probability) / np.bincount(column)
    count = np.clip((share > 0.97).sum() // 2, 10, MAX_NOISE_VOXELS)
    return np.argsort(-share, kind="stable")[:count]
