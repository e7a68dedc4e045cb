import pytest

from mcnet.errors import InputError
from mcnet.features.clinical import clinical_table
from mcnet.settings import load_settings
from mcnet.study.load import load_study


def study(root, scans, clinical=None, **overrides):
    """`scans` are like '01 M006 T1w'. The files are empty: only their jobs mind that."""
    for scan in scans:
        person, session, suffix = scan.split()
        folder = root / f"sub-{person}" / f"ses-{session}" / "any"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"sub-{person}_ses-{session}_{suffix}.nii.gz").touch()
    if clinical:
        (root / "dx.csv").write_text(clinical)
        overrides["clinical"] = str(root / "dx.csv")
    return load_study(root, load_settings(overrides))


def anchors(found):
    return {
        f"{scan.session} {scan.modality}": scan.anchor for scan in found.scans if not scan.left_out
    }


def test_labels_order_visits_in_time(tmp_path):
    found = study(tmp_path, ["01 M12 T1w", "01 M6 T1w", "01 bl T1w"])
    assert [(v.session, v.months) for v in found.visits] == [
        ("ses-bl", 0),
        ("ses-M6", 6),
        ("ses-M12", 12),
    ]
    assert anchors(found) == {"ses-bl T1w": None, "ses-M6 T1w": "ses-bl", "ses-M12 T1w": "ses-bl"}


def test_dates_win_over_labels_and_unscanned_diagnoses_count(tmp_path):
    table = "id,session,date,dx\n1,b,2010-01-01,MCI\n1,a,2011-01-01,MCI\n1,c,2012-01-01,Dementia\n"
    found = study(tmp_path, ["01 a T1w", "01 b T1w"], table)
    assert [(round(v.months), v.diagnosis) for v in found.visits] == [
        (0, "MCI"),
        (12, "MCI"),
        (24, "AD"),
    ]
    assert anchors(found) == {"ses-a T1w": "ses-b", "ses-b T1w": None}


def test_visits_without_any_order_are_independent_and_flagged(tmp_path):
    found = study(tmp_path, ["01 pre T1w", "01 post T1w"])
    assert all(scan.anchor is None and scan.warnings for scan in found.scans)


def test_independent_processing_is_a_setting(tmp_path):
    found = study(tmp_path, ["01 M0 T1w", "01 M6 T1w"], t1={"longitudinal": False})
    assert set(anchors(found).values()) == {None}


def test_month_zero_is_the_first_t1_with_a_diagnosis(tmp_path):
    found = study(tmp_path, ["01 M0 T1w", "01 M12 T1w"], "id,session,dx\n01,M12,MCI\n")
    assert [visit.months for visit in found.visits] == [-12, 0]


def test_baseline_pet_uses_the_baseline_t1_even_if_a_later_one_is_nearer(tmp_path):
    pets = ["01 d0080 trc-FDG_pet", "01 d0400 trc-FDG_pet", "01 d2000 trc-FDG_pet"]
    found = study(tmp_path, ["01 d0000 T1w", "01 d0100 T1w", *pets])
    assert anchors(found)["ses-d0080 pet"] == "ses-d0000"
    assert anchors(found)["ses-d0400 pet"] == "ses-d0100"
    assert "no T1 within 365 days" in found.scans[-1].left_out


def test_no_follow_up_takes_the_place_of_an_excluded_baseline(tmp_path):
    found = study(tmp_path, ["01 M0 T1w", "01 M6 T1w"], study={"exclude": ["sub-01_ses-M0"]})
    assert [visit.months for visit in found.visits] == [0, 6]
    assert anchors(found) == {"ses-M6 T1w": None}


def test_every_scan_is_used_or_has_a_reason(tmp_path):
    names = ["run-1_T1w", "run-2_T1w", "trc-AV45_pet", "pet", "task-motor_bold"]
    names += ["task-rest_run-1_bold", "task-rest_run-2_bold"]
    found = study(tmp_path, [f"01 M0 {name}" for name in names])
    reasons = {scan.path.split("M0_")[1].split(".")[0]: scan.left_out for scan in found.scans}
    assert [name for name in names if not reasons[name]] == ["run-2_T1w", *names[-2:]]
    assert "AV45" in reasons["trc-AV45_pet"] and "not stated" in reasons["pet"]
    assert [scan.run for scan in found.used("bold")] == ["_run-1", "_run-2"]


