"""How well a scan fits its own person's T1, and other people's: the ground for the QC limits."""

import numpy as np
import pandas as pd
from common import Bench, show

from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.coregister import BOLD_CONTRAST, FDG_CONTRAST, coregister
from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.scan import RawScan
from mcnet.jobs import bold_signals, pet_uptake
from mcnet.paths import T1Files

bench = Bench(__doc__)
output, rng = bench.open_heads(), np.random.default_rng(0)
people = sorted(path.name for path in bench.heads.glob("sub-*"))
anatomies = {
    person: Anatomy.load(output / files.labels, output / files.tissues).cropped(16)
    for person in people
    for files in [T1Files(person, "ses-01")]
}


def simulated_pet(anatomy: Anatomy) -> Image:
    """At 8 mm resolution, with 10% noise."""
    uptake = anatomy.labels.like(anatomy.tissues.data @ np.float32([0, 1, 0.25]))
    uptake = uptake.smoothed(8 / FWHM_PER_SIGMA).thinned(2)
    grain = uptake.like(rng.standard_normal(uptake.shape, np.float32)).smoothed(2).data
    return uptake.like(uptake.data + 0.1 * np.sqrt(uptake.data + 0.01) * grain / grain.std())


def stored(pattern: str) -> Image:
    return RawScan(next(bench.data.glob(pattern))).frame(0)


scans = [
    ("FDG template", "sub-myconnectome", stored("open-heads/*/pet/*_pet.nii.gz")),
    ("real PET", None, stored("pet/cmtk_pat001_pet.nii.gz")),
    ("real BOLD", "sub-forrest", stored("open-heads/*/func/*_bold.nii.gz")),
    *(("simulated PET", each, simulated_pet(anatomies[each])) for each in people[::6]),
]
rows = []
for kind, owner, image in scans:
    contrast, blur_mm = (
        (BOLD_CONTRAST, bold_signals.BLUR_MM)
        if "BOLD" in kind
        else (FDG_CONTRAST, pet_uptake.BLUR_MM)
    )
    for person, anatomy in anatomies.items():
        fit = coregister(image, anatomy, contrast, blur_mm)
        rows.append((kind, person == owner, fit.correlation, fit.stretch_gain))
table = pd.DataFrame(rows, columns=["scan", "own", "t1_fit", "stretch_gain"])
groups = table.groupby(["scan", "own"])
figures = groups.agg(["min", "max"]).set_axis(["least fit", "most", "least gain", "most"], axis=1)
show("Against the own T1 and others'", figures.assign(pairs=groups.size()).reset_index())
passed = (table["t1_fit"] >= pet_uptake.FIT.usable[0]) & (
    table["stretch_gain"] <= pet_uptake.SHAPE.usable[1]
)
show(
    "Other people's PETs that do not fail",
    table[passed & ~table["own"] & (table["scan"] != "real BOLD")],
)
