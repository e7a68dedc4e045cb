"""The stock recipe for a skull-stripped T1, whose own mask stands in for HD-BET's.

python benchmarks/stock_stripped.py T1W FOLDER
"""

import sys
import tempfile
from pathlib import Path

import ants
import numpy as np
import pandas as pd

from mcnet.paths import DATA

scan, folder = ants.image_read(sys.argv[1]), Path(sys.argv[2])
head, template_mask, atlas = (
    ants.image_read(str(DATA / f"{name}.nii.gz"))
    for name in ("colin27_head", "colin27_mask", "aal")
)
template = head * template_mask
with tempfile.TemporaryDirectory() as scratch:
    tempfile.tempdir = scratch
    rigid = ants.registration(template, scan, "Rigid")
    own_mask = ants.morphology(ants.threshold_image(scan, 1e-6, np.inf), "close", 1)
    mask = ants.apply_transforms(template, own_mask, rigid["fwdtransforms"], "nearestNeighbor")
    brain = ants.n4_bias_field_correction(rigid["warpedmovout"], mask) * mask
    warp = ants.registration(template, brain, "SyN")
    tissues = ants.atropos(a=brain, x=mask, i="Kmeans[3]", m="[0.1,1x1x1]", c="[5,0]")
    labels = ants.apply_transforms(
        brain, atlas, warp["invtransforms"], "genericLabel", whichtoinvert=[True, False]
    )
grey = tissues["probabilityimages"][1].numpy() * np.prod(brain.spacing)
volumes = np.bincount(labels.numpy().astype(int).ravel(), grey.ravel())[1:91]
folder.mkdir(parents=True, exist_ok=True)
pd.DataFrame({"region": range(1, 91), "gm_mm3": volumes}).to_csv(
    folder / "volumes.tsv", sep="\t", index=False
)