def test_a_dataset_without_sessions_takes_participants_tsv(tmp_path):
    (tmp_path / "sub-a" / "anat").mkdir(parents=True)
    (tmp_path / "sub-a" / "anat" / "sub-a_T1w.nii").touch()
    (tmp_path / "participants.tsv").write_text("participant_id\tdiagnosis\tage\nsub-a\tLMCI\t70\n")
    (visit,) = study(tmp_path, []).visits
    assert (visit.months, visit.diagnosis, visit.covariates) == (0, "MCI", {"age": "70"})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,session,status\n01,M0,MCI\n", "no 'diagnosis' column"),
        ("name,dx\n01,MCI\n", "no 'participant_id' column"),
        ("id,dx\n01,MCI\n01,AD\n", "tell their visits apart"),
        ("id,session,dx\n01,M0,MCI\n01,M0,AD\n", "line 3.*both diagnosis MCI and AD"),
        ("id,session,dx\n01,M0,FTD\n", "line 2.*'FTD' is unknown"),
        ("id,session,dx\n99,M0,MCI\n", "none of the study's people"),
    ],
)
def test_a_faulty_diagnosis_table(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        study(tmp_path, ["01 M0 T1w"], table)


def course(found):
    return [(round(v.months), v.diagnosis) for v in found.visits if v.months is not None]


def dated(root, days, clinical):
    (root / "t1.nii").touch()
    rows = "".join(f"1,{day},T1,t1.nii\n" for day in days)
    (root / "scans.csv").write_text(f"id,date,modality,path\n{rows}")
    return study(root, [], clinical)


def test_the_names_that_we_give_sessions_do_not_outrank_dates(tmp_path):
    table = "id,visit,date,dx\n1,m00,2010-01-10,MCI\n1,m12,2011-01-10,AD\n1,m36,,AD\n"
    assert course(dated(tmp_path, ["2011-01-10"], table)) == [(-12, "MCI"), (0, "AD"), (24, "AD")]


def test_dated_scans_with_undated_diagnoses_are_flagged(tmp_path):
    found = dated(tmp_path, ["2011-01-10"], "id,visit,dx\n1,bl,MCI\n1,m24,AD\n")
    assert course(found) == [(0, "MCI"), (24, "AD")]
    assert "taken for month 0" in found.scans[0].warnings[0]


@pytest.mark.parametrize(
    ("mri", "expected"),
    [
        ("id,a\n1,5\n", [(0, "MCI"), (12, "AD")]),
        ("id,months,a\n1,12,5\n", [(-12, "MCI"), (0, "AD")]),
    ],
)
def test_a_row_without_a_session_is_not_visit_one(tmp_path, mri, expected):
    (tmp_path / "mri.csv").write_text(mri)
    assert course(study(tmp_path, [], "id,visit,months,dx\n1,0,0,MCI\n1,1,12,AD\n")) == expected


def test_a_session_that_the_table_does_not_know_is_not_the_baseline(tmp_path):
    found = study(tmp_path, ["01 03 T1w"], "id,session,months,dx\n1,01,0,MCI\n1,02,12,AD\n")
    assert course(found) == [] and found.scans[0].warnings


def test_a_persons_one_diagnosis_is_that_of_their_baseline(tmp_path):
    found = study(tmp_path, ["01 d0 T1w", "01 d7 task-rest_bold", "01 d365 T1w"], "id,dx\n1,MCI\n")
    assert course(found) == [(0, "MCI"), (0, "MCI"), (12, None)]


def test_the_bilstms_groups_may_be_spelled_any_way(tmp_path):
    table, groups = "id,months,dx\n1,0,NC\n1,12,Dementia\n", {"groups": ["NC", "Dementia"]}
    assert course(study(tmp_path, ["01 M0 T1w"], table, bilstm=groups)) == [(0, "CN"), (12, "AD")]


def test_baseline_pet_never_falls_back_on_a_later_t1(tmp_path):
    scans, exclude = ["01 M0 T1w", "01 M0 trc-FDG_pet", "01 M6 T1w"], ["sub-01_ses-M0_T1w.nii.gz"]
    assert not study(tmp_path, scans, study={"exclude": exclude}).used("pet")


def test_our_own_clinical_table_gives_the_same_visits_again(tmp_path):
    first = study(tmp_path, ["01 d0 T1w", "01 d60 T1w"], "id,months,dx\n1,4,MCI\n1,40.5,AD\n")
    (tmp_path / "mri.csv").write_text("id,session,a\nsub-01,ses-d0,1\nsub-01,ses-d60,1\n")
    again = study(tmp_path, [], clinical_table(first).to_csv(index=False))
    assert course(again) == course(first) == [(-2, None), (0, "MCI"), (39, "AD")]
