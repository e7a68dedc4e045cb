"""Each change to the finished demo, against exactly the jobs that Snakemake then plans."""

import json
import os
import re
import shutil
from base64 import urlsafe_b64encode
from collections import Counter

import nibabel as nib
import numpy as np
import pytest

from mcnet import paths
from mcnet.paths import PIPELINE
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("demo")

T1 = ["t1_acpc", "t1_n4", "t1_skullstrip", "t1_register", "t1_segment"]
T1 += ["t1_hippocampus", "t1_volumes"]
FOLLOWUP = ["followup_align", "followup_change", "followup_volumes"]
PET, BOLD = ["pet_register", "pet_uptake"], ["bold_register", "bold_signals"]
MCNET = ["mcnet_round"] * 3 + ["mcnet_model"]
RISK = ["risk_round"] * 3 + ["risk_model"]
BILSTM = ["bilstm_round"] * 3 + ["bilstm_model"]
SERIES = ["timeseries", "connectivity", *BILSTM]
NEW_MRI = ["mri_table", "qc_table", "clinical_table", *MCNET, *BILSTM, *RISK]


@pytest.fixture
def study(demo):
    """The demo's input, which is put back as it was."""
    folder, kept = demo / "sourcedata" / "demo", demo / "sourcedata" / "kept"
    folder.rename(kept)
    shutil.copytree(kept, folder)
    yield folder
    shutil.rmtree(folder)
    kept.rename(folder)


@pytest.fixture
def planned(demo, snakemake, tmp_path):
    def plan(settings=None, checkout=PIPELINE):
        (tmp_path / "settings.json").write_text(json.dumps(settings or {}))
        said = snakemake(demo, "-n", "--configfile", tmp_path / "settings.json", checkout=checkout)
        return Counter(re.findall(r"^ *(?:local)?rule (\w+):", said, re.MULTILINE)) - Counter(
            ["all", "report", "bids_sidecars"]
        )

    return plan


def copy_t1(study, person, session):
    (folder := study / person / session / "anat").mkdir(parents=True)
    image = nib.load(next(study.glob("sub-01/ses-M000/anat/*")))
    mirrored = nib.Nifti1Image(image.get_fdata()[::-1], image.affine)  # a true copy is refused
    mirrored.to_filename(folder / f"{person}_{session}_T1w.nii.gz")


def test_a_new_visit(study, planned):
    copy_t1(study, "sub-01", "ses-M048")
    assert planned() == Counter(FOLLOWUP + NEW_MRI)


def test_a_new_person(study, planned):
    copy_t1(study, "sub-99", "ses-M000")
    assert planned() == Counter(T1 + NEW_MRI)


def test_a_removed_person(study, planned):
    shutil.rmtree(study / "sub-01")
    assert planned() == Counter([*NEW_MRI, "pet_table", "timeseries", "connectivity"])


def test_an_input_that_lacks_most_people_deletes_nobody(study, planned):
    for number in range(2, 9):
        shutil.rmtree(study / f"sub-{number:02d}")
    with pytest.raises(AssertionError, match="lacks 7 of the 10 people"):
        planned()


