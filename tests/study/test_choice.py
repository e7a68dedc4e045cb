"""Which scans are used, where that takes their headers, and what `mcnet check` foresees."""

import json
import shutil

import nibabel as nib
import numpy as np
import pytest

from mcnet.commands.foresight import foresee_failures
from mcnet.errors import InputError
from mcnet.settings import load_settings
from mcnet.study.headers.sidecars import sidecar_beside
from mcnet.study.load import load_study

RANDOM = np.random.default_rng(0)


def image(path, shape=(80, 80, 80), voxel_mm=(2, 2, 2), sidecar=None):
    """Without `voxel_mm`, it has no orientation."""
    path.parent.mkdir(parents=True, exist_ok=True)
    affine = voxel_mm and np.diag([*voxel_mm, 1.0])
    nib.Nifti1Image(RANDOM.integers(0, 255, shape, np.uint8), affine).to_filename(path)
    if sidecar:
        sidecar_beside(path).write_text(json.dumps(sidecar))
    return path


def bids(root, name, **options):
    """`name` is like '01 M0 run-1_T1w'."""
    person, session, rest = name.split()
    folder = root / f"sub-{person}" / f"ses-{session}" / "any"
    return image(folder / f"sub-{person}_ses-{session}_{rest}.nii", **options)


def adni(root, description, number=1):
    return root / "002_S_0295" / description / "2020-01-01_10_30_00.0" / f"I{number}"


def study(root, **overrides):
    return load_study(root, load_settings(overrides))


@pytest.mark.parametrize(
    ("rival", "options"),
    [
        ("acq-hippocampus_run-2_T1w", {"shape": (160, 160, 50), "voxel_mm": (1, 1, 1)}),
        ("run-2_T1w", {"voxel_mm": None}),
        ("run-2_T1w", {"voxel_mm": (2, 2, 4)}),
        ("echo-1_run-1_T1w", {}),
    ],
)
def test_the_good_whole_head_is_chosen_and_the_rival_is_its_spare(tmp_path, rival, options):
    good, other = bids(tmp_path, "01 M0 run-1_T1w"), bids(tmp_path, f"01 M0 {rival}", **options)
    found = study(tmp_path)
    assert [scan.path for scan in found.used("T1w")] == [str(good)]
    assert [scan.path for scan in found.spares()["sub-01_ses-M0"]] == [str(other)]


def test_a_copy_is_left_out_of_a_later_visit_and_of_both_people(tmp_path):
    scans = {
        name: bids(tmp_path, f"{name} T1w") for name in ("1 M0", "1 M6", "2 M0", "3 M0", "4 M0")
    }
    shutil.copy(scans["1 M0"], scans["1 M6"])
    nib.save(nib.load(scans["2 M0"]), scans["3 M0"].with_suffix(".nii.gz"))
    scans["3 M0"].unlink()
    almost = nib.load(scans["1 M0"], mmap=False).get_fdata()
    almost[40, 40, 70] += 1
    nib.Nifti1Image(almost, np.diag([2, 2, 2, 1])).to_filename(scans["4 M0"])
    found = study(tmp_path)
    assert [scan.name for scan in found.used("T1w")] == ["sub-1_ses-M0", "sub-4_ses-M0"]
    assert all("same scan as" in scan.left_out for scan in found.scans if scan.left_out)


def test_a_copy_in_another_format_is_flagged(tmp_path):
    first, second = bids(tmp_path, "1 M0 T1w"), bids(tmp_path, "2 M0 T1w")
    nib.save(nib.load(first), second.with_suffix(".mgz"))
    second.unlink()
    assert ["same scan as" in scan.warnings[0] for scan in study(tmp_path).used("T1w")] == [
        True
    ] * 2


def test_a_dicom_copy_with_new_identifiers_is_left_out(tmp_path, write_dicom):
    data = RANDOM.integers(0, 999, (9, 9, 9))
    for name, voxels in (("a", data), ("b", data), ("c", data + (np.arange(9) == 1))):
        write_dicom(tmp_path / name, voxels, np.eye(4))
    (tmp_path / "scans.csv").write_text("id,modality,path\na,T1,a\nb,T1,b\nc,T1,c\n")
    assert [scan.participant for scan in study(tmp_path).used("T1w")] == ["sub-c"]


@pytest.mark.parametrize(
    ("levels", "chosen", "flagged"),
    [
        (["avg iso", "avg iso"], ["8mm", "8mm"], 0),
        (["avg iso", "avg", "avg iso"], ["averaged"] * 3, 0),
        (["iso", "avg", "iso"], ["8mm", "averaged", "8mm"], 1),
        (["iso8", "iso6", "iso"], ["8mm", "6mm", "8mm"], 0),
    ],
)
def test_pet_is_of_the_level_that_the_cohort_shares(tmp_path, levels, chosen, flagged):
    for person, own in enumerate(levels):
        bids(tmp_path, f"{person} M0 T1w")
        for level in own.split():
            bids(tmp_path, f"{person} M0 trc-18FFDG_rec-coreg{level}_pet")
    used = study(tmp_path).used("pet")
    assert [scan.kind for scan in used] == chosen
    assert sum(bool(scan.warnings) for scan in used) == flagged
    assert len({s.sidecar.get("StudyFwhmMm", s.sidecar.get("FwhmMm")) for s in used}) == 1


