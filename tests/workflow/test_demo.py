"""The demo, run as the README says, against what was planted in it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.standard_volumes import HIPPOCAMPI
from mcnet.imaging.image import Image
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("demo")
KEY = ["participant_id", "session_id"]


def changes(demo, table, column):
    """The measured and the planted log change over three years, by person and region."""
    truth = read_own_table(demo / "sourcedata/demo/sourcedata/truth.tsv")
    planted = truth.pivot(index=KEY, columns="region", values=column)
    measured = read_own_table(demo / "features" / table).set_index(KEY)[AAL.cerebral]
    logs = (np.log(each) for each in (measured, planted.reindex_like(measured)))
    return [(x.xs("ses-M036", level=1) - x.xs("ses-M000", level=1)).dropna() for x in logs]


def test_every_scan_passes(demo):
    scans = read_own_table(demo / "qc/scans.tsv")
    assert len(scans) == len(list(demo.glob("sourcedata/demo/sub-*/*/*/*.nii.gz")))
    assert set(scans["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("table", "column", "region"),
    [("mri.tsv", "grey_left", "Hippocampus"), ("pet.tsv", "uptake_left", "Precuneus")],
)
def test_measured_change_follows_the_planted_on_the_right_side(demo, table, column, region):
    measured, planted = changes(demo, table, column)
    struck = planted.columns[planted.min() < -0.02]
    assert measured[struck].stack().corr(planted[struck].stack()) > 0.85
    assert measured.drop(columns=struck).stack().abs().median() < 0.01
    seen, true = (each[f"{region}_L"] - each[f"{region}_R"] for each in (measured, planted))
    lopsided = true.abs() > 0.03
    assert set(np.sign(true[lopsided])) == {-1, 1}
    assert (seen / true)[lopsided].between(0.4, 1.6).all()


def test_the_files_are_those_of_the_checked_in_list(demo):
    names = {
        re.sub(r"sub-\d+", "sub-X", re.sub(r"ses-M\d+", "ses-Y", str(path.relative_to(demo))))
        for path in demo.rglob("*.*")
        if path.is_file() and not re.match(r"\.|logs|sourcedata", str(path.relative_to(demo)))
    }
    assert sorted(names) == Path(__file__).with_name("demo_files.txt").read_text().split()


def test_without_weights_only_the_hippocampi_are_missing_and_one_line_says_why(demo, snakemake):
    volumes = read_own_table(demo / "features/volumes.tsv")
    assert list(volumes.columns[volumes.isna().any()]) == HIPPOCAMPI
    assert volumes[HIPPOCAMPI].isna().all(axis=None)
    said = snakemake(demo, "--forcerun", "report")
    (line,) = (line for line in said.splitlines() if "hippodeep" in line)
    assert "n/a" in line and "hd_bet_weights=" in line


def test_the_output_is_valid_bids(demo):
    validator = Path(sys.executable).with_name("bids-validator-deno")
    if not validator.exists():
        pytest.skip("bids-validator-deno is not installed")
    result = subprocess.run([validator, demo, "--ignoreWarnings"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("raw", "transform", "made"),
    [
        ("M000/anat/*", "M000/anat/*from-T1w_to-ACPC*", "M000/anat/*space-ACPC_T1w.nii.gz"),
        ("M036/anat/*", "M036/anat/*from-T1w_to-baseline*", "M036/anat/*preproc_T1w.nii.gz"),
        ("M000/pet/*", "M000/pet/*from-pet_to-ACPC*", "M000/pet/*space-ACPC_pet.nii.gz"),
        ("M036/pet/*", "M036/pet/*from-pet_to-ACPC*", "M036/pet/*space-ACPC_pet.nii.gz"),
    ],
)
def test_ants_applies_a_transform_as_its_name_says(demo, raw, transform, made):
    import ants

    def find(pattern, folder=demo):
        return str(next(folder.glob(f"sub-01/ses-{pattern}")))

    fixed = ants.image_read(find("M000/anat/*space-ACPC_T1w.nii.gz"))
    moving = ants.image_read(find(raw, demo / "sourcedata/demo"))
    moved = ants.apply_transforms(fixed, moving, [find(transform)]).numpy()
    ours = ants.apply_transforms(fixed, ants.image_read(find(made)), []).numpy()
    tissues = Image.load(Path(find("M000/anat/*space-ACPC_probseg.nii.gz"))).data
    inside = tissues.sum(axis=-1) > 0.5
    assert np.corrcoef(moved[inside], ours[inside])[0, 1] > 0.9
    contrast = [0, 1, 0.3] if "pet" in raw else [0, 0.6, 1]
    assert np.corrcoef(moved[inside], tissues[inside] @ contrast)[0, 1] > 0.6


def test_the_fmri_features(demo):
    series = read_own_table(demo / "features/timeseries/sub-01_ses-M000.tsv")
    assert list(series) == AAL.regions
    assert np.load(demo / "features/dfc/sub-01_ses-M000.npy").shape == (34, 6670)


@pytest.mark.parametrize(("model", "people"), [("mcnet", 6), ("bilstm", 8)])
def test_everyone_labelled_is_predicted_once(demo, model, people):
    predictions = pd.read_csv(demo / "models" / model / "predictions.tsv", sep="\t")
    assert len(predictions) == predictions["participant_id"].nunique() == people
    assert predictions["probability"].between(0, 1).all()


def test_the_report_says_what_it_is(demo):
    page = (demo / "report.html").read_text()
    assert "Simulated data" in page and "too few people to judge a model" in page


def test_the_links_to_a_person_and_back(demo, page):
    page.goto((demo / "report.html").as_uri())
    page.fill("#filter", "sub-03")
    page.click("#scans a")
    assert page.inner_text("h1") == "sub-03"
    for picture in page.locator("img").all():
        picture.scroll_into_view_if_needed()
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 1000
    assert page.locator("img").count() == len(list(demo.glob("qc/pictures/sub-03_*")))
    page.click("text=Back to the report")
    assert page.inner_text("h1") == "mcnet report"


def test_a_second_call_does_nothing(demo, snakemake):
    assert "Nothing to be done" in snakemake(demo)
