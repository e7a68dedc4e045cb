"""The demo's scans, written as users get them from ADNI and OASIS-3, and with faults among them."""

import json
import shutil
from datetime import date, timedelta

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

import mcnet as package
from mcnet.catalogue.atlases import AAL
from mcnet.features.clinical import clinical_table
from mcnet.learning.tasks.cohort import KEY, build_cohort
from mcnet.paths import PIPELINE
from mcnet.settings import load_settings
from mcnet.study.headers.sidecars import sidecar_beside
from mcnet.study.load import load_study
from mcnet.tables.own import read_own_table

pytestmark = pytest.mark.xdist_group("demo")
DESCRIPTIONS = {
    "T1w": "MPRAGE",
    "pet": "Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_Resolution",
    "bold": "Axial_rsfMRI__Eyes_Open__-phase_P_to_A",
}
AS_DEMO = ["--cores", "2", "--configfile", PIPELINE / "workflow" / "demo.yaml"]


def scans_of(demo):
    for path in sorted(demo.glob("sourcedata/demo/sub-*/*/*/*.nii.gz")):
        person, session, *_, kind = path.name.removesuffix(".nii.gz").split("_")
        yield int(person[4:]), round(int(session[5:]) * 30.44), kind, path


def diagnoses_of(demo):
    for path in sorted(demo.glob("sourcedata/demo/sub-*/*_sessions.tsv")):
        for row in read_own_table(path).itertuples():
            yield int(path.parent.name[4:]), round(row.months * 30.44), row.diagnosis


def write_adni(demo, root, people=range(99), as_dicom=None):
    """Everyone has the same dates, PET comes a week late, and the first RID has five digits."""

    def names(person, day):
        return f"012_S_{10001 if person == 1 else person:04d}", date(2011, 3, 4) + timedelta(day)

    for image, (person, day, kind, path) in enumerate(scans_of(demo)):
        rivals = {"T1w": ["MPRAGE_Repeat", "Localizer"], "pet": [f"AV45_{DESCRIPTIONS['pet']}"]}
        name, when = names(person, day + 7 * (kind == "pet"))
        for description in [DESCRIPTIONS[kind], *rivals.get(kind, [])] if person in people else ():
            folder = root / "ADNI" / name / description / f"{when}_08_20_30.0" / f"I{image}"
            folder.mkdir(parents=True)
            if description != DESCRIPTIONS[kind]:
                (folder / "other.nii").touch()
            elif as_dicom:
                as_dicom(folder, kind, nib.load(path))
            else:
                (folder / f"ADNI_{name}_Br_20200101_S1_I{image}.nii.gz").symlink_to(path)
    rows = []
    for person, day, diagnosis in diagnoses_of(demo):
        name, when = names(person, day + 12)  # the baseline MRI is from screening
        rows.append((int(name[6:]), "init", when, {"CN": 1, "MCI": 2, "AD": 3}[diagnosis]))
        rows.append((int(name[6:]), "tel", when + timedelta(60), 10))  # no diagnosis was made
    pd.DataFrame(rows, columns=["RID", "VISCODE", "EXAMDATE", "DIAGNOSIS"]).to_csv(
        root / "DXSUM.csv", index=False
    )
    return root / "ADNI", root / "DXSUM.csv"


def write_oasis(demo, root):
    for person, day, kind, path in scans_of(demo):
        name, days = f"OAS3{person:04d}", f"d{129 + day + 7 * (kind == 'pet'):04d}"
        suffix = {"T1w": "run-01_T1w", "pet": "acq-FDG_pet", "bold": "task-rest_bold"}[kind]
        folder = (
            root / "scans" / f"{name}_{'FDG' if kind == 'pet' else 'MR'}_{days}" / kind / "NIFTI"
        )
        folder.mkdir(parents=True)
        (folder / f"sub-{name}_sess-{days}_{suffix}.nii.gz").symlink_to(path)
        (folder / f"sub-{name}_sess-{days}_{suffix}.json").write_text(
            json.dumps({"RepetitionTime": 3})
        )
    rating = {"CN": 0, "MCI": 0.5, "AD": 1}
    rows = [
        (f"OAS3{p:04d}", 100 + day, rating[diagnosis]) for p, day, diagnosis in diagnoses_of(demo)
    ]
    pd.DataFrame(rows, columns=["OASISID", "days_to_visit", "CDRTOT"]).to_csv(
        root / "cdr.csv", index=False
    )
    return root / "scans", root / "cdr.csv"


