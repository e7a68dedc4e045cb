"""Risk over time through the commands, from scores alone and from controls alone."""

import json

import numpy as np
import pandas as pd
import pytest

import mcnet as package
from mcnet.simulate.histories import simulate_histories
from mcnet.tables.own import read_own_table, write_table

pytestmark = pytest.mark.xdist_group("risk")


@pytest.fixture(scope="module")
def study(tmp_path_factory, mcnet):
    tmp_path = tmp_path_factory.mktemp("risk")
    simulate_histories(tmp_path / "all", 250)
    clinical = read_own_table(tmp_path / "all/clinical.tsv")
    (folder := tmp_path / "scores").mkdir()
    write_table(clinical, folder / "clinical.tsv")
    options = ["--cores", "1", "--config", "risk.rounds=3", "mcnet.outside_sites=[s02]"]
    out = tmp_path / "out"
    assert "3-year AUC" in mcnet("run", folder, out, *options).stderr
    return out, clinical


PATIENT = pd.DataFrame({"id": "p", "months": [0, 12, 24], "dx": "MCI", "MMSE": [29, 27, 25]})


def test_a_patients_rows_as_they_are_really_typed(study):
    def predict(table):
        return package.predict(study[0] / "models/risk", table).set_index("participant_id")

    expected = predict(PATIENT)["risk_3y"]
    for table in (pd.concat([PATIENT, PATIENT]), PATIENT.drop(columns="dx"), PATIENT[::-1]):
        pd.testing.assert_series_equal(predict(table)["risk_3y"], expected)
    other = pd.DataFrame({"id": "q", "visit": ["v1", "v2"], "MMSE": 28})
    warnings = predict(pd.concat([PATIENT.assign(MMSE=[29, 27, "25/30"]), other]))["warning"]
    assert "line 4: its MMSE is no number" in warnings["sub-p"]
    assert warnings["sub-q"].startswith("No risk.") and "time" in warnings["sub-q"]
    with pytest.raises(package.InputError, match="nothing to tell their visits apart"):
        predict(PATIENT[["id", "MMSE"]])
    with pytest.raises(package.InputError, match="a code for a missing value"):
        predict(PATIENT[:1].assign(ADAS13=-1))


def test_a_diagnosis_table_alone_gives_a_model_a_report_and_predictions(study, tmp_path, mcnet):
    (out, clinical), folder = study, tmp_path / "new"
    folder.mkdir()
    assert "Calibration slope" in (out / "report.html").read_text()

    model = out / "models/risk"
    metrics = read_own_table(model / "metrics.tsv").set_index(["test_set", "metric"])["value"]
    described = json.loads((model / "model.json").read_text())
    assert described["performance"]["auc_3y"]["value"] == round(
        metrics["cross-validation", "auc_3y"], 4
    )
    inside = clinical.query("site != 'S02'")
    assert described["sample_size"]["people"] == inside["participant_id"].nunique()
    for test_set in ("site s02", "leave-site-out", "cross-validation, sex F"):
        assert metrics[test_set, "auc_3y"] > 0.6

    early = clinical.query("site == 'S02' and session_id <= 'ses-02'")
    write_table(early.drop(columns="diagnosis"), folder / "clinical.tsv")
    for _ in range(2):  # an earlier prediction may be replaced
        mcnet("predict", model, folder, "--out", tmp_path / "risk.tsv")
    assert "the visit before" in (tmp_path / "risk.html").read_text()
    found = package.predict(model, early).dropna(subset="risk_1y")
    both = found.merge(read_own_table(model / "predictions.tsv"), on=list(found.columns[:2]))
    assert len(both) > 10
    np.testing.assert_allclose(both["risk_5y_x"], both["risk_5y_y"], rtol=1e-5)


def test_real_controls_give_norms_without_any_outcome(tmp_path, real_data):
    oasis = pd.read_csv(real_data / "tables/oasis1_freesurfer.csv").query(
        "scan.str.endswith('MR1', na=False)"
    )
    names = {"scan": "participant_id", "Left-Hippocampus VOLUME": "hippocampus_left_mm3"}
    oasis = oasis.rename(columns=names | {"ICV": "icv_mm3"})
    oasis["diagnosis"] = np.select([oasis["CDR"] >= 1, oasis["CDR"] > 0], ["AD", "MCI"], "CN")
    for name, own in (("old", oasis[::2]), ("new", oasis[1::2])):
        (tmp_path / name).mkdir()
        write_table(own[[*names.values(), "icv_mm3"]], tmp_path / name / "volumes.tsv")
        write_table(
            own[["participant_id", "diagnosis", "Age", "Gender"]], tmp_path / name / "clinical.tsv"
        )
    results = package.run(tmp_path / "old", tmp_path / "out", "risk", 1, risk={"rounds": 3})
    assert "at least 3" in results.why_untrained("risk")
    found = package.predict(tmp_path / "out/models/risk", tmp_path / "new")
    assert found["risk_3y"].isna().all()
    low = (
        (found["hippocampus_left_centile"] < 5).groupby(oasis["diagnosis"][1::2].to_numpy()).mean()
    )
    assert 0.01 < low["CN"] < 0.1 and low["AD"] > 0.4

    in_ml = oasis[1:2][[*names.values(), "icv_mm3", "Age", "Gender"]]
    in_ml[["hippocampus_left_mm3", "icv_mm3"]] /= 1000
    (row,) = package.predict(tmp_path / "out/models/risk", in_ml).itertuples()
    assert np.isnan(row.hippocampus_left_centile) and "units" in row.warning
