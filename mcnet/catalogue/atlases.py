"""The atlases by which scans are summed up in regions."""

from dataclasses import dataclass
from pathlib import Path

from mcnet.paths import DATA


@dataclass(frozen=True)
class Atlas:
    """An image of labels in a template's space. Label `i` is the region `regions[i - 1]`."""

    name: str
    image: Path
    space: str
    regions: list[str]
    cerebral: list[str]  # the first regions, which alone reach the MRI and PET tables
    references: dict[str, range]  # the labels of each reference region for PET
    hippocampi: tuple[str, str]  # the regions that hold the left and the right one


_AAL_REGIONS = (DATA / "aal.txt").read_text().split()
AAL = Atlas(
    name="AAL",
    image=DATA / "aal.nii.gz",
    space="MNIColin27",
    regions=_AAL_REGIONS,
    cerebral=_AAL_REGIONS[:90],
    references={"cerebellum": range(91, 109), "global": range(1, 117)},  # no vermis, as is usual
    hippocampi=("Hippocampus_L", "Hippocampus_R"),
)
ATLASES = {AAL.name: AAL}