def what_mcnet_would_see(source, clinical=None):
    """Each person's group and which very file stands at each visit, in the order of their T1s."""
    settings = load_settings({"clinical": clinical and str(clinical)})
    study = load_study(source, settings)
    mri, pet = (
        pd.DataFrame(
            [
                (s.participant, s.session, source.joinpath(s.path).stat().st_ino)
                for s in study.used(kind)
            ],
            columns=[*KEY, "file"],
        )
        for kind in ("T1w", "pet")
    )
    cohort = build_cohort({"mri": mri, "pet": pet}, clinical_table(study), settings)
    files = np.nan_to_num(np.hstack([cohort.views["mri"], cohort.views["pet"]])[..., 0]).tolist()
    return sorted(zip(files, cohort.people["group"], strict=True)), len(study.used("bold"))


@pytest.mark.parametrize("write", [write_adni, write_oasis])
def test_every_source_gives_the_same_people_visits_and_labels(demo, tmp_path, write):
    assert what_mcnet_would_see(*write(demo, tmp_path)) == what_mcnet_would_see(
        demo / "sourcedata/demo"
    )


def test_check_lists_every_file_that_is_not_used(demo, tmp_path, mcnet):
    source, clinical = write_adni(demo, tmp_path)
    said = mcnet("check", source, "--config", f"clinical={clinical}").stdout
    assert all(str(path.relative_to(source)) in said for path in source.rglob("other.nii"))
    assert "its tracer is AV45" in said and "core-hours" in said
    assert [line.split()[:2] for line in said.splitlines()[2:6]] == [
        ["CN", "3"],
        ["sMCI", "3"],
        ["pMCI", "3"],
        ["AD", "1"],
    ]


def assert_like_the_first_person_of(demo, output):
    for name in ("mri.tsv", "pet.tsv"):
        found, expected = (read_own_table(each / "features" / name) for each in (output, demo))
        expected = expected.query("participant_id == 'sub-01'")
        np.testing.assert_allclose(found[AAL.cerebral], expected[AAL.cerebral], rtol=0.005)
    found, expected = (np.load(min(each.glob("features/dfc/*.npy"))) for each in (output, demo))
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_raw_dicom_gives_the_same_features_and_bad_scans_block_nothing(
    demo, tmp_path, mcnet, write_dicom, dose
):
    def as_dicom(folder, kind, image):
        data = image.get_fdata()
        if kind != "pet":
            write_dicom(folder, data, image.affine, RepetitionTime=3000)
            return
        # As from the scanner: six frames from minute 30, and an uncorrected twin that comes later.
        timing = {
            "ActualFrameDuration": 300_000,
            "AcquisitionTime": lambda n, _: f"10{30 + 5 * n}00",
        }
        person, day = folder.parents[2], folder.parent.name
        for place, corrections in (("I8", ["DECY", "ATTN"]), ("I9", ["DECY"])):
            frames = np.stack([data if "ATTN" in corrections else data[::-1]] * 6, axis=-1)
            tags = dose("F-18", ("C-B1031", "")) | timing | {"CorrectedImage": corrections}
            write_dicom(person / "ADNI_Brain_PET__Raw" / day / place, frames, image.affine, **tags)

    root = tmp_path / 'it\'s a "study", $HOME'
    source, clinical = write_adni(demo, root, people=[1], as_dicom=as_dicom)
    t1 = next(demo.glob("sourcedata/demo/sub-02/ses-M000/anat/*"))

    def place(person, kind, year=2011):
        (folder := source / person / DESCRIPTIONS[kind] / f"{year}-01-01_00_00_00.0" / "I1").mkdir(
            parents=True
        )
        return folder / "scan.nii.gz"

    place("012_S_0002", "T1w").write_bytes(t1.read_bytes()[:50000])
    shutil.copy(t1, place("012_S_0002", "T1w", 2012))
    nib.Nifti1Image(np.zeros((90, 90, 90), "f4"), np.diag([2, 2, 2, 1])).to_filename(
        place("012_S_0003", "T1w")
    )
    shutil.copy(t1, place("012_S_0004", "pet"))
    (source / "012_S_0004" / DESCRIPTIONS["pet"]).rename(source / "012_S_0004" / "Raw_FDG")
    gapped = write_dicom(
        place("012_S_0005", "T1w").parent, nib.load(t1).dataobj, nib.load(t1).affine
    )
    (gapped / "00040.dcm").unlink()
    mcnet("run", source, root / "out", *AS_DEMO, "--config", f"clinical={clinical}")

    assert_like_the_first_person_of(demo, root / "out")
    reasons = read_own_table(root / "out/qc/scans.tsv").query(
        "participant_id.str.contains('S000')"
    )["reason"]
    for cause in (
        "truncated",
        "its baseline T1 failed",
        "blank",
        "no T1 within",
        "slices of its DICOM",
    ):
        assert reasons.str.contains(cause).any(), cause


