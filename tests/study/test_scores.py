"""Scores at every visit, and people who have no scan."""

import pytest

from mcnet.errors import InputError
from mcnet.features.clinical import clinical_table
from mcnet.settings import load_settings
from mcnet.study.load import check_columns, load_study

MRI = "participant_id,session_id,Hippocampus_L\n1,M000,3000\n2,M000,3100\n"
CLINICAL = """id,months,dx,Gender,mmse,CDR-SB,name
1,0,MCI,F,28,1,x
1,7.5,,F,25,refused,x
1,14,AD,F,21,4,x
2,0,MCI,M,29,0.5,y
3,6,MCI,M,27,1,z
"""


def load(folder, source="", mri=None, clinical=CLINICAL, **settings):
    (folder / "clinical.csv").write_text(clinical)
    if mri:
        (folder / "mri.csv").write_text(mri)
    return load_study(folder / source, load_settings(settings))


@pytest.mark.parametrize("source", ["", "clinical.csv"])
def test_a_diagnosis_table_alone_is_a_study(tmp_path, source):
    table = clinical_table(study := load(tmp_path, source))
    assert list(table["participant_id"]) == ["sub-1"] * 3 + ["sub-2", "sub-3"]
    assert list(table["months"]) == [0, 7.5, 14, 0, 6]
    assert list(table["MMSE"]) == ["28", "25", "21", "29", "27"]
    assert {"sex", "CDRSB"} <= set(table) and "name" not in table
    assert [(x.place.line, "CDRSB is no number" in x.reason) for x in study.unused] == [(3, True)]


def test_dates_count_from_the_first_visit(tmp_path):
    study = load(tmp_path, clinical="id,date,dx\n1,2011-01-01,AD\n1,2010-01-01,MCI\n")
    assert [(v.months, v.diagnosis) for v in study.visits] == [(0, "MCI"), (11.99, "AD")]


@pytest.mark.parametrize(
    ("study", "people"),
    [
        ({}, "12"),
        ({"without_scans": True}, "123"),
        ({"without_scans": True, "exclude": ["sub-1", "3"]}, "2"),
    ],
)
def test_who_is_in_the_study(tmp_path, study, people):
    visits = load(tmp_path, mri=MRI, study=study).visits
    assert {visit.participant for visit in visits} == {f"sub-{n}" for n in people}


def test_a_visit_soon_after_a_scan_keeps_its_own_scores(tmp_path):
    clinical = "id,months,dx,MMSE\n1,2,MCI,26\n2,0,MCI,29\n"
    visits = load(tmp_path, mri=MRI, clinical=clinical).visits[:2]
    assert [(v.months, v.covariates.get("MMSE")) for v in visits] == [(0, None), (2, "26")]


def test_a_score_that_the_table_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"risk\.scores names 'FAQ'"):
        check_columns(load(tmp_path), load_settings({"risk": {"scores": ["mmse", "FAQ"]}}))
