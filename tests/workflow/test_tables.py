"""From a feature folder to models, comparisons, predictions and the report."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import mcnet as package
from mcnet.errors import InputError
from mcnet.simulate.series import simulate_runs
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table, write_table

pytestmark = pytest.mark.xdist_group("real")
ODD = "<b>x</b>"
SETTINGS = {
    "mcnet": {
        "rounds": 3,
        "hidden": 16,
        "epochs": [2, 1, 4],
        "covariates": ["age", "sex"],
        "outside_sites": [ODD],
    },
    "bilstm": {"rounds": 3, "epochs": 2},
    "risk": {"rounds": 3},
    "compare": {"mcnet": ["svm"], "bilstm": ["motion-and-tr"]},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, mcnet):
    folder = tmp_path_factory.mktemp('a study\'s "folder", $HOME {x}')
    simulate_runs(folder / "in", people=24)
    simulate_tables(folder / "in", people=200)
    for name in ("mri", "pet", "clinical"):
        table = read_own_table(folder / "in" / f"{name}.tsv").replace(
            {"sub-00200": ODD, "S001": ODD}
        )
        write_table(table, folder / "in" / f"{name}.tsv")
    (folder / "settings.json").write_text(json.dumps(SETTINGS))
    mcnet(
        "run", "in", "out", "compare", "--cores", "1", "--configfile", "settings.json", cwd=folder
    )
    return folder


def test_an_outside_site_is_scored_and_never_trained_on(study):
    predictions = read_own_table(study / "out/models/mcnet/predictions.tsv")
    sites = read_own_table(study / "in/clinical.tsv").groupby("participant_id")["site"].first()
    outside = predictions["participant_id"].map(sites) == ODD
    assert list(predictions["test_set"] == f"site {ODD}") == list(outside) and outside.any()
    assert predictions["participant_id"].is_unique


def test_the_weights_owe_nothing_to_the_outside_site(study, tmp_path):
    clinical = read_own_table(study / "in/clinical.tsv")
    outside = clinical["participant_id"][is_outside := clinical["site"] == ODD]
    clinical.loc[is_outside & (clinical["months"] > 0), "diagnosis"] = "AD"
    write_table(clinical, tmp_path / "clinical.tsv")
    for name in ("mri.tsv", "pet.tsv"):
        table = read_own_table(study / "in" / name)
        table.loc[table["participant_id"].isin(outside), "Precentral_L":] *= 1.5
        write_table(table, tmp_path / name)
    results = package.run(tmp_path, tmp_path / "out", "mcnet", cores=1, **SETTINGS)

    before, after = (folder / "out/models/mcnet" for folder in (study, tmp_path))
    assert (after / "weights.safetensors").read_bytes() == (
        before / "weights.safetensors"
    ).read_bytes()
    assert not results.table("mcnet", "predictions").equals(
        read_own_table(before / "predictions.tsv")
    )


def test_tables_in_memory_are_predicted_as_their_files_are(study):
    mri, pet, clinical = (read_own_table(study / f"in/{n}.tsv") for n in ("mri", "pet", "clinical"))
    model = study / "out/models/mcnet"
    found = package.predict(model, mri.set_index("participant_id"), pet, clinical)
    pd.testing.assert_frame_equal(found, package.predict(model, study / "in"))


def test_a_fault_reaches_python_with_its_cause(study, tmp_path):
    with pytest.raises(package.InputError, match=r"Did you mean 'mcnet\.rounds'"):
        package.run(study / "in", tmp_path / "out", **{"mcnet.round": 3})


def test_compare_gives_the_main_model_the_same_numbers(study):
    metrics = read_own_table(study / "out/models/mcnet/metrics.tsv").set_index(
        ["test_set", "metric"]
    )
    table = read_own_table(study / "out/compare/mcnet/table.tsv").set_index(["test_set", "method"])
    assert table["auc"]["cross-validation", "mcnet"] == metrics["value"]["cross-validation", "auc"]
    assert 0 < table["p"]["cross-validation, with PET", "svm"] <= 1


def test_a_copied_model_predicts_the_same_from_its_folder_alone(study, tmp_path, mcnet):
    (tmp_path / "model").mkdir()
    for name in ("model.json", "weights.safetensors"):
        shutil.copy(study / "out/models/mcnet" / name, tmp_path / "model")
    result = mcnet("predict", "model", study / "in", "--out", "risk.tsv", cwd=tmp_path)
    assert "SIMULATED" in result.stderr and "research" in result.stderr
    risk = read_own_table(tmp_path / "risk.tsv").set_index("participant_id")["probability"]
    # The outside site was scored by the same ensemble at the end of training.
    then = read_own_table(study / "out/models/mcnet/predictions.tsv").query(
        "test_set != 'cross-validation'"
    )
    np.testing.assert_allclose(risk[then["participant_id"]], then["probability"], atol=1e-5)
    assert "&lt;b&gt;x&lt;/b&gt;" in (tmp_path / "risk.html").read_text()


def test_regions_are_matched_by_name_and_follow_ups_are_not_seen(study, tmp_path):
    model = study / "out/models/mcnet"
    expected = package.predict(model, study / "in")["probability"]
    for name in ("mri", "pet"):
        table = read_own_table(study / f"in/{name}.tsv").query("session_id == 'ses-M000'")
        table.iloc[::-1, ::-1].rename(columns=str.upper).to_csv(
            tmp_path / f"{name}.csv", sep=";", decimal=",", index=False
        )
    found = package.predict(model, tmp_path, clinical=study / "in/clinical.tsv")["probability"]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_impossible_measures_get_no_verdict_and_a_missing_region_is_refused(study, tmp_path):
    model = study / "out/models/mcnet"
    table = read_own_table(study / "in/mri.tsv").query("session_id == 'ses-M000'")[:6]
    table = table.astype({"icv_mm3": float})
    table.iloc[0, 3:] /= 1000
    table.iloc[1, 3:] = 0
    table.iloc[2, 4:] = np.nan
    table.iloc[3, table.columns.get_loc("Insula_L")] *= 1000
    table.iloc[4, 2] /= 1000
    write_table(table, tmp_path / "mri.tsv")
    found = package.predict(model, tmp_path)
    assert list(found[["probability", "predicted"]].count(axis=1)) == [0] * 5 + [2]
    causes = ["90 of 90 MRI regions are out of range (Precentral_L"] * 2
    causes += ["only 1 of 90", "(Insula_L)", "out of range", "stood in for age, sex"]
    assert all(cause in said for cause, said in zip(causes, found["warning"], strict=True))
    write_table(table.drop(columns="Insula_L"), tmp_path / "mri.tsv")
    with pytest.raises(InputError, match="Insula_L"):
        package.predict(model, tmp_path)


def test_a_wild_covariate_and_missing_regions_are_warned_of(study, tmp_path):
    write_table(
        read_own_table(study / "in/mri.tsv")[:1].assign(Insula_L=None), tmp_path / "mri.tsv"
    )
    (tmp_path / "clinical.csv").write_text("id,age,sex\n00001,18,F\n")
    (warning,) = package.predict(study / "out/models/mcnet", tmp_path)["warning"]
    assert "covariates are far outside" in warning and "1 of 90 MRI regions" in warning


def test_another_coding_of_a_covariate_is_refused(study, tmp_path):
    write_table(read_own_table(study / "in/mri.tsv")[:1], tmp_path / "mri.tsv")
    (tmp_path / "clinical.csv").write_text("id,age,sex\n00001,70,1\n")
    with pytest.raises(InputError, match="sex coded as F/M"):
        package.predict(study / "out/models/mcnet", tmp_path)


def test_people_from_training_and_later_visits_are_told(study, tmp_path):
    mri = read_own_table(study / "in/mri.tsv").query("session_id == 'ses-M000'")
    people = read_own_table(study / "out/models/mcnet/people.tsv")
    inside = people.query("group == 'sMCI' and site != @ODD")["participant_id"].iloc[0]
    known = mri[mri["participant_id"] == inside]
    new = known.assign(participant_id="sub-new", Insula_L=known["Insula_L"] + 1)
    rows = [known.assign(participant_id="sub-alias"), new, new.assign(session_id="ses-M012")]
    write_table(pd.concat(rows), tmp_path / "mri.tsv")
    alias, new = package.predict(study / "out/models/mcnet", tmp_path)["warning"]
    assert "in the training set" in alias and "later visits" not in alias
    assert "later visits" in new and "in the training set" not in new


def test_the_bilstm_predicts_those_who_have_a_run(study):
    table = package.predict(study / "out/models/bilstm", study / "in")
    assert table["probability"].count() == 24
    assert table["warning"][table["probability"].isna()].str.contains("no fMRI run").all()


def test_without_pet_there_is_still_a_model(study, tmp_path, mcnet):
    for name in ("mri.tsv", "clinical.tsv"):
        shutil.copy(study / "in" / name, tmp_path)
    options = ["mcnet", "--cores", "1", "--configfile", study / "settings.json"]
    mcnet("run", tmp_path, tmp_path / "out", *options)
    assert read_own_table(tmp_path / "out/models/mcnet/metrics.tsv")["value"].notna().all()
    assert package.predict(tmp_path / "out/models/mcnet", study / "in")["probability"].notna().all()


def test_the_report_in_a_browser(study, page):
    page.goto((study / "out/report.html").as_uri())
    first = page.locator("#scans tbody td").first
    page.click("#scans th >> text=participant")
    assert first.inner_text() == "sub-00001"
    page.click("#scans th >> text=participant")
    assert first.inner_text() == f"sub-{ODD}"
    assert f"site {ODD}" in page.inner_text("body") and not page.locator("td b").count()
    assert "Comparison: cross-validation" in page.inner_text("body")
