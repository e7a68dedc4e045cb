"""What stops a run before any job, with one plain message."""

import pytest


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "in" / "sub-01" / "anat").mkdir(parents=True)
    (tmp_path / "in" / "sub-01" / "anat" / "sub-01_T1w.nii.gz").touch()
    (tmp_path / "dx.csv").write_text("participant_id,result\n01,MCI\n")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "out"], "nowhere does not exist"),
        (["in", "out", "--config", "sed=1"], "Did you mean 'seed'"),
        (["in", "out", "--config", "clinical=dx.csv"], "dx.csv has no 'diagnosis' column"),
        (["in", "out", "--config", "compare.mcnet=[typo]"], "compare.mcnet names 'typo'"),
        (["in", "in"], "would overwrite the input"),
    ],
)
def test_one_plain_message(mcnet, dataset, arguments, message):
    result = mcnet("run", *arguments, fails=True, cwd=dataset)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("Creating"))
    assert message in line
    assert not (dataset / "out" / "logs").exists()


@pytest.mark.parametrize(
    "setting", ["mcnet.covariates=[typo]", "mcnet.outside_sites=[typo]", "compare.mcnet=[typo]"]
)
def test_a_wrong_name_for_training_stops_the_run_before_imaging(mcnet, dataset, setting):
    options = ["compare", "--config", setting, "brain_extraction=deepbet"]
    result = mcnet("run", "in", "out", *options, fails=True, cwd=dataset)
    assert f"{setting.split('=')[0]} names 'typo'" in result.stderr.splitlines()[-1]
    assert not (dataset / "out" / "logs").exists()


def test_a_mistyped_target_is_named(mcnet, dataset):
    result = mcnet("run", "in", "out", "featurs", fails=True, cwd=dataset)
    assert "Did you mean 'features'" in result.stderr.splitlines()[-1]
    assert not (dataset / "out" / "logs").exists()


def test_the_report_waits_for_the_comparisons_only_if_they_are_asked_for(mcnet, dataset):
    for target in ("report", "compare"):
        said = mcnet("run", "in", "out", target, "-n", cwd=dataset).stdout
        inputs = said.split("rule report:")[1].splitlines()[1]
        assert ("compare/mcnet" in inputs) == (target == "compare")


def test_no_scan_starts_without_the_weights(mcnet, dataset):
    result = mcnet("run", "in", "out", "--config", "hd_bet_weights=.", fails=True, cwd=dataset)
    assert "zenodo.org" in result.stderr and "brain_extraction=deepbet" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (dataset / "out" / "sub-01").exists()
