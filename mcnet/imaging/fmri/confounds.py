"""Nuisance signals of a BOLD run, under fMRIPrep's column names."""

import contextlib
import os
import tempfile

os.environ["NIPYPE_NO_ET"] = "1"  # or importing nipype would contact a server

import nibabel as nib
import numpy as np
import pandas as pd
from nipype.algorithms import confounds

from mcnet.imaging.registration.motion import PARAMETERS

COMPONENTS = 5


def count_non_steady(means: np.ndarray) -> int:
    """Count the volumes at the start that are still too bright, from the volumes' means."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return int(confounds.is_outlier(means))


def motion_confounds(parameters: np.ndarray, non_steady: int) -> pd.DataFrame:
    """Expand motion parameters (volumes, 6), and add Power's framewise displacement in mm."""
    table = pd.DataFrame(parameters, columns=PARAMETERS)
    table = table.join(table.diff().add_suffix("_derivative1"))
    table = table.join((table**2).add_suffix("_power2"))
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        np.savetxt("motion.txt", parameters)  # SPM's order: millimetres, then radians
        interface = confounds.FramewiseDisplacement(in_file="motion.txt", parameter_source="SPM")
        steps = np.loadtxt(interface.run().outputs.out_file, skiprows=1, ndmin=1)
    table["framewise_displacement"] = [np.nan, *steps]
    for volume in range(non_steady):
        table[f"non_steady_state_outlier{volume:02d}"] = (table.index == volume).astype(int)
    return table


def tissue_confounds(
    white: np.ndarray, csf: np.ndarray, non_steady: int, repetition_time_s: float
) -> pd.DataFrame:
    """Reduce (volumes, voxels) signals to their means and aCompCor (Behzadi et al. 2007)."""
    voxels = np.hstack([white, csf])[non_steady:].T[:, None, None]
    mask = nib.Nifti1Image(np.ones(voxels.shape[:3], np.uint8), np.eye(4))
    components, _, _ = confounds.compute_noise_components(
        voxels, [mask], COMPONENTS, "cosine", period_cut=128, repetition_time=repetition_time_s
    )
    table = pd.DataFrame(np.pad(components, ((non_steady, 0), (0, 0))))
    table.columns = [f"a_comp_cor_{index:02d}" for index in table.columns]
    return table.assign(white_matter=white.mean(axis=1), csf=csf.mean(axis=1))
