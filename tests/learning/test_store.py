"""Models of every released format must keep predicting what they did. Never write these again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mcnet
from mcnet.errors import InputError
from mcnet.paths import DATA
from mcnet.tables.own import read_own_table, write_table

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("model", ["format-1/mcnet", "format-1/bilstm", "format-2/mcnet"])
def test_a_stored_model_predicts_what_it_did(model):
    found = mcnet.predict(STORED / model, STORED / "features")
    expected = read_own_table(STORED / model / "expected.tsv")
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-4)


def test_a_stored_model_of_risk_predicts_what_it_did():
    expected = read_own_table(STORED / "format-2/risk/expected.tsv").set_index("participant_id")
    found = mcnet.predict(STORED / "format-2/risk", STORED / "features")
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-5, atol=1e-6)


@pytest.fixture
def features(tmp_path):
    return shutil.copytree(STORED / "features", tmp_path / "features")


@pytest.mark.parametrize("name", ["mcnet", "bilstm"])
def test_a_model_of_format_1_stops_before_measuring_scans(name, tmp_path):
    with pytest.raises(InputError, match=r"measuring method 1.*Train it again"):
        mcnet.predict(STORED / "format-1" / name, DATA / "colin27_head.nii.gz", work=tmp_path)
    assert not list(tmp_path.iterdir())


def test_tables_must_be_of_the_models_own_measuring_method(features):
    old, new = (STORED / f"format-{version}" / "mcnet" for version in (1, 2))
    measured = {"Preprocessing": {"t1": {}}}  # as release 0.1.0 wrote it, without a method
    (features / "provenance.json").write_text(json.dumps(measured))
    expected = read_own_table(old / "expected.tsv")["probability"]
    np.testing.assert_allclose(mcnet.predict(old, features)["probability"], expected, atol=1e-4)
    with pytest.raises(InputError, match="measured anew"):
        mcnet.predict(new, features)
    (features / "provenance.json").write_text(json.dumps(measured | {"MeasuringMethod": 2}))
    with pytest.raises(InputError, match="Train it again"):
        mcnet.predict(old, features)


def test_a_model_that_divides_by_head_size_skips_a_person_without_one(features):
    mri = read_own_table(features / "mri.tsv")
    mri["icv_mm3"] = mri["icv_mm3"].mask(mri["participant_id"] == "sub-00001")
    write_table(mri, features / "mri.tsv")
    model = STORED / "format-2" / "mcnet"
    found, expected = mcnet.predict(model, features), read_own_table(model / "expected.tsv")
    assert np.isnan(found["probability"][0]) and "intracranial" in found["warning"][0]
    np.testing.assert_allclose(found["probability"][1:], expected["probability"][1:], atol=1e-4)


def test_a_newer_or_incomplete_model_is_refused(tmp_path):
    model = shutil.copytree(STORED / "format-1" / "mcnet", tmp_path / "model")
    (model / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="not a whole model folder"):
        mcnet.predict(model, STORED / "features")
    (model / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade mcnet"):
        mcnet.predict(model, STORED / "features")


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["regions"]["mri"].pop(),
        lambda model: model["settings"]["mcnet"].update(hidden=64),
        lambda model: model["settings"].pop("study"),
        lambda model: model["calibrations"][0].update(slope=None),
        lambda model: model["calibrations"].append(model["calibrations"][0]),
        lambda model: model.update(provenance=None),
    ],
)
def test_a_damaged_model_is_refused_before_any_work(tmp_path, damage):
    model = shutil.copytree(STORED / "format-2" / "mcnet", tmp_path / "model")
    damage(described := json.loads((model / "model.json").read_text()))
    (model / "model.json").write_text(json.dumps(described))
    with pytest.raises(InputError, match="not a whole model folder"):
        mcnet.predict(model, tmp_path / "nowhere")
