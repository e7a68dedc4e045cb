"""How well a scan fits its own person's T1, and other people's: the ground for the QC limits."""

import numpy as np
import pandas as pd
from common import Bench, show

from mcnet.errors import ScanError
from mcnet.imaging.anatomy import Anatomy
from mcnet.imaging.coregister import BOLD_CONTRAST, FDG_CONTRAST, coregister
from mcnet.imaging.image import FWHM_PER_SIGMA, Image
from mcnet.imaging.scan import RawScan
from mcnet.jobs import bold_signals, pet_uptake
from mcnet.jobs.coregistration import judge_fit
from mcnet.paths import T1Files
from mcnet.status import Status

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
    job, contrast = (bold_signals, BOLD_CONTRAST) if "BOLD" in kind else (pet_uptake, FDG_CONTRAST)
    for person, anatomy in anatomies.items():
        fit, is_used = coregister(image, anatomy, contrast, job.BLUR_MM), True
        try:
            if job is pet_uptake:
                Status().judge(job.SHAPE, fit.stretch_gain)
            judge_fit(Status(), job.FIT, fit, image, anatomy, contrast, job.BLUR_MM)
        except ScanError:
            is_used = False
        rows.append((kind, person == owner, fit.correlation, fit.stretch_gain, is_used))
groups = pd.DataFrame(rows, columns=["scan", "own", "fit", "gain", "used"]).groupby(["scan", "own"])
figures = groups.agg({"fit": ["min", "max"], "gain": ["min", "max"], "used": ["sum", "size"]})
show("Against the own T1 and others'", figures.reset_index())
