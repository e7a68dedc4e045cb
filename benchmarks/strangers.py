"""How well a scan fits its own person's T1, and other people's: the ground for the QC limits."""

import numpy as np
import pandas as pd
from common import Bench, show

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.tracers import FDG
from mcnet.errors import ScanError
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.fmri import bold
from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.registration.to_t1 import coregister, mirror_ratio
from mcnet.imaging.scan import RawScan
from mcnet.paths import T1Files
from mcnet.qc.limits import LIMITS
from mcnet.qc.status import Status

bench = Bench(__doc__)
output, rng = bench.open_heads(), np.random.default_rng(0)
people = sorted(path.name for path in bench.heads.glob("sub-*"))
anatomies = {
    person: Anatomy.load(output / files.labels, output / files.tissues, AAL).cropped()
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
    limit, *look = (
        ("bold/t1_fit", bold.CONTRAST, bold.BLUR_MM)
        if "BOLD" in kind
        else ("pet/t1_fit", FDG.contrast, FDG.blur_mm)
    )
    for person, anatomy in anatomies.items():
        fit, status, is_used = coregister(image, anatomy.tissues, *look), Status(), True
        try:
            if "BOLD" not in kind:
                status.judge("stretch_gain", fit.stretch_gain)
            status.judge(limit, fit.correlation)
            if fit.correlation < LIMITS[limit].usual[0]:
                status.judge("mirror_ratio", mirror_ratio(fit, image, anatomy.tissues, *look))
        except ScanError:
            is_used = False
        rows.append((kind, person == owner, fit.correlation, fit.stretch_gain, is_used))
groups = pd.DataFrame(rows, columns=["scan", "own", "fit", "gain", "used"]).groupby(["scan", "own"])
figures = groups.agg({"fit": ["min", "max"], "gain": ["min", "max"], "used": ["sum", "size"]})
show("Against the own T1 and others'", figures.reset_index())
