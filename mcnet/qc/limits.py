"""The limits of every QC metric. docs/outputs.md explains the metrics.

A change here reruns only the QC table, and the scans that it makes fail or pass.
"""

from math import inf
from typing import NamedTuple


class Limits(NamedTuple):
    """A metric is ok within `usual`, flagged within `usable`, and fails the scan beyond."""

    usual: tuple[float, float]
    usable: tuple[float, float]
    meaning: str  # of a value outside them, with the remedy


def at_least(usual: float, usable: float, meaning: str) -> Limits:
    """Make the limits of a metric that is better when higher."""
    return Limits((usual, inf), (usable, inf), meaning)


def at_most(usual: float, usable: float, meaning: str) -> Limits:
    """Make the limits of a metric that is better when lower."""
    return Limits((-inf, usual), (-inf, usable), meaning)


LOOK = "look for lesions or artefacts"
ODD_SHARE = f"the tissues' shares are odd; {LOOK}"
CUT = "the field of view cuts"
# What stands before a slash only tells apart the metrics that share a column of qc/scans.tsv.
LIMITS = {
    "voxel_mm": at_most(2.05, 4, "the slices are too thick for volumetry; use a 3D T1"),
    "head_fit": at_least(
        0.55,
        0.45,
        "it does not look like a T1 of a whole head or brain; check the scan and its header",
    ),
    "head_size_ml": Limits(
        (950, 2100), (750, 2600), "the head's size is odd; check the voxel size"
    ),
    "t1/regions_in_view": at_least(90, 60, f"{CUT} regions, which are n/a; check the export"),
    "brain_in_view": at_least(0.99, 0.6, f"{CUT} the brain, whose totals are n/a"),
    "mask_to_icv": Limits(
        (0.7, 1.1), (0.6, 1.25), "the brain mask does not fit the skull; check the scan"
    ),
    "mask_leak_ml": at_most(5, 40, "the brain mask leaks out of the skull; check the scan"),
    "template_fit": at_least(0.55, 0.4, f"the brain fits the template poorly; {LOOK}"),
    "t1/least_jacobian": at_least(0.01, 0, f"the warp folds; {LOOK}"),
    "grey_white_contrast": at_least(
        1.1, 0.6, "white matter hardly stands out; check that it is a clean T1"
    ),
    "csf_share": Limits((0.03, 0.35), (0.005, 0.5), ODD_SHARE),
    "grey_share": Limits((0.35, 0.62), (0.25, 0.7), ODD_SHARE),
    "white_share": Limits((0.24, 0.46), (0.15, 0.55), ODD_SHARE),
    "infarct_ml": at_most(
        0, 400, "there is an infarct or a like lesion, and what it spoils is n/a"
    ),
    "likeness": at_least(
        0.75, 0.6, "it is unlike the baseline; check that both are the same person's"
    ),
    # Drift is taken out, but no scanner drifts by 2% along every axis.
    "icv_change_percent": at_most(
        6, 15, "the head's size is not the baseline's; check both voxel sizes"
    ),
    "mismatch": at_most(0.05, 0.1, "it differs much from the baseline; look for artefacts"),
    "followup/least_jacobian": at_least(0.1, 0, f"the change is extreme; {LOOK}"),
    "pet/t1_fit": at_least(
        0.55, 0.35, "it fits the T1 poorly; check that it is this person's FDG scan"
    ),
    "stretch_gain": at_most(
        0.03, 0.055, "its brain has another shape than the T1's; check whose scan it is"
    ),
    "mirror_ratio": at_most(
        0.9, 0.9, "its mirror image fits the T1 as well; check whose scan it is"
    ),
    "reference_coverage": at_least(0.95, 0.8, f"{CUT} the reference; see pet.reference"),
    "pet/regions_in_view": at_least(90, 45, f"{CUT} regions, which are n/a"),
    "bold/t1_fit": at_least(
        0.45, 0.4, "it fits the T1 poorly; check that both are the same person's"
    ),
    "bold/regions_in_view": at_least(
        110, 70, "regions are out of view or without signal, and are n/a"
    ),
    "degrees_of_freedom": at_least(
        15, 10, "too little is left; widen the band or lower fmri.motion_terms"
    ),
}
