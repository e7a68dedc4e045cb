"""A real, skull-stripped brain with manual labels, and its rescan of some days later."""

import numpy as np
import pytest

from mcnet.catalogue.atlases import AAL
from mcnet.catalogue.standard_volumes import HIPPOCAMPI
from mcnet.imaging.image import Image
from mcnet.imaging.registration.transforms import load_linear
from mcnet.paths import T1Files
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("real")


@pytest.fixture(scope="module")
def output(tmp_path_factory, real_data, weights_folder, mcnet):
    folder, scans = tmp_path_factory.mktemp("rescan"), real_data.resolve() / "labelled"
    (folder / "scans.csv").write_text(
        "participant_id,session_id,modality,path\n"
        f"1,M000,T1,{scans}/1005_T1w.nii.gz\n1,M001,T1,{scans}/1025_T1w.nii.gz\n"
    )
    options = ["--cores", "1", "--config", f"hd_bet_weights={weights_folder}"]
    mcnet("run", "scans.csv", "out", "features", *options, cwd=folder)
    return folder / "out"


def test_both_pass_and_have_all_but_an_intracranial_volume(output):
    assert list(read_own_table(output / "qc/scans.tsv")["status"]) == ["ok", "ok"]
    missing = read_own_table(output / "features/volumes.tsv").isna().sum()
    assert missing[missing > 0].to_dict() == {"icv_mm3": 2}


def test_nothing_has_changed(output):
    regions = read_own_table(output / "features/mri.tsv")[AAL.cerebral].pct_change().iloc[1]
    assert regions.abs().median() < 0.005 and regions.abs().max() < 0.05
    assert abs(regions.mean()) < 0.004
    hippocampi = read_own_table(output / "features/volumes.tsv")[HIPPOCAMPI].pct_change().iloc[1]
    assert hippocampi.abs().max() < 0.012


def test_each_hippocampus_lies_where_it_was_drawn(output, real_data):
    files = T1Files("sub-1", "ses-M000")
    labels = Image.load(real_data / "labelled" / "1005_labels.nii.gz")
    to_acpc = np.linalg.inv(load_linear(output / files.rigid))
    found = Image.load(output / files.hippocampus).resampled(labels, to_acpc).data > 0.5
    manual = np.isin(labels.data, (47, 48))
    assert 2 * (found & manual).sum() / (found.sum() + manual.sum()) > 0.78