def test_oasis_gives_the_same_features_with_dynamic_pet_and_a_spare_t1(demo, tmp_path, mcnet):
    source, clinical = write_oasis(demo, tmp_path)
    for folder in source.glob("OAS3*"):
        if not folder.name.startswith("OAS30001"):
            shutil.rmtree(folder)
    for path in source.glob("*FDG*/*/*/*.nii.gz"):
        late = nib.load(path)
        frames = np.stack([late.get_fdata()[::-1], late.get_fdata(), late.get_fdata()], axis=-1)
        path.unlink()
        nib.Nifti1Image(frames, late.affine).to_filename(path)
        times = {"Labels": ["frameStart", "frameEnd"], "Units": ["s", "s"]}
        times["Values"] = [[0, 1800], [1800, 2700], [2700, 3600]]
        sidecar_beside(path).write_text(json.dumps({"Time": {"FrameTimes": times}}))
    for path in list(source.glob("*/T1w/*/*.nii.gz")):  # its header is sound, so it is tried first
        cut = path.with_name(path.name.replace("run-01", "run-02"))
        cut.write_bytes(path.read_bytes()[:50000])
    mcnet("run", source, tmp_path / "out", "features", *AS_DEMO, "--config", f"clinical={clinical}")

    assert_like_the_first_person_of(demo, tmp_path / "out")
    scans = read_own_table(tmp_path / "out/qc/scans.tsv")
    is_cut = scans["file"].str.contains("run-02")
    assert scans["reason"][is_cut].str.contains("truncated").all()
    assert is_cut.sum() >= 2 and (scans["status"][~is_cut] == "ok").all()


def test_one_t1_and_pet_are_predicted_as_their_features_are(demo, tmp_path):
    t1, pet = (
        next(demo.glob(f"sourcedata/demo/sub-02/ses-M000/{kind}/*")) for kind in ("anat", "pet")
    )
    (row,) = package.predict(demo / "models/mcnet", t1, pet).itertuples()
    expected = package.predict(demo / "models/mcnet", demo / "features").set_index("participant_id")
    assert row.probability == pytest.approx(expected["probability"]["sub-02"], abs=1e-6)
    assert (row.participant_id, row.inputs) == ("sub-02", "MRI and PET")


def test_the_risk_from_one_t1_and_an_age(demo):
    t1 = next(demo.glob("sourcedata/demo/sub-02/ses-M000/anat/*"))
    clinical = pd.DataFrame({"participant_id": ["sub-02"], "age": 70})
    (row,) = package.predict(demo / "models/risk", t1, clinical=clinical).itertuples()
    assert row.inputs == "age, MRI, volumes" and row.as_of_months == 0
    assert 0 <= row.risk_1y <= row.risk_3y <= 1 and np.isnan(row.risk_5y)


def test_a_run_in_which_everything_fails_fails(tmp_path, mcnet):
    (folder := tmp_path / "in/sub-01/anat").mkdir(parents=True)
    (folder / "sub-01_T1w.nii").write_text("not an image")
    said = mcnet("run", tmp_path / "in", tmp_path / "out", *AS_DEMO, fails=True).stderr
    assert "Every scan failed" in said[-600:] and "damaged" in said[-600:]


def test_measuring_from_python_gives_the_workflows_numbers(demo, tmp_path):
    person = demo / "sourcedata/demo/sub-02"
    t1, later, pet = (
        next(person.glob(x)) for x in ("ses-M000/anat/*", "ses-M036/anat/*", "ses-M000/pet/*")
    )
    (damaged := tmp_path / "damaged.nii").write_text("no image")
    settings = {"brain_extraction": "deepbet", "t1.voxel_mm": 2, "t1.warp_mm": 4}
    found = package.measure(t1, [damaged, later], pet, output=tmp_path / "out", **settings)

    assert list(found.qc["status"]) == ["ok", "failed", "ok"]
    assert list(found.images["labels"].notna()) == [True, False, True]
    for table, name, rows in (
        (found.regions, "mri", [0, 2]),
        (found.volumes, "volumes", [0, 2]),
        (found.pet, "pet", [0]),
    ):
        expected = read_own_table(demo / f"features/{name}.tsv")
        expected = expected.query(
            "participant_id == 'sub-02' and session_id in ('ses-M000', 'ses-M036')"
        )
        columns = expected.columns[2:]
        np.testing.assert_allclose(table.loc[rows, columns], expected[columns][: len(rows)])
