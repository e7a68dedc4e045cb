"""What may be sent around holds no patient's name and no date."""

import shutil

import pytest

from mcnet.study.privacy import shown_path
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("demo")
NAME = "Smith_John_1941-03-02"


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("sub-01/ses-M000/anat/sub-01_ses-M000_run-2_T1w.nii.gz", None),
        (f"sub-01/anat/{NAME}_T1w.nii.gz", "sub-01/anat/….nii.gz"),
        (f"sub-01/anat/sub-01_{NAME}.nii", "sub-01/anat/….nii"),
        ("sub-01/anat/sub-01_Smith.John.nii", "sub-01/anat/….nii"),
        ("002_S_0295/Localizer/2006-04-18_08_20_30.0/I45108", "002_S_0295/…/…/I45108"),
    ],
)
def test_only_labels_are_shown(path, shown):
    assert shown_path(path) == (shown or path)


def test_no_file_name_reaches_a_table_or_a_page(demo, tmp_path, mcnet):
    rows = ["id,date,modality,path"]
    for number, (person, kind) in enumerate([(1, "T1"), (1, "T1"), (2, "T1"), (1, "CT")]):
        (file := tmp_path / f"{NAME}_{number}.nii.gz").write_text("damaged")
        rows.append(f"{person},2020-05-17,{kind},{file.name}")
    shutil.copy(
        next(demo.glob("sourcedata/demo/sub-01/ses-M000/anat/*")), tmp_path / f"{NAME}_0.nii.gz"
    )
    (tmp_path / "list.csv").write_text("\n".join(rows))
    options = ["--config", "brain_extraction=deepbet", "t1.voxel_mm=2", "t1.warp_mm=4"]
    mcnet("run", "list.csv", "out", *options, cwd=tmp_path)
    for pattern in ("**/*.tsv", "**/*.html", "[fm]*/**/*.json"):
        for file in (tmp_path / "out").glob(pattern):
            assert not [word for word in ("Smith", "1941-", "2020-05") if word in file.read_text()]
    scans = read_own_table(tmp_path / "out/qc/scans.tsv").set_index("file")
    assert "damaged" in scans["reason"]["list.csv, line 4"]