def test_a_scan_with_another_time_and_then_with_only_other_content(study, planned):
    before = (scan := next(study.glob("sub-03/ses-M036/anat/*"))).stat()
    os.utime(scan, (1e9, 1e9))
    assert planned() == Counter()
    scan.write_bytes(scan.read_bytes()[:-1] + b"!")
    os.utime(scan, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert planned() == Counter([*FOLLOWUP, "mri_table", "qc_table", *MCNET, *RISK])


def test_an_edited_diagnosis(study, planned):
    table = study / "sub-03" / "sub-03_sessions.tsv"
    table.write_text(table.read_text().replace("36\tCN", "36\tMCI"))
    assert planned() == Counter(["clinical_table", *MCNET, *BILSTM, *RISK])


@pytest.mark.parametrize(
    ("settings", "jobs"),
    [
        (
            {"pet": {"reference": "global"}},
            ["pet_uptake"] * 15
            + ["pet_table", "qc_table", "provenance", *MCNET, *RISK, "bilstm_model"],
        ),
        (
            {"dfc": {"window_s": 60}},
            [*SERIES, "qc_table", "provenance", "mcnet_model", "risk_model"],
        ),
        ({"risk": {"thresholds": [0.3]}}, RISK),
        ({"mcnet": {"learning_rate": 0.01}}, MCNET),
        ({"mcnet": {"dropout": 0.5, "input_dropout": 0.1}}, MCNET),  # the defaults, swapped
        ({"device": "cpu"}, []),
    ],
)
def test_a_setting(planned, settings, jobs):
    assert planned(settings) == Counter(jobs)


def test_what_a_killed_run_was_writing(demo, planned):
    marker = demo / ".snakemake/incomplete" / urlsafe_b64encode(b"features/pet.tsv").decode()
    marker.write_text("{}")
    try:
        assert planned() == Counter(["pet_table", *MCNET, *RISK])
    finally:
        marker.unlink()


def test_another_skull_stripper_keeps_the_steps_before_it(planned):
    jobs = planned({"brain_extraction": "hd-bet"})
    assert jobs["t1_skullstrip"] == jobs["t1_volumes"] == 10
    assert jobs["t1_acpc"] == jobs["t1_n4"] == jobs["bold_motion"] == 0


def test_weights_that_come_later_redo_only_the_last_steps(demo, planned, weights_folder):
    try:
        jobs = planned({"hd_bet_weights": str(weights_folder)})
    finally:
        (demo / paths.HIPPODEEP).unlink()
    assert jobs["t1_hippocampus"] == jobs["t1_volumes"] == 10
    assert jobs["t1_skullstrip"] == jobs["t1_segment"] == 0


@pytest.fixture
def checkout(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("mcnet", "workflow", "envs", "profiles"):
        shutil.copytree(PIPELINE / name, checkout / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(PIPELINE / name, checkout)
    return checkout


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_an_edit_to_the_launcher_or_a_new_setting_reruns_nothing(planned, checkout):
    edit(checkout / "mcnet/orchestration/launcher.py", "def _split(", "X = 1\ndef _split(")
    edit(checkout / "mcnet/settings.py", "    seed:", "    new: int = 1\n    seed:")
    assert planned(checkout=checkout) == Counter()


def test_a_new_limit_reruns_only_the_scans_that_it_fails(demo, planned, checkout):
    limits = checkout / "mcnet/qc/limits.py"
    edit(limits, '"template_fit": at_least(0.55, 0.4,', '"template_fit": at_least(0.99, 0.41,')
    assert planned(checkout=checkout) == Counter(["qc_table"])
    fits = read_own_table(demo / paths.QC)["template_fit"].nsmallest(2)
    edit(limits, "(0.99, 0.41,", f"(0.99, {fits.mean()},")
    jobs = planned(checkout=checkout)
    assert (jobs["t1_skullstrip"], jobs["t1_register"]) == (0, 1)


def test_a_new_atlas_repeats_no_registration(planned, checkout):
    edit(checkout / "mcnet/catalogue/atlases.py", "range(91, 109)", "range(91, 117)")
    shutil.copy(checkout / "mcnet/data/aal.nii.gz", checkout / "mcnet/data/another_atlas.nii.gz")
    of_scans = {rule for rule in planned(checkout=checkout) if rule in T1 + FOLLOWUP + PET + BOLD}
    assert of_scans == {"t1_volumes", "followup_volumes", "pet_uptake", "bold_signals"}


def test_an_edit_to_a_comment_and_then_to_the_segmentation(planned, checkout):
    module = checkout / "mcnet" / "imaging" / "t1" / "tissue.py"
    module.write_text("# A remark.\n" + module.read_text().replace('"""Fluid', '"""The fluid'))
    assert planned(checkout=checkout) == Counter()

    module.write_text(module.read_text() + "PRIOR_WEIGHT = 0.4\n")
    scans = dict.fromkeys(T1[-3:], 10) | dict.fromkeys(PET, 15) | dict.fromkeys(BOLD, 8)
    tables = Counter(["mri_table", "pet_table", "qc_table", *SERIES, *MCNET, *RISK])
    assert planned(checkout=checkout) == tables + Counter(scans | dict.fromkeys(FOLLOWUP, 20))


def test_a_copy_with_an_edited_mask_and_without_a_person(demo, snakemake, tmp_path):
    copy = shutil.copytree(demo, tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(copy / ".snakemake")
    assert "Nothing to be done" in snakemake(copy)

    mask = copy / paths.T1Files("sub-02", "ses-M000").mask
    inside = (nifti := nib.load(mask)).get_fdata() > 0
    inside[:, :, np.nonzero(inside)[2].max() - 8 :] = False
    nib.Nifti1Image(inside * np.int16(255), nifti.affine).to_filename(mask)
    edited = mask.read_bytes()
    for gone in ("sub-01", "sub-02/ses-M012", "sub-02/ses-M036"):
        shutil.rmtree(copy / paths.DEMO_INPUT / gone)
    (mine := copy / "sub-01/ses-M000/notes.txt").touch()
    snakemake(copy, "features")

    def row(output):
        scans = read_own_table(output / paths.QC).set_index(
            ["participant_id", "session_id", "modality"]
        )
        return scans.sort_index().loc["sub-02", "ses-M000", "T1w"]

    assert mask.read_bytes() == edited and "edited by hand" in row(copy)["note"]
    voxel_ml = np.prod(nifti.header.get_zooms()) / 1000
    assert row(copy)["mask_ml"] == pytest.approx(inside.sum() * voxel_ml, abs=0.01)
    assert row(copy)["mask_ml"] < row(demo)["mask_ml"]
    left = [file for file in copy.rglob("*sub-01*") if file.is_file()]
    assert not [file for file in left if ".snakemake" not in file.parts] and mine.exists()
    assert not (copy / "sub-02/ses-M036").exists()

    snakemake(copy, str(mask.relative_to(copy)), "--force", "--directory", copy)
    assert mask.read_bytes() == edited
