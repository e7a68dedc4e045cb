"""Tables as busy people leave them: the result is the clean one, or the run stops at the line."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from mcnet.catalogue.atlases import AAL
from mcnet.commands.check import check_study
from mcnet.errors import InputError
from mcnet.features.clinical import clinical_table, unused_table
from mcnet.learning.tasks.cohort import build_cohort
from mcnet.settings import load_settings
from mcnet.study.load import load_study
from mcnet.study.sources.feature_folder import read_measures

REGIONS = AAL.cerebral[36:44]
ONE_SCAN = "id,session,Hippocampus_L\n1,M000,3000\n"


def load(folder, clinical=None, mri=ONE_SCAN, **overrides):
    for name, text in (("clinical", clinical), ("mri", mri)):
        if text:
            (folder / f"{name}.csv").write_text(text)
    return load_study(folder, load_settings(overrides))


def cohort_of(study, **overrides):
    mri = read_measures(study, "T1w")
    return build_cohort({"mri": mri}, clinical_table(study), load_settings(overrides))


def groups(study):
    return list(cohort_of(study).people["group"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("visit,date,dx\n1,M000,1900-01-01,MCI\n1,V2,2012-07-05,AD", "line 2.*113 years"),
        ("date,dx\n1,120103,MCI\n1,130110,AD", "line 2.*'120103'"),
        ("date,dx\n1,12-01-03,MCI\n1,13-01-10,AD", "line 2.*whether the year"),
        ("months,dx\n1,0,MCI\n1,999,MCI", "line 3.*999"),
        ("months,dx\n1,0,MCI\n1,-4,AD", "line 3: month -4"),
        ("months,dx\n1,0,MCI\n1,183,MCI\n1,365,AD", "line 3.*holds days"),
        ("year,month,dx\n1,2012,1,MCI\n1,2015,6,AD", "month and year"),
        ("visit,dx\n1,M000,MCI\n1,unscheduled,AD", "line 3.*label depends"),
        ("visit,dx\n1,M000,MCI\n1,unscheduled,MCI", "line 3.*label depends"),
        ("visit,date,dx\n1,M000,2012-01-05,MCI\n1,V2,,AD", "line 3.*label depends"),
        ("months,dx\n01,0,MCI\n001,12,AD", "line 3.*'01' and '001'"),
        ("months,age,dx\n1,0,70,MCI\n1,38,AD", "line 3.*3 cells under 4"),
        ("visit,date,dx\n1,M000,2006-03-01,MCI\n1,V2,1970-01-01,AD", "line 3.*ten years"),
        ("months,dx,MMSE\n1,0,MCI,-4", "line 2: MMSE is -4"),
        ("months,dx,age\n1,0,MCI,999", "line 2: age is 999"),
        ("months,dx,age,MMSE\n1,0,MCI,28", "line 2.*4 cells under 5"),
    ],
)
def test_a_doubt_that_could_change_a_label_stops_at_its_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, f"id,{rows}\n")


def test_every_row_is_used_or_listed(tmp_path):
    rows = "id,visit,dx\n1,M000,MCI\n1,M012,\n1,M036,MCI\n1,extra,MCI\n2,M000,AD\n"
    study = load(tmp_path, rows)
    assert groups(study) == ["sMCI"]
    assert dict(unused_table(study)[["place", "reason"]].to_numpy()) == {
        "line 3": "it has no diagnosis, score or scan",
        "line 5": "its time is unknown",
        "line 6": "the study has no scan of this person",
    }
    assert "line 5 (1): its time is unknown" in check_study(tmp_path, load_settings())


def test_punctuation_tells_people_apart(tmp_path):
    clinical, mri = "id,months,dx\n1-11,0,MCI\n11-1,12,AD\n", "id,session,a\n1-11,M000,3\n"
    assert groups(load(tmp_path, clinical, mri)) == ["censored"]
    both = load(tmp_path, clinical, mri + "11-1,M012,4\n", study={"exclude": ["11-1"]})
    assert [scan.participant for scan in both.used("T1w")] == ["sub-1-11"]
    with pytest.raises(InputError, match=r"line 3.*may be sub-111"):
        load(tmp_path, clinical, mri.replace("1-11", "111"))


def test_and_so_it_does_in_a_scan_list(tmp_path):
    (tmp_path / "a.nii").touch()
    (tmp_path / "dx.csv").write_text("id,months,dx\n1-11,0,MCI\n11-1,12,AD\n")
    (listed := tmp_path / "list.csv").write_text("id,modality,path\n1-11,T1,a.nii\n")
    settings = load_settings({"clinical": str(tmp_path / "dx.csv")})
    assert [visit.diagnosis for visit in load_study(listed, settings).visits] == ["MCI"]
    listed.write_text(listed.read_text() + "11-1,T1,a.nii\n")
    with pytest.raises(InputError, match=r"line 3.*both be sub-111"):
        load_study(listed, settings)


def test_one_person_is_not_split_in_two(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*may be one person"):
        load(tmp_path, mri="id,session,a\n007,M000,3\n7,M012,4\n")
    study = load(tmp_path, "id,dx\n007,CN\n7,AD\n", "id,a\nsub-007,3\nsub-7,4\n")
    assert groups(study) == ["CN", "AD"]


def workbook(path, sheets, hidden=()):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
            writer.sheets[name].sheet_state = "hidden" if name in hidden else "visible"


def test_all_visible_sheets_are_read_and_no_hidden_one(tmp_path):
    def sheet(months, diagnosis):
        return pd.DataFrame({"id": [1], "months": months, "dx": diagnosis})

    sheets = {"old": sheet(0, "CN"), "first": sheet(0, "MCI"), "later": sheet(24, "AD")}
    sheets["notes"] = pd.DataFrame({"id": [1], "note": "moved house"})
    workbook(tmp_path / "clinical.xlsx", sheets, hidden=["old"])
    study = load(tmp_path)
    assert groups(study) == ["pMCI"]
    assert list(unused_table(study)["place"]) == ["sheet 'old'", "sheet 'notes'"]
    renamed = sheet(24, "AD").rename(columns={"id": "Subj"})
    workbook(tmp_path / "clinical.xlsx", sheets | {"later": renamed}, hidden=["old"])
    with pytest.raises(InputError, match="sheet 'later', line 2: this looks like a diagnosis"):
        load(tmp_path)
    workbook(tmp_path / "clinical.xlsx", sheets | {"later": sheet(999, "AD")}, hidden=["old"])
    with pytest.raises(InputError, match="sheet 'later', line 2"):
        load(tmp_path)


def test_bids_with_socioeconomic_status_and_columns_that_nearly_repeat(tmp_path):
    for session in ("ses-1", "ses-2"):
        (folder := tmp_path / "sub-01" / session / "anat").mkdir(parents=True)
        (folder / f"sub-01_{session}_T1w.nii").touch()
    (tmp_path / "sub-01/sub-01_sessions.tsv").write_text("session_id\tmonths\nses-1\t0\nses-2\t24")
    (tmp_path / "participants.tsv").write_text("participant_id\tSES\tdx\ta_b\tab\n01\t2\tMCI\t1\t2")
    visits = load(tmp_path, mri=None).visits
    assert [(visit.months, visit.diagnosis) for visit in visits] == [(0, "MCI"), (24, None)]
    (tmp_path / "participants.tsv").write_text("participant_id\tdx\tDX\n01\tMCI\tAD")
    with pytest.raises(InputError, match="several columns named 'dx'"):
        load(tmp_path, mri=None)


def test_a_baseline_takes_no_score_from_a_later_visit(tmp_path):
    rows = "id,months,dx,age,sex,MMSE,site\n1,11,MCI,71,F,19,Oslo\n"
    year = {"diagnosis_tolerance_days": 365}
    visit = load(tmp_path, rows, study=year).visits[0]
    assert visit.covariates == {"age": "70.1", "sex": "F", "site": "Oslo"}
    visits = load(tmp_path, rows + "1,-11.5,MCI,69,F,27,Oslo\n", study=year).visits
    assert [v.covariates["MMSE"] for v in visits if v.months >= 0] == ["27", "19"]
    (visit,) = load(tmp_path, "id,months,dx,MMSE,sex\n1,0,MCI,,\n1,,,14,F\n").visits
    assert visit.covariates == {"sex": "F"}


def test_faults_that_cannot_change_a_label_do_not_stop_the_run(tmp_path):
    header = "OASISID,days_to_visit,age at visit,CDRTOT\n"
    rows = "1,0,70,0\n1,-39520,-47.25,0\n2,0,-4,0.5\n"
    assert list(unused_table(load(tmp_path, header + rows))["place"]) == ["line 4", "line 3"]


def test_a_copied_row_is_found_though_rounded_and_incomplete(tmp_path):
    mri = pd.DataFrame(np.random.default_rng(0).normal(5e3, 400, (300, 90)), None, AAL.cerebral)
    mri.loc[299] = mri.loc[7].round().mask(mri.columns == "Precentral_R")
    study = load(tmp_path, mri=mri.assign(id=range(300)).to_csv(index=False))
    with pytest.raises(InputError, match=r"line 301: sub-299 has the same measures as sub-7"):
        read_measures(study, "T1w")


@pytest.mark.parametrize(
    ("genotype", "count"), [("3/4", "1"), ("34", "1"), ("E4/E4", "2"), ("ε2ε3", "0"), ("2", "2")]
)
@pytest.mark.parametrize("column", ["APOE4", "APOE"])
def test_apoe_is_the_count_of_e4(tmp_path, genotype, count, column):
    (visit,) = load(tmp_path, f"id,dx,{column}\n1,MCI,{genotype}\n").visits
    assert visit.covariates == {"APOE4": count}


@pytest.mark.parametrize(
    ("columns", "divided"),
    [
        ({"lh_entorhinal_thickness": 3.2, "Left-Accumbens-area": 500}, ["Left-Accumbens-area"]),
        ({"entorhinal": 3.2, "putamen": 5000, "lh_insula_area": 2000}, ["putamen"]),
        ({"Hippocampus_L": 2.2, "Precuneus_L": 2.5}, []),
        ({"Hippocampus_L": 3.9, "Pallidum_L": 1.4, "Precuneus_L": 11.5}, "all"),
        ({"Hippocampus_L": 3.9, "Amygdala_L": 1.4}, "all"),
        (dict.fromkeys(AAL.regions, 5000.0), "all"),
    ],
)
def test_only_volumes_are_divided_by_head_size(tmp_path, columns, divided):
    mri = pd.DataFrame([{"id": 1, "eTIV": 1.5e6} | columns]).to_csv(index=False)
    cohort = cohort_of(load(tmp_path, "id,dx\n1,CN\n", mri))
    divided = list(columns) if divided == "all" else divided
    expected = {name: value / (1.5e6 if name in divided else 1) for name, value in columns.items()}
    assert dict(zip(cohort.regions["mri"], cohort.views["mri"][0, 0], strict=True)) == expected
    assert set(cohort.divided) == set(divided)


@pytest.mark.parametrize(
    "names", [REGIONS[:3], ["Left-Putamen", "lh_insula_thickness"], ["a", "b"]]
)
def test_an_outcome_is_no_region(tmp_path, names):
    rng = np.random.default_rng(0)
    mri = pd.DataFrame(rng.uniform(2, 3, (60, len(names))), columns=names).assign(id=range(60))
    text = mri.assign(converted=[0, 1] * 30, CDRSB=rng.random(60), y=[1, 2] * 30).to_csv(
        index=False
    )
    assert list(read_measures(load(tmp_path, mri=text), "T1w"))[2:] == names
    wanted = load(tmp_path, mri=text, study={"extra_regions": ["y"]})
    assert list(read_measures(wanted, "T1w"))[2:] == [*names, "y"]


def test_z_scores_and_true_zeros_are_measures(tmp_path):
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.normal(size=(200, 8)).round(1), columns=REGIONS)
    sparse = pd.DataFrame({"5th-Ventricle": rng.poisson(0.3, 200), "Left-vessel": range(200)})
    for table in (scores, sparse):
        study = load(tmp_path, mri=table.assign(id=range(200)).to_csv(index=False))
        np.testing.assert_array_equal(read_measures(study, "T1w")[table.columns], table)


def valid_study(rng):
    people = [f"{site}-{number}" for site in (1, 11) for number in (1, 11, 2, 3, 4, 5)]
    mri = pd.DataFrame(rng.normal(5000, 400, (len(people), 8)).round(), columns=REGIONS)
    mri = mri.assign(id=people, visit="V0", icv_mm3=rng.normal(1.5e6, 1e5, len(people)).round())
    rows = []
    for person in people:
        start, onset = date(2010, 1, 1) + timedelta(int(rng.integers(900))), rng.integers(1, 8)
        for year in range(4):
            day, diagnosis = start + timedelta(365 * year), "AD" if year >= onset else "MCI"
            rows.append((person, f"V{year}", str(day), diagnosis, 70 + year, rng.integers(20, 31)))
    clinical = pd.DataFrame(rows, columns=["id", "visit", "date", "dx", "age", "MMSE"])
    return {
        "mri": mri[["id", "visit", "icv_mm3", *REGIONS]].astype(str),
        "clinical": clinical.astype(str),
    }


def cell(table, column, value):
    def spoil(tables, rng):
        row = rng.integers(len(tables[table]))
        tables[table].loc[row, column] = (
            value(tables[table][column][row]) if callable(value) else value
        )

    return spoil


def column(table, name, values):
    def spoil(tables, rng):
        tables[table][name] = values(tables[table], rng)

    return spoil


def dates_as(pattern):
    return column(
        "clinical",
        "date",
        lambda t, _: pd.to_datetime(t["date"], format="mixed", errors="coerce").dt.strftime(
            pattern
        ),
    )


def short_row(tables, rng):
    tables["mri"].loc[rng.integers(len(tables["mri"])), rng.choice(REGIONS)] = "<drop>"


def copied_row(tables, rng):
    tables["mri"].loc[len(tables["mri"])] = ["99-9", *tables["mri"].iloc[rng.integers(12), 1:]]


def stranger(tables, rng):
    tables["clinical"].loc[len(tables["clinical"]), ["id", "visit", "dx"]] = ["12-1", "V1", "AD"]


def in_sheets(tables, rng):
    tables["cut"] = rng.integers(1, len(tables["clinical"]))


DATES = [dates_as(form) for form in ("%d/%m/%Y", "%m/%d/%y", "%y-%m-%d", "%d%m%y", "%d.%m.%y")]
SPOILERS = [
    *(cell("mri", REGIONS[2], code) for code in ("-1", "0", "999", "-4", "5.1")),
    cell("mri", "icv_mm3", lambda text: str(float(text) / 1000)),
    *(cell("clinical", "date", text) for text in ("", "1900-01-01")),
    *(cell("clinical", "MMSE", code) for code in ("-4", "99")),
    cell("clinical", "id", lambda name: "0" + name),
    column("mri", "converted", lambda table, rng: rng.integers(0, 2, len(table))),
    column("mri", "score36", lambda table, rng: rng.random(len(table))),
    column("clinical", "SES", lambda table, rng: rng.integers(0, 4, len(table))),
    *(short_row, copied_row, stranger, in_sheets),
]


def result(tables, folder):
    for name in ("mri", "clinical"):
        text = tables[name].to_csv(index=False).replace(",<drop>", "")
        (folder / f"{name}.csv").write_text(text)
    if cut := tables.get("cut"):
        (folder / "clinical.csv").unlink()
        rows = tables["clinical"]
        sheets = {"old": rows.assign(dx="CN"), "a": rows[:cut], "b": rows[cut:]}
        workbook(folder / "clinical.xlsx", sheets, hidden=["old"])
    own = {"mcnet": {"covariates": ["age", "MMSE"]}}
    cohort = cohort_of(load(folder, mri=None, **own), **own)
    return (
        list(cohort.people["group"]),
        np.nan_to_num(cohort.views["mri"]).tolist(),
        cohort.covariates.tolist(),
    )


@hypothesis_settings(max_examples=100)
@given(
    seed=st.integers(0, 10_000),
    dates=st.lists(st.sampled_from(DATES), max_size=1),
    spoilers=st.lists(st.sampled_from(SPOILERS), max_size=2, unique=True),
)
def test_a_spoilt_study_gives_the_clean_result_or_names_the_line(
    tmp_path_factory, seed, dates, spoilers
):
    rng = np.random.default_rng(seed)
    tables = valid_study(rng)
    clean = result(tables, tmp_path_factory.mktemp("clean"))
    for spoil in dates + spoilers:
        spoil(tables, rng)
    try:
        assert result(tables, tmp_path_factory.mktemp("spoilt")) == clean
    except InputError as error:
        assert re.search(r"(mri|clinical)\.\w+, (sheet '\w', )?line \d+: ", str(error))