@pytest.mark.parametrize(
    ("listed", "text", "code", "reason"),
    [
        ("PET", "", ("C-B1031", ""), ""),
        ("PET", "Solution", ("X", "Fluorodeoxyglucose F^18^"), ""),
        ("FDG", "F-18", None, ""),
        ("FDG", "Florbetapir", None, "its tracer is Florbetapir"),
        ("PET", "AV45", ("C-B1031", ""), "its tracer is AV45"),
        ("FDG", "[11C]PiB", None, "its tracer is [11C]PiB"),
        ("FDG", "RO948", None, 'RO948; if it is FDG, put "TracerName"'),
        (
            "FDG",
            "",
            ("X", "Fluorocurine F^18^"),
            'Fluorocurine F^18^; if it is FDG, put "TracerName"',
        ),
        ("FDG", "18F", ("X", "^18^Fluorine"), ""),
        ("PET", "F-18", None, 'put "TracerName": "FDG" in pet.json'),
    ],
)
def test_the_tracer(tmp_path, write_dicom, dose, listed, text, code, reason):
    image(tmp_path / "t1.nii")
    write_dicom(tmp_path / "pet", np.ones((9, 9, 9)), np.eye(4), **dose(text, code))
    (tmp_path / "scans.csv").write_text(f"id,modality,path\n1,T1,t1.nii\n1,{listed},pet\n")
    found = study(tmp_path).scans[1].left_out
    assert reason in found if reason else not found
    if "TracerName" in reason:
        (tmp_path / "pet.json").write_text('{"TracerName": "FDG"}')
        assert study(tmp_path).used("pet")


@pytest.mark.parametrize(
    ("description", "corrections"), [("Brain_FDG_2", ["DECY"]), ("Brain_FDG_NAC", None)]
)
def test_uncorrected_pet_is_left_out(tmp_path, write_dicom, dose, description, corrections):
    image(adni(tmp_path, "MPRAGE") / "t1.nii")
    for number, name, done in ((2, "Brain_FDG", ["ATTN"]), (3, description, corrections)):
        data = np.full((9, 9, 9), number)
        write_dicom(adni(tmp_path, name, number), data, np.eye(4), CorrectedImage=done, **dose())
    reasons = {scan.path[-2:]: scan.left_out for scan in study(tmp_path).scans}
    assert not reasons["I2"] and "not corrected for attenuation" in reasons["I3"]


@pytest.mark.parametrize(
    ("description", "is_a_run"),
    [
        ("Axial_rsfMRI__Eyes_Open__-phase_P_to_A", True),
        ("Axial_fcMRI__EYES_OPEN__Phase_Direction_P_A", True),
        ("Axial_rsfMRI__Eyes_Open__Phase", False),
        ("MoCoSeries_rsfMRI", False),
    ],
)
def test_adnis_resting_runs_and_their_sidecars(tmp_path, description, is_a_run):
    image(adni(tmp_path, "MPRAGE") / "t1.nii")
    image(adni(tmp_path, description, 2) / "run.nii", sidecar={"RepetitionTime": 3})
    runs = [scan.sidecar for scan in study(tmp_path).used("bold")]
    assert runs == [{"RepetitionTime": 3}] * is_a_run


@pytest.mark.parametrize(
    "table",
    [
        {
            "Labels": ["frameStart", "frameEnd"],
            "Units": ["s", "s"],
            "Values": [[60, 180], [180, 360]],
        },
        {"Units": ["m", "m"], "Values": [[1, 3], [3, 6]]},
        {
            "Labels": ["frameDuration", "frameStart"],
            "Units": "s",
            "Values": [[120, 60], [180, 180]],
        },
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_the_older_frame_times(tmp_path, table, nested):
    bids(tmp_path, "1 M0 T1w")
    sidecar = {"Time": {"FrameTimes": table}} if nested else {"FrameTimes": table}
    bids(tmp_path, "1 M0 trc-FDG_pet", sidecar=sidecar)
    (scan,) = study(tmp_path).used("pet")
    assert scan.sidecar == {"FrameTimesStart": [60, 180], "FrameDuration": [120, 180]}


def test_another_pipelines_output_is_not_taken_for_raw(tmp_path):
    for name in ("T1w", "space-MNI152_desc-preproc_T1w", "task-rest_desc-preproc_bold"):
        bids(tmp_path, f"1 M0 {name}")
    assert ["pipeline" in scan.left_out for scan in study(tmp_path).scans] == [False, True, True]
    (tmp_path / "dataset_description.json").write_text('{"GeneratedBy": [{"Name": "fMRIPrep"}]}')
    with pytest.raises(InputError, match="fMRIPrep's output"):
        study(tmp_path)


def test_check_foresees_what_headers_show(tmp_path, settings):
    run, hour = {"shape": (30, 30, 30, 130)}, {"FrameTimesStart": [0, 1800], "FrameDuration": 1800}
    causes = {
        "": bids(tmp_path, "1 M0 T1w"),
        "injection is unknown": bids(
            tmp_path, "1 M0 trc-FDG_pet", shape=(30, 30, 30, 2), sidecar=hour
        ),
        "too short": bids(
            tmp_path, "1 M0 task-rest_run-1_bold", **run, sidecar={"RepetitionTime": 1}
        ),
        "SliceTiming": bids(
            tmp_path,
            "1 M0 task-rest_run-2_bold",
            **run,
            sidecar={"RepetitionTime": 2, "SliceTiming": [0, 1]},
        ),
        "too thick": bids(tmp_path, "2 M0 T1w", voxel_mm=(2, 2, 5)),
        "aligned to fails": bids(tmp_path, "2 M6 T1w"),
        "slab": bids(tmp_path, "3 M0 T1w", shape=(80, 80, 30)),
        "no T1 near": bids(tmp_path, "4 M0 task-rest_bold", **run),
    }
    foresee_failures(found := study(tmp_path), settings)
    reasons = {scan.path: scan.left_out for scan in found.scans}
    for cause, path in causes.items():
        assert cause in reasons[str(path)] if cause else not reasons[str(path)]
